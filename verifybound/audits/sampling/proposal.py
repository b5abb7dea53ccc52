"""The importance sampler's proposal: uniform on cells, in proportion to the integrands' bounds.

A component is one subsampled Gaussian, with its own shift and mass. Any cells and any chances
give a valid interval; good ones give a narrow one.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from verifybound.audits.sampling import envelope
from verifybound.audits.sampling.terms import Ranges, Terms, floored, rounding_allowance
from verifybound.estimates.concentration import Floats

_PARTS = 4
# Cells are split until this share of each envelope, at most, is in doubt.
_DOUBT = 0.2
# The share of a mixture's samples that look away from its components' own peaks.
_SCOUTING = 0.3
_MOST_ROUNDS = 200
_MOST_CELLS = 2**19
_LEAST_SLOTS = 2**12
# Every cell gets a slot, however little it matters.
_SLOTS_PER_CELL = 8


@dataclass(frozen=True)
class Proposal:
    """The kernel's cells and slots, and what they imply for the terms."""

    cells: Floats
    slots: NDArray[np.int32]
    ranges: Ranges

    @property
    def drawn_components(self) -> NDArray[np.int64]:
        """Each slot's component."""
        return np.asarray(self.cells[self.slots, 3], dtype=np.int64)


@dataclass(frozen=True)
class _Cells:
    """Columns of (left, right, component), with each order's log mass on them, low and high."""

    places: Floats
    low: Floats
    high: Floats

    @property
    def count(self) -> int:
        return int(self.places.shape[1])

    def replacing(self, chosen: NDArray[np.bool_], parts: "_Cells") -> "_Cells":
        pairs = (self.places, parts.places), (self.low, parts.low), (self.high, parts.high)
        return _Cells(*(np.hstack([old[:, ~chosen], new]) for old, new in pairs))


def build_proposal(
    terms: Terms, rate: envelope.Rate, shifts: Floats, log_masses: Floats
) -> Proposal:
    """A proposal for the sum of the components' integrands. Those with no shift are zero."""

    def measure(places: Floats) -> _Cells:
        left, right, component = places[0], places[1], places[2].astype(int)
        low, high = envelope.log_cell_range(terms, rate, shifts[component], left, right)
        log_size = log_masses[component] + np.log(right - left)
        return _Cells(places, low + log_size, high + log_size)

    moved = np.flatnonzero(shifts)
    ends = envelope.window(terms, shifts[moved])
    cells = _refine(measure(np.array([*ends, moved])), measure)
    # A cell is drawn as often as the order that needs it most would like.
    needs = np.exp(cells.high - _log_total(cells.high)[:, None]).max(axis=0)
    if len(shifts) > 1:
        needs = np.maximum(needs, _scouting(cells, needs, terms, shifts))
    counts = _slot_counts(needs)
    log_chances = np.log(counts / counts.sum())
    tails = [envelope.log_integrand(terms, rate, shifts[moved], end) for end in ends]
    ranges = Ranges(
        log_bounds=floored(terms, (cells.high - log_chances).max(axis=1)),
        log_centres=_log_total(np.hstack([cells.low, cells.high])) - math.log(2),
        log_remainders=_log_total(np.logaddexp(*tails) + log_masses[moved]),
        roundings=rounding_allowance(envelope.reaches(terms, shifts.max()) ** 2),
    )
    left, right, component = cells.places
    log_weights = log_masses[component.astype(int)] + np.log(right - left) - log_chances
    table = np.column_stack([left, right - left, log_weights - envelope.LOG_SQRT_2PI, component])
    return Proposal(table, np.repeat(np.arange(cells.count, dtype=np.int32), counts), ranges)


def _refine(cells: _Cells, measure: Callable[[Floats], _Cells]) -> _Cells:
    for _ in range(_MOST_ROUNDS):
        whole = _log_total(cells.high)[:, None]
        doubts = np.exp(cells.high - whole) - np.exp(cells.low - whole)
        doubts = doubts[doubts.sum(axis=1) > _DOUBT]
        chosen = (doubts > doubts.max(axis=1, keepdims=True) / 16).any(axis=0)
        if not chosen.any() or cells.count + _PARTS * chosen.sum() > _MOST_CELLS:
            break
        cells = cells.replacing(chosen, measure(_split(cells.places[:, chosen])))
    return cells


def _split(places: Floats) -> Floats:
    left, right, component = places
    edges = np.linspace(left, right, _PARTS + 1)
    return np.array([edges[:-1].ravel(), edges[1:].ravel(), np.tile(component, _PARTS)])


def _scouting(cells: _Cells, needs: Floats, terms: Terms, shifts: Floats) -> Floats:
    """Other components can hide one's peak, and leave the mass anywhere on the way there."""
    left, right, component = cells.places[0], cells.places[1], cells.places[2].astype(int)
    start = min(0, terms.slopes.min()) * shifts[component] - 1
    end = max(1, terms.slopes.max()) * shifts[component] + 1
    overlap = np.clip(right, start, end) - np.clip(left, start, end)
    scouting: Floats = (
        _SCOUTING * np.bincount(component, needs)[component] * overlap / (end - start)
    )
    return scouting


def _slot_counts(needs: Floats) -> NDArray[np.int64]:
    slots = max(_LEAST_SLOTS, 1 << (_SLOTS_PER_CELL * len(needs)).bit_length())
    spare = slots - len(needs) - 1
    counts: NDArray[np.int64] = 1 + (needs / needs.sum() * spare).astype(np.int64)
    counts[needs.argmax()] += slots - counts.sum()
    return counts


def _log_total(logs: Floats) -> Floats:
    top = logs.max(axis=1)
    total: Floats = top + np.log(np.exp(logs - top[:, None]).sum(axis=1))
    return total
