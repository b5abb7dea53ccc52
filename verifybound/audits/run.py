"""The audit of a whole run's δ: an attack is played many times, and its successes are counted."""

import math
from dataclasses import dataclass, field
from typing import Unpack

import numpy as np

from verifybound.accounting.epsilon import delta
from verifybound.accounting.options import RunOptions, takes_a_run
from verifybound.accounting.own_pair import DistributionPair
from verifybound.accounting.stages import Training
from verifybound.audits.common import Judged, Sampling
from verifybound.audits.own_pair import pair_losses
from verifybound.audits.simulation import World, losses
from verifybound.core.checker.numbers import NumberLike, read_integer, read_number
from verifybound.core.privacy.tree import Composed
from verifybound.core.rigor.enclosure import Enclosure
from verifybound.core.rigor.real import Real
from verifybound.estimates.betting import mean_estimate
from verifybound.estimates.estimate import Estimate, Finding
from verifybound.inputs.options import read_confidence, read_seed
from verifybound.runtime import limits

_USUAL_SAMPLES = 100_000
_USUAL_STEPS = 10**7
_RUNS_AT_ONCE = 2**16

losses.register(DistributionPair, pair_losses)


@dataclass(frozen=True)
class RunAudit(Judged):
    """An attack's sampled δ at `epsilon`, beside the certified `delta`.

    The finding is "violated" if the two are apart, and otherwise "consistent".
    """

    finding: Finding
    estimate: Estimate
    delta: Enclosure
    epsilon: Real
    sampling: Sampling
    training: Training = field(repr=False)
    assumptions: tuple[str, ...]


@takes_a_run
def audit_run(
    *,
    epsilon: NumberLike = 0,
    samples: NumberLike | None = None,
    seed: NumberLike = 0,
    confidence: NumberLike = "0.99",
    **options: Unpack[RunOptions],
) -> RunAudit:
    """Estimates δ(ε) by playing a run, given as for `epsilon`, `samples` times on each data set.

    The attack is the likelihood-ratio test on the neighbours that give the certified lower end.

    >>> verifybound.audit_run(noise_multiplier=2, samples=1000).finding
    'consistent'
    """
    given, first = read_number(epsilon, "epsilon", "[0,30]"), read_seed(seed)
    sure, found = float(read_confidence(confidence)), delta(epsilon=given, **options)
    training, steps = found.training, max(found.training.steps, 1)
    usual = min(max(_USUAL_STEPS // steps, 100), _USUAL_SAMPLES)
    count = read_integer(usual if samples is None else samples, "samples", 1, limits.SAMPLED_RUNS)
    limits.require_at_most(count * steps, limits.SAMPLED_STEPS, "samples times steps")
    random, threshold = np.random.default_rng(first), float(given)

    def scores(present: bool) -> np.ndarray:
        sizes = (min(_RUNS_AT_ONCE, count - start) for start in range(0, count, _RUNS_AT_ONCE))
        worlds = (World(training.relation, present, size, random) for size in sizes)
        # An output that gives the record away scores ±inf.
        with np.errstate(divide="ignore", over="ignore", invalid="ignore"):
            return np.concatenate([losses(Composed(training.stages), world) for world in worlds])

    with_record, without = scores(True), scores(False)
    gains = []
    for mine, other in ((with_record, without), (-without, -with_record)):
        hit, alarm = (
            mean_estimate((side > threshold).astype(float), (1 - sure) / 4)
            for side in (mine, other)
        )
        pairs = ((hit.value, alarm.value), (hit.low, alarm.high), (hit.high, alarm.low))
        gains.append([max(p - math.exp(threshold) * q, 0.0) for p, q in pairs])
    value, low, high = map(max, *gains)
    estimate = Estimate(value, low, high, sure, count, count)
    return RunAudit(
        "consistent" if estimate.agrees_with(found.delta) else "violated",
        estimate,
        found.delta,
        given,
        Sampling(count, first, sure, 4, None, True),
        training,
        found.assumptions,
    )
