"""A run's privacy loss, rounded at random to a grid in a way that bounds δ from both sides.

A loss L between two grid points is rounded to one of them, with the chances that keep
E[e^-L] under P. Let h be the spacing and K the rounded loss in units of h.

Upper: P(K = k) and e^(-kh) P(K = k) form a pair from which the true pair can be made by
post-processing, so its δ is at least the true δ. Composing keeps that, and adds the K's.
Lower: K is computed from the output, so K >= t is a test, and δ >= P(K >= t) - e^ε Q(K >= t).

An output that no cell covers has loss +∞ for the upper bound, and fails every test.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from verifybound.privacy.events import Stage
from verifybound.privacy.loss.pairs import Direction, Pair
from verifybound.privacy.loss.weights import Weights, whole_part
from verifybound.rigor.balls import arb, working_bits

# Grid points that a unit of resolution buys: across one deviation of the loss, and at most.
_POINTS_PER_DEVIATION = 2
_MOST_POINTS = 1024

_CHANCE = arb(0.5, 0.5)


@dataclass(frozen=True)
class Grid:
    """`masses` stands for P(K = k), and `tilted` for e^(kh) Q(K = k), at the spacing of `level`.

    The tilt makes the two alike in shape, so that a large ε needs no more bits.
    """

    level: int
    masses: Weights
    tilted: Weights
    steps: int
    variance: arb


class Composer:
    """Builds grids within one `precision` block. Errors fall as the resolution squared.

    About 2^-bits of mass is lost to rounding and to cut tails. `work` counts the cost so far,
    in bits multiplied, so that budgets do not depend on the clock.
    """

    def __init__(self, stages: Sequence[Stage], resolution: int, bits: int):
        self._stages = stages
        self._resolution = resolution
        self._bits = bits
        self._steps = sum(stage.steps for stage in stages)
        self.work = 0

    def spacing(self, level: int) -> arb:
        return arb(2) ** level / self._resolution

    def compose(self, direction: Direction) -> Grid:
        return self._join_all(self._stages, direction)

    def _join_all(self, stages: Sequence[Stage], direction: Direction) -> Grid:
        if len(stages) == 1:
            return self._repeat(self._one_step(Pair(stages[0], direction)), stages[0].steps)
        half = len(stages) // 2
        first, second = (self._join_all(part, direction) for part in (stages[:half], stages[half:]))
        return self._join(first, second)

    def _repeat(self, power: Grid, times: int) -> Grid:
        total = None
        while True:
            times, odd = divmod(times, 2)
            if odd:
                total = power if total is None else self._join(total, power)
            if total is not None and not times:
                return total
            power = self._join(power, power)

    def _one_step(self, pair: Pair) -> Grid:
        bits = self._bits_for(1)
        landmarks = pair.landmarks(self._resolution, bits)
        extent = abs(landmarks[0]).max(abs(landmarks[-1]))
        level = _log2((extent * 4 / _MOST_POINTS).max(pair.bulk() / _POINTS_PER_DEVIATION))
        spacing = self.spacing(level)
        cuts = _cuts(landmarks, spacing)
        masses: defaultdict[int, arb] = defaultdict(arb)
        tilted: defaultdict[int, arb] = defaultdict(arb)
        for index, mass, weight in _rounded_cells(pair, cuts, spacing, arb(2) ** -bits):
            masses[index] += mass
            tilted[index] += weight
        self.work += (len(cuts) + len(landmarks) // 4) * (2000 + working_bits() ** 2 // 64)
        kept = Weights.of(masses, bits)
        variance = kept.variance() * spacing * spacing
        return self._thinned(Grid(level, kept, Weights.of(tilted, bits), 1, variance))

    def _join(self, first: Grid, second: Grid) -> Grid:
        """Independent runs: their K's add, and the tilt e^(kh) factors over the sum."""
        while first.level < second.level:
            first = self._coarsened(first)
        while second.level < first.level:
            second = self._coarsened(second)
        steps = first.steps + second.steps
        masses = self._rounded(first.masses.convolved(second.masses), steps)
        tilted = self._rounded(first.tilted.convolved(second.tilted), steps)
        variance = first.variance + second.variance
        return self._thinned(Grid(first.level, masses, tilted, steps, variance))

    def _thinned(self, grid: Grid) -> Grid:
        while (
            grid.variance > (arb(2) ** (grid.level + 1) * _POINTS_PER_DEVIATION) ** 2
            or max(len(grid.masses), len(grid.tilted)) > _MOST_POINTS * self._resolution
        ):
            grid = self._coarsened(grid)
        return grid

    def _coarsened(self, grid: Grid) -> Grid:
        """Rounds an odd K again, by the same rule: down·e^h + up·e^-h = 1 = down + up."""
        growth, bits = self.spacing(grid.level).exp(), self._bits_for(grid.steps)
        down, up = 1 / (1 + growth), 1 / (1 + 1 / growth)
        masses = self._rounded(grid.masses.halved(down, up, bits), grid.steps)
        tilted = self._rounded(grid.tilted.halved(down / growth, up * growth, bits), grid.steps)
        return Grid(grid.level + 1, masses, tilted, grid.steps, grid.variance)

    def _rounded(self, weights: Weights, steps: int) -> Weights:
        self.work += 2000 + len(weights) * int(weights.digits.height_bits()) // 2
        return weights.rounded(self._bits_for(steps))

    def _bits_for(self, steps: int) -> int:
        """What a block loses is lost again for each copy of it in the run."""
        return self._bits + (self._steps // steps).bit_length()


def _rounded_cells(
    pair: Pair, cuts: Iterable[int], spacing: arb, negligible: arb
) -> Iterator[tuple[int, arb, arb]]:
    """For each end k of each cell: the P-mass sent to it, and e^(kh) times the Q-mass."""
    growths = ((cut, (cut * spacing).exp()) for cut in cuts)
    edges = ((cut, growth, *tails) for cut, growth in growths if (tails := pair.above(growth)))
    for (left, low, p_left, q_left), (right, high, p_right, q_right) in pairwise(edges):
        p, q = p_left - p_right, q_left - q_right
        # Any cell may be left out. A wide, light one would only swamp the tilted weights.
        if not (p > 0 and q.is_finite()) or (p < negligible and high > 2 * low):
            continue
        # The chance u of going up solves (1 - u)/low + u/high = q/p, and lies in [0, 1].
        up = (1 - low * q / p) / (1 - low / high)
        up = up if up.rad() < 1 else _CHANCE
        yield left, p * (1 - up), q * (1 - up) * low
        yield right, p * up, q * up * high


def _cuts(landmarks: Sequence[arb], spacing: arb) -> list[int]:
    """Increasing grid points near the landmarks, with spares around an atom at either end."""
    nearest = [int(whole_part((loss / spacing + 0.5).mid())) for loss in landmarks]
    spares = [end + offset for end in (nearest[0], nearest[-1]) for offset in (-2, -1, 1, 2)]
    return sorted({*nearest, *spares})


def _log2(value: arb) -> int:
    mantissa, exponent = value.mid().man_exp()
    return int(exponent + mantissa.bit_length() - 1)
