"""Formulas in mpmath, from the records' twins. It shares no enclosure or rule with the checker."""

from collections.abc import Mapping
from fractions import Fraction
from functools import cache
from typing import Any

import mpmath

from verifybound.accounting.reference import divergence
from verifybound.core.functions.registry import BINDINGS, FUNCTIONS
from verifybound.core.language.tree import (
    INFINITY,
    MINUS_INFINITY,
    Binder,
    Call,
    Name,
    Node,
    Number,
)
from verifybound.core.rigor.interval import Interval
from verifybound.runtime.deadline import check_deadline

# mpmath has no type annotations.
Float = Any

# mpmath's work grows with the size of an exponential's argument.
_LARGEST_ARGUMENT = 1e100


class NoValueError(ArithmeticError):
    """The formula is not a real number here, or mpmath cannot say which."""


class OutOfWorkError(Exception):
    """The allowed count of operations is spent."""


def exact(value: Float) -> Fraction:
    mantissa, exponent = value.man_exp
    size = abs(int(mantissa)) * Fraction(2) ** int(exponent)
    return -size if value < 0 else size


@cache
def library(digits: int) -> Any:
    """mpmath at that precision, with the divergences that the mechanisms' twins name."""
    mp = mpmath.mp.clone()
    mp.dps = digits
    mp.laplace_divergence = lambda order, scale: mp.mpf(
        divergence.laplace_divergence(exact(order), exact(scale), digits)
    )
    mp.subsampled_divergence = lambda order, rate, sigma: mp.mpf(
        divergence.subsampled_gaussian_divergence(
            exact(order), exact(rate), exact(1 / sigma**2), False, digits
        )
    )
    return mp


class Twin:
    """Evaluates formulas. An operation costs 1 of `work`, and a mechanism's quadrature far more."""

    def __init__(self, digits: int, work: float = float("inf")):
        self.mp, self.work = library(digits), work
        self._constants: dict[Node, Float] = {INFINITY: self.mp.inf, MINUS_INFINITY: -self.mp.inf}
        self._largest = self.mp.mpf(_LARGEST_ARGUMENT)

    def number(self, value: Fraction) -> Float:
        return self.mp.mpf(value.numerator) / value.denominator

    def value(self, node: Node, values: Mapping[str, Float]) -> Float:
        if isinstance(node, Name):
            return values[node.name]
        if node.names:
            return self._computed(node, values)
        if node not in self._constants:
            self._constants[node] = self._computed(node, values)
        return self._constants[node]

    def _computed(self, node: Number | Call | Binder, values: Mapping[str, Float]) -> Float:
        if isinstance(node, Number):
            return self.number(node.value)
        if isinstance(node, Binder) and not node.arguments:
            return self.value(self._opened(node, values), values)
        parts = [self.value(argument, values) for argument in node.arguments]
        if isinstance(node, Binder):
            check_deadline()
            twin = BINDINGS[node.function].mpmath
            parts.insert(0, lambda at: self.value(node.body, {**values, node.variable: at}))
            return self._applied(twin, parts, 1)
        record = FUNCTIONS[node.function]
        if node.function not in ("add", "mul") and any(abs(x) > self._largest for x in parts):
            raise NoValueError
        return self._applied(record.mpmath, parts, record.twin_cost)

    def _opened(self, node: Binder, values: Mapping[str, Float]) -> Node:
        """The branch that is taken, or a divergence's integrals and sums."""
        if node.function == "piecewise":
            assert isinstance(node.body, Call)
            condition, then, otherwise = node.body.arguments
            return then if self.value(condition, values) else otherwise
        from verifybound.core.functions import divergences

        def range_of(part: Node) -> Interval:
            return Interval.exactly(exact(self.value(part, values)))

        return divergences.by_definition(node, range_of)

    def _applied(self, twin: Any, parts: list[Any], cost: int) -> Float:
        self.work -= cost
        if self.work < 0:
            raise OutOfWorkError
        if twin is None:
            raise NoValueError
        try:
            named = isinstance(twin, str)
            result = getattr(self.mp, twin)(*parts) if named else twin(self.mp, *parts)
        except (ArithmeticError, ValueError, self.mp.NoConvergence) as error:
            raise NoValueError from error
        if isinstance(result, self.mp.mpc) or not self.mp.isfinite(result):
            raise NoValueError
        return self.mp.mpf(result)
