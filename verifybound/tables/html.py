"""A table as HTML. It is here, and not among the reports, because notebooks ask for it."""

from html import escape

from verifybound.tables.legend import footnotes, heading, one_line, symbols
from verifybound.tables.model import Cell, Column, Mark, Table

_STYLES: dict[Mark, str] = {
    "fails": "background:#fbd9d3;color:#000;font-weight:bold",
    "uncovered": "background:#e4e4e4;color:#000",
    "undecided": "background:#fdf0c2;color:#000",
}


def _html_text(text: str) -> str:
    # As ASCII, a fragment reads the same whatever encoding its page declares.
    return escape(one_line(text)).encode("ascii", "xmlcharrefreplace").decode()


def _html_cell(cell: Cell, column: Column, tag: str = "td") -> str:
    style = "text-align:" + ("left" if column.kind == "label" else "right")
    if not cell.marks:
        return f'<{tag} style="{style}">{_html_text(cell.text)}</{tag}>'
    attributes = f'class="{" ".join(cell.marks)}" style="{style};{_STYLES[cell.marks[0]]}"'
    return f"<td {attributes}>{_html_text(cell.text)}<sup>{_html_text(symbols(cell))}</sup></td>"


def table_html(table: Table) -> str:
    headings = "".join(_html_cell(Cell(heading(c)), c, "th") for c in table.columns)
    notes = " ".join(footnotes(table))
    lines = [
        "<table>",
        table.caption and f"<caption>{_html_text(table.caption)}</caption>",
        f"<thead><tr>{headings}</tr></thead>",
        "<tbody>",
        *(f"<tr>{''.join(map(_html_cell, row, table.columns))}</tr>" for row in table.rows),
        "</tbody>",
        "</table>",
        notes and f"<p><small>{_html_text(notes)}</small></p>",
    ]
    return "\n".join(filter(None, lines)) + "\n"
