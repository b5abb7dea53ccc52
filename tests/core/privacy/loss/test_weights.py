import random
from collections import Counter
from fractions import Fraction

import pytest

from verifybound.core.privacy.loss.layers import Layer
from verifybound.core.privacy.loss.weights import Weights
from verifybound.core.rigor.balls import arb, ball, fmpz_poly, precision

DRAWS = 50
EITHER_WAY = pytest.mark.parametrize("upward", [False, True])


def seeded():
    return map(random.Random, range(DRAWS))


def some_digits(draw):
    sizes = [draw.choice((0, 9, 9, 2**20, 2**70)) for _ in range(draw.randint(1, 12))]
    return [draw.choice((most, draw.randint(0, most))) for most in sizes]


def values(weights, length=40):
    unit = Fraction(2) ** weights.exponent
    return [int(weights.digits[i]) and int(weights.digits[i]) * unit for i in range(length)]


def assert_bounds(weights, truth):
    unit = Fraction(2) ** weights.exponent
    for kept, true in zip(values(weights, len(truth)), truth, strict=True):
        assert 0 <= (kept - true if weights.upward else true - kept) <= 2 * unit


@EITHER_WAY
def test_rounding_goes_the_stated_way(upward):
    for digits, shift in [
        ([0], 1),
        ([1], 90),
        *((some_digits(d), d.randint(1, 90)) for d in seeded()),
    ]:
        assert_bounds(Weights(fmpz_poly(digits), 0, upward).at(shift), digits)


@EITHER_WAY
def test_balls_are_bounded_the_stated_way(upward):
    def fractions(draw):
        bottoms = [draw.choice((1, 4, draw.randint(1, 999))) for _ in range(draw.randint(1, 9))]
        return [Fraction(draw.randint(0, 5 * bottom), bottom) for bottom in bottoms]

    for truth in [[0], [5], [0, Fraction(1, 999)], *map(fractions, seeded())]:
        with precision(40):
            found = Weights.of(dict(enumerate(map(ball, truth), -3)), -3, 12, upward)
        assert_bounds(found, truth)


@pytest.mark.parametrize(("upward", "expected"), [(False, [0, 0.25]), (True, [0.28125, 0.78125])])
def test_a_wide_ball_gives_its_safe_end(upward, expected):
    with precision(64):
        found = Weights.of({0: arb(0, 0.26), 1: arb(0.52, 0.26)}, 0, 5, upward)
    assert values(found, 2) == expected


@EITHER_WAY
def test_a_sum_is_bounded_the_stated_way(upward):
    for draw in seeded():
        exponent, offset = draw.choice((-80, 0, 80, draw.randint(-80, 80))), draw.randint(0, 5)
        a, b = (Weights(fmpz_poly(some_digits(draw)), e, upward) for e in (0, exponent))
        moved = [0] * offset + values(b)
        assert_bounds(a.plus(b, offset), [x + y for x, y in zip(values(a), moved, strict=False)])


def exact_layer(start, digits):
    return Layer(start, *(Weights(fmpz_poly(digits), 0, upward) for upward in (False, True)))


def test_halving_sends_odd_places_to_their_neighbours():
    for digits, start in [([0], 0), *((some_digits(d), d.randint(-9, 9)) for d in seeded())]:
        weight = Counter(dict(enumerate(digits, start)))
        found = exact_layer(start, digits).halved(exact_layer(-1, [2, 1, 3]))
        for weights in (found.masses, found.tilted):
            kept = dict(enumerate(values(weights), found.start))
            for k in range(-12, 12):
                expected = 3 * weight[2 * k - 1] + weight[2 * k] + 2 * weight[2 * k + 1]
                assert kept.get(k, 0) == expected


def test_rounding_discards_the_same_tails_from_both_lists():
    layer = exact_layer(5, [1, 3, 160, 2, 81, 7]).rounded(-4)
    assert (layer.start, values(layer.masses, 4)) == (7, [160, 0, 80, 0])
    assert values(layer.tilted, 4) == [168, 8, 88, 0]
