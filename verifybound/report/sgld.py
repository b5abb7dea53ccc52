"""The SGLD chain as text and JSON."""

from fractions import Fraction

from verifybound.core.rigor.enclosure import DEFAULT_DIGITS, Enclosure, decimal_up, exact_text
from verifybound.report.common import (
    SHOWN_DIGITS,
    add_assumptions,
    enclosure_json,
    looseness,
    run_fields,
    run_json,
)
from verifybound.report.page import Page
from verifybound.runtime.display import plural
from verifybound.sgld.results import OrderResult, SgldResult, theorems

_METHOD = "each step's subsampled-Gaussian divergence, enclosed with Arb and summed"
_MOST_RANGES_SHOWN = 4
_BRIEF_DIGITS = 4
_STANDING = {"holds": "is supported", "fails": "is not supported", "undecided": "is undecided"}
_SUPPORT = {"holds": "yes", "fails": "no: use the exact one", "undecided": "undecided"}


def _settings(result: SgldResult) -> dict[str, str]:
    setting = result.setting
    return {
        "schedule": setting.schedule.description,
        "gradient_bound": setting.gradient_bound.text,
        "loss_bound": setting.loss_bound.text,
        "subgaussian": setting.subgaussian.text,
        "inverse_temperature": setting.inverse_temperature.text,
        "method": _METHOD,
    }


def sgld_json(result: SgldResult) -> dict[str, object]:
    digits, bounds = result.digits, result.generalization
    return {
        **run_json(result.setting.run),
        **_settings(result),
        "step_size_sum": result.step_size_sum.to_json(digits),
        "verdict": result.verdict,
        "results": [_order_json(entry, digits) for entry in result.results],
        "generalization": {
            key: value if isinstance(value, str) else value.to_json(digits)
            for key, value in vars(bounds).items()
        },
        "epsilon": enclosure_json(result.epsilon, digits),
        "delta": None if result.delta is None else result.delta.text,
        "cross_checks": result.cross_checks,
        "notes": list(result.notes),
        "assumptions": list(result.assumptions),
    }


def _order_json(entry: OrderResult, digits: int) -> dict[str, object]:
    return {
        "order": entry.order.text,
        "verdict": entry.verdict,
        "hypotheses": entry.hypotheses,
        "exact": entry.exact.to_json(digits),
        "bound": entry.bound.to_json(digits),
        "steps_met": entry.steps_met,
        "coverage": [vars(part) for part in entry.coverage],
    }


def sgld_page(result: SgldResult, verbose: bool = False) -> Page:
    if verbose:
        return _full_page(result)
    digits = _BRIEF_DIGITS if result.digits == DEFAULT_DIGITS else result.digits
    setting, run = result.setting, result.setting.run

    def beside(printed: Enclosure, exact: Enclosure) -> str:
        """With enough digits to tell the two apart."""
        for places in range(digits, max(digits, result.digits) + 1):
            texts = decimal_up(printed.upper, places), decimal_up(exact.upper, places)
            if texts[0] != texts[1]:
                break
        return "{}, exact {}".format(*texts)

    fields: list[tuple[str, object]] = []
    for entry in result.results:
        found = f"Theorem 1 {entry.verdict}: {beside(entry.bound, entry.exact)}"
        fields.append((f"order {entry.order}", f"{found}; hypotheses {entry.hypotheses}"))
    fields += [
        ("gap", f"{name} {_STANDING[verdict]}: {beside(printed, exact)}")
        for name, printed, exact, verdict in theorems(result.generalization)
    ]
    if result.epsilon is not None:
        fields.append(("privacy", f"ε in {result.epsilon.text(digits)} at δ = {result.delta}"))
    sizes = f"batches of {exact_text(run.batch_size or Fraction(0))} in {run.dataset_size}"
    fields.append(
        ("run", f"{plural(run.steps, 'step')}, {sizes}, size {setting.schedule.description}")
    )
    is_fixed, beta = setting.squared_shift > 1, setting.inverse_temperature
    is_hoeffding = (setting.subgaussian.rational or 0) * 2 == setting.loss_bound.rational
    assumed = [
        "fixed-size batches" if is_fixed else "Poisson batches, divided by their mean size",
        f"gradient norm <= {setting.gradient_bound}",
        f"loss in [0, {setting.loss_bound}]",
        *[f"{setting.subgaussian}-subgaussian"] * (not is_hoeffding),
        *[f"inverse temperature {beta}"] * (beta.rational != 1),
        "one added or removed record",
    ]
    fields.append(("assumes", "; ".join(assumed)))
    if result.notes:
        fields.append(("note", _brief_note(result)))
    return Page().fields(fields)


def _brief_note(result: SgldResult) -> str:
    if result.setting.squared_shift > 1:
        return "With a fixed size, the theorems need 2L in place of L."
    if result.verdict == "fails" and result.steps > 1:
        return "This breaks the proof, but not a bound on the last iterate alone."
    return "Steps were bounded in groups, so fewer digits are settled."


def _full_page(result: SgldResult) -> Page:
    digits = SHOWN_DIGITS if result.digits == DEFAULT_DIGITS else result.digits

    def up(*bounds: Enclosure) -> list[str]:
        return [decimal_up(bound.upper, digits) for bound in bounds]

    def row(entry: OrderResult) -> list[object]:
        figures = [*up(entry.exact, entry.bound), looseness(entry.exact, entry.bound) or ""]
        return [entry.order, *figures, entry.verdict, entry.hypotheses]

    page = Page().heading("Theorem 1 beside the exact divergence (figures rounded up)")
    headers = ("order", "exact", "Theorem 1", "looseness", "verdict", "hypotheses")
    page.table(headers, map(row, result.results))
    page.fields((f"order {each.order}", _coverage(each, result.steps)) for each in result.results)
    page.heading("Expected generalization gap (rounded up)").table(
        ("", "as printed", "from the exact divergence", "printed one supported"),
        [
            (name, *up(printed, exact), _SUPPORT[verdict])
            for name, printed, exact, verdict in theorems(result.generalization)
        ],
    )
    if result.epsilon is not None:
        page.fields([("privacy", f"ε = {result.epsilon.text(5)} at δ = {result.delta}")])
    for note in result.notes:
        page.paragraph(note)
    settings = [(key.replace("_", " "), value) for key, value in _settings(result).items()]
    summed = ("sum of step sizes", result.step_size_sum.text(digits))
    compared = ("cross-check", f"mpmath agrees on the {result.cross_checks} divergences compared")
    page.fields([*run_fields(result.setting.run), summed, *settings, compared])
    return add_assumptions(page, result.assumptions)


def _coverage(entry: OrderResult, steps: int) -> str:
    text = f"Lemma 1's hypotheses are met at {entry.steps_met} of {steps} steps"
    met = [f"{part.first} to {part.last}" for part in entry.coverage if part.hypotheses == "met"]
    if entry.steps_met in (0, steps):
        return text
    more = ", ..." * (len(met) > _MOST_RANGES_SHOWN)
    return f"{text} ({', '.join(met[:_MOST_RANGES_SHOWN])}{more})"
