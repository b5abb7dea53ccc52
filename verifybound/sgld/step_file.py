"""Files of step sizes: one a line, or a table with a step_size column."""

import re
from collections.abc import Iterator
from pathlib import Path

from verifybound.checker.numbers import NumberLike
from verifybound.errors import InputError
from verifybound.files import PathLike, read_text
from verifybound.rows import numerals
from verifybound.rows.reader import read_rows

_COLUMN = "step_size"
_BEGINS_AS_A_NUMBER = re.compile(r"[-+−.,(0-9]")


def read_step_file(path: PathLike) -> Iterator[tuple[str, NumberLike]]:
    """Each step's place in the file, for messages, and its size."""
    if Path(path).suffix.lower() != ".xlsx":
        lines = enumerate(read_text(path).split("\n"), 1)
        cells = [(n, line.partition("#")[0].strip().strip('"')) for n, line in lines]
        cells = [(number, cell) for number, cell in cells if cell]
        if not cells or _BEGINS_AS_A_NUMBER.match(cells[0][1]):
            return _bare(path, cells)
    return _column(path)


def _bare(path: PathLike, cells: list[tuple[int, str]]) -> Iterator[tuple[str, NumberLike]]:
    marks = numerals.decimal_marks(cell for _, cell in cells)
    decimal: numerals.DecimalMark | None
    decimal = "comma" if marks == {"comma"} else "point" if "point" in marks else None
    for number, cell in cells:
        place = f"{path}, line {number}"
        try:
            yield place, numerals.plain_number(cell, decimal)
        except InputError as error:
            raise InputError(f"{place}: {error}") from error


def _column(path: PathLike) -> Iterator[tuple[str, NumberLike]]:
    rows = read_rows(path, [_COLUMN])
    column = rows.index(_COLUMN)
    for record in range(len(rows.records)):
        yield rows.place(record, column), rows.number(record, column)
