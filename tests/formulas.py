"""Random formulas, and their values by mpmath: an oracle that shares no code with the checker."""

import random
from fractions import Fraction

import mpmath
from hypothesis import strategies as st

from verifybound.core.language.tree import Name, Number

mp = mpmath.mp.clone()
mp.dps = 80
TOLERANCE = mp.mpf(10) ** -50

UNARY = ["exp", "log", "sqrt", "abs", "log1p", "expm1", "log2", "Phi", "floor", "ceil"]
POWERS = ["2", "3", "-1", "-2", "0.5", "1.5", "(1/3)", "0"]

NUMBERS = ["0", "1", "2", "3", "0.5", "0.1", "4", "(-1)", "(-0.25)"]

small_fractions = st.fractions(-4, 4, max_denominator=8)


def random_formula(chance, names=("x", "y"), unary=UNARY, leaves=6):
    """Text with at most that many variables and numbers, drawn from a `random.Random`."""

    def formula(count, depth):
        if depth < 6 and chance.random() < 0.3:
            inner, power = formula(count, depth + 1), chance.choice(POWERS)
            return chance.choice((f"{chance.choice(unary)}({inner})", f"({inner}^{power})"))
        if count == 1:
            return chance.choice(chance.choice((names, names, NUMBERS)))
        left = chance.randrange(1, count)
        first, second = formula(left, depth + 1), formula(count - left, depth + 1)
        sign = chance.choice([*"+-**/+-**/^", "min", "min", "max", "max"])
        return f"({first} {sign} {second})" if len(sign) == 1 else f"{sign}({first}, {second})"

    return formula(min(leaves, chance.choice((1, 1, 2, 2, 2, 3, 3, 4, leaves))), 0)


def formulas(**options):
    """The same for Hypothesis, whose own recursive strategy takes longer than most tests."""
    return st.integers(0, 2**64).map(lambda seed: random_formula(random.Random(seed), **options))


def as_mp(value):
    if isinstance(value, float):
        return mp.mpf(value)
    value = Fraction(value)
    return mp.mpf(value.numerator) / value.denominator


class NoValueError(Exception):
    """The formula is undefined, or so near a jump or so large that rounding could mislead."""


def oracle(node, values):
    """The value at a point, or None."""
    try:
        return as_exact_or_mp(_value(node, values))
    except (NoValueError, ZeroDivisionError):
        return None


def as_exact_or_mp(value):
    return as_mp(value) if isinstance(value, Fraction | int) else value


def encloses(enclosure, value):
    slack = TOLERANCE * (1 + abs(value))
    return as_mp(enclosure.lower) - slack <= value <= as_mp(enclosure.upper) + slack


def _value(node, values):
    if isinstance(node, Number):
        return node.value
    if isinstance(node, Name):
        return values[node.name]
    parts = [_value(argument, values) for argument in node.arguments]
    if not all(isinstance(part, Fraction) for part in parts):
        parts = [as_exact_or_mp(part) for part in parts]
    if any(abs(part) > 1e12 for part in parts):
        raise NoValueError
    result = _apply(node.function, parts)
    if isinstance(result, mp.mpc) or (not isinstance(result, Fraction) and not mp.isfinite(result)):
        raise NoValueError
    return result


def _apply(function, parts):
    first = parts[0] if parts else None
    if function in ("inv", "log", "log2", "log1p", "sqrt", "pow", "floor", "ceil"):
        near_a_jump = not isinstance(first, Fraction) and abs(first - mp.nint(first)) < 1e-25
        if near_a_jump:
            raise NoValueError
    if function == "pow":
        return _power(*parts)
    if function in _EXACT:
        return _EXACT[function](*parts)
    return _ROUNDED[function](*map(as_exact_or_mp, parts))


def _power(base, exponent):
    if abs(exponent) > 200 or (base == 0 and exponent < 0):
        raise NoValueError
    if isinstance(exponent, Fraction) and exponent.denominator == 1:
        return base ** int(exponent)
    if base < 0:
        raise NoValueError
    return as_exact_or_mp(base) ** as_exact_or_mp(exponent)


def _product(*parts):
    return parts[0] if len(parts) == 1 else parts[0] * _product(*parts[1:])


def _floor(x):
    return Fraction(x // 1 if isinstance(x, Fraction) else int(mp.floor(x)))


def _ncdf(x):
    if abs(x) > 1e4:
        raise NoValueError
    return mp.ncdf(x)


_EXACT = {
    "add": lambda *parts: sum(parts[1:], parts[0]),
    "mul": _product,
    "neg": lambda x: -x,
    "inv": lambda x: 1 / x,
    "abs": abs,
    "min": min,
    "max": max,
    "floor": _floor,
    "ceil": lambda x: -_floor(-x),
}
_ROUNDED = {
    "exp": mp.exp,
    "expm1": mp.expm1,
    "log": mp.log,
    "log1p": mp.log1p,
    "log2": lambda x: mp.log(x, 2),
    "sqrt": mp.sqrt,
    "Phi": _ncdf,
    "pi": lambda: +mp.pi,
    "_log1p_ratio": lambda x: mp.log1p(x) / x if x else mp.one,
    "_expm1_ratio": lambda x: mp.expm1(x) / x if x else mp.one,
}
