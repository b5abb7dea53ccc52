"""The kernel's divergence against Arb's, which has its own series and nodes."""

import os
import random
from fractions import Fraction

import pytest

from verifybound.core.privacy import renyi
from verifybound.core.privacy.mechanisms.gaussian import Gaussian
from verifybound.core.privacy.pairs import Term
from verifybound.core.privacy.subsampled.point import divergences
from verifybound.core.rigor.balls import fmpq, precision
from verifybound.core.rigor.doubles import arb_alone, balls, intervals
from verifybound.core.rigor.interval import Interval
from verifybound.core.rigor.real import Real
from verifybound.runtime.compiled import PATHS

SETTINGS = int(os.environ.get("VERIFYBOUND_SWEEP", "4000")) // 200


def quick_divergences(orders, rate, v, bits):
    return intervals(balls(orders).divergences(balls([rate]), balls([v]), bits))


def spread(draw, least, most):
    return fmpq(round(10 ** (draw.uniform(least, most) + 20)), 10**20)


def is_inside(true, found):
    with precision(300):
        return found.low < true < found.high


def test_sweep_of_settings():
    """With few bits, the bounds on the rule and on its tails are all that makes the width."""
    draw, known = random.Random(0), 0
    for _ in range(SETTINGS):
        rate, v = spread(draw, -7, 0), spread(draw, -7, 1.7)
        rate = 1 - rate if draw.random() < 0.2 else rate
        orders = [fmpq(1), spread(draw, -3, 0), 1 + spread(draw, -6, 1), fmpq(draw.randint(2, 99))]
        trues = divergences(orders, rate, v, False, 120)
        for bits in (-40, 1, 20, 55, 96):
            for true, found in zip(trues, quick_divergences(orders, rate, v, bits), strict=True):
                known += found is not None
                assert found is None or is_inside(true, found), (orders, rate, v, bits)
    assert known > 17 * SETTINGS


@pytest.mark.parametrize(
    ("rate", "noise"), [("256/60000", "1.1"), ("0.5", "0.7"), ("0.08", "1431")]
)
def test_the_bits_that_are_asked_for_come_on_every_path(rate, noise, monkeypatch):
    orders, found = [Fraction(1, 2), 1, Fraction(11, 10), 2, Fraction(109, 10), 63], []
    for path in PATHS:
        monkeypatch.setenv("VERIFYBOUND_KERNEL", path)
        values = quick_divergences(orders, Fraction(rate), Fraction(noise) ** -2, 55)
        found.append([value.enclosure() for value in values])
    assert all(each == found[0] for each in found)
    assert all(value.width < value.lower / 2**53 for value in found[0])


def test_intervals_are_covered_to_their_corners():
    ends = [(x, x * (1 + fmpq(1, 2**40))) for x in (fmpq(7, 2), fmpq(1, 30), fmpq(2, 3))]
    order, rate, v = (Interval(*pair) for pair in ends)
    (found,) = quick_divergences([order], rate, v, 60)
    for order, rate, v in zip(*ends, strict=True):
        assert is_inside(divergences([order], rate, v, False, 120)[0], found)


def test_columns_are_taken_row_by_row():
    rows = [(2, fmpq(1, 9), 1), (fmpq(5, 2), fmpq(1, 2), 3), (3, 1, 1), (1, fmpq(1, 7), 2)] * 9
    orders, rates, vs = map(balls, zip(*rows, strict=True))
    alone = [quick_divergences([order], rate, v, 50)[0] for order, rate, v in rows]
    assert repr(intervals(orders.divergences(rates, vs, 50))) == repr(alone)


@pytest.mark.parametrize(
    ("order", "rate", "v", "bits"),
    [
        (2, 0, 1, 50),
        (2, 1, 1, 50),
        (2, 2, 1, 50),
        (2, "1/2", 0, 50),
        (2, "1/2", -1, 50),
        (0, "1/2", 1, 50),
        (-1, "1/2", 1, 50),
        (10**4, "1/2", 1, 50),
        (10**400, "1/2", 1, 50),
        (2, "1/2", 10**6, 50),
        (2, "1/2", 10**200, 50),
        (2, "1e-400", 1, 50),
    ],
)
def test_what_is_out_of_range_is_left_to_arb(order, rate, v, bits):
    assert quick_divergences([order], Fraction(rate), v, bits) == [None]


def test_nothing_comes_of_it_past_its_bits_or_where_arb_is_alone():
    half, orders = Real.of(Fraction(1, 2)), [Real.of(2), Real.of(3)]
    terms = [Term(Gaussian(Real.of(1)).sampled(half), 1)]
    assert len(renyi.quick_divergences(terms, orders, 12)) == 2
    # That is 97 bits.
    assert not renyi.quick_divergences(terms, orders, 26)
    with arb_alone():
        assert not renyi.quick_divergences(terms, orders, 12)
