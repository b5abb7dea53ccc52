"""Columns of Monte Carlo divergences and of d_rank: estimates, which no certificate covers."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

from verifybound.core.checker.numbers import read_number
from verifybound.core.language.parser import parse_formula
from verifybound.core.language.printer import formula_text
from verifybound.core.language.tree import Node, substitute
from verifybound.core.rigor.enclosure import decimal_down
from verifybound.estimates.estimate import Estimate
from verifybound.inputs.options import read_confidence
from verifybound.runtime.errors import InputError, quoted
from verifybound.runtime.executor import Executor
from verifybound.runtime.progress import Progress
from verifybound.tables.fields import Fields
from verifybound.tables.grids import value_text
from verifybound.tables.inputs import Inputs
from verifybound.tables.model import Cell
from verifybound.tables.spec import EstimateColumn

Arguments = tuple[str, ...]

# For each estimate: its arguments with their default formulas, and its other options.
_ARGUMENTS = {
    "rdp": {"order": "order", "sample_rate": "sample_rate", "noise_multiplier": "noise_multiplier"},
    "drank": {"scale": "scale", "batch_size": "batch_size"},
}
_NUMBER_OPTIONS = {"rdp": ("samples", "steps"), "drank": ("trials", "first")}
_TEXT_OPTIONS = {
    "rdp": (),
    "drank": ("embeddings", "tensor", "text", "metric", "variant", "mixing", "noise"),
}
_COMMON_OPTIONS = {"seed": "0", "confidence": "0.99"}


@dataclass(frozen=True)
class Estimator:
    column: EstimateColumn
    formulas: Mapping[str, Node]
    options: Mapping[str, Any]

    @property
    def names(self) -> frozenset[str]:
        return frozenset().union(*(formula.names for formula in self.formulas.values()))

    @property
    def note(self) -> str:
        return (
            f"{self.column.name} is an estimate, not certified, with its interval at confidence "
            f"{self.options['confidence']} (seed {self.options['seed']})."
        )

    def points(self, inputs: Inputs) -> list[Arguments]:
        """The estimate's arguments in every row."""
        columns = {name: inputs.values(name) for name in sorted(self.names)}
        points = []
        for row in range(inputs.count):
            names = {name: texts[row] for name, texts in columns.items()}
            try:
                points.append(tuple(_closed(f, key, names) for key, f in self.formulas.items()))
            except InputError as error:
                raise InputError(f"{inputs.place(row)}: {error}") from error
        return points

    def cells(
        self,
        points: Sequence[Arguments],
        place: Callable[[int], str],
        executor: Executor,
        progress: Progress,
    ) -> list[Cell]:
        measure = _divergences if self.column.estimate == "rdp" else _rank_distances
        # Equal batch sizes share their draws, so they are measured together.
        distinct = sorted(set(points), key=lambda point: point[::-1])
        found: dict[Arguments, Cell] = {}
        try:
            for estimate in measure(distinct, self.options, executor):
                found[distinct[len(found)]] = Cell(_text(estimate, self.column.digits))
                progress(len(found), len(distinct))
        except InputError as error:
            where = place(points.index(distinct[len(found)])) if measure is _divergences else "rows"
            raise InputError(f"{where}: in {quoted(self.column.name)}, {error}") from error
        return [found[point] for point in points]


def plan_estimate(column: EstimateColumn, meanings: Mapping[str, Node], folder: Path) -> Estimator:
    kind, what = column.estimate, f"column {quoted(column.name)}"
    if kind not in _ARGUMENTS:
        raise InputError(f"estimate in {what} must be rdp or drank, got {quoted(kind)}")
    numbers = (*_NUMBER_OPTIONS[kind], *_COMMON_OPTIONS)
    fields = Fields(column.options, (*_ARGUMENTS[kind], *numbers, *_TEXT_OPTIONS[kind]), what)
    formulas = {
        key: substitute(parse_formula(value_text(fields.get(key, default), key)), meanings)
        for key, default in _ARGUMENTS[kind].items()
    }
    options = {
        **_COMMON_OPTIONS,
        **{key: value_text(fields.get(key), key) for key in numbers if key in fields},
        **{key: fields.text(key) for key in _TEXT_OPTIONS[kind] if key in fields},
    }
    if kind == "drank" and (beside := folder / fields.text("embeddings")).exists():
        options["embeddings"] = str(beside)
    return Estimator(column, formulas, options)


def _closed(formula: Node, name: str, names: Mapping[str, str]) -> str:
    return read_number(formula_text(formula), name, names=names).text


def _text(estimate: Estimate, digits: int) -> str:
    nearest = decimal_down(Fraction(f"{estimate.value:.{digits - 1}e}"), digits)
    return f"{nearest} {estimate.interval_text(digits)}"


def _divergences(
    points: Sequence[Arguments], options: Mapping[str, Any], executor: Executor
) -> Iterator[Estimate]:
    for found in executor.map(partial(_divergence, dict(options)), points):
        yield Estimate(*found, float(read_confidence(options["confidence"])))


def _divergence(options: Mapping[str, Any], point: Arguments) -> tuple[float, float, float]:
    """The value and its ends, as journals store them."""
    # Imported here, as below, so that a table without estimates never loads the kernel.
    from verifybound.audits.rdp import estimate_rdp

    order, rate, noise = point
    (found,) = estimate_rdp(sample_rate=rate, noise_multiplier=noise, orders=[order], **options)
    return found.value, found.low, found.high


def _rank_distances(
    points: Sequence[Arguments], options: Mapping[str, Any], executor: Executor
) -> Iterator[Estimate]:
    from verifybound.ranks.drank import drank

    for size, group in groupby(points, key=lambda point: point[1]):
        scales = [scale for scale, _ in group]
        for row in drank(scale=scales, batch_size=size, executor=executor, **options).results:
            yield row.estimate
