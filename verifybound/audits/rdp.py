"""The subsampled Gaussian's estimated divergences, beside the certified ones."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Unpack

from verifybound.accounting.rdp import rdp, read_orders
from verifybound.accounting.run import Run, read_run
from verifybound.audits.common import CERTIFIED_DIGITS, OrderResult, Sampling
from verifybound.audits.options import SamplingOptions, nearby, read_effort, takes_sampling
from verifybound.audits.sampling.gaussian import USUAL_SAMPLES, sample_gaussian
from verifybound.core.checker.numbers import NumberLike, read_integer, read_number
from verifybound.core.rigor.enclosure import Enclosure
from verifybound.core.rigor.real import Real
from verifybound.estimates.estimate import Estimate
from verifybound.runtime import limits
from verifybound.runtime.display import Displayed
from verifybound.runtime.errors import LimitError


@dataclass(frozen=True)
class RdpAudit(Displayed):
    """An audit of the subsampled Gaussian, which is true if every order agrees.

    Each interval has the confidence by itself.
    """

    run: Run
    noise_multiplier: Real
    reverse: bool
    results: tuple[OrderResult, ...]
    sampling: Sampling

    def __bool__(self) -> bool:
        return all(self.results)


@takes_sampling
def estimate_rdp(
    *,
    sample_rate: NumberLike = 1,
    noise_multiplier: NumberLike,
    orders: NumberLike | Iterable[NumberLike],
    steps: NumberLike = 1,
    reverse: bool = False,
    **sampling: Unpack[SamplingOptions],
) -> tuple[Estimate, ...]:
    """One Estimate an order of what `rdp` encloses, from shared samples and without its series.

    Each interval has the stated confidence. With `precision`, such as 0.01, sampling stops once
    both ends of every interval are within that share of its estimate, or else at `samples`.

    >>> (found,) = verifybound.estimate_rdp(sample_rate=0.01, noise_multiplier=1, orders=16)
    >>> round(found.value, 2), 3.08785 in found
    (3.09, True)
    """
    rate = read_number(sample_rate, "sample_rate", "[0,1]")
    noise = read_number(noise_multiplier, "noise_multiplier", "(0,inf)")
    near_orders = tuple(map(nearby, read_orders(orders)))
    effort = read_effort(sampling, USUAL_SAMPLES)
    count = read_integer(steps, "steps", 0, limits.STEPS)
    return sample_gaussian(nearby(rate), nearby(noise), near_orders, effort, count, reverse)


@takes_sampling
def audit_rdp(
    *,
    noise_multiplier: NumberLike | None,
    orders: NumberLike | Iterable[NumberLike],
    sample_rate: NumberLike | None = None,
    steps: NumberLike | None = None,
    dataset_size: NumberLike | None = None,
    batch_size: NumberLike | None = None,
    epochs: NumberLike | None = None,
    reverse: bool = False,
    **sampling: Unpack[SamplingOptions],
) -> RdpAudit:
    """`estimate_rdp` and `rdp` side by side, for a run of one step unless it says otherwise.

    >>> audit = verifybound.audit_rdp(sample_rate=0.01, noise_multiplier=1, orders=[2, 16])
    >>> [result.agrees for result in audit.results]
    [True, True]
    """
    run = read_run(
        sample_rate=sample_rate,
        steps=steps,
        dataset_size=dataset_size,
        batch_size=batch_size,
        epochs=epochs,
        default_steps=1,
    )
    noise = read_number(noise_multiplier, "noise_multiplier", "(0,inf)", run.names)
    exact_orders = read_orders(orders)
    effort = read_effort(sampling, USUAL_SAMPLES)
    near = nearby(run.sample_rate), nearby(noise), tuple(map(nearby, exact_orders))
    estimates = sample_gaussian(*near, effort, run.steps, reverse)
    certified = certified_divergences(run, noise, exact_orders, reverse)
    results = tuple(map(OrderResult, exact_orders, estimates, certified))
    return RdpAudit(run, noise, reverse, results, Sampling.of(estimates, effort, intervals=1))


def certified_divergences(
    run: Run, noise_multiplier: Real, orders: tuple[Real, ...], reverse: bool
) -> tuple[Enclosure | None, ...]:
    """Sampling reaches some parameters that the certified method refuses."""
    try:
        return rdp(
            sample_rate=run.sample_rate,
            steps=run.steps,
            noise_multiplier=noise_multiplier,
            orders=orders,
            digits=CERTIFIED_DIGITS,
            reverse=reverse,
        )
    except LimitError:
        return (None,) * len(orders)
