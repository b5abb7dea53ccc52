import math
import operator
from fractions import Fraction
from itertools import product

import pytest

from tests.formulas import as_mp, mp
from verifybound.claims import twins
from verifybound.core.rigor import elementary, gamma
from verifybound.core.rigor.balls import arb, fmpq, precision
from verifybound.core.rigor.interval import Interval, at_most

ENDS = [
    -math.inf,
    Fraction(-2),
    Fraction(-1, 3),
    Fraction(0),
    Fraction(1, 2),
    Fraction(3),
    math.inf,
]
PROBES = [Fraction(n, 6) for n in (-600, -12, -7, -2, -1, 0, 1, 3, 6, 18, 600)]


def binomial(top, chosen):
    return gamma.binomial(top, Interval.exactly(chosen))


def all_intervals():
    for low, high, low_open, high_open in product(ENDS, ENDS, (False, True), (False, True)):
        if low < high or (low == high and abs(low) < math.inf and not (low_open or high_open)):
            yield Interval.between(low, high, low_open, high_open)


def holds(interval, value):
    lower, upper = interval.ends()
    if not isinstance(value, Fraction | int):
        lower, upper = as_mp(lower), as_mp(upper)
    above = value > lower if interval.low_open else value >= lower
    return above and (value < upper if interval.high_open else value <= upper)


SAMPLES = [(each, [p for p in PROBES if holds(each, p)]) for each in all_intervals()]
OPERATIONS = [
    (operator.add, operator.add),
    (operator.sub, operator.sub),
    (operator.mul, operator.mul),
    (operator.truediv, lambda x, y: x / y if y else None),
    (elementary.minimum, min),
    (elementary.maximum, max),
    (Interval.hull, lambda x, y: x),
    (Interval.hull, lambda x, y: y),
]


def as_flint(value):
    return fmpq(value.numerator, value.denominator)


def holds_exactly(interval, least, greatest):
    """Rational ends stay rational, so flint's rationals judge them, and faster than fractions."""
    low, high = interval.low, interval.high
    assert all(isinstance(end, fmpq) or not end.is_finite() for end in (low, high))
    above = least > low if interval.low_open else least >= low
    return above and (greatest < high if interval.high_open else greatest <= high)


@pytest.mark.parametrize(("enclose", "exact"), OPERATIONS)
def test_arithmetic_contains_every_value_with_truthful_open_ends(enclose, exact):
    # Each result is worked out once, and then goes by its rank.
    values = [[exact(x, y) for y in PROBES] for x in PROBES]
    ordered = sorted({value for row in values for value in row} - {None})
    rank = {value: index for index, value in enumerate(ordered)}
    ranks, ordered = [[*map(rank.get, row)] for row in values], [*map(as_flint, ordered)]
    samples = [
        (interval, {*map(PROBES.index, (xs[0], xs[-1], min(xs, key=abs)))})
        for interval, xs in SAMPLES
    ]
    for (first, xs), (second, ys) in product(samples, repeat=2):
        found = enclose(first, second)
        if taken := {ranks[x][y] for x in xs for y in ys} - {None}:
            assert holds_exactly(found, ordered[min(taken)], ordered[max(taken)]), (first, second)


def test_meet_and_containment_agree_with_the_points():
    probes = [*map(as_flint, PROBES)]
    samples = [(interval, {*map(PROBES.index, xs)}) for interval, xs in SAMPLES]
    for (first, xs), (second, ys) in product(samples, repeat=2):
        common, both = xs & ys, first.meet(second)
        assert (both is None) == (not common)
        assert not both or {i for i, p in enumerate(probes) if holds_exactly(both, p, p)} == common
        assert first.is_within(second) == (xs <= ys)


def test_balls_as_ends_give_what_rationals_give():
    """Every end here is exact in binary, and so is every result."""
    exact = [x for x, _ in SAMPLES if Fraction(-1, 3) not in x.ends()]
    pairs = [(x, Interval(arb(x.low), arb(x.high), x.low_open, x.high_open)) for x in exact]
    for (x, ball_x), (y, ball_y) in product(pairs[::2], pairs[1::3]):
        for operation in (operator.add, operator.sub, operator.mul, Interval.hull):
            expected = operation(x, y)
            for found in (operation(ball_x, y), operation(ball_x, ball_y)):
                assert found.is_within(expected)
                assert expected.is_within(found)


def test_signs_agree_with_the_points():
    for interval, xs in SAMPLES:
        assert interval.is_positive == (min(xs) > 0)
        assert interval.is_nonnegative == (min(xs) >= 0)
        assert interval.is_negative == (max(xs) < 0)
        assert interval.is_nonpositive == (max(xs) <= 0)
        assert interval.is_zero == (xs == [0])
        assert all(holds(at_most(interval), x - gap) for x in xs for gap in (0, 1))


FUNCTIONS = [
    (elementary.exp, lambda x: mp.exp(as_mp(x))),
    (elementary.expm1, lambda x: mp.expm1(as_mp(x))),
    (elementary.log, lambda x: mp.log(as_mp(x)) if x > 0 else None),
    (elementary.log1p, lambda x: mp.log1p(as_mp(x)) if x > -1 else None),
    (elementary.sqrt, lambda x: mp.sqrt(as_mp(x)) if x >= 0 else None),
    (elementary.phi, lambda x: mp.ncdf(as_mp(x)) if x < 10 else None),
    (elementary.floor, math.floor),
    (elementary.ceil, math.ceil),
    (abs, abs),
    (elementary.expm1_ratio, lambda x: mp.expm1(as_mp(x)) / as_mp(x) if x else 1),
    (
        elementary.log1p_ratio,
        lambda x: None if x <= -1 else mp.log1p(as_mp(x)) / as_mp(x) if x else 1,
    ),
    (lambda x: elementary.whole_power(x, 2), lambda x: x**2),
    (lambda x: elementary.whole_power(x, 3), lambda x: x**3),
    (lambda x: elementary.whole_power(x, -2), lambda x: x**-2 if x else None),
    (lambda x: elementary.whole_power(x, 1001), lambda x: x**1001),
    (lambda x: binomial(x, 3), lambda x: x * (x - 1) * (x - 2) / 6),
]


@pytest.mark.parametrize(("enclose", "exact"), FUNCTIONS)
def test_functions_contain_every_value_at_a_low_precision(enclose, exact):
    for interval, xs in SAMPLES:
        if values := [value for value in map(exact, xs) if value is not None]:
            with precision(12):
                found = enclose(interval)
            assert all(holds(found, value) for value in values), interval


def test_powers_contain_every_value():
    powers = {
        (i, j): x ** int(y) if y.denominator == 1 else twins.exact(as_mp(x) ** as_mp(y))
        for (i, x), (j, y) in product(enumerate(PROBES), repeat=2)
        if x > 0 or (y >= 0 if x == 0 else y.denominator == 1)
    }
    ordered = sorted(powers, key=powers.get)
    samples = [(interval, {*map(PROBES.index, xs)}) for interval, xs in SAMPLES]
    for (base, xs), (exponent, ys) in product(samples[::2], samples[1::3]):
        if defined := [(i, j) for i, j in ordered if i in xs and j in ys]:
            found = elementary.power(base, exponent)
            assert holds(found, powers[defined[0]]), (base, exponent)
            assert holds(found, powers[defined[-1]]), (base, exponent)


def test_a_power_with_no_value_is_left_to_the_caller():
    long_half = Interval.exactly(10**700 + Fraction(1, 2))
    with precision(40):
        assert not elementary.power(Interval.exactly(-2), long_half).is_bounded


def test_long_rationals_are_rounded_outward():
    value = Fraction(3**900, 7**500)
    with precision(8):
        long = Interval.exactly(value)
        found = [long + long, long * long, long.reciprocal(), -(long * long)]
    assert all(each.exact is None for each in found)
    assert all(map(holds, found, [2 * value, value**2, 1 / value, -(value**2)]))


def test_the_hull_of_ends_that_cannot_be_ordered_holds_both():
    with precision(200):
        close = Interval.around(arb(fmpq(1, 3)).upper())
    with precision(10):
        found = close.hull(Interval.exactly(Fraction(1, 3)))
    assert holds(found, Fraction(1, 3))
    assert holds(found, close.enclosure().upper)


def test_a_wide_range_does_not_spill_below_zero():
    wide = Interval.between(Fraction(1, 10**12), Fraction(1))
    assert not wide.ball() > 0
    assert elementary.log(wide).is_bounded


def test_the_square_of_a_range_around_zero_is_not_nan():
    square = elementary.whole_power(Interval.between(Fraction(-1), Fraction(1)), 2).enclosure()
    assert (square.lower, square.upper) == (0, 1)


def test_huge_exponents_keep_their_one_sided_bounds():
    huge = Interval.exactly(10**40)
    assert elementary.exp(huge).low > 10**100
    assert not elementary.exp(huge).is_bounded
    assert elementary.exp(-huge).is_positive
    assert elementary.exp(-huge).low == 0
    assert elementary.power(Interval.exactly(-1), huge).integer == 1


def test_large_binomials_are_enclosed():
    with precision(64):
        assert holds(binomial(Interval.exactly(20_000), 10_000), math.comb(20_000, 10_000))
        assert binomial(Interval.exactly(3), 5).integer == 0
        assert binomial(Interval.exactly(3), -1).integer == 0


def test_a_large_binomial_holds_the_values_across_its_top():
    tops = [Fraction(9, 4), Fraction(9, 4) + Fraction(1, 10**6)]
    with precision(64):
        found = binomial(Interval.between(*tops), 100)
    assert all(holds(found, mp.binomial(as_mp(top), 100)) for top in tops)


@pytest.mark.parametrize("sign", [1, -1])
def test_negation_does_not_round_ends_from_a_higher_precision(sign):
    with precision(200):
        fine = Interval.around(sign * arb.pi())
    with precision(10):
        assert holds(-fine, -sign * mp.pi)


def test_rational_ends_lie_outside_ends_too_extreme_to_export():
    with precision(64):
        tiny, huge = (elementary.exp(Interval.exactly(x)) for x in (-(10**9), 10**9))
        assert tiny.rational_ends()[0] == 0 < tiny.rational_ends()[1]
        assert huge.rational_ends()[1] is None
