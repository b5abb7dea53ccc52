"""Every function and binder, by name."""

from collections.abc import Iterator, Mapping
from types import MappingProxyType

from verifybound.core.functions import (
    arithmetic,
    binders,
    cases,
    exponential,
    gamma,
    inverses,
    laws,
    mechanisms,
    trigonometric,
)
from verifybound.core.functions.records import Binding, Function, Trend
from verifybound.core.rigor.interval import NONNEGATIVE

# Written with signs, or as a bare name, and never as calls.
OPERATORS = frozenset({"add", "mul", "neg", "inv", "pow", "pi", "inf"})


def slope_name(function: str, index: int) -> str:
    return f"_slope{index}_{function}"


def _with_slopes(*records: Function) -> Iterator[Function]:
    """A partial derivative that is known only by its sign is a function of its own."""
    for record in records:
        yield record
        for index, partial in enumerate(record.partials):
            if isinstance(partial, Trend):
                signature = slope_name(record.signature, index)
                yield Function(signature, "Its size.", lambda *_: NONNEGATIVE, record.parameters)


_OF_FUNCTIONS = (arithmetic, exponential, trigonometric, gamma, inverses, mechanisms)
_OF_BINDERS = (binders, cases, laws)
_RECORDS = _with_slopes(*(f for family in _OF_FUNCTIONS + _OF_BINDERS for f in family.FUNCTIONS))

FUNCTIONS: Mapping[str, Function] = MappingProxyType({f.name: f for f in _RECORDS})
BINDINGS: Mapping[str, Binding] = MappingProxyType(
    {b.name: b for family in _OF_BINDERS for b in family.BINDINGS}
)
