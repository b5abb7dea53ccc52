"""Measured leakage as the SGLD paper's Tables 1 and 2, for the table writer."""

from collections.abc import Iterable, Sequence

from verifybound.core.rigor.enclosure import Enclosure, decimal_up, exact_text
from verifybound.estimates.estimate import Estimate
from verifybound.sgld.leakage.ceilings import THEOREMS
from verifybound.sgld.leakage.results import AttackResult, LeakageResult, MethodResult
from verifybound.sgld.leakage.scores import ScoresResult
from verifybound.tables.model import Column, Table

_CEILING_DIGITS = 4
_NOT_APPLICABLE = "n/a"
_ATTACK_COLUMNS = ("attack accuracy", "AUC", "TPR")
MEASURES = {"accuracy": "accuracy", "auc": "AUC", "tpr": "TPR", "gap": "gap"}


def measurement_text(measurement: "Estimate[float | None] | None") -> str:
    if measurement is None:
        return _NOT_APPLICABLE
    if measurement.low is None or measurement.high is None:
        return f"{measurement.value:z.3f}"
    return f"{measurement.value:z.3f} [{measurement.low:z.3f}, {measurement.high:z.3f}]"


def ceiling_text(ceiling: Enclosure) -> str:
    return decimal_up(ceiling.upper, _CEILING_DIGITS)


def attack_texts(attack: AttackResult | ScoresResult) -> list[str]:
    return [measurement_text(m) for m in (attack.accuracy, attack.auc, attack.tpr)]


def interval_note(result: LeakageResult) -> str:
    count = len(result.seeds)
    spread = f"Means over {count} seeds, with {result.confidence * 100:.10g}% Student intervals."
    rate = f"TPR is at a false-positive rate of {exact_text(result.fpr)}."
    return f"{spread if count > 1 else 'One seed, so no intervals.'} {rate}"


def membership_table(result: LeakageResult) -> Table:
    """Table 1: a row for each data set, method and membership attack.

    >>> quick = {"methods": "sgd", "epochs": 1, "seeds": 1, "shadow_models": 1}
    >>> result = verifybound.leakage("examples/loans.csv", label="repaid", **quick)
    >>> [row[2].text for row in verifybound.membership_table(result).rows]
    ['shadow', 'loss']
    """
    rows = [
        _row(study.dataset, found, attack.attack, attack, tuple(MEASURES))
        for study in result.studies
        for found in study.membership
        for attack in found.attacks
    ]
    caption = "Membership attacks and generalization gaps, beside their certified ceilings"
    return Table.of(_columns("attack", MEASURES), rows, caption, "tab:membership", _notes(result))


def transfer_table(result: LeakageResult) -> Table:
    """Table 2: the property attack. It has no rows if no data set has a domain and a property.

    >>> quick = {"methods": "sgd", "epochs": 1, "seeds": 1, "shadow_models": 1}
    >>> task = {"label": "repaid", "domain": "housing=own", "property": "married=yes"}
    >>> result = verifybound.leakage("examples/loans.csv", **task, **quick)
    >>> [row[2].text for row in verifybound.transfer_table(result).rows]
    ['married=yes']
    """
    rows = [
        _row(study.dataset, found, study.property or "", found.attacks[0], ["gap"])
        for study in result.studies
        for found in study.transfer
    ]
    caption = "The property attack on hidden features in transfer learning"
    scope = "Model accuracy is in the target domain. No ceiling covers the property attack."
    notes = [*_notes(result), scope]
    return Table.of(_columns("property", ["gap"]), rows, caption, "tab:transfer", notes)


def _columns(subject: str, measures: Iterable[str]) -> list[Column | str]:
    estimates = (Column(name, "estimate") for name in (*_ATTACK_COLUMNS, "model accuracy", "gap"))
    ceilings = (Column(f"{MEASURES[measure]} ceiling", "upper") for measure in measures)
    return ["data set", "method", subject, *estimates, *ceilings, "status"]


def _row(
    dataset: str, found: MethodResult, subject: str, attack: AttackResult, measures: Sequence[str]
) -> list[str]:
    """It ends with the ceilings, and one status that names what is not consistent."""
    own = {c.measure: c for c in found.comparisons if c.attack in (attack.attack, None)}
    remarks = [
        f"{status}: {', '.join(named)}"
        for status in ("contradicted", "vacuous")
        if (named := [m for m in measures if m in own and own[m].status == status])
    ]
    return [
        *(dataset, found.method.label, subject, *attack_texts(attack)),
        *map(measurement_text, (found.accuracy, found.gap)),
        *(ceiling_text(own[m].ceiling) if m in own else _NOT_APPLICABLE for m in measures),
        "; ".join(remarks) or ("consistent" if own else _NOT_APPLICABLE),
    ]


def scores_table(result: ScoresResult) -> Table:
    columns = [
        *(Column(name, "number") for name in ("members", "non-members")),
        *(Column(name, "estimate") for name in _ATTACK_COLUMNS),
    ]
    row = [str(result.members), str(result.non_members), *attack_texts(result)]
    return Table.of(columns, [row], "A membership attack", "tab:scores", [scores_note(result)])


def scores_note(result: ScoresResult) -> str:
    return (
        f"Intervals are over rows, at {result.confidence * 100:.10g}%. Accuracy is scored on "
        f"{result.scored:,} rows of each side, with a threshold from the other rows. TPR is at a "
        f"false-positive rate of {exact_text(result.fpr)}."
    )


def _notes(result: LeakageResult) -> list[str]:
    notes = [interval_note(result)]
    if any(found.ceilings for study in result.studies for found in study.membership):
        notes.append(
            "Ceilings bound the expected value and are rounded up; a ceiling of 1 is vacuous. "
            f"They rely on: {'; '.join(THEOREMS)}."
        )
    return notes
