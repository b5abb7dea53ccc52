"""Runs a sampler on threads, processes or a cluster, with the same bits everywhere.

Samples are cut into spans, one an item of the executor, and those into chunks, one a call of the
kernel. The cuts depend on the problem alone, and sums are added in the order of the samples.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial, reduce
from itertools import accumulate, chain
from operator import add
from typing import Protocol

import numpy as np

from verifybound.audits.sampling.effort import Effort
from verifybound.estimates.concentration import Floats
from verifybound.estimates.estimate import Estimate
from verifybound.runtime.compiled import kernel_level
from verifybound.runtime.compiled._sampling import BLOCK
from verifybound.runtime.threads import in_threads

# The seed, the first sample and the number of samples.
Draws = tuple[int, int, int]
# For each order: the estimate, and the low and high ends of its interval.
Ends = tuple[Floats, Floats, Floats]

# In units of one term of one sample: a chunk takes a millisecond or two.
_CHUNK_COST = 2**21
_CHUNKS_PER_SPAN = 128
_CHUNKS_PER_TASK = 8
_FIRST_LOOK = 4 * BLOCK


@dataclass(frozen=True)
class Tally:
    """For each term, the sum of the samples and of their squares."""

    count: int
    sums: Floats
    largest_loss: float = 0.0

    def __add__(self, later: "Tally") -> "Tally":
        largest = max(self.largest_loss, later.largest_loss)
        return Tally(self.count + later.count, self.sums + later.sums, largest)


class Sampler(Protocol):
    """Picklable, and made of data that the executor can digest."""

    @property
    def cost(self) -> int:
        """The rough work of a sample, in terms."""

    def draw(self, level: int, draws: Draws) -> Tally: ...

    def ends(self, tally: Tally, risk: float) -> Ends: ...


@dataclass
class _Job:
    sampler: Sampler
    level: int
    seed: int
    # Not an argument, which keeps it out of the journal's keys: a job resumes on any threads.
    threads: int = field(default=1, init=False)


def sample(sampler: Sampler, effort: Effort) -> tuple[tuple[Estimate, ...], Tally]:
    """Until the count, or until every estimate has the precision."""
    job = _Job(sampler, kernel_level(), effort.seed)
    job.threads = effort.threads
    for tally in accumulate(effort.executor.map(partial(_draw_span, job), _spans(sampler, effort))):
        effort.progress(tally.count, effort.samples)
        if effort.precision or tally.count == effort.samples:
            found = _estimates(sampler, tally, effort)
            if effort.is_satisfied_by(found):
                break
    return found, tally


def _estimates(sampler: Sampler, tally: Tally, effort: Effort) -> tuple[Estimate, ...]:
    """An order that adds up several terms has the least of their effective sample sizes."""
    ends, confidence = sampler.ends(tally, effort.risk), effort.confidence
    total, squares = tally.sums[..., 0], tally.sums[..., 1]
    sizes = np.divide(total**2, squares, out=np.zeros_like(total), where=squares > 0)
    rows = np.array([*ends, np.atleast_2d(sizes).min(axis=0)]).T.tolist()
    return tuple(Estimate(x, low, high, confidence, tally.count, n) for x, low, high, n in rows)


def exact_zeros(orders: int, effort: Effort) -> tuple[Estimate, ...]:
    """Where the two distributions are one and the same, there is nothing to sample."""
    return (Estimate(0.0, 0.0, 0.0, effort.confidence, 0, 0.0),) * orders


def _chunk_size(sampler: Sampler) -> int:
    return max(1, _CHUNK_COST // sampler.cost // BLOCK) * BLOCK


def _spans(sampler: Sampler, effort: Effort) -> Iterator[range]:
    """With a precision, spans start short, so that a run overshoots by a quarter at most."""
    longest, done = _CHUNKS_PER_SPAN * _chunk_size(sampler), 0
    while done < effort.samples:
        size = max(_FIRST_LOOK, done // 4 // BLOCK * BLOCK) if effort.precision else longest
        end = min(effort.samples, done + min(size, longest))
        yield range(done, end)
        done = end


def _draw_span(job: _Job, span: range) -> Tally:
    size = _chunk_size(job.sampler)
    chunks = [(job.seed, first, min(size, span.stop - first)) for first in span[::size]]
    draw = partial(job.sampler.draw, job.level)
    if len(chunks) == 1:
        return draw(chunks[0])
    # Handing a thread one chunk at a time would cost a tenth of the speed.
    each = min(_CHUNKS_PER_TASK, -(-len(chunks) // job.threads))
    tasks = (chunks[first : first + each] for first in range(0, len(chunks), each))
    drawn = in_threads(lambda task: list(map(draw, task)), tasks, job.threads)
    return reduce(add, chain.from_iterable(drawn))
