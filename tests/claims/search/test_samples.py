import math

import pytest

from verifybound.claims.search.samples import Values
from verifybound.core.language.parser import parse_formula
from verifybound.core.rigor.balls import arb


@pytest.mark.parametrize(
    ("text", "closed"),
    [
        ("sum(k*x, k, 1, n)", lambda n, x: x * n * (n + 1) / 2),
        ("sum(binomial(n, k)*x^k, k, 0, n)", lambda n, x: (1 + x) ** n),
        ("product(x + 0*k, k, 1, n)", lambda n, x: x**n),
        ("sum(sum(x, j, 1, k), k, 1, n)", lambda n, x: x * n * (n + 1) / 2),
        ("sum(x^k, k, n, inf)", lambda n, x: x**n / (1 - x)),
    ],
)
def test_a_sum_at_sample_points_has_its_closed_form(text, closed):
    points = [(0, 0.5), (3, 0.25), (90, 0.75)]
    columns = {"n": [arb(n) for n, _ in points], "x": [arb(x) for _, x in points]}
    for value, (n, x) in zip(Values(columns, 3).of(parse_formula(text)), points, strict=True):
        assert math.isclose(value, closed(n, x), rel_tol=1e-12)
