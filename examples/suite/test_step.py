"""A user's tests: a claim on drawn parameters, and their own accountant."""

import math
from pathlib import Path

from hypothesis import given, settings

from verifybound.testing import assert_close, assert_holds, points

CLAIM = Path(__file__).with_name("step.claim.toml")


def divergence(order, sample_rate, sigma):
    """The accountant under test, for whole orders."""
    excess = sum(
        math.comb(order, k)
        * (1 - sample_rate) ** (order - k)
        * sample_rate**k
        * math.expm1(k * (k - 1) / (2 * sigma**2))
        for k in range(2, order + 1)
    )
    return math.log1p(excess) / (order - 1)


@settings(max_examples=50, derandomize=True, deadline=None, database=None)
@given(points(CLAIM, {"s2": "[0.53,100]"}))
def test_the_bound_holds_wherever_its_hypotheses_do(values):
    assert_holds(CLAIM, values)


def test_the_accountant_matches_the_certified_value():
    assert_close(
        divergence,
        "renyi_subsampled_gaussian(order, sample_rate, sigma)",
        {"order": [2, 8, 32], "sample_rate": [1e-8, 0.01, 0.5], "sigma": [1, 5]},
    )
