"""The kernel's balls against Arb. VERIFYBOUND_SWEEP sets how many inputs each operation gets."""

import math
import operator
import os
import random
import runpy
import threading
from fractions import Fraction
from functools import cache
from pathlib import Path

import pytest

from tests.float_modes import MODES, float_mode
from verifybound.core.rigor.balls import arb, ball, fmpq, precision
from verifybound.core.rigor.doubles import (
    Balls,
    arb_alone,
    balls,
    counting,
    hull,
    intervals,
    kernel_allowed,
)
from verifybound.core.rigor.interval import NONNEGATIVE, Interval
from verifybound.runtime.compiled import PATHS, kernel_level

SWEEP = int(os.environ.get("VERIFYBOUND_SWEEP", "4000"))
KERNEL = Path(__file__).parents[3] / "kernels" / "certified"
TWO = Fraction(2)


def scattered(draw, least, most, signed=True):
    """104 random bits at a random scale, so that the ball is exact and any radius is rounding."""
    digits, shift = draw.getrandbits(103) | 1 << 103, draw.randint(least, most) - 104
    digits *= draw.choice((-1, 1)) if signed else 1
    return fmpq(digits << shift) if shift >= 0 else fmpq(digits, 1 << -shift)


def within(draw, bound):
    return fmpq(draw.randint(-(bound << 90), bound << 90), 1 << 90)


# The operation, Arb's, an input, and the radius allowed for a value y at x.
UNARY = {
    "exp": (
        arb.exp,
        lambda r: within(r, 600) if r.random() < 0.5 else scattered(r, -120, 9),
        lambda x, y: y * (4 + abs(x)) * 2**-101,
    ),
    "log": (
        arb.log,
        lambda r: r.choice((scattered(r, -790, 790, False), 1 + scattered(r, -100, -1))),
        lambda x, y: (4 + abs(y)) * 2**-100,
    ),
    "erfc": (
        arb.erfc,
        lambda r: within(r, 24) if r.random() < 0.7 else scattered(r, -120, 4),
        lambda x, y: y * (8 + x * x) * 2**-99,
    ),
    "sqrt": (arb.sqrt, lambda r: scattered(r, -790, 790, False), lambda x, y: y * 2**-91),
    "reciprocal": (
        lambda x: 1 / x,
        lambda r: scattered(r, -790, 790),
        lambda x, y: abs(y) * 2**-100,
    ),
}
BINARY = {
    operator.add: lambda a, b: abs(a) + abs(b),
    operator.sub: lambda a, b: abs(a) + abs(b),
    operator.mul: lambda a, b: abs(a * b),
    operator.truediv: lambda a, b: abs(a / b),
}


def holds(parts, value):
    high, low, radius = parts
    return abs(value - high - low) <= radius and abs(low) <= abs(high) * 2**-53


def on_every_path(monkeypatch, compute):
    """The parts of the result, which every path must give alike."""
    found = []
    for path in PATHS:
        monkeypatch.setenv("VERIFYBOUND_KERNEL", path)
        found.append(compute().parts())
    assert all(parts == found[0] or repr(parts) == repr(found[0]) for parts in found)
    return found[0]


def made_once(values):
    """Makes their balls on the current path, from ratios that are worked out once."""
    ratios = [(int(value.p), int(value.q)) for value in values]
    return lambda: Balls(ratios, kernel_level())


def batches(seed):
    draw = random.Random(seed)
    return ((draw, min(SWEEP - done, 50_000)) for done in range(0, SWEEP, 50_000))


@pytest.mark.parametrize("name", UNARY)
def test_sweep_of_a_function(name, monkeypatch):
    reference, sample, allowed = UNARY[name]
    for draw, count in batches(name):
        inputs = [sample(draw) for _ in range(count)]
        made = made_once(inputs)
        found = on_every_path(monkeypatch, lambda xs=made: getattr(xs(), name)())
        with precision(192):
            for x, parts in zip(inputs, found, strict=True):
                assert holds(parts, reference(exact := arb(x))), x
                assert parts[2] <= allowed(float(exact), parts[0]), x


@pytest.mark.parametrize("operation", BINARY, ids=lambda operation: operation.__name__)
def test_sweep_of_an_operation(operation, monkeypatch):
    for draw, count in batches(operation.__name__):
        left = [scattered(draw, -300, 300) for _ in range(count)]
        # Half of the pairs nearly cancel.
        right = [
            scattered(draw, -300, 300)
            if i % 2
            else x * (i % 4 - 1) * (1 + scattered(draw, -110, -2))
            for i, x in enumerate(left)
        ]
        made = made_once(left), made_once(right)
        found = on_every_path(monkeypatch, lambda sides=made: operation(*(x() for x in sides)))
        with precision(900):
            for a, b, parts in zip(map(arb, left), map(arb, right), found, strict=True):
                assert holds(parts, operation(a, b)), (a, b)
                assert parts[2] <= BINARY[operation](float(a), float(b)) * 2**-99


@cache
def extremes():
    sizes = [TWO**k for k in (-1100, -801, -800, -799, -500, -106, -53, 0, 53, 500, 799, 801, 1100)]
    seams = [Fraction(n, 32) for n in (1, 3, 767, 768, 769)] + [Fraction(600), Fraction(710)]
    seams += [Fraction(math.log(2)) * n / 8192 for n in (1, 127, 8191, 8193)] + [Fraction(2**0.5)]
    nudges = (1, 1 - TWO**-52, 1 + TWO**-52, 1 - TWO**-100, 1 + TWO**-100)
    return [Fraction(0), *(s * x * n for x in sizes + seams for n in nudges for s in (1, -1))]


@pytest.mark.parametrize("name", UNARY)
def test_a_function_at_the_extremes_is_right_or_unknown(name, monkeypatch):
    inputs = extremes()
    found = on_every_path(monkeypatch, lambda: getattr(balls(inputs), name)())
    known = [(x, p) for x, p in zip(inputs, found, strict=True) if math.isfinite(sum(p))]
    assert len(inputs) / 3 < len(known) < len(inputs)
    with precision(2400):
        for x, parts in known:
            assert holds(parts, UNARY[name][0](ball(x))), x


@cache
def rows_at_the_edges():
    draw = random.Random(1)
    scales = [(-560, -480), (-560, -480), (-40, 40), (460, 520)]
    return [[scattered(draw, *draw.choice(scales)) for _ in range(3000)] for _ in range(3)]


@pytest.mark.parametrize("operation", BINARY, ids=lambda operation: operation.__name__)
def test_underflow_and_overflow_are_covered(operation, monkeypatch):
    rows = rows_at_the_edges()
    made = [*map(made_once, rows)]

    def compute():
        a, b, c = (row() for row in made)
        return operation(a * b, c)

    found = on_every_path(monkeypatch, compute)
    assert 2000 < sum(math.isfinite(sum(parts)) for parts in found) < 3000
    with precision(4000):
        for a, b, c, parts in zip(*rows, found, strict=True):
            assert not math.isfinite(sum(parts)) or holds(parts, operation(arb(a * b), arb(c)))


@pytest.mark.parametrize("name", UNARY)
def test_a_wide_ball_covers_both_its_ends_or_is_unknown(name):
    reference, sample, _ = UNARY[name]
    draw = random.Random(2)
    lows = [sample(draw) for _ in range(1500)]
    highs = [x + abs(x) * fmpq(2) ** draw.randint(-60, 2) for x in lows]
    found = getattr(balls(map(Interval, lows, highs)), name)().parts()
    known = [row for row in zip(lows, highs, found, strict=True) if math.isfinite(sum(row[2]))]
    assert 700 < len(known) < 1500
    with precision(256):
        for low, high, parts in known:
            assert holds(parts, reference(arb(low)))
            assert holds(parts, reference(arb(high)))


def test_outside_a_domain_nothing_is_known():
    bad = balls([0, -1, Interval.between(Fraction(-1), Fraction(3)), NONNEGATIVE])
    assert intervals(bad.log()) == intervals(bad.sqrt()) == [None] * 4
    assert [value is None for value in intervals(1 / bad)] == [True, False, True, True]
    unknown = bad.log()
    for later in (unknown * 0, (-unknown).exp(), unknown.erfc(), 1 / unknown, unknown.plus_minus()):
        assert intervals(later) == [None] * 4
    assert intervals(unknown.sum()) == [None]
    assert hull(unknown) is None
    assert unknown.signs() == [0] * 4


@pytest.mark.parametrize("length", [0, 1, 3, 31, 32, 33, 64, 65, 96, 97, 1000, 4097])
def test_sums_and_hulls(length, monkeypatch):
    draw = random.Random(length)
    values = [Fraction(draw.randint(-(10**9), 10**30), 3**40) for _ in range(length)]
    (parts,) = on_every_path(monkeypatch, lambda: balls(values).sum())
    with precision(300):
        assert holds(parts, ball(sum(values, Fraction(0))))
    assert parts[2] <= parts[0] * 2**-99 + 2**-990
    if length:
        around = hull(balls(values)).enclosure()
        assert around.lower < min(values) <= max(values) < around.upper
        assert around.upper < max(values) * (1 + TWO**-48)


def test_numbers_go_in_and_come_out_enclosed():
    draw = random.Random(3)
    values = [
        Fraction(draw.getrandbits(n) - 2 ** (n - 1), 3**k)
        for n, k in zip(range(1, 700), range(0, 1398, 2), strict=True)
    ]
    values += [x for x in extremes() if abs(x) < 2**799]
    for value, found in zip(values, intervals(balls(values)), strict=True):
        assert value in found.enclosure()
        assert found.enclosure().width <= abs(value) / 2**102 + TWO**-797 or not value
    assert balls([3, fmpq(1, 4), Interval.exactly(5)]).parts() == [
        (3, 0, 0),
        (0.25, 0, 0),
        (5, 0, 0),
    ]


def test_lists_are_sliced_chosen_from_and_repeated():
    numbers = counting(-3, 70)
    assert numbers[2:60:7].rough() == list(range(-3, 70))[2:60:7]
    assert numbers.taken([72, 0]).rough() == [69, -3]
    assert (2 - numbers * balls([3]))[:4].rough() == [11, 8, 5, 2]
    assert numbers.where_negative(7, numbers)[:5].rough() == [7, 7, 7, 0, 1]
    assert numbers[:5].signs() == [-1, -1, -1, 0, 1]
    assert (balls([Fraction(1, 3)]) * 3 - 1).signs() == [0]
    with pytest.raises(ValueError, match="differ in length"):
        numbers + numbers[1:]
    with pytest.raises(IndexError):
        numbers.taken([73])
    with pytest.raises(TypeError, match="not with float"):
        numbers * 0.1


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("path", PATHS)
def test_the_callers_rounding_changes_nothing(mode, path, monkeypatch):
    monkeypatch.setenv("VERIFYBOUND_KERNEL", path)
    inputs = extremes() + [Fraction(n, 7) for n in range(-60, 60)]

    def compute():
        x = balls(inputs)
        lists = [getattr(x, name)() for name in UNARY] + [x * x, x + 1, x[-99:].sum()]
        lists += [x[-20:].divergences(balls([Fraction(1, 99)]), balls([2]), 60)]
        return [(each.ends(), each.signs(), each[-9:].hull()) for each in lists]

    with float_mode(mode):
        found = compute()
    assert found == compute()


def test_the_constants_are_arbs():
    written = (KERNEL / "constants.h").read_text(encoding="utf-8")
    assert runpy.run_path(str(KERNEL / "constants.py"))["header"]() == written


def test_arb_alone_holds_for_its_own_thread_and_block():
    seen = []
    with arb_alone():
        other = threading.Thread(target=lambda: seen.append(kernel_allowed()))
        other.start()
        other.join()
        with pytest.raises(RuntimeError, match="only Arb"):
            balls([1])
    assert seen == [True]
    assert kernel_allowed()
