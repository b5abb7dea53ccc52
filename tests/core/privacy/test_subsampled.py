"""Each method is run far from where it is narrow, so that every one of its error terms matters."""

import math
from fractions import Fraction
from functools import cache
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.formulas import as_mp, mp
from verifybound.accounting import schedule_sums
from verifybound.accounting.reference.divergence import subsampled_gaussian_divergence
from verifybound.core.privacy.subsampled import box, composition, extremes, series, trapezoid
from verifybound.core.privacy.subsampled.box import subsampled_gaussian, subsampled_ratio
from verifybound.core.privacy.subsampled.point import divergences
from verifybound.core.rigor.balls import arb, ball, enclose, precision, rational
from verifybound.core.rigor.interval import ZERO, Interval

F = Fraction


@cache
def log_moment(power, rate, v):
    order = power if power > 0 else 1 - power
    return mp.mpf(subsampled_gaussian_divergence(order, rate, v, power < 0, 14)) * as_mp(order - 1)


def curvature(power, rate, v):
    return mp.expm1(log_moment(power, rate, v)) / as_mp(power * (power - 1) * rate**2 * v)


def contains(found, value):
    ends = enclose(found) if isinstance(found, arb) else found.enclosure()
    return as_mp(ends.lower) - abs(value) * 1e-13 <= value <= as_mp(ends.upper) + abs(value) * 1e-13


@pytest.mark.parametrize(
    ("power", "rate", "v", "strip", "step", "first", "last"),
    [
        (F(5, 2), F(1, 10), F(1, 100), 4.0, 1.5, -20, 20),
        (F(5, 2), F(1, 10), F(1), 3.0, 1.3, -20, 20),
        (F(-40), F(1, 2), F(1), 1.5, 0.7, -40, 40),
        (F(5, 2), F(1, 10), F(1), 3.0, 0.125, -16, 99),
        (F(5, 2), F(9, 10), F(1), 3.0, 0.125, -99, 28),
        (F(-3), F(9, 10), F(1), 2.0, 0.125, -20, 99),
        (F(-3), F(9, 10), F(1), 2.0, 0.125, -99, 4),
        (F(5, 2), F(9, 10), F(1), 3.0, 0.125, -99, 12),
        (F(-3), F(9, 10), F(1), 2.0, 0.125, -4, 99),
        (F(1, 2), F(1, 2), F(16), 6.0, 0.8, -20, 20),
    ],
)
def test_the_trapezoid_bounds_hold_on_any_grid(
    monkeypatch, power, rate, v, strip, step, first, last
):
    grid = trapezoid._Grid(strip, step, first, last, 80)
    monkeypatch.setattr(trapezoid, "_choose_grid", lambda *_: grid)
    (found,) = trapezoid.log_moments([rational(power)], rational(rate), rational(v), 10, 10**6)
    assert found.rad() > 1e-9
    assert contains(found, log_moment(power, rate, v))


@pytest.mark.parametrize("terms", [1, 2, 4])
@pytest.mark.parametrize(
    ("power", "rate", "v"),
    [(F(2), F(1, 10), F(2)), (F(7, 2), F(99, 100), F(1, 4)), (F(-1), F(1, 2), F(1, 50))],
)
def test_the_taylor_remainder_holds(power, rate, v, terms):
    with precision(64):
        found = series.taylor_curvature(rational(power), rational(rate), ball(v), terms)
    assert contains(found, curvature(power, rate, v))


POWERS = [F(-2), F(1, 4), F(3, 2), F(19, 10), F(3), F(9, 2)]


@pytest.mark.parametrize(
    ("power", "rate", "v"), list(product(POWERS, [F(1, 50), F(7, 10)], [F(1, 4), F(6)]))
)
def test_the_closed_bounds_hold_everywhere(power, rate, v):
    with precision(64):
        rare = extremes.rare_sampling_curvature(*map(Interval.exactly, (power, rate, v)))
        separated = extremes.separated_log_moment(*map(rational, (power, rate, v)))
    assert contains(rare, curvature(power, rate, v))
    assert contains(separated, log_moment(power, rate, v))


@pytest.mark.parametrize("power", POWERS)
def test_the_bound_for_little_noise_is_narrow_and_right(power):
    with precision(64):
        found = extremes.separated_log_moment(rational(power), rational(F(1, 5)), rational(200))
    assert found.rad() < 1e-3
    assert contains(found, log_moment(power, F(1, 5), F(200)))


def sides(*ends):
    return st.lists(st.sampled_from([F(end) for end in ends]), min_size=2, max_size=2).map(sorted)


@settings(max_examples=150)
@given(
    sides("0", "0.1", "0.5", "0.9", "1", "1.5", "2", "2.1", "3", "6"),
    sides("0", "0.001", "0.1", "0.5", "0.9", "0.99", "1"),
    sides("0", "0.01", "0.5", "0.6", "2", "2.2", "8"),
)
def test_a_box_encloses_the_values_inside_it(orders, rates, vs):
    if not (orders[1] and rates[1] and vs[1]):
        return
    with precision(40):
        spans = [Interval.between(low, high, low == 0) for low, high in (orders, rates, vs)]
        divergence, ratio = subsampled_gaussian(spans[:1], *spans[1:])[0], subsampled_ratio(*spans)
        inside = [{low or high / 1000, (low + high) / 2, high} for low, high in (orders, rates, vs)]
        for order, rate, v in product(*inside):
            (value,) = subsampled_gaussian(
                [Interval.exactly(order)], *map(Interval.exactly, (rate, v))
            )
            assert divergence.meet(value)
            assert ratio.meet(value / Interval.exactly(order * rate**2 * v))


def test_the_ratio_has_its_limit_at_rate_zero():
    with precision(60):
        found = subsampled_ratio(Interval.exactly(3), ZERO, Interval.exactly(2))
    assert contains(found, mp.expm1(2) / 4)
    assert found.enclosure().has_digits(10)


def test_too_much_work_gives_the_gaussian_bound():
    with precision(40):
        point = map(Interval.exactly, (F(1, 10**2000), F(10**4)))
        (found,) = subsampled_gaussian([Interval.exactly(F(1, 20))], *point)
    assert (found.low, found.high) == (0, 250)


@pytest.mark.parametrize("first_v", [F(1, 10**7), F(1, 2)])
def test_composition_by_series_or_in_groups_matches_the_plain_sum(monkeypatch, first_v):
    monkeypatch.setattr(schedule_sums, "MOST_LEVELS_ONE_BY_ONE", 5)
    monkeypatch.setattr(schedule_sums, "_GROUPS", 8)
    order, rate = Interval.exactly(F(5, 2)), Interval.exactly(F(1, 100))
    levels = [(Interval.exactly(first_v / k), k % 3 + 1) for k in range(1, 60)]
    with precision(60):
        found = composition.composed_divergence(order, rate, levels, schedule_sums.group_labels)
    each = (n * subsampled_gaussian([order], rate, v)[0].enclosure().lower for v, n in levels)
    assert contains(found, as_mp(sum(each)))
    assert found.enclosure().width < found.enclosure().lower / 50


def test_powers_that_share_a_grid_get_the_error_bound_of_the_least(monkeypatch):
    monkeypatch.setattr(
        trapezoid, "_choose_grid", lambda *_: trapezoid._Grid(1.5, 0.7, -40, 40, 80)
    )
    powers = [rational(-40), rational(2)]
    found, _ = trapezoid.log_moments(powers, rational(F(1, 2)), rational(1), 10, 10**6)
    assert contains(found, log_moment(F(-40), F(1, 2), F(1)))


@pytest.mark.parametrize("reverse", [False, True])
def test_order_one_holds_the_kl_divergence_at_a_few_bits(reverse):
    (found,) = divergences([rational(1)], rational(F(1, 2)), rational(3), reverse, 4)
    assert contains(found, mp.mpf(subsampled_gaussian_divergence(F(1), F(1, 2), F(3), reverse, 14)))


@pytest.mark.parametrize(
    ("orders", "rate", "vs"),
    [
        ((F(1, 10), F(1, 10)), F(7, 10), (F(1, 100), F(1, 2))),
        ((F(1, 10), F(1, 2)), F(99, 100), (F(2), F(2))),
    ],
)
def test_the_cap_holds_where_the_curvature_falls(orders, rate, vs):
    with precision(40):
        spans = Interval.between(*orders), Interval.exactly(rate), Interval.between(*vs)
        cap = box._curvature_cap(*spans)
    assert contains(cap, curvature(orders[0], rate, vs[0]))


def test_the_curvature_at_order_zero_is_its_limit():
    with precision(40):
        found = box._curvature(rational(0), rational(F(1, 2)), rational(3)).enclosure()
    near_zero = curvature(F(1, 10**6), F(1, 2), F(3))
    assert abs(as_mp(found.upper) - near_zero) < 1e-5


def test_a_box_holds_the_values_at_no_sampling_and_next_to_no_noise():
    rates, vs = Interval.between(F(0), F(1)), Interval.between(F(1), math.inf)
    (found,) = subsampled_gaussian([Interval.exactly(2)], rates, vs)
    # The divergence is 0 at rate 0, and λv/2 at rate 1.
    assert all(Interval.exactly(value).is_within(found) for value in (0, 10**9))
