"""The records of an audited SGLD step, in units of the gradient bound."""

import os
from fractions import Fraction
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from verifybound.audits.sampling.batches import Counts, Records
from verifybound.core.checker.numbers import NumberLike, read_integer, read_number
from verifybound.core.rigor.real import Real
from verifybound.estimates.concentration import Floats
from verifybound.ranks.arrays import real_matrix
from verifybound.ranks.embeddings import load_embeddings
from verifybound.runtime import limits
from verifybound.runtime.errors import InputError, LimitError
from verifybound.runtime.paths import PathLike

# Gradients that were clipped in float32 can pass their bound by this share; they are clipped again.
_CLIPPING_ERROR = 1e-6


def read_gradients(gradients: ArrayLike | PathLike, tensor: str | None) -> Floats:
    if isinstance(gradients, str | os.PathLike):
        gradients = load_embeddings(Path(gradients), tensor=tensor).matrix
    elif tensor is not None:
        raise InputError("tensor chooses among a file's matrices, but no file is being read")
    matrix = real_matrix(gradients, "the gradients")
    if not len(matrix):
        raise InputError("the gradients have no rows")
    limits.require_at_most(len(matrix), limits.AUDITED_RECORDS, "the number of gradients")
    limits.require_at_most(
        matrix.size, limits.GRADIENT_VALUES, "the number of values in the gradients"
    )
    return matrix.astype(np.float64)


def read_records(
    matrix: Floats | None,
    dataset_size: NumberLike | None,
    bound: NumberLike | None,
    record: NumberLike | None,
    realised: bool,
) -> tuple[Records, Real, int | None]:
    """The records, the gradient bound and the audited row, which the worst case does not have."""
    size = None if dataset_size is None else read_integer(dataset_size, "dataset_size", least=1)
    if matrix is not None:
        if size not in (None, len(matrix)):
            raise InputError(f"dataset_size must be the number of gradients, {len(matrix)}")
        row = len(matrix) - 1 if record is None else read_integer(record, "record", least=0)
        if row >= len(matrix):
            raise InputError(f"record must be a row of the gradients, from 0 to {len(matrix) - 1}")
        return *_records_of(matrix, row, bound), row
    if size is None:
        raise InputError("give gradients, or dataset_size for the built-in worst case")
    if record is not None:
        raise InputError("record needs gradients")
    exact = read_number(1 if bound is None else bound, "gradient_bound", "(0,inf)")
    limits.require_at_most(size, limits.AUDITED_RECORDS, "dataset_size in an audit")
    # Under the expected batch size, other gradients can only hide the audited one, so they are
    # zero. Under the realised size they oppose it, which moves a batch's mean furthest.
    others = np.array([[float(realised)]])
    return Records(np.array([-1.0]), others, np.array([size - 1])), exact, None


def _records_of(matrix: Floats, record: int, bound: NumberLike | None) -> tuple[Records, Real]:
    """The records, and the gradient bound: by default, the largest norm of a row."""
    with np.errstate(over="ignore"):
        norms = np.hypot.reduce(matrix, axis=1, initial=0)
    if not np.isfinite(norms).all():
        raise LimitError(f"the norm of gradient {norms.argmax()} is too large for a float")
    if bound is None and not norms.any():
        raise InputError("every gradient is zero, so gradient_bound must be given")
    exact = read_number(float(norms.max()) if bound is None else bound, "gradient_bound", "(0,inf)")
    most = limits.AUDITED_MAGNITUDE
    if not Fraction(1, most) < exact.enclosure().lower < most:
        raise LimitError("gradient_bound is outside an audit's limits of 1e-300 and 1e300")
    if norms.max() > float(exact) * (1 + _CLIPPING_ERROR):
        raise InputError(
            f"gradient {norms.argmax()} has norm {norms.max():.9g}, above gradient_bound ({exact})"
        )
    unit = matrix / np.maximum(norms, float(exact))[:, None]
    others, counts = _distinct_rows(np.delete(unit, record, axis=0))
    return Records(unit[record], others, counts), exact


def _distinct_rows(matrix: Floats) -> tuple[Floats, Counts]:
    """Rows compared as bytes, which is fast for wide ones. Adding zero removes negative zeros."""
    rows = np.ascontiguousarray(matrix + 0.0).view(f"V{matrix.itemsize * matrix.shape[1]}")
    _, first, counts = np.unique(rows.ravel(), return_index=True, return_counts=True)
    return matrix[first], counts.astype(np.int64)
