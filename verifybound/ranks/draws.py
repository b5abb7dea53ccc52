"""Mixes and perturbs tokens, and ranks the outcome.

Draws come in blocks, each with its own seeded streams. So they are the same for every scale and
batch size, and on any number of workers.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from verifybound.ranks.arrays import Doubles, Floats, Integers
from verifybound.ranks.noises import NOISES
from verifybound.ranks.vocabulary import Vocabulary
from verifybound.ranks.workers import Shipment

_MOST_DRAWS_PER_BLOCK = 1024
_MOST_VALUES_PER_BLOCK = 2**22
_TOKENS, _NOISE, _COMPANIONS = range(3)

# One rank and one flag a draw, and the nearest tokens of the first trial's draws.
Outcome = tuple[Integers, NDArray[np.bool_], Integers]
# The first draw, and the one past the last.
Block = tuple[int, int]


@dataclass(frozen=True, eq=False)
class Plan:
    """Draw i is of position i % positions, in trial i // positions."""

    rows: Integers | None
    positions: int
    trials: int
    variant: str
    noise: str
    mixing: str
    prefixes: bool
    seed: int
    # Plans that differ only in this have independent draws.
    stream: int = 0

    def blocks(self, dimension: int) -> list[Block]:
        size = max(1, min(_MOST_DRAWS_PER_BLOCK, _MOST_VALUES_PER_BLOCK // dimension))
        count = self.positions * self.trials
        return [(first, min(first + size, count)) for first in range(0, count, size)]

    def generator(self, block: Block, purpose: int) -> np.random.Generator:
        key = (self.stream, purpose, block[0])
        return np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=key))

    def tokens(self, block: Block, vocabulary_size: int) -> Integers:
        if self.rows is not None:
            return self.rows[np.arange(*block) % self.positions]
        return self.generator(block, _TOKENS).integers(vocabulary_size, size=block[1] - block[0])

    def shown(self, block: Block) -> int:
        """How many of the block's draws, at most, are the first trial's of given tokens."""
        return 0 if self.rows is None else max(0, self.positions - block[0])


def run_block(
    shipment: Shipment, plan: Plan, task: tuple[float, tuple[int, ...], Block]
) -> list[Outcome]:
    """The outcome of one block at one scale, for each of the rising batch sizes."""
    scale, batch_sizes, block = task
    vocabulary = shipment.open()
    tokens = plan.tokens(block, len(vocabulary))
    shape, draw = (len(tokens), vocabulary.dimension), NOISES[plan.noise].draw
    noise = draw(plan.generator(block, _NOISE), scale, shape) if scale else 0.0
    largest = np.zeros(len(tokens), np.int64)
    outcomes = []
    for size, total in _running_sums(plan, block, vocabulary, tokens, batch_sizes[-1]):
        is_wanted = size in batch_sizes
        if not (is_wanted or plan.prefixes):
            continue
        vectors = (total / size if plan.mixing == "mean" and size > 1 else total) + noise
        shown = plan.shown(block) * is_wanted
        ranks, recovered, decoded = rank_outcome(shipment, vectors, tokens, plan.variant, shown)
        largest = np.maximum(largest, ranks) if plan.prefixes else ranks
        if is_wanted:
            outcomes.append((largest, recovered, decoded))
    return outcomes


def rank_outcome(
    shipment: Shipment, vectors: Floats, tokens: Integers, variant: str, shown: int
) -> Outcome:
    vocabulary, threads = shipment.open(), shipment.threads
    if variant == "noisy":
        ranks, recovered = vocabulary.ranks_and_recovered(vectors, tokens, threads=threads)
        decoded, lost = tokens[:shown].copy(), np.flatnonzero(~recovered[:shown])
        decoded[lost] = vocabulary.nearest(vectors[lost], threads=threads)
        return ranks, recovered, decoded
    decoded = vocabulary.nearest(vectors, threads=threads)
    ranks, lost = np.zeros(len(tokens), np.int64), np.flatnonzero(decoded != tokens)
    ranks[lost] = vocabulary.ranks(vocabulary.matrix[tokens[lost]], decoded[lost], threads=threads)
    return ranks, decoded == tokens, decoded[:shown]


def rank_distances(ranks: Integers, variant: str, vocabulary_size: int) -> Doubles:
    """Each draw's share of d_rank, from 0 to 1."""
    scaled = 2 * np.minimum(ranks, vocabulary_size // 2) if variant == "noisy" else ranks
    return np.asarray(scaled / vocabulary_size, np.float64)


def _running_sums(
    plan: Plan, block: Block, vocabulary: Vocabulary, tokens: Integers, most: int
) -> Iterator[tuple[int, Doubles]]:
    """Each token's vector, and then its sum with one more uniformly drawn token at a time."""
    generator, matrix = plan.generator(block, _COMPANIONS), vocabulary.matrix
    total = matrix[tokens].astype(np.float64)
    yield 1, total
    for size in range(2, most + 1):
        with np.errstate(over="ignore"):  # the search refuses an infinity, with a message
            total += matrix[generator.integers(len(matrix), size=len(tokens))]
        yield size, total
