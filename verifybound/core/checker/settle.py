"""Evaluation at a point, with the precision raised until a question is settled."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache

from verifybound.core.checker.algebra import Algebra
from verifybound.core.functions.evaluate import Evaluator
from verifybound.core.functions.records import Function
from verifybound.core.functions.registry import FUNCTIONS
from verifybound.core.language import tree
from verifybound.core.language.tree import Binder, Call, Node, Number
from verifybound.core.rigor.balls import bits_for, precision, rising_bits
from verifybound.core.rigor.interval import Interval
from verifybound.core.rigor.real import Real
from verifybound.runtime.errors import LimitError

_LEAST_BITS = 64
_MOST_BITS = 2**15
_MOST_BITS_FOR_A_SEARCH = 2**9
_BITS_LOST_IN_A_SEARCH = 20
# Operations times bits: a long sum gets less precision than a short formula.
_MOST_WORK = 2**26
_DEAR = 200_000
_MOST_ALGEBRA = 40_000


@lru_cache(maxsize=2**10)
def _records_in(formula: Node) -> list[Function]:
    return [FUNCTIONS[name] for name in tree.functions_in(formula) if name in FUNCTIONS]


@dataclass(frozen=True)
class ClosedFormula:
    """The source of a Real: a formula with no variables, known to be defined."""

    tree: Node

    def interval(self) -> Interval:
        return Evaluator({}).value(self.tree)


def tree_of(value: Real) -> Node:
    if isinstance(value.value, ClosedFormula):
        return value.value.tree
    if value.rational is None:
        raise TypeError(f"{value} has no formula")
    return Number(value.rational)


class ExactEvaluator(Evaluator):
    """Also tries algebra on every part, so that a tie such as sqrt(2)^2 = 2 is exact."""

    def __init__(self, variables: Mapping[str, Interval]):
        super().__init__(variables)
        self._plain = Evaluator(variables)
        self._plain.effort = self.effort
        self._algebra: Algebra | None = Algebra(self._plain, most_work=_MOST_ALGEBRA)

    @property
    def gave_up(self) -> bool:
        return self._algebra is None

    def _call(self, node: Call | Binder) -> Interval:
        if isinstance(node, Binder) and tree.is_search(node):
            # The algebra needs the plain value too, which is too dear to find twice.
            found, total = self._plain.attempt(node)
            self.require(node, total)
        else:
            found = super()._call(node)
        if found.exact is not None or self._algebra is None:
            return found
        try:
            simplified = self._plain.value(self._algebra.simplified(node))
        except (LimitError, RecursionError):
            self._algebra = None
            return found
        return simplified if simplified.exact is not None else found.meet(simplified) or found


@dataclass(frozen=True)
class Attempt:
    """Formulas' values at one precision. Unless `total`, some may be undefined: see `doubt`."""

    values: tuple[Interval, ...]
    total: bool
    bits: int
    doubt: str = ""
    # A search took so long that more digits are not worth another round.
    is_dear: bool = False


def is_coarse(formulas: Iterable[Node]) -> bool:
    """Whether the formulas use a function that gives only a few digits at any precision."""
    return any(record.coarse for formula in formulas for record in _records_in(formula))


def attempts(
    formulas: Iterable[Node], values: Mapping[str, Real], digits: int
) -> Iterator[Attempt]:
    """Ever narrower values of the formulas, up to a cap. Raises UndefinedError if one has none."""
    irrational = {name: tree_of(value) for name, value in values.items() if value.rational is None}
    trees = [tree.substitute(formula, irrational) for formula in formulas]
    variables = {name: value.interval() for name, value in values.items() if name not in irrational}
    first = max(bits_for(digits), _LEAST_BITS)
    caps = [record.most_bits or _MOST_BITS for t in trees for record in _records_in(t)]
    if is_searched := any(map(tree.searches, trees)):
        caps.append(_MOST_BITS_FOR_A_SEARCH)
        first += _BITS_LOST_IN_A_SEARCH
    if any(formula.nesting for formula in trees):
        with precision(first):
            Evaluator(variables).require_short_sums(trees)
    with_algebra = False
    for bits in rising_bits(first, max(min(caps, default=_MOST_BITS), 2 * first)):
        with precision(bits):
            evaluator = ExactEvaluator(variables) if with_algebra else Evaluator(variables)
            found = tuple(evaluator.value(formula) for formula in trees)
        effort = evaluator.effort
        yield Attempt(
            found, evaluator.total, bits, effort.doubt, is_searched and effort.spent > _DEAR
        )
        if effort.ran_out or (effort.doubt and not evaluator.total and bits > first):
            return
        # Algebra starts in the second round, and is not tried again once it has proved too long.
        with_algebra = bits == first or (
            isinstance(evaluator, ExactEvaluator) and not evaluator.gave_up
        )
        if evaluator.operations * bits > _MOST_WORK:
            return
