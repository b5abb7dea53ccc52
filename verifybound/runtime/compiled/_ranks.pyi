from contextlib import _GeneratorContextManager
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

_Floats: TypeAlias = NDArray[np.floating[Any]]
_Doubles: TypeAlias = NDArray[np.float64]
_Rows: TypeAlias = NDArray[np.int64]

MOST_COLUMNS: int
PLANE_LEVELS: int

def default_rounding() -> _GeneratorContextManager[None]: ...

class Stop:
    def set(self) -> None: ...

class Index:
    def __init__(
        self,
        matrix: _Floats,
        metric: str,
        origin: _Doubles,
        least: _Doubles,
        most: _Doubles,
        codes_per_unit: float,
    ) -> None: ...
    def prepare(self, first: int, last: int, level: int) -> None: ...
    def ranks(
        self, queries: _Floats, rows: _Rows, targets: _Rows, stop: Stop, level: int
    ) -> _Rows: ...
    def first_pass(
        self, queries: _Floats, rows: _Rows, targets: _Rows, stop: Stop, level: int
    ) -> _Rows: ...
    def nearest(self, queries: _Floats, rows: _Rows, stop: Stop, level: int) -> _Rows: ...
    def farthest(
        self, queries: _Floats, rows: _Rows, floor: float, stop: Stop, level: int
    ) -> _Rows: ...
    def distance_bounds(self, level: int) -> _Doubles: ...
    def exact_distance(self, a: _Doubles, b: _Doubles) -> Fraction: ...

class Planes:
    slabs: int
    def __init__(
        self, index: Index, rows: _Rows, radii: _Doubles, step: float, order: NDArray[np.uint32]
    ) -> None: ...
    def fill(self, slab: int, level: int) -> None: ...
    def suspects(
        self, first: int, last: int, floor: float, stop: Stop, level: int
    ) -> NDArray[np.bool_]: ...
