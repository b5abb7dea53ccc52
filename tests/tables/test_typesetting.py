"""LaTeX that pdflatex compiles, with every cell on the page."""

import re
import shutil
import subprocess
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest

from verifybound import InputError, render_table, table
from verifybound.report.leakage_tables import MEASURES, _columns
from verifybound.tables.formats.latex_text import escape
from verifybound.tables.model import Column, Table

ROOT = Path(__file__).parents[2]
needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")


def typeset(folder, name):
    """The count of pages. Nothing may stick out of one."""
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", name]
    log = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert log.returncode == 0, log.stdout
    assert not re.search("Overfull|too large|Missing character", log.stdout), log.stdout
    return int(re.search(r"\((\d+) pages?", log.stdout)[1])


def pages(folder, made, options="", packages="booktabs"):
    start = rf"\documentclass[{options}]{{article}}\usepackage{{{packages}}}\begin{{document}}"
    (folder / "t.tex").write_text(f"{start}Text.\n\n{render_table(made, 'latex')}\\end{{document}}")
    return typeset(folder, "t.tex")


def numbered(rows, columns, caption="A table", **keys):
    cells = [[f"run {r}", *(f"{r}.{c:03}77" for c in range(columns))] for r in range(rows)]
    headings = ["name", *(Column(f"bound number {c}", "upper") for c in range(columns))]
    return replace(Table.of(headings, cells, caption), **keys)


@needs_latex
@pytest.mark.parametrize(
    ("rows", "columns", "caption", "options", "least"),
    [
        (200, 2, "Long", "12pt", 5),
        (200, 2, "", "", 4),
        (2000, 1, "More floats than LaTeX holds back", "twocolumn", 20),
        (5, 30, "Wide", "", 1),
        (70, 12, "Both", "", 3),
    ],
)
def test_long_and_wide_tables_fit_with_booktabs_alone(
    tmp_path, rows, columns, caption, options, least
):
    made = numbered(rows, columns, caption)
    assert pages(tmp_path, made, options) >= least
    printed = Counter(re.findall(r"\d+\.\d{3}77", render_table(made, "latex")))
    assert printed == Counter(cell.text for row in made.rows for cell in row[1:])


@needs_latex
def test_a_narrow_line_is_met_by_the_width_or_by_graphicx(tmp_path):
    assert pages(tmp_path, numbered(3, 9, width=229), "twocolumn") == 1
    assert pages(tmp_path, numbered(3, 9), "twocolumn", "booktabs,graphicx") == 1


@needs_latex
def test_the_leakage_tables_columns_and_a_long_label_fit(tmp_path):
    figures = [*["0.646 [0.601, 0.700]"] * 5, *["0.5123"] * 4, "vacuous: accuracy, auc, tpr, gap"]
    rows = [["German Credit", f"SGLD β={b}", "shadow", *figures] for b in range(18)]
    assert pages(tmp_path, Table.of(_columns("attack", MEASURES), rows, "Leakage")) <= 6
    assert pages(tmp_path, Table.of(["a", "b"], [["x" * 300, "many words " * 30]], "Labels")) == 1


def test_each_panel_tells_its_rows_apart():
    text = render_table(numbered(2, 30), "latex")
    assert text.count("run 1 &") == text.count(r"\toprule") > 1
    same = Table.of([Column(f"c{c}", "upper") for c in range(30)], [["0.12345"] * 30] * 2)
    assert render_table(same, "latex").count("\nrow &") > 1


@pytest.mark.parametrize(
    ("text", "latex"),
    [
        ("10⁻⁵", "10$^{-5}$"),
        ("σ₁²", r"$\sigma${}$_1${}$^2$"),
        ("x¹⁰ ½ 5°", r"x$^{10}$ 1/2 5$^\circ$"),
        (r"$\sigma$", r"\$\textbackslash{}sigma\$"),
    ],
)
def test_plain_text_is_typeset_as_it_reads(text, latex):
    assert escape(text) == latex


@needs_latex
def test_every_character_up_to_the_mathematical_ones_compiles(tmp_path):
    blocks = [range(32, 0x400), range(0x1D2C, 0x1D6B), range(0x2000, 0x2310), range(0xFF01, 0xFF5F)]
    text = " ".join(chr(code) for block in blocks for code in block)
    (tmp_path / "t.tex").write_text(
        rf"\documentclass{{article}}\begin{{document}}\raggedright {escape(text)}\end{{document}}"
    )
    assert typeset(tmp_path, "t.tex")


@needs_latex
def test_the_stored_spec_has_explicit_latex(tmp_path):
    made = table(ROOT / "tests/formats/table-spec-2.toml")
    text = render_table(made, "latex")
    assert r"\caption{Runs at $\delta = 10^{-5}$ \cite{abadi}}\label{tab:runs}" in text
    assert r"$\sigma$ & $\varepsilon_{\max}$ \\" in text
    assert r"Rounded up: $\varepsilon_{\max}$. In every row: delta = 0.00001." in text
    assert r"See \S\ref{tab:runs}.\par" in text
    assert render_table(made, "markdown").startswith("Runs\n\n| sigma | eps |")
    assert pages(tmp_path, made) == 1


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"caption_latex": "$\tau$"}, "single quotes"),
        ({"caption_latex": r"\emph{a"}, "unmatched"),
        ({"caption_latex": "}{"}, "unmatched"),
        ({"note_latex": "5% off"}, r"write \% for %"),
        ({"headings_latex": {"y": "a & b"}}, r"write \& for &"),
        ({"headings_latex": {"z": "$z$"}}, "'z', which is no column"),
        ({"width": 0}, "width must be at least 1"),
    ],
)
def test_latex_that_would_spoil_the_table_is_refused(keys, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        table(columns={"y": "1"}, **keys)


def test_version_1_has_no_latex_keys(tmp_path):
    (tmp_path / "s.toml").write_text("version = 1\ncaption_latex = 'a'\n[columns]\ny = '1'")
    with pytest.raises(InputError, match="needs version = 2"):
        table(tmp_path / "s.toml")


@needs_latex
def test_the_example_paper_compiles(tmp_path):
    shutil.copytree(ROOT / "examples/paper", tmp_path, dirs_exist_ok=True)
    assert typeset(tmp_path, "paper.tex") == 1
