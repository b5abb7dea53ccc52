"""Multivariate Laplace noise: what is drawn is what the guarantee is for."""

import math
from fractions import Fraction

import numpy as np
import pytest

from verifybound import InputError, drank
from verifybound.ranks.draws import Plan
from verifybound.ranks.noises import NOISES

NOISE = "multivariate-laplace"


@pytest.mark.parametrize("dimension", [1, 3, 40])
def test_the_draws_have_the_stated_density(dimension):
    """Only the right density makes its likelihood ratio for a shift average 1."""
    plan = Plan(None, 1, 1, "noisy", NOISE, "mean", False, 0)
    noise = NOISES[NOISE].draw(plan.generator((0, 40_000), 1), 2.0, (40_000, dimension))
    shift = np.full(dimension, 2 / math.sqrt(dimension))
    losses = (np.linalg.norm(noise, axis=1) - np.linalg.norm(noise - shift, axis=1)) / 2
    assert np.exp(losses).mean() == pytest.approx(1, abs=0.02)
    assert noise.var() == pytest.approx(4 * (dimension + 1), rel=0.04)


def test_two_tokens_on_a_line_are_confused_as_the_closed_form_says():
    (row,) = drank([[0], [2]], scale=1, noise=NOISE, trials=200).results
    assert 1 - row.recovered == pytest.approx(math.exp(-1) / 2, abs=0.012)


@pytest.mark.parametrize(("mixing", "divisor"), [("mean", 4), ("sum", 1)])
def test_the_guarantee(mixing, divisor):
    options = {"scale": "1/3", "batch_size": 4, "noise": NOISE, "mixing": mixing, "trials": 1}
    result = drank([[0, 0], [3, 4], [1, 1]], **options)
    (row,) = result.results
    assert row.metric_epsilon.lower == row.metric_epsilon.upper == Fraction(3, divisor)
    assert row.epsilon.lower <= Fraction(15, divisor) <= row.epsilon.upper
    assert (row.closed_form, result.budget.metric, result.budget.delta) == (None, "l2", None)
    assert drank(np.eye(2), budget=False, **options).results[0].metric_epsilon == row.metric_epsilon


@pytest.mark.parametrize("option", ["delta", "norm_bound"])
def test_the_options_of_other_noises_are_refused(option):
    with pytest.raises(InputError, match=option):
        drank(np.eye(2), scale=1, noise=NOISE, **{option: 0.5})
