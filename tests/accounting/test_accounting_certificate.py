import copy
import json
from pathlib import Path

import pytest

import verifybound
from verifybound import events
from verifybound.core.privacy.loss.grid import Composer
from verifybound.core.rigor.balls import working_bits

RUN = {"sample_rate": 0.2, "noise_multiplier": 3, "steps": 50}
SAMPLE = Path(__file__).parents[1] / "formats" / "accounting-certificate-1.json"
GRIDS = {}


@pytest.fixture(autouse=True)
def shared_grids(monkeypatch):
    """Most replays here are of one run, and a grid depends on nothing but these arguments."""
    honest = Composer.compose

    def compose(self, direction):
        key = (tuple(self._terms), direction, self._resolution, self._bits, working_bits())
        if key not in GRIDS:
            GRIDS[key] = honest(self, direction), copy.copy(self.work)
        losses, self.work = GRIDS[key][0], copy.copy(GRIDS[key][1])
        return losses

    monkeypatch.setattr(Composer, "compose", compose)


@pytest.mark.parametrize(
    ("function", "options", "verdict"),
    [
        (verifybound.epsilon, {**RUN, "delta": "1/48000", "claim": 1.9609}, "holds"),
        (verifybound.epsilon, {**RUN, "delta": "1/48000", "claim": 1.84}, "fails"),
        (verifybound.epsilon, {**RUN, "delta": 1e-5, "method": "rdp"}, None),
        (verifybound.epsilon, {"noise_multiplier": 0, "delta": 1e-5}, None),
        (verifybound.epsilon, {"noise_multiplier": "sqrt(2)", "delta": 1e-5}, None),
        (
            verifybound.epsilon,
            {"stages": events.ApproximateDp("1/3"), "delta": 0, "claim": "1/3"},
            "holds",
        ),
        (
            verifybound.epsilon,
            {"noise_multiplier": 0.3, "mechanism": "laplace", "steps": 3, "delta": 1e-5},
            None,
        ),
        (verifybound.delta, {"stages": [events.Zcdp(0.1), events.Laplace(2)], "epsilon": 2}, None),
        (
            verifybound.calibrate,
            {"sample_rate": 0.2, "steps": 5, "epsilon": 2, "delta": 1e-5, "digits": 3},
            "holds",
        ),
        (verifybound.epsilon, {"stages": [events.ApproximateDp(1)] * 2, "delta": 1e-6}, None),
        (verifybound.delta, {"noise_multiplier": 100, "epsilon": 50}, None),
        (verifybound.risk, RUN, None),
        (verifybound.risk, {"rho": 0.1}, None),
    ],
)
def test_a_certificate_replays(function, options, verdict):
    replay = verifybound.recheck(json.loads(json.dumps(function(**options).certificate)))
    assert (replay.verdict, bool(replay)) == (verdict, verdict != "fails")


def test_the_stored_sample_replays(cli):
    outcome = cli("recheck", SAMPLE)
    assert (outcome.status, "so ε <= 2 holds" in outcome.out, "TPR in" in outcome.out) == (
        0,
        True,
        True,
    )
    assert cli("recheck", SAMPLE, "--json").json["verdict"] == "holds"


@pytest.mark.parametrize(
    ("path", "value", "cause"),
    [
        (("statements", 0, "upper"), "1.9605", "the replay shows only"),
        (("statements", 0, "lower"), "1.961", "the replay shows only"),
        (("statements", 0, "at"), "1e-6", "the replay shows only"),
        (("statements", 0, "claim"), "1.9", "does not follow"),
        (("statements", 0, "method"), "rdp", "the replay shows only"),
        (("statements", 0, "extra"), 1, "unknown key"),
        (("statements", 0, "quantity"), "joy", "not a quantity"),
        (("statements", 1, "at"), "0.002", "the replay shows only"),
        (("statements", 2, "upper"), "0.1", "lower end of advantage"),
        (("statements", 3, "at"), "0.01", "the replay shows only"),
        (("statements",), [], "list of statements"),
        (("run", "neighbours"), "replace", "the replay shows only"),
        (("run", "events", 0, "steps"), 51, "the replay shows only"),
        (("run",), "/etc/run.toml", "where an object belongs"),
    ],
)
def test_a_forgery_is_rejected(path, value, cause):
    forged = copy.deepcopy(json.loads(SAMPLE.read_text()))
    place = forged["runs"][0]
    for key in path[:-1]:
        place = place[key]
    place[path[-1]] = value
    with pytest.raises(verifybound.CertificateError, match=cause):
        verifybound.recheck(forged)
