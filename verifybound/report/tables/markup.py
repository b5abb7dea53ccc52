"""Markdown and HTML."""

import re
from html import escape

from verifybound.report.tables.common import footnotes, heading, is_numeric, one_line, symbols
from verifybound.tables.model import Cell, Column, Mark, Table

# An underscore inside a word is safe, and bare addresses would turn into links.
_MARKDOWN = re.compile(r"[\\`*\[\]|~$#@{}]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")
_STYLES: dict[Mark, str] = {
    "fails": "background:#fbd9d3;color:#000;font-weight:bold",
    "uncovered": "background:#e4e4e4;color:#000",
    "undecided": "background:#fdf0c2;color:#000",
}


def _markdown_text(text: str) -> str:
    if is_numeric(text):
        return text
    return escape(_MARKDOWN.sub(r"\\\g<0>", one_line(text)), quote=False)


def _markdown_cell(cell: Cell) -> str:
    text = _markdown_text(cell.text)
    text = f"**{text}**" if "fails" in cell.marks else text
    return f"{text} {symbols(cell)}" if cell.marks else text


def markdown(table: Table) -> str:
    rows = [
        [_markdown_text(heading(column)) for column in table.columns],
        ["---" if column.kind == "label" else "---:" for column in table.columns],
        *(map(_markdown_cell, row) for row in table.rows),
    ]
    blocks = [
        _markdown_text(table.caption),
        "\n".join(f"| {' | '.join(row)} |" for row in rows),
        _markdown_text(" ".join(footnotes(table))),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _html_text(text: str) -> str:
    # As ASCII, a fragment reads the same whatever encoding its page declares.
    return escape(one_line(text)).encode("ascii", "xmlcharrefreplace").decode()


def _html_cell(cell: Cell, column: Column, tag: str = "td") -> str:
    style = "text-align:" + ("left" if column.kind == "label" else "right")
    if not cell.marks:
        return f'<{tag} style="{style}">{_html_text(cell.text)}</{tag}>'
    attributes = f'class="{" ".join(cell.marks)}" style="{style};{_STYLES[cell.marks[0]]}"'
    return f"<td {attributes}>{_html_text(cell.text)}<sup>{_html_text(symbols(cell))}</sup></td>"


def html(table: Table) -> str:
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
