"""Long schedules in the kernel, against the same schedules in Arb."""

from fractions import Fraction

import pytest

from verifybound import epsilon, sgld_bounds
from verifybound.core.privacy.subsampled import composition
from verifybound.core.rigor.doubles import arb_alone
from verifybound.sgld import budget, chain


@pytest.fixture(autouse=True)
def no_second_opinion(monkeypatch):
    """mpmath's takes most of the time, and test_chain.py covers it."""
    monkeypatch.setattr(chain, "cross_check", lambda *_: True)


@pytest.mark.parametrize(
    "change",
    [
        {},
        {"step_size": "sqrt(2)", "decay": 3, "decay_offset": 20, "sampling": "fixed-size"},
        {"step_size": 300, "decay": 4},
        {"decay": 100, "decay_offset": "1/100"},
        {"gradient_bound": "1e-200"},
        {"digits": 22},
        {"digits": 40},
    ],
    ids=str,
)
def test_a_decay_is_as_in_arb(change):
    run = {"steps": 110, "decay": 0.55, "orders": "2,7.5", "delta": None, **change}
    found = sgld_bounds("german-credit", **run)
    with arb_alone():
        exact = sgld_bounds("german-credit", **run)
    assert found.step_size_sum.overlaps(exact.step_size_sum)
    assert found.step_size_sum.has_digits(found.digits)
    assert found.generalization.information_exact.overlaps(exact.generalization.information_exact)
    for mine, true in zip(found.results, exact.results, strict=True):
        assert mine.exact.overlaps(true.exact)
        assert mine.exact.has_digits(found.digits)
        assert (mine.verdict, mine.coverage) == (true.verdict, true.coverage)


def test_the_kernel_sums_small_and_large_steps_alone(monkeypatch):
    monkeypatch.setattr(composition, "_by_taylor", lambda *_: pytest.fail("Arb was asked"))
    found = sgld_bounds("german-credit", steps=3000, step_size=100, decay=1, delta=None)
    assert all(result.exact.has_digits(17) for result in found.results)
    harmonic = sum(Fraction(100, t) for t in range(1, 3001))
    assert harmonic in found.step_size_sum


def test_stretches_are_still_listed():
    schedule = sgld_bounds("adult", steps=200, decay=1, orders=2, delta=None).setting.schedule
    assert (schedule.steps, len(schedule.stretches), type(schedule.stretches)) == (200, 200, tuple)
    assert schedule.stretches[-1].step_size.rational == Fraction(1, 2000)


@pytest.mark.parametrize(
    "schedule",
    [
        {"steps": 120, "step_size": 30, "decay": 0.55},
        {"step_sizes": [(i * 37) % 41 for i in range(60)]},
    ],
    ids=["decay", "unordered"],
)
def test_groups_reach_the_usual_width(schedule, monkeypatch):
    monkeypatch.setattr(budget, "MOST_EXACT_STAGES", 0)
    found = sgld_bounds("german-credit", **schedule, orders=2)
    assert found.epsilon.overlaps(epsilon(stages=found.setting.stages, delta=1e-5).epsilon)
    assert found.epsilon.width < 0.002 < found.epsilon.lower / 20
