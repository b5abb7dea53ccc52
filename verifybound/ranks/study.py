"""Runs a plan's draws on a subject, and turns the outcomes into rows of a result."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from itertools import islice

import numpy as np

from verifybound.core.rigor.real import Real
from verifybound.estimates.betting import mean_estimate
from verifybound.ranks.arrays import Doubles, Floats, Integers
from verifybound.ranks.budget import Budget, metric_epsilon
from verifybound.ranks.draws import Block, Outcome, Plan, rank_distances, rank_outcome, run_block
from verifybound.ranks.least_noise import least_scale
from verifybound.ranks.noises import NOISES
from verifybound.ranks.results import DrankRow, NoiseSearch, Table
from verifybound.ranks.subject import Subject
from verifybound.runtime.executor import Executor
from verifybound.runtime.progress import Progress, no_progress

_USUAL_SEARCH_STEPS = 16


@dataclass(frozen=True, eq=False)
class Study:
    subject: Subject
    plan: Plan
    budget: Budget | None
    failure_chance: float
    executor: Executor

    def sweep(
        self, scales: Sequence[Real], batch_sizes: Sequence[int], progress: Progress
    ) -> tuple[DrankRow, ...]:
        tokens = self._tokens()
        outcomes = self._outcomes([float(scale) for scale in scales], batch_sizes, progress)
        return tuple(
            self._row(scale, size, tokens, by_size[size])
            for scale, by_size in zip(scales, outcomes, strict=True)
            for size in batch_sizes
        )

    def calibrate(
        self, target: Real, batch_sizes: Sequence[int], progress: Progress
    ) -> tuple[tuple[NoiseSearch, ...], tuple[DrankRow, ...]]:
        steps = 0

        def d_rank_at(size: int, scale: Fraction) -> float:
            nonlocal steps
            (by_size,) = self._outcomes([float(scale)], [size], no_progress)
            steps += 1
            progress(steps, max(steps + 1, _USUAL_SEARCH_STEPS * len(batch_sizes)))
            return float(self._distances(by_size[size][0]).mean())

        fresh = replace(self, plan=replace(self.plan, stream=1))
        searches = []
        rows: list[DrankRow] = []
        for size in batch_sizes:
            found, d_rank = least_scale(partial(d_rank_at, size), float(target), self._spread())
            if found is None:
                searches.append(NoiseSearch(size, "unreachable", None, d_rank))
                continue
            scale = Real.of(found)
            rows += fresh.sweep([scale], [size], no_progress)
            agrees = rows[-1].high >= float(target)
            searches.append(
                NoiseSearch(size, "confirmed" if agrees else "unconfirmed", scale, d_rank)
            )
        return tuple(searches), tuple(rows)

    def rank_vectors(self, vectors: Floats, progress: Progress) -> DrankRow:
        shipment, plan, outcomes = self.subject.shipment, self.plan, []
        for block in self._blocks():
            part, tokens = vectors[slice(*block)], plan.tokens(block, len(self.subject.kept))
            outcomes.append(rank_outcome(shipment, part, tokens, plan.variant, plan.shown(block)))
            progress(block[1], len(vectors))
        return self._row(None, None, self._tokens(), _joined(outcomes))

    def _outcomes(
        self, scales: Sequence[float], batch_sizes: Sequence[int], progress: Progress
    ) -> Iterator[dict[int, Outcome]]:
        """For each scale in turn, the outcome of every batch size."""
        sizes, blocks = tuple(sorted(set(batch_sizes))), self._blocks()
        tasks = [(scale, sizes, block) for scale in scales for block in blocks]
        work = partial(run_block, self.subject.shipment, self.plan)
        results = self.executor.map(work, tasks, progress)
        while parts := list(islice(results, len(blocks))):
            yield dict(zip(sizes, map(_joined, zip(*parts, strict=True)), strict=True))

    def _blocks(self) -> list[Block]:
        return self.plan.blocks(self.subject.vocabulary.dimension)

    def _tokens(self) -> Table:
        kept = self.subject.kept
        rows = [self.plan.tokens(block, len(kept)) for block in self._blocks()]
        return self._table(kept[np.concatenate(rows)])

    def _row(
        self, scale: Real | None, size: int | None, tokens: Table, outcome: Outcome
    ) -> DrankRow:
        ranks, recovered, decoded = outcome
        epsilon = closed_form = per_distance = None
        divisor = size if self.plan.mixing == "mean" else 1
        if scale and divisor and NOISES[self.plan.noise].has_metric_epsilon:
            per_distance = metric_epsilon(scale, divisor)
        if self.budget and scale and divisor:
            epsilon = self.budget.epsilon(scale, divisor)
            closed_form = self.budget.closed_form(scale, divisor)
        return DrankRow(
            scale=scale,
            batch_size=size,
            estimate=mean_estimate(self._distances(ranks), self.failure_chance),
            recovered=float(recovered.mean()),
            epsilon=epsilon,
            closed_form=closed_form,
            decoded_text=self.subject.decode(decoded),
            decoded=tuple(self.subject.kept[decoded].tolist()),
            tokens=tokens,
            ranks=self._table(ranks),
            metric_epsilon=per_distance,
        )

    def _distances(self, ranks: Integers) -> Doubles:
        return rank_distances(ranks, self.plan.variant, len(self.subject.vocabulary))

    def _table(self, values: Integers) -> Table:
        return tuple(map(tuple, values.reshape(-1, self.plan.positions).tolist()))

    def _spread(self) -> float:
        matrix = self.subject.vocabulary.matrix
        return float(np.max(matrix.max(axis=0) / 2 - matrix.min(axis=0) / 2))


def _joined(outcomes: Sequence[Outcome]) -> Outcome:
    ranks, recovered, decoded = map(np.concatenate, zip(*outcomes, strict=True))
    return ranks, recovered, decoded
