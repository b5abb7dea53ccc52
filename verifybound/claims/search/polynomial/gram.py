"""A polynomial as weighted sums of squares, exactly, from a semidefinite solver's floats.

The solver makes the least eigenvalue of the Gram matrices as large as it can. If that is positive,
rounding keeps them definite (Peyrl and Parrilo, 2008). At a tie it is zero: then every square must
vanish there, lattice reduction finds the integer polynomials that do, and the solver starts again
with those (after Monniaux and Corbineau, 2011).
"""

import math
from collections import defaultdict
from collections.abc import Generator
from dataclasses import dataclass
from itertools import count, pairwise

import clarabel
import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from verifybound.claims.search.effort import spend
from verifybound.claims.search.polynomial.shapes import Block, Shape, effort
from verifybound.core.rigor.balls import fmpq
from verifybound.core.rigor.matrices import fmpq_mat, fmpz_mat
from verifybound.core.rigor.polynomials import fmpq_mpoly

Floats = NDArray[np.float64]
# Positive weights, each with the polynomial that is squared.
Squares = list[tuple[fmpq, fmpq_mpoly]]

_MOST_REDUCTIONS = 6
_TOLERANCE, _MOST_ITERATIONS = 1e-10, 40
# An eigenvalue below this counts as zero. A kernel is then known to about one part in _SHARPNESS.
_NOUGHT, _SHARPNESS = 1e-7, 10_000
_DENOMINATORS = (1, 2, 6, 24, 120, *(10**n for n in range(3, 11)))


@dataclass(frozen=True)
class Decomposition:
    """The target is each block's weight times its squares, plus multiples of the free columns."""

    squares: list[Squares]
    multiples: list[fmpq]


def decomposition(shape: Shape) -> Generator[None, None, Decomposition | None]:
    """It yields after each run of the solver."""
    scale = max(map(abs, shape.target.coeffs()))
    target, blocks = shape.target / scale, shape.blocks
    for _ in range(_MOST_REDUCTIONS):
        equations = _Equations(target, blocks, shape.free)
        margin, values = equations.solved()
        if not margin > -10 * _NOUGHT:
            return None
        if margin > _NOUGHT and (found := equations.rounded(values)):
            each = [[(c * scale, root) for c, root in squares] for squares in found.squares]
            return Decomposition(each, [c * scale for c in found.multiples])
        yield
        smaller = list(map(_on_its_face, blocks, equations.matrices(values)))
        if smaller == blocks:
            return None
        blocks = smaller
    return None


class _Equations:
    """One for each monomial, in the free multiples and the upper triangles of the Gram matrices."""

    def __init__(self, target: fmpq_mpoly, blocks: list[Block], free: list[fmpq_mpoly]):
        self._blocks, self._free = blocks, len(free)
        self._places = [
            (index, i, j)
            for index, block in enumerate(blocks)
            for j in range(len(block.basis))
            for i in range(j + 1)
        ]
        products = (
            blocks[k].weight * blocks[k].basis[i] * blocks[k].basis[j] * (1 + (i != j))
            for k, i, j in self._places
        )
        rows: dict[object, int] = defaultdict(lambda: len(rows))
        self._entries = [
            (rows[powers], column, coefficient)
            for column, polynomial in enumerate([*free, *products, target])
            for powers, coefficient in polynomial.terms()
        ]
        self._height, self._width = len(rows), len(free) + len(self._places)
        spend(8 * len(self._entries))

    def solved(self) -> tuple[float, Floats]:
        """The least eigenvalue, capped at 1, and the unknowns. The solver is given the dual."""
        rows, columns, exact = zip(*self._entries, strict=True)
        whole = sparse.csr_array((list(map(float, exact)), (columns, rows)))
        costs = whole[[self._width]].toarray()[0]
        is_diagonal = np.array([False] * self._free + [i == j for _, i, j in self._places])
        stretch = np.where(is_diagonal, 1, math.sqrt(0.5))
        moments = sparse.diags_array(stretch) @ whole[: self._width]
        trace = sparse.csr_array((moments.T @ is_diagonal.astype(float))[None, :])
        unit = sparse.csr_array([[1.0]])
        sizes = [len(block.basis) for block in self._blocks if block.basis]
        spend(effort(self._blocks, self._height))
        settings = clarabel.DefaultSettings()
        settings.verbose, settings.max_threads, settings.max_iter = False, 1, _MOST_ITERATIONS
        settings.tol_feas = settings.tol_gap_abs = settings.tol_gap_rel = _TOLERANCE
        settings.chordal_decomposition_enable = False
        solution = clarabel.DefaultSolver(
            sparse.csc_matrix((self._height + 1, self._height + 1)),
            np.append(costs, 1),
            sparse.csc_matrix(sparse.bmat([[None, -unit], [trace, unit], [-moments, None]])),
            np.append([0, 1], np.zeros(self._width)),
            [
                clarabel.NonnegativeConeT(1),
                clarabel.ZeroConeT(1 + self._free),
                *map(clarabel.PSDTriangleConeT, sizes),
            ],
            settings,
        ).solve()
        duals = np.array(solution.z)
        values = duals[2:] * stretch - duals[1] * is_diagonal
        is_solved = "Infeasible" not in str(solution.status) and np.isfinite(values).all()
        return -duals[1] if is_solved else -math.inf, values

    def matrices(self, values: Floats) -> list[Floats]:
        found = [np.zeros((len(block.basis),) * 2) for block in self._blocks]
        for (index, i, j), value in zip(self._places, values[self._free :], strict=True):
            found[index][i, j] = found[index][j, i] = value
        return found

    def rounded(self, values: Floats) -> Decomposition | None:
        """As coarsely as will do. The pivots of the echelon form take up what rounding loses."""
        spend(self._height * self._width // 4)
        matrix = fmpq_mat(self._height, self._width + 1)
        for row, column, coefficient in self._entries:
            matrix[row, column] = coefficient
        echelon, rank = matrix.rref()
        pivots = [-1]
        for row in range(rank):
            pivots.append(next(c for c in count(pivots[-1] + 1) if echelon[row, c]))
        if pivots[-1] == self._width:
            return None
        for denominator in _DENOMINATORS:
            spend(4 * self._width + self._height * self._width // 50)
            exact = [fmpq(round(value * denominator), denominator) for value in values.tolist()]
            excess = echelon * fmpq_mat(self._width + 1, 1, [*exact, -1])
            for row, column in enumerate(pivots[1:]):
                exact[column] -= excess[row, 0]
            if (squares := self._squares(exact[self._free :])) is not None:
                return Decomposition(squares, exact[: self._free])
        return None

    def _squares(self, entries: list[fmpq]) -> list[Squares] | None:
        grams = [[[fmpq(0)] * len(block.basis) for _ in block.basis] for block in self._blocks]
        for (index, i, j), value in zip(self._places, entries, strict=True):
            grams[index][i][j] = value
        found = []
        for block, gram in zip(self._blocks, grams, strict=True):
            if (squares := _completed(gram, block.basis)) is None:
                return None
            found.append(squares)
        return found


def _completed(gram: list[list[fmpq]], basis: list[fmpq_mpoly]) -> Squares | None:
    """LDL from the upper triangle. None unless the matrix is semidefinite."""
    found = []
    for index, row in enumerate(gram):
        spend(5 + (len(gram) - index) ** 2)
        if row[index] <= 0:
            if any(row[index:]):
                return None
            continue
        root = basis[index]
        for other in range(index + 1, len(gram)):
            if share := row[other] / row[index]:
                root = root + share * basis[other]
                for column in range(other, len(gram)):
                    gram[other][column] -= share * row[column]
        whole = math.lcm(*(int(coefficient.q) for coefficient in root.coeffs()))
        found.append((row[index] / whole**2, root * whole))
    return found


def _on_its_face(block: Block, gram: Floats) -> Block:
    """With the integer combinations of its basis that are at right angles to the kernel."""
    size = len(block.basis)
    values, vectors = np.linalg.eigh(gram)
    kernel = vectors[:, values < 10 * _NOUGHT]
    if kernel.shape[1] in (0, size):
        return Block(block.facts, block.weight, []) if kernel.size else block
    spend(200 + size**3 // 2)
    lattice = np.hstack([np.eye(size), kernel * _SHARPNESS]) * 16
    reduced = fmpz_mat(lattice.round().astype(int).tolist()).lll().tolist()
    short = sorted((list(map(int, row)) for row in reduced), key=lambda row: math.hypot(*row))
    # The combinations that are truly at right angles are far shorter than the others.
    lengths = [32, *(math.hypot(*row) for row in short[: size - kernel.shape[1] + 1])]
    jumps = [after / before for before, after in pairwise(lengths)]
    rows = [row[:size] for row in short[: jumps.index(max(jumps))]]
    zero = block.weight * 0
    basis = [
        sum((c // 16 * b for c, b in zip(row, block.basis, strict=True)), zero) for row in rows
    ]
    # A monomial that comes last is left as a square of its own, which a strict goal needs.
    basis.sort(key=lambda each: (-len(each), -each.total_degree()))
    return Block(block.facts, block.weight, basis)
