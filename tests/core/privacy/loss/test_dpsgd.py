import math
from fractions import Fraction
from itertools import pairwise

import mpmath
import pytest

from verifybound.accounting.grouping import Groups
from verifybound.accounting.stages import Training
from verifybound.core.privacy import epsilon_box
from verifybound.core.privacy.events import Stage
from verifybound.core.privacy.loss.attempts import grouped
from verifybound.core.rigor.balls import precision
from verifybound.core.rigor.enclosure import Enclosure
from verifybound.core.rigor.real import Real


def number(text):
    return Real.of(Fraction(text))


def at(rate, noise, steps, delta, effort):
    numbers = Fraction(rate), Fraction(noise), steps, Fraction(delta)
    return epsilon_box._epsilon.__wrapped__(*numbers, 32 << effort)


def test_each_effort_is_several_times_tighter():
    found = [at("0.2", "3", 50, "1/48000", effort) for effort in range(4)]
    assert found[1].width < Fraction(2, 1000)
    for coarse, fine in pairwise(found):
        assert coarse.lower <= fine.lower < fine.upper <= coarse.upper
        assert coarse.width > 4 * fine.width


def test_the_result_does_not_depend_on_the_callers_precision():
    with precision(2000):
        fine = at("0.01", "1", 100, "1e-5", 0)
    assert at("0.01", "1", 100, "1e-5", 0) == fine


@pytest.mark.parametrize(("rate", "steps"), [("1", 5), ("0.25", 1)])
def test_closed_forms_come_at_the_working_precision(rate, steps):
    with precision(1000):
        found = at(rate, "2", steps, "1e-5", 0)
    assert found.has_digits(290)
    mp = mpmath.mp.clone()
    mp.dps = 400
    q, shift = mp.mpf(rate), mp.sqrt(steps) / 2

    def delta(end):
        growth = mp.exp(mp.mpf(end.numerator) / end.denominator)
        z = mp.log((growth - 1 + q) / q) / shift + shift / 2
        return (1 - q - growth) * mp.ncdf(-z) + q * mp.ncdf(shift - z)

    assert delta(found.lower) > mp.mpf("1e-5") > delta(found.upper)


@pytest.mark.parametrize(
    ("arguments", "value"),
    [
        (("0", "1", 10, "0"), 0),
        (("0.5", "1", 0, "0"), 0),
        (("0.5", "1", 10, "1"), 0),
        (("0.5", "1", 10, "0"), math.inf),
        (("0.5", "0", 2, "0.75"), 0),
        (("0.5", "0", 2, "0.7499"), math.inf),
    ],
)
def test_corners(arguments, value):
    assert at(*arguments, 1) == Enclosure(value, value)


def test_a_spent_budget_leaves_a_true_wider_enclosure(monkeypatch):
    usual = at("0.01", "1", 100, "1e-5", 1)
    monkeypatch.setattr(epsilon_box, "_MOST_WORK", 0)
    starved = at("0.01", "1", 100, "1e-5", 4)
    assert starved.lower < usual.lower < usual.upper < starved.upper


def test_groups_round_every_stage_to_each_side():
    stages = [
        Stage(
            number(f"{1 + i % 7}/100"),
            number(f"{100 + i}/50"),
            1,
            "laplace" if i % 5 else "gaussian",
        )
        for i in range(60)
    ]
    terms = Training(tuple(stages)).bounds.dominating
    safer, riskier = (
        [Stage(p.rate, p.noise.noise_multiplier, steps, p.noise.name) for p, steps in side]
        for side in grouped(terms, Groups(terms).split(9))
    )
    assert len(safer) == len(riskier) == 9
    assert sum(stage.steps for stage in safer) == sum(stage.steps for stage in riskier) == 60
    for low, high in zip(safer, riskier, strict=True):
        inside = [
            stage
            for stage in stages
            if stage.mechanism == low.mechanism == high.mechanism
            and low.sample_rate.rational <= stage.sample_rate.rational <= high.sample_rate.rational
            and high.noise_multiplier.rational
            <= stage.noise_multiplier.rational
            <= low.noise_multiplier.rational
        ]
        assert len(inside) == low.steps
