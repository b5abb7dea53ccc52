"""What every format says in the same way: headings, marks and their legend."""

import re

from verifybound.tables.model import Cell, Column, Mark, Table

SYMBOLS: dict[Mark, str] = {"fails": "†", "uncovered": "‡", "undecided": "?"}
MEANINGS: dict[Mark, str] = {
    "fails": "fails",
    "uncovered": "not covered: the hypotheses are unmet",
    "undecided": "undecided",
}

_NUMBER = r"-?(?:inf|[0-9]+(?:\.[0-9]+)?(?:e-?[0-9]+)?)"
_RANGE = rf"\[{_NUMBER}, {_NUMBER}\]"
_NUMERIC = re.compile(rf"{_NUMBER}(?:/{_NUMBER}|%| ± {_NUMBER}| {_RANGE})?|{_RANGE}")


def is_numeric(text: str) -> bool:
    """Such text is harmless in every format, so it alone may go unescaped."""
    return _NUMERIC.fullmatch(text) is not None


def heading(column: Column) -> str:
    return f"{column.name} (estimate)" if column.kind == "estimate" else column.name


def symbols(cell: Cell) -> str:
    return "".join(SYMBOLS[mark] for mark in cell.marks)


def one_line(text: str) -> str:
    """Line breaks become spaces, and other control characters are spelt out."""
    if text.isprintable():
        return text
    return "".join(" " if c.isspace() else c if c.isprintable() else ascii(c)[1:-1] for c in text)


def footnotes(table: Table) -> list[str]:
    """The legend of the marks that occur, then the table's own notes."""
    used = {mark for row in table.rows for cell in row for mark in cell.marks}
    legend = [f"{SYMBOLS[mark]} {MEANINGS[mark]}." for mark in SYMBOLS if mark in used]
    return [*legend, *table.notes]
