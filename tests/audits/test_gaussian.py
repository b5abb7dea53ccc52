import math
import sys
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from verifybound.accounting.rdp import rdp
from verifybound.audits.rdp import estimate_rdp
from verifybound.audits.sampling import runner
from verifybound.audits.sampling.gaussian import GaussianSampler
from verifybound.core.checker.numbers import read_number, read_numbers
from verifybound.runtime.errors import InputError
from verifybound.runtime.executor import open_executor

USUAL = {"sample_rate": "0.01", "noise_multiplier": "1", "orders": "0.5,1,16"}

# Order, sample rate, noise multiplier, reverse, and the divergence by numerical integration.
CASES = [
    ("2", "0.01", "1.1", False, 1.28510e-4),
    ("32", "256/60000", "1.1", False, 7.59019),
    ("16", "0.01", "1", False, 3.08785),
    ("256", "0.001", "4", False, 1.06528),
    ("0.5", "0.08", "1431", False, 7.81341e-10),
    ("1", "0.08", "1431", False, 1.56268e-9),
    ("2", "1e-8", "5", False, 4.08108e-18),
    ("1.5", "0.5", "0.7", False, 0.582149),
    ("63.5", "0.004", "0.7", False, 59.1861),
    ("1.00000001", "0.00105", "1", False, 9.44548e-7),
    ("0.5", "0.9", "0.5", False, 0.698661),
    ("3.5", "1", "2", False, 0.4375),
    ("4096", "0.01", "30", False, 2.38607e-4),
    ("7.5", "0.3", "0.8", True, 0.197435),
    ("1", "0.2", "0.8", True, 0.0348804),
]


def powers_of_ten(least, most):
    return st.floats(least, most).map(lambda exponent: f"{10**exponent:.3g}")


@pytest.mark.parametrize(("order", "rate", "sigma", "reverse", "true"), CASES)
def test_a_million_samples_are_within_one_percent(order, rate, sigma, reverse, true):
    (found,) = estimate_rdp(
        sample_rate=rate, noise_multiplier=sigma, orders=order, reverse=reverse, seed=1
    )
    assert 0.99 * true < found.low <= true * (1 + 1e-5)
    assert true * (1 - 1e-5) <= found.high < 1.01 * true
    assert found.samples == 10**6
    assert 0.5e6 < found.effective_samples <= 1e6


@given(
    powers_of_ten(-40, 0) | st.just("1") | st.just("1 - 1e-30"),
    powers_of_ten(-0.7, 6),
    st.lists(powers_of_ten(-6, 2) | st.sampled_from(["1", "1 - 1e-30"]), min_size=1, max_size=3),
    st.booleans(),
    st.sampled_from([1, 9, 300, 50_000]),
)
def test_the_interval_is_finite_and_meets_the_enclosure(rate, sigma, orders, reverse, samples):
    mechanism = {"sample_rate": rate, "noise_multiplier": sigma, "orders": orders}
    estimates = estimate_rdp(**mechanism, reverse=reverse, samples=samples)
    for found, true in zip(estimates, rdp(**mechanism, reverse=reverse, digits=8), strict=True):
        assert 0 <= found.low <= found.value <= found.high < math.inf
        assert found.agrees_with(true)
        assert samples < 50_000 or found.has_precision(0.1)


@pytest.mark.parametrize("order", ["1e-9", "0.3", "0.5", "0.999", "1", "2", "900"])
@pytest.mark.parametrize("reverse", [False, True])
def test_huge_divergences_do_not_overflow(order, reverse):
    given = {"noise_multiplier": "0.001", "orders": order, "reverse": reverse}
    true = Fraction(order) * 500_000
    assert true in estimate_rdp(**given, samples=1)[0]
    (found,) = estimate_rdp(**given, samples=200_000)
    assert true in found
    assert found.has_precision(0.01)


@pytest.mark.parametrize("stopping", [{"samples": 300}, {"precision": 0.05}], ids=str)
def test_coverage_of_a_thousand_small_runs_is_at_least_as_stated(stopping):
    true = rdp(**USUAL)
    given = {
        name: (read_numbers if name == "orders" else read_number)(value, name)
        for name, value in (USUAL | stopping | {"confidence": 0.9}).items()
    }
    runs = [estimate_rdp(**given, seed=seed) for seed in range(1000)]
    for estimates, enclosure in zip(zip(*runs, strict=True), true, strict=True):
        assert sum(found.agrees_with(enclosure) for found in estimates) >= 900
        values = np.array([found.value for found in estimates])
        # Nor is that for want of trying: the intervals are a few deviations wide.
        assert np.median([found.high - found.value for found in estimates]) < 12 * values.std()
        assert values.mean() == pytest.approx(float(enclosure.lower), rel=0.01)


def test_sampling_stops_soon_after_the_precision_is_reached():
    estimates = estimate_rdp(**USUAL, precision=0.005)
    assert all(found.has_precision(0.005) for found in estimates)
    fewer = estimate_rdp(**USUAL, samples=estimates[0].samples * 2 // 3)
    assert not all(found.has_precision(0.005) for found in fewer)


def test_the_sample_count_caps_a_precision():
    assert estimate_rdp(**USUAL, precision=1e-6, samples=5000)[0].samples == 5000


def test_more_confidence_is_wider_about_the_same_estimate():
    (less, *_), (more, *_) = (
        estimate_rdp(**USUAL, samples=9999, confidence=level) for level in (0.9, 0.999)
    )
    assert more.low < less.low < less.value == more.value < less.high < more.high
    assert (less.confidence, more.confidence) == (0.9, 0.999)


def test_steps_compose():
    (found,) = estimate_rdp(noise_multiplier=2, orders=2, steps=100, samples=10**4)
    assert 25 in found
    assert found.has_precision(0.05)


@pytest.mark.parametrize("nothing", [{"sample_rate": 0}, {"steps": 0}])
def test_a_record_that_is_never_used_leaks_nothing(nothing):
    assert {(e.low, e.value, e.high) for e in estimate_rdp(**USUAL | nothing)} == {(0, 0, 0)}


def test_threads_change_no_bit_and_seeds_do():
    first, *others = (estimate_rdp(**USUAL, samples=1_500_001, threads=n) for n in (1, 2, 5))
    assert others == [first, first]
    assert estimate_rdp(**USUAL, samples=1_500_001, seed=2**32)[0].value != first[0].value


def test_processes_change_no_bit():
    with open_executor(jobs=2) as executor:
        spread = estimate_rdp(**USUAL, precision=0.02, executor=executor)
    assert spread == estimate_rdp(**USUAL, precision=0.02)


def test_an_interrupted_run_resumes_on_other_threads(tmp_path, monkeypatch):
    def interrupt(done, total):
        if done > total / 2:
            raise KeyboardInterrupt

    monkeypatch.setattr(runner, "_CHUNKS_PER_SPAN", 1)
    given, journal = USUAL | {"samples": 10**6}, tmp_path / "journal"
    whole = estimate_rdp(**given)
    with pytest.raises(KeyboardInterrupt), open_executor(resume=journal) as executor:
        estimate_rdp(**given, threads=1, executor=executor, progress=interrupt)
    drawn, draw = [], GaussianSampler.draw
    monkeypatch.setattr(GaussianSampler, "draw", lambda *a: drawn.append(a[2][2]) or draw(*a))
    with open_executor(resume=journal) as executor:
        assert estimate_rdp(**given, threads=2, executor=executor) == whole
    assert 0 < sum(drawn) < 10**6 / 2


def test_the_estimate_calls_nothing_of_the_certified_method():
    def watch(frame, event, argument):
        modules.add(frame.f_globals.get("__name__", ""))

    modules = set()
    sys.setprofile(watch)
    try:
        estimate_rdp(sample_rate=0.02, noise_multiplier=1.23, orders=3, samples=99)
    finally:
        sys.setprofile(None)
    assert "verifybound.audits.sampling.envelope" in modules
    assert not [
        m
        for m in modules
        if m.startswith(("verifybound.core.priv", "verifybound.accounting.refer"))
    ]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"sample_rate": 1.5}, "sample_rate"),
        ({"sample_rate": float("nan")}, "sample_rate"),
        ({"sample_rate": "1e-500"}, "limit of 1e-100"),
        ({"sample_rate": "1 - 1e-500"}, "limit of 1e-100"),
        ({"noise_multiplier": 0}, "noise_multiplier"),
        ({"noise_multiplier": "1e-500"}, "limit"),
        ({"noise_multiplier": "1e500"}, "limit"),
        ({"orders": 0}, "order"),
        ({"orders": []}, "order"),
        ({"orders": "1e12"}, "limit"),
        ({"orders": "1e-30"}, "limit"),
        ({"orders": range(1, 300)}, "number of orders"),
        ({"samples": 0}, "samples"),
        ({"samples": 2.5}, "samples"),
        ({"samples": 1e14}, "limit"),
        ({"seed": -1}, "seed"),
        ({"seed": 2**64}, "seed"),
        ({"confidence": 1}, "confidence"),
        ({"confidence": "1 - 1e-500"}, "confidence"),
        ({"precision": 0}, "precision"),
        ({"precision": "1e-500"}, "precision"),
        ({"threads": 0}, "threads"),
    ],
)
def test_bad_input_is_refused(change, cause):
    with pytest.raises(InputError, match=cause):
        estimate_rdp(**USUAL | change)
