import math
from fractions import Fraction as F
from functools import cache
from itertools import product

import pytest

from tests.formulas import as_mp, mp
from verifybound.core.privacy import closed_forms
from verifybound.core.privacy.epsilon_box import dpsgd_epsilon_over
from verifybound.core.rigor.balls import precision
from verifybound.core.rigor.interval import Interval


@cache
def laplace(order, scale):
    log_width = mp.log(2 * scale)

    def log_density(x, centre):
        return -abs(x - centre) / scale - log_width

    def integrand(x):
        p, q = log_density(x, 1), log_density(x, 0)
        return mp.exp(p) * (p - q) if order == 1 else mp.exp(order * p + (1 - order) * q)

    total = mp.quad(integrand, [-mp.inf, 0, 1, mp.inf])
    return total if order == 1 else mp.log(total) / (order - 1)


def hockey_stick(epsilon, sigma):
    def excess(x):
        return mp.npdf(x, 1, sigma) - mp.exp(epsilon) * mp.npdf(x, 0, sigma)

    start = epsilon * sigma**2 + 0.5
    return mp.quad(excess, [start, start + 3 * sigma, start + 20 * sigma], method="gauss-legendre")


def bernoulli(order, p, q):
    pairs = [(a, b) for a, b in ((p, q), (1 - p, 1 - q)) if a]
    if order == 1:
        return sum(a * mp.log(a / b) for a, b in pairs)
    return mp.log(sum(a**order * b ** (1 - order) for a, b in pairs)) / (order - 1)


ORDERS, SCALES = ["0.2", "0.5", "1", "3"], ["0.5", "4"]
CASES = [
    (closed_forms.renyi_laplace, laplace, [ORDERS, SCALES]),
    (closed_forms.laplace_ratio, lambda a, b: laplace(a, b) * b * b / a, [ORDERS, SCALES]),
    (closed_forms.gaussian_delta, hockey_stick, [["-1", "0", "2"], SCALES]),
    (
        closed_forms.renyi_bernoulli,
        bernoulli,
        [ORDERS[1:], ["0", "0.3", "0.9"], ["0.1", "0.3", "0.6"]],
    ),
]


@pytest.mark.parametrize(("enclose", "definition", "grid"), CASES)
def test_points_match_the_definition_and_boxes_hold_their_points(enclose, definition, grid):
    grid = [[F(text) for text in axis] for axis in grid]
    with mp.workdps(20):
        values = {point: definition(*map(as_mp, point)) for point in product(*grid)}
    spans = [[(low, high) for low in axis for high in axis if low <= high] for axis in grid]
    for box in product(*spans):
        with precision(60):
            found = enclose(*(Interval.between(*span) for span in box)).enclosure()
        for point, value in values.items():
            if all(low <= x <= high for x, (low, high) in zip(point, box, strict=True)):
                assert as_mp(found.lower) - 1e-14 <= value <= as_mp(found.upper) + 1e-14
        assert found.width < 1e-14 or any(low < high for low, high in box)


def test_epsilon_over_a_box_holds_its_corners():
    spans = [(F(1, 100), F(1, 10)), (F(1), F(2)), (F(2), F(9)), (F(1, 10**6), F(1, 10**3))]
    with precision(40):
        whole = dpsgd_epsilon_over(*(Interval.between(*span) for span in spans))
        corners = [dpsgd_epsilon_over(*map(Interval.exactly, point)) for point in product(*spans)]
    assert all(corner.is_within(whole) for corner in corners)


def span(low, high):
    """Open at zero and at infinity, where the functions have only limits."""
    return Interval.between(*(e if abs(e) == math.inf else F(e) for e in (low, high)), low == 0)


@pytest.mark.parametrize(
    ("case", "spans", "point"),
    [
        (0, [(1, math.inf), (0.25, 0.25)], (20, 0.25)),
        (0, [(2, 2), (0, 1)], (2, 0.125)),
        (1, [(3, math.inf), (1, 1)], (9, 1)),
        (1, [(3, 3), (0, 1)], (3, 0.25)),
        (2, [(-math.inf, 0), (1, 1)], (-5, 1)),
        (2, [(1, 1), (0, 1)], (1, 0.125)),
        (2, [(1, math.inf), (1, math.inf)], (3, 2)),
        (3, [(2, 2), (0.5, 0.5), (0, 0.5)], (2, 0.5, 2**-20)),
        (3, [(2, math.inf), (0.5, 0.5), (0.0625, 0.0625)], (50, 0.5, 0.0625)),
    ],
)
def test_a_box_with_no_corner_holds_a_point_far_out_in_it(case, spans, point):
    enclose, definition, _ = CASES[case]
    with precision(40):
        found = enclose(*(span(*ends) for ends in spans)).enclosure()
    with mp.workdps(15):
        assert as_mp(found.lower) <= definition(*map(mp.mpf, point)) <= as_mp(found.upper)


@pytest.mark.parametrize("sigmas", [(2, 2), (0, 4), (2, math.inf)])
def test_epsilon_of_full_batches_holds_the_root_of_the_gaussians_profile(sigmas):
    # Four steps at σ = 2 are one step at σ = 1.
    root = mp.findroot(lambda e: mp.ncdf(0.5 - e) - mp.exp(e) * mp.ncdf(-0.5 - e) - 2**-10, 3)
    with precision(40):
        found = dpsgd_epsilon_over(span(1, 1), span(*sigmas), span(4, 4), span(2**-10, 2**-10))
    assert as_mp(found.enclosure().lower) < root < as_mp(found.enclosure().upper)
