"""Run files, options, refusals, and published figures."""

import json
import math
from fractions import Fraction
from pathlib import Path

import pytest

import verifybound
from verifybound import events
from verifybound.accounting.recipe import read_training
from verifybound.accounting.run_file import run_document
from verifybound.core.privacy.events import EVENTS
from verifybound.runtime.errors import InputError

ROOT = Path(__file__).parents[2]
SAMPLE = ROOT / "tests" / "formats" / "run-1.toml"


def file(name):
    return {"run": ROOT / "examples" / "runs" / f"{name}.toml"}


def shuffled(size, batch, epochs, noise):
    sizes = {"dataset_size": size, "batch_size": batch, "epochs": epochs}
    return {"sampling": "shuffle", **sizes, "noise_multiplier": noise}


# The figures are dp_accounting 0.6's, or closed forms in floating point.
@pytest.mark.parametrize(
    ("run", "delta", "lower", "upper"),
    [
        ({"rho": 2.56}, 1e-10, 16.4794, 17.1583),
        ({"rho": 0.015}, 1e-7, None, 0.85461),
        (
            {"mechanism": "discrete-gaussian", "noise_multiplier": "0.14^-0.5"},
            1e-10,
            2.28658,
            2.28658,
        ),
        (file("gboard"), 1e-10, 8.5261, 8.5261),
        ({**file("gboard"), "method": "rdp"}, 1e-10, None, 8.8985),
        (shuffled(10000, 1, 1, 0.5), 1e-6, 10.99478, 10.99716),
        (shuffled(1000, 20, 1, 1), 1e-5, 4.2076, None),
        (shuffled(1000, 20, 2, 1), 1e-5, None, 6.573),
        (file("tuning-logarithmic"), 1e-5, None, 4.2946),
        (file("tuning-poisson"), 1e-5, None, 5.749),
        (file("shuffled-reports"), 1e-6, None, 0.04931),
    ],
)
def test_deployments(run, delta, lower, upper):
    found = verifybound.epsilon(**run, delta=delta)
    for end, figure in ((found.lower, lower), (found.upper, upper)):
        assert figure is None or float(end) == pytest.approx(figure, rel=1e-4, abs=5e-5)


def test_the_stored_sample_has_every_kind_and_reads_back(tmp_path):
    training = read_training({"run": SAMPLE})
    assert {event.name for event in training.events} >= EVENTS.keys() - {"gaussian-mixture", "pair"}
    assert training.bounds.dominating
    (tmp_path / "run.json").write_text(json.dumps(run_document(training)))
    again = read_training({"run": tmp_path / "run.json"})
    assert again == training


GAUSSIAN = events.Gaussian(1)


@pytest.mark.parametrize(
    ("run", "cause"),
    [
        ({**shuffled(10, 2, 1, 1), "neighbours": "add-remove"}, "shuffle has no theorem for add-r"),
        ({"rho": 1, "sample_rate": 0.1, "steps": 1}, "poisson sampling has no theorem for zcdp"),
        ({"stages": events.Poisson(0.1, events.Repeated(events.Laplace(1), 2))}, "laplace 2 times"),
        ({"stages": events.FixedSize(9, 3, events.ApproximateDp(1))}, "fixed-size sampling .* dp"),
        ({"stages": events.TruncatedPoisson(9, 0.1, 3, GAUSSIAN), "group_size": 2}, "group_size"),
        ({"stages": events.Zcdp(1, 1), "group_size": 2}, "zcdp with xi"),
        ({"stages": events.Poisson(0.5, events.FixedSize(9, 3, events.Gaussian(0)))}, "fixed-size"),
        ({"stages": events.FixedSize(2, 3, GAUSSIAN)}, "at most dataset_size"),
        ({"stages": events.GaussianMixture(1, [0, 1], [0.5, 0.4])}, "sum to 1"),
        ({"stages": events.GaussianMixture(1, [0, -1], [0.5, 0.5])}, "sensitivities must be"),
        ({"stages": [{"kind": "gausian"}]}, "stage 1: kind must be"),
        ({"stages": [{"kind": "zcdp", "rho": 1, "ro": 1}]}, "'ro' is not one of"),
        ({"stages": [{"kind": "poisson", "sample_rate": 1}]}, "event is missing from poisson"),
        ({"stages": events.Repeated(events.Repeated(GAUSSIAN, 10**5), 10**5)}, "limit"),
        ({"mechanism": "randomized-response", "noise_multiplier": 2}, "at most 1"),
        ({"noise_multiplier": 1, "buckets": 3}, "'buckets' is not one of"),
        ({"noise_multiplier": 1, "rho": 1}, "cannot go with rho"),
        ({"mechanism": "gaussian", "rho": 1}, "mechanism cannot go with rho"),
        ({**file("gboard"), "mechanism": "gaussian"}, "mechanism cannot go with run"),
        ({"noise_multiplier": 1, "sampling": "none", "sample_rate": 0.1}, "takes every record"),
        ({"noise_multiplier": 1, "max_batch_size": 3}, "needs sampling truncated-poisson"),
        ({"noise_multiplier": 1, "neighbours": "swap"}, "neighbours must be"),
        ({"noise_multiplier": 1, "sample_rate": 0.1, "steps": 1, "group_size": 999}, "limit"),
        ({**file("gboard"), "neighbours": "replace"}, "given twice"),
        ({**file("gboard"), "steps": 3}, "steps cannot go with run"),
        ({"run": GAUSSIAN}, "pass events as stages"),
        ({"run": {"events": []}}, "version is missing"),
        ({"run": {"version": 2, "events": []}}, "version '2' is unknown"),
        ({"run": {"version": 1, "events": [], "neighbors": "replace"}}, "'neighbors' is not"),
    ],
)
def test_refusals_name_their_cause(run, cause):
    with pytest.raises(InputError, match=cause):
        verifybound.epsilon(**run, delta=1e-5)


def test_events_nest_only_so_deep():
    event = GAUSSIAN
    for _ in range(2000):
        event = {"kind": "repeated", "count": 1, "event": event}
    with pytest.raises(InputError, match="nesting of events"):
        verifybound.epsilon(stages=[event], delta=1e-5)


def test_only_an_attained_lower_end_refutes():
    run = {**shuffled(1000, 20, 2, 1), "delta": 1e-5}
    verdicts = [verifybound.epsilon(**run, claim=claim).verdict for claim in (1.5, 6.2, 6.6)]
    assert verdicts == ["fails", "undecided", "holds"]


def test_a_shuffled_epoch_ends_with_its_short_batch():
    assert verifybound.epsilon(**shuffled(10, 3, 2, 1), delta=1e-3).training.steps == 8


def test_several_deltas_and_the_note_on_a_large_one():
    run = {"dataset_size": 1000, "noise_multiplier": 2}
    small, large = verifybound.epsilon(**run, delta=["1/n", "2/n"])
    assert small.epsilon == verifybound.epsilon(**run, delta=1e-3).epsilon
    assert (small.notes, "above 1/n" in large.notes[0]) == ((), True)
    assert len(verifybound.delta(**run, epsilon="0,1,2")) == 3


def test_calibration_after_what_was_spent():
    # The 1/σ² add, and ε = 1 at δ = 1e-5 needs σ = 3.73063.
    target = {"epsilon": 1, "delta": 1e-5}
    found = verifybound.calibrate(**target, stages=events.Gaussian(5), steps=2)
    assert found.noise_multiplier_float == pytest.approx(
        math.sqrt(2 / (3.73063**-2 - 0.04)), rel=1e-4
    )
    assert (
        verifybound.calibrate(**target, stages=events.Gaussian(5), noise_multiplier=20).steps == 12
    )
    with pytest.raises(InputError, match="already spent"):
        verifybound.calibrate(**target, stages=events.Gaussian(3), steps=2)


def test_calibration_of_any_number_in_a_run():
    target = {"epsilon": 1, "delta": 1e-5}
    found = verifybound.calibrate(**target, stages=events.TreeAggregation("noise", 8))
    assert found.noise_multiplier_float == pytest.approx(2 * 3.73063, rel=1e-4)
    with pytest.raises(InputError, match='write "noise"'):
        verifybound.calibrate(**target, stages=events.Gaussian(9))


def test_calibration_of_other_mechanisms():
    answer = verifybound.calibrate(
        epsilon="log(3)", delta=0, mechanism="randomized-response", digits=3
    )
    assert answer.noise_multiplier in ("0.5", "0.501")
    assert verifybound.calibrate(epsilon=0.8547, delta=1e-7, rho=0.001).steps == 15
    loose, strict = verifybound.calibrate(epsilon=[2, 1], delta=1e-5, digits=2)
    assert (loose.noise_multiplier, strict.noise_multiplier) == ("2", "3.8")
    run = {"sampling": "shuffle", "dataset_size": 100, "batch_size": 10, "noise_multiplier": 6}
    assert verifybound.calibrate(epsilon=1, delta=1e-5, **run).steps == 20


def test_results_round_outward():
    found = verifybound.epsilon(noise_multiplier=2, delta=1e-5)
    assert f"{found:.3f}" == "[1.993, 1.994]"
    assert Fraction(found.lower_float) <= found.lower <= found.upper <= Fraction(found.upper_float)
    assert len(repr(found)) < 80
    assert found.to_json()["mechanism"] == "gaussian"


def test_a_misspelt_keyword_is_refused():
    with pytest.raises(TypeError, match=r"epsilon.* 'neighbors'"):
        verifybound.epsilon(noise_multiplier=1, delta=1e-5, neighbors="replace")


def test_a_schedule_may_not_name_its_mechanism_in_another_column(tmp_path):
    path = tmp_path / "stages.csv"
    path.write_text("q,sigma,steps,label\n0.1,9,1,Gaussian\n")
    assert verifybound.stages_from_file(path)[0].mechanism == "gaussian"
    path.write_text("q,sigma,steps,label\n0.1,9,1,Gaussian\n0.1,9,1,discrete_Laplace\n")
    with pytest.raises(InputError, match=r"row 3.*name this column mechanism"):
        verifybound.stages_from_file(path)
