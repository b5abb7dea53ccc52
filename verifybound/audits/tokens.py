"""The two batches of tokens that an audit of the Laplace mechanism tells apart."""

from collections import Counter
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from verifybound.core.checker.numbers import NumberLike, read_integer
from verifybound.ranks.arrays import Integers
from verifybound.runtime import limits
from verifybound.runtime.compiled import _sampling
from verifybound.runtime.errors import InputError

# Every float64 is a whole number of 1/this.
_FLOAT_STEPS = 2**1074
# The noise takes one stream a coordinate, from 0 up.
_TOKEN_STREAM = 2**64 - 1

Tokens = tuple[int, ...]


def choose_batches(
    first: Integers | None,
    second: Integers | None,
    batch_size: NumberLike | None,
    rows: int,
    seed: int,
) -> tuple[Tokens, Tokens]:
    """The batches that were given, or else random ones that differ in their last token."""
    most = limits.AUDITED_TOKENS
    size = None if batch_size is None else read_integer(batch_size, "batch_size", 1, most)
    if first is None and second is None:
        return _random_batches(size or 1, rows, seed)
    if first is None or second is None:
        raise InputError("give both batches, or neither for random ones")
    if len(first) != len(second):
        raise InputError(f"the batches must be of one size, not {len(first)} and {len(second)}")
    if not len(first):
        raise InputError("the batches have no tokens")
    if size not in (None, len(first)):
        raise InputError(f"batch_size is {size}, but the batches have {len(first)} tokens")
    return tuple(first.tolist()), tuple(second.tolist())


def distances_between_means(matrix: NDArray[Any], first: Tokens, second: Tokens) -> list[Fraction]:
    """Exactly, in each coordinate."""
    counts = Counter(first)
    counts.subtract(second)
    changed = {token: count for token, count in counts.items() if count}
    values = len(changed) * matrix.shape[1]
    limits.require_at_most(
        values, limits.CHANGED_VALUES, "the count of values in the tokens that differ"
    )
    totals = [0] * matrix.shape[1]
    for token, count in changed.items():
        for column, value in enumerate(matrix[token].astype(np.float64).tolist()):
            numerator, denominator = value.as_integer_ratio()
            totals[column] += count * numerator * (_FLOAT_STEPS >> (denominator.bit_length() - 1))
    return [Fraction(abs(total), _FLOAT_STEPS * len(first)) for total in totals]


def _random_batches(size: int, rows: int, seed: int) -> tuple[Tokens, Tokens]:
    if rows < 2:
        raise InputError("the vocabulary needs two rows for two batches to differ")
    words, spare = _sampling.words(0, seed, _TOKEN_STREAM, 0, size).tolist()
    first = tuple(word % rows for word in words)
    return first, (*first[:-1], (first[-1] + 1 + spare[0] % (rows - 1)) % rows)
