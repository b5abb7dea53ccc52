"""Layers in doubles against exact arithmetic, and whole runs against those in integers."""

import random
from collections import defaultdict
from fractions import Fraction

import pytest

from tests.float_modes import MODES, float_mode
from verifybound.accounting.grids import Grids
from verifybound.core.privacy.events import Stage
from verifybound.core.privacy.loss.attempts import UNKNOWN, Attempts
from verifybound.core.privacy.loss.grid import Composer
from verifybound.core.privacy.loss.quick_grid import QuickComposer
from verifybound.core.privacy.loss.reading import read_epsilon
from verifybound.core.privacy.tree import Composed, Relation
from verifybound.core.rigor.balls import arb, ball, precision
from verifybound.core.rigor.doubles import balls, intervals
from verifybound.core.rigor.real import Real
from verifybound.runtime.compiled import PATHS, kernel_level
from verifybound.runtime.compiled._certified import DoubleLayer

SHIFT = 1074


def terms_of(*stages):
    made = (Stage(*(Real.of(Fraction(x)) for x in each[:2]), *each[2:]) for each in stages)
    return Composed(tuple(made)).bounds(Relation()).dominating


def layer(start, masses, tilted=None):
    return DoubleLayer(start, masses, tilted or masses, 0, kernel_level()).rounded(999)


def exactly(found):
    """In units of 2^-SHIFT, of which every double is a multiple."""
    ratios = ([x.as_integer_ratio() for x in pair] for pair in found.weights())
    return {i: [(n << SHIFT) // d for n, d in pair] for i, pair in enumerate(ratios, found.start)}


def assert_follows(found, exact):
    """`exact` is in the square of that unit."""
    least, most = (2**53 - 1) ** found.roundings, 2 ** (53 * found.roundings)
    doubles = exactly(found)
    assert set(exact) <= set(doubles)
    for place, pair in doubles.items():
        for double, true in zip(pair, exact[place], strict=True):
            assert (double << SHIFT) * least <= true * most
            assert true * least <= (double << SHIFT) * most


@pytest.mark.parametrize("path", PATHS)
@pytest.mark.parametrize(("short", "long"), [(1, 1), (1, 33), (7, 32), (31, 65), (40, 40)])
def test_each_operation_follows_the_exact_one(short, long, path, monkeypatch):
    monkeypatch.setenv("VERIFYBOUND_KERNEL", path)
    draw = random.Random(short * long)

    def weights(length):
        return [draw.random() * 2.0 ** -draw.choice((0, 0, 3, 430)) for _ in range(length)]

    a, b = layer(-short, weights(short), weights(short)), layer(4, weights(long), weights(long))
    stencil = layer(-1, [0.3, 1, 0.7], [0.2, 1, 0.9])
    product, total, half = (defaultdict(lambda: [0, 0]) for _ in range(3))
    first, second, moves = map(exactly, (a, b, stencil))
    for side in (0, 1):
        for i, x in first.items():
            total[i][side] += x[side] << SHIFT
            for j, y in second.items():
                product[i + j][side] += x[side] * y[side]
            for move in (-1, 1) if i % 2 else (0,):
                half[(i + move) // 2][side] += x[side] * moves[move][side]
        for j, y in second.items():
            total[j][side] += y[side] << SHIFT
    assert_follows(a.convolved(b), product)
    assert b.convolved(a).roundings == a.convolved(b).roundings
    assert_follows(a.plus(b), total)
    assert_follows(a.halved(stencil), half)


def test_a_sum_that_rounds_down_every_time_is_within_its_count():
    ones, small = layer(0, [1.0] * 200), layer(0, [1.0] + [2.0**-53] * 198)
    found = small.convolved(ones)
    true, (double, _) = 1 + Fraction(198, 2**53), found.weights()[199]
    assert double == 1
    assert true <= (1 - Fraction(1, 2**53)) ** -found.roundings


def test_rounding_reports_what_it_drops_and_keeps_products_in_range():
    masses = [2.0**-40, 0.25, 2.0**-460, 0.5, 2.0**-41, 0]
    found = DoubleLayer(5, masses, [1, 2.0**-500, 1, 1, 1, 1], 0, kernel_level()).rounded(30)
    assert (found.start, found.weights()) == (6, [(0.25, 2.0**-450), (0, 0), (0.5, 1)])
    assert found.dropped == 2.0**-40 + 2.0**-41
    with pytest.raises(OverflowError):
        layer(0, [1.0], [2.0**301])
    with pytest.raises(ValueError, match="rounded before"):
        found.convolved(found).convolved(found)


@pytest.mark.parametrize("direction", ["remove", "add"])
@pytest.mark.parametrize(("rate", "noise"), [("0.01", "1.1"), ("1", "0.2"), ("1e-6", "3000")])
def test_the_quick_law_is_the_law(rate, noise, direction):
    ((pair, _),) = terms_of((rate, noise, 1))
    scale = Fraction(rate) / Fraction(noise)
    growths = [(1 + scale * Fraction(n * n, 17)) ** side for n in range(40) for side in (1, -1)]
    found = pair.quick_law(direction).above(balls(growths))
    with precision(1000):
        law = pair.law(direction)
        for growth, *tails in zip(growths, *map(intervals, found), strict=True):
            for tail, true in zip(tails, law.above(ball(growth)), strict=True):
                assert tail.low <= true <= tail.high
                assert tail.high - tail.low < arb(2) ** -60


RUNS = [
    [("0.01", "1", 1000)],
    [("0.5", "0.3", 7), ("1e-4", "20", 3)],
    [("0.2", "2", 5, "laplace"), ("1", "4", 9)],
    [("0.1", "0", 2), ("0.02", "1.5", 100)],
]


@pytest.mark.parametrize("direction", ["remove", "add"])
@pytest.mark.parametrize("stages", RUNS)
@pytest.mark.parametrize("bits", [1, 6, 30, 100])
def test_the_kept_and_the_lost_mass_cover_the_whole(stages, direction, bits):
    with precision(200):
        run = QuickComposer(terms_of(*stages), 3, bits).compose(direction)
        kept = sum((mass for _, mass, _ in run.outcomes), arb(0))
        assert not kept + run.lost < 1
        assert not kept + run.exposed > 1
        assert run.lost - run.exposed < 64 * arb(2) ** -bits


def enclosure(kind, stages, direction="remove"):
    with precision(128):
        run = kind(terms_of(*stages), 8, 40).compose(direction)
        return read_epsilon(run, ball(Fraction(1, 5) if stages is RUNS[3] else Fraction(1, 10**6)))


@pytest.mark.parametrize("direction", ["remove", "add"])
@pytest.mark.parametrize("stages", RUNS)
def test_doubles_are_as_narrow_as_integers_and_alike_on_every_path(stages, direction, monkeypatch):
    exact, found = enclosure(Composer, stages, direction), set()
    for path in PATHS:
        monkeypatch.setenv("VERIFYBOUND_KERNEL", path)
        found.add(enclosure(QuickComposer, stages, direction))
    (quick,) = found
    assert quick.overlaps(exact)
    assert quick.width <= exact.width * Fraction(11, 10)


@pytest.mark.parametrize("mode", MODES)
def test_the_callers_rounding_changes_nothing(mode):
    with float_mode(mode):
        found = enclosure(QuickComposer, RUNS[2])
    assert found == enclosure(QuickComposer, RUNS[2])


@pytest.mark.parametrize(
    ("stage", "delta", "needs_integers"),
    [
        (("0.01", "1", 100), "1e-5", False),
        (("1e-14", "1", 100), "1e-15", True),
        (("0.5", "1", 3000), "0.99999999999999999999", True),
        (("1", "0.01", 10**6), "1e-5", True),
    ],
)
def test_doubles_give_way_where_their_rounding_or_range_would_show(stage, delta, needs_integers):
    def read(run):
        return read_epsilon(run, ball(Fraction(delta)))

    grids = Grids(Attempts(terms_of(stage), read, 70, {"remove": UNKNOWN}))
    first = grids.attempt("remove", 5).found
    assert grids.needs_integers == needs_integers
    second = grids.attempt("remove", 5).found
    assert first.overlaps(second)
    assert (second.width < first.width) == needs_integers
