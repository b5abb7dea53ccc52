"""The rank-distance paper's batch mechanism, for two batches of real embeddings."""

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import Unpack

from numpy.typing import ArrayLike

from verifybound.accounting.rdp import read_orders
from verifybound.audits.common import Judged, OrderResult, Sampling
from verifybound.audits.options import SamplingOptions, nearby, read_effort, takes_sampling
from verifybound.audits.sampling.laplace import sample_laplace
from verifybound.audits.tokens import choose_batches, distances_between_means
from verifybound.core.checker.numbers import NumberLike, read_number
from verifybound.core.privacy.closed_forms import renyi_laplace
from verifybound.core.rigor import balls
from verifybound.core.rigor.enclosure import Enclosure
from verifybound.core.rigor.interval import ZERO, Interval
from verifybound.core.rigor.real import Real
from verifybound.estimates.estimate import Finding
from verifybound.ranks.subject import EmbeddingsLike, read_embeddings, read_tokens
from verifybound.runtime.compiled._ranks import default_rounding
from verifybound.runtime.paths import PathLike

USUAL_SAMPLES = 10**5
_BITS = 96
# The largest loss is a float sum, and it can reach ε itself.
_LOSS_ROUNDING = Fraction(1, 10**9)


@dataclass(frozen=True)
class LaplaceAudit(Judged):
    """An audit of the Laplace mechanism on two batches of tokens.

    `epsilon` is the appendix's bound for these two batches, and `largest_loss` the largest
    privacy loss among the outputs drawn. `finding` is "violated" if that is above `epsilon` or an
    estimate excludes its certified value, and "consistent" otherwise."""

    source: str
    tokens: tuple[int, ...]
    other_tokens: tuple[int, ...]
    scale: Real
    dimension: int
    epsilon: Enclosure
    largest_loss: float
    results: tuple[OrderResult, ...]
    finding: Finding
    sampling: Sampling
    notes: tuple[str, ...] = ()


@default_rounding()
@takes_sampling
def audit_laplace(
    embeddings: EmbeddingsLike,
    *,
    scale: NumberLike | None,
    tokens: ArrayLike | None = None,
    other_tokens: ArrayLike | None = None,
    text: str | None = None,
    other_text: str | None = None,
    batch_size: NumberLike | None = None,
    tensor: str | None = None,
    tokenizer: PathLike | None = None,
    orders: NumberLike | Iterable[NumberLike] = 2,
    **sampling: Unpack[SamplingOptions],
) -> LaplaceAudit:
    """Sample the mean of a batch's embeddings plus Laplace noise of `scale` in each coordinate.

    Each batch is a list of row numbers or a text. By default they are `batch_size` (1) random
    tokens that differ in one. The divergence is the same in both directions.

    >>> audit = verifybound.audit_laplace([[0, 0], [1, 2]], scale=2, tokens=[0], other_tokens=[1])
    >>> print(audit.finding, audit.epsilon)
    consistent 1.5
    """
    noise, exact_orders = read_number(scale, "scale", "(0,inf)"), read_orders(orders)
    effort = read_effort(sampling, USUAL_SAMPLES)
    found = read_embeddings(embeddings, tensor, tokenizer)
    first, second = choose_batches(
        read_tokens(found, text, tokens),
        read_tokens(found, other_text, other_tokens, "other_"),
        batch_size,
        len(found.matrix),
        effort.seed,
    )
    distances = distances_between_means(found.matrix, first, second)
    near_scale = nearby(noise)
    estimates, largest_loss = sample_laplace(
        tuple(distance / near_scale for distance in distances),
        tuple(map(nearby, exact_orders)),
        effort.shared_by(len(exact_orders)),
    )
    epsilon, certified = _certified(distances, noise, exact_orders)
    results = tuple(map(OrderResult, exact_orders, estimates, certified))
    within_epsilon = largest_loss <= epsilon.upper * (1 + _LOSS_ROUNDING)
    return LaplaceAudit(
        source=found.source,
        tokens=first,
        other_tokens=second,
        scale=noise,
        dimension=len(distances),
        epsilon=epsilon,
        largest_loss=largest_loss,
        results=results,
        finding="consistent" if within_epsilon and all(r.agrees for r in results) else "violated",
        sampling=Sampling.of(estimates, effort, len(estimates)),
        notes=found.notes(1 + max(first + second)),
    )


def _certified(
    distances: list[Fraction], scale: Real, orders: tuple[Real, ...]
) -> tuple[Enclosure, list[Enclosure]]:
    """ε, and each order's divergence as the sum of the coordinates' closed forms."""
    with balls.precision(_BITS):
        noise = scale.interval()
        scales = [noise / Interval.exactly(distance) for distance in distances if distance]
        divergences = [
            sum((renyi_laplace(order.interval(), each) for each in scales), ZERO).enclosure()
            for order in orders
        ]
        return (Interval.exactly(sum(distances)) / noise).enclosure(), divergences
