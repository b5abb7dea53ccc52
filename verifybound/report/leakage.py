"""Measured leakage as JSON and as a page of text."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import zip_longest

from verifybound.core.rigor.enclosure import Enclosure, exact_text
from verifybound.estimates.intervals import Measurement
from verifybound.report.leakage_tables import (
    MEASURES,
    attack_texts,
    ceiling_text,
    interval_note,
    measurement_text,
    scores_note,
)
from verifybound.report.page import Page
from verifybound.runtime.display import plural
from verifybound.sgld.leakage.ceiling_checks import CeilingCheck
from verifybound.sgld.leakage.ceilings import THEOREMS, Ceilings
from verifybound.sgld.leakage.results import AttackResult, LeakageResult, MethodResult, Study
from verifybound.sgld.leakage.scores import ScoresResult
from verifybound.sgld.results import Generalization, theorems

_SAMPLING = "Poisson, with the clipped sum divided by the expected batch size"
_NEIGHBOURS = "one record added or removed"
_MOST_NAMES = 20


def leakage_json(result: LeakageResult) -> dict[str, object]:
    return {
        "seeds": list(result.seeds),
        "confidence": result.confidence,
        "fpr": exact_text(result.fpr),
        "contradicted": result.contradicted,
        "sampling": _SAMPLING,
        "neighbours": _NEIGHBOURS,
        "assumptions": list(THEOREMS),
        "studies": [_study_json(study) for study in result.studies],
    }


def scores_json(result: ScoresResult) -> dict[str, object]:
    return {**vars(result), "fpr": exact_text(result.fpr), **_measures_json(result)}


def _study_json(study: Study) -> dict[str, object]:
    return {
        "dataset": study.dataset,
        "classes": list(study.classes),
        "numeric": list(study.numeric),
        "categorical": list(study.categorical),
        "sizes": dict(zip(("training", "holdout", "test"), study.sizes, strict=True)),
        "scored": study.scored,
        "holdout_seed": study.holdout_seed,
        "recipe": asdict(study.recipe),
        "steps": study.steps,
        "shadow_models": study.shadow_models,
        "membership": [_method_json(found) for found in study.membership],
        "domain": study.domain,
        "property": study.property,
        "transfer": [_method_json(found) for found in study.transfer],
        "notes": list(study.notes),
    }


def _method_json(found: MethodResult) -> dict[str, object]:
    return {
        "method": found.method.name,
        "optimizer": "sgld" if found.ceilings else found.method.optimizer,
        "inverse_temperature": found.method.inverse_temperature,
        "accuracy": _measurement_json(found.accuracy),
        "majority_share": found.majority_share,
        "gap": _measurement_json(found.gap),
        "attacks": {attack.attack: _measures_json(attack) for attack in found.attacks},
        "ceilings": _ceilings_json(found.ceilings) if found.ceilings else None,
        "comparisons": [{**vars(c), "ceiling": c.ceiling.to_json()} for c in found.comparisons],
    }


def _ceilings_json(ceilings: Ceilings) -> dict[str, object]:
    def plain(record: object) -> dict[str, object]:
        return {k: v.to_json() if isinstance(v, Enclosure) else v for k, v in vars(record).items()}

    return {**plain(ceilings), "generalization": plain(ceilings.generalization)}


def _measures_json(attack: AttackResult | ScoresResult) -> dict[str, object]:
    return {name: _measurement_json(getattr(attack, name)) for name in ("accuracy", "auc", "tpr")}


def _measurement_json(found: Measurement | None) -> dict[str, object] | None:
    if found is None:
        return None
    by_seed = {"by_seed": list(found.by_seed)} if found.by_seed else {}
    return {"estimate": found.value, "low": found.low, "high": found.high, **by_seed}


def scores_page(result: ScoresResult) -> Page:
    page = Page().heading(f"{result.members:,} members and {result.non_members:,} non-members")
    page.fields(zip(("attack accuracy", "AUC", "TPR"), attack_texts(result), strict=True))
    page.paragraph(scores_note(result))
    if result.tpr is None:
        page.paragraph("There are too few non-members for that false-positive rate.")
    if result.auc.high is not None and result.auc.high < 0.5:
        page.paragraph(
            "Members score lower than non-members, which is leakage too. If lower means member, "
            "name the column loss."
        )
    return page


def leakage_page(result: LeakageResult, verbose: bool = False) -> Page:
    page = _full_page(result) if verbose else _short_page(result)
    if result.contradicted:
        page.heading("A measurement contradicts its certified ceiling.")
    return page


def _short_page(result: LeakageResult) -> Page:
    spread = f", {result.confidence * 100:.10g}% intervals" * (len(result.seeds) > 1)
    seeds = plural(len(result.seeds), "seed") + spread
    lines: list[str] = []
    for study in result.studies:
        run = f"{plural(study.sizes[0], 'training row')}, {plural(study.steps, 'step')}"
        lines += [*[""] * bool(lines), f"{study.dataset}: {run}, {seeds}"]
        lines += _short_table(study.membership)
        if study.transfer:
            lines += [f"Transfer from {study.domain}, attacked for {study.property}"]
            lines += _short_table(study.transfer)
        lines += [f"Note: {note}." for note in study.notes]
    if any(found.ceilings for study in result.studies for found in study.membership):
        lines.append(
            "A ceiling bounds any membership attack's expected accuracy. It is certified for "
            "Poisson batches and one record added or removed; --verbose has the rest."
        )
    return Page().paragraph("\n".join(lines))


def _short_table(results: Sequence[MethodResult]) -> list[str]:
    def row(found: MethodResult) -> list[str]:
        measured = (found.accuracy, found.gap, *(attack.accuracy for attack in found.attacks))
        ceilings = [
            "vacuous" if check.status == "vacuous" else ceiling_text(check.ceiling)
            for check in found.comparisons
            if check.measure == "accuracy"
        ]
        return [found.method.label, *map(_plus_or_minus, measured), *ceilings[:1]]

    rows = [row(found) for found in results]
    header = ["method", "accuracy", "gap", *(f"{a.attack} attack" for a in results[0].attacks)]
    rows.insert(0, header + ["ceiling"] * (max(map(len, rows)) > len(header)))
    widths = [max(map(len, column)) for column in zip_longest(*rows, fillvalue="")]
    lines = ["  ".join(map(str.ljust, cells, widths)) for cells in rows]
    lines += [
        f"{found.method.label}: {' is '.join(_row(check)[:2])}, far above {_row(check)[2]}."
        for found in results
        for check in found.comparisons
        if not check
    ]
    return lines + _idle_notes(results)


def _plus_or_minus(found: Measurement) -> str:
    if found.low is None or found.high is None:
        return f"{found.value:z.3f}"
    return f"{found.value:z.3f}±{max(found.high - found.value, found.value - found.low):.3f}"


def _full_page(result: LeakageResult) -> Page:
    page = Page()
    for study in result.studies:
        page.heading(study.dataset).fields(_settings(study))
        _add_results(page, study.membership)
        if study.transfer:
            page.heading(f"{study.dataset}: transfer from {study.domain} to the rest")
            page.paragraph(
                f"The attack infers {study.property} from hidden features, and no ceiling covers "
                "it. Model accuracy is in the target domain."
            )
            _add_results(page, study.transfer)
    page.paragraph(interval_note(result))
    if any(found.ceilings for study in result.studies for found in study.membership):
        page.paragraph(
            "Ceilings are certified bounds on expected values, rounded up. A measurement above "
            "one is consistent while sampling error can explain it."
        )
        cited = [("relies on", theorem) for theorem in THEOREMS]
        page.fields([("sampling", _SAMPLING), ("neighbours", _NEIGHBOURS), *cited])
    return page


def _settings(study: Study) -> Iterator[tuple[str, str]]:
    recipe, methods = study.recipe, {found.method.name for found in study.membership}
    yield "rows", "{:,} training, {:,} hold-out, {:,} test".format(*study.sizes)
    yield "classes", ", ".join(study.classes)
    for kind, names in (("numeric", study.numeric), ("categorical", study.categorical)):
        if names:
            more = f" and {len(names) - _MOST_NAMES} more" if names[_MOST_NAMES:] else ""
            yield kind, ", ".join(names[:_MOST_NAMES]) + more
    yield "hidden", ", ".join(map(str, recipe.hidden))
    yield "steps", f"{study.steps:,} (epochs {recipe.epochs:,}, batch size {recipe.batch_size:,})"
    yield "step size", f"{recipe.step_size:g}, halved every {plural(recipe.halve_every, 'epoch')}"
    if "dropout" in methods:
        yield "Dropout", f"rate {recipe.dropout:g}"
    if "sgld" in methods:
        bound, prior = recipe.gradient_bound, recipe.prior_variance
        step = recipe.for_sgld().step_size
        yield "SGLD", f"step size {step:g}, gradient bound {bound:g}, prior variance {prior:g}"
    if study.holdout_seed is not None:
        yield "hold-out", f"seed {study.holdout_seed}'s, in every run"
    yield "membership", f"{study.scored:,} rows a side; shadow models: {study.shadow_models}"
    yield from (("note", note) for note in study.notes)


def _add_results(page: Page, results: Sequence[MethodResult]) -> None:
    named = [(found.method.label, found) for found in results]
    rows = ((name, *map(measurement_text, (found.accuracy, found.gap))) for name, found in named)
    page.table(("method", "model accuracy", "gap"), rows)
    for note in _idle_notes(results):
        page.paragraph(note)
    for index, attack in enumerate(results[0].attacks):
        rows = ((name, *attack_texts(found.attacks[index])) for name, found in named)
        page.table(("method", f"{attack.attack} attack", "AUC", "TPR"), rows)
    for name, found in named:
        if found.ceilings:
            page.table((name, "measured", "ceiling", "status"), map(_row, found.comparisons))
            page.fields(_theorems(found.ceilings.generalization))


def _theorems(bounds: Generalization) -> Iterator[tuple[str, str]]:
    def text(bound: Enclosure) -> str:
        return ceiling_text(bound) + " (vacuous)" * (bound.upper >= 1)

    for name, printed, exact, verdict in theorems(bounds):
        support = "" if verdict == "holds" else ", which is not supported"
        yield name, f"gap ≤ {text(exact)}; as printed {text(printed)}{support}"


def _learnt_nothing(found: MethodResult) -> bool:
    accuracy = found.accuracy
    return (accuracy.value if accuracy.low is None else accuracy.low) <= found.majority_share


def _idle_notes(results: Sequence[MethodResult]) -> list[str]:
    """A model that learnt little leaks little, so its attack figures say little."""
    idle = [found for found in results if _learnt_nothing(found)]
    if not idle:
        return []
    names = ", ".join(found.method.label for found in idle)
    share = idle[0].majority_share
    note = f"Not shown to beat always naming the commonest class ({share:.3f}): {names}."
    if any(found.method.inverse_temperature == 1 for found in idle):
        note += " At β=1 the noise swamps the data: try --inverse-temperature n."
    return [note]


def _row(comparison: CeilingCheck) -> tuple[str, ...]:
    name = f"{comparison.attack or ''} {MEASURES[comparison.measure]}".strip()
    return name, f"{comparison.measured:z.4f}", ceiling_text(comparison.ceiling), comparison.status
