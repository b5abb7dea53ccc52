"""German Credit and Adult, in the files that the UCI repository ships."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from verifybound.inputs.rows import Rows
from verifybound.runtime.errors import InputError, quoted
from verifybound.sgld.leakage import recipe
from verifybound.sgld.leakage.dataset import Dataset
from verifybound.sgld.leakage.tabular import TableOptions, table_dataset


@dataclass(frozen=True)
class Layout:
    """`start` matches the beginning of a file, with commas. The label is the last column."""

    name: str
    files: tuple[str, ...]
    start: re.Pattern[str]
    separator: str
    columns: str
    numeric: tuple[int, ...]
    labels: tuple[str, str]
    shares: tuple[int, int, int]
    recipe: recipe.Recipe
    domain: str | None = None
    property: str | None = None


GERMAN = Layout(
    name="German Credit",
    files=("german.data",),
    start=re.compile(r"\s*A1[1-4][ ,]+[^\s,]+[ ,]+A3[0-4][ ,]"),
    separator=r"[\s,]+",
    # The file has no header: these names shorten the descriptions that come with it.
    columns="checking-account duration credit-history purpose amount savings employment "
    "instalment-rate status-and-sex debtors residence property age other-plans housing credits "
    "job dependants telephone foreign-worker credit",
    numeric=(1, 4, 7, 10, 12, 15, 17),
    labels=("1", "2"),
    shares=(400, 300, 300),
    recipe=recipe.GERMAN,
)
ADULT = Layout(
    name="Adult",
    files=("adult.data", "adult.test"),
    start=re.compile(r"\s*(?:\|.*\n\s*)?[\d?.]+ *,(?:[^,\n]*,){13} *(?:<=|>)50K"),
    separator=",",
    columns="age workclass fnlwgt education education-num marital-status occupation relationship "
    "race sex capital-gain capital-loss hours-per-week native-country income",
    numeric=(0, 2, 4, 10, 11, 12),
    labels=("<=50K", ">50K"),
    shares=(22_792, 9_769, 16_281),
    recipe=recipe.ADULT,
    domain="native-country=United-States",
    property="race=White",
)
LAYOUTS = (GERMAN, ADULT)

_OPENING = 2**16
_NUMBER_OR_MISSING = re.compile(r"[0-9]{1,15}(?:\.[0-9]{1,15})?|\?")


def layout_of(text: str) -> Layout | None:
    opening = _with_commas(text[:_OPENING])
    return next((layout for layout in LAYOUTS if layout.start.match(opening)), None)


def _with_commas(text: str) -> str:
    """A spreadsheet may have saved it with quotes, and with semicolons or tabs."""
    return re.sub(r"[,;]\t*|\t", ",", text.replace('"', ""))


def companions(path: Path, layout: Layout) -> list[Path]:
    """Either of Adult's two files brings the other, if it lies beside it."""
    if path.name not in layout.files:
        return [path]
    return [path.with_name(name) for name in layout.files if path.with_name(name).is_file()]


def read_uci(texts: Mapping[Path, str], layout: Layout, options: TableOptions) -> Dataset:
    headers = tuple(layout.columns.split())
    records = tuple(record for file in texts.items() for record in _records(*file, layout))
    lines = tuple(range(1, len(records) + 1))
    rows = Rows(layout.name, headers, records, lines, decimal="point")
    dataset = table_dataset(layout.name, rows, replace(options, label=options.label or headers[-1]))
    notes = dataset.notes
    if len(records) != sum(layout.shares):
        count = f"UCI's {' and '.join(layout.files)}: {sum(layout.shares):,}"
        notes += (f"rows read: {len(records):,}; rows in {count}",)
    # The paper's property attack is a default only for the paper's task.
    usable = options.label in (None, headers[-1])
    return replace(
        dataset,
        shares=layout.shares,
        recipe=layout.recipe,
        domain=layout.domain if usable else None,
        property=layout.property if usable else None,
        notes=notes,
    )


def _records(path: Path, content: str, layout: Layout) -> Iterator[tuple[str, ...]]:
    width = len(layout.columns.split())
    for number, text in enumerate(_with_commas(content).split("\n"), 1):
        # adult.test opens with a comment, and ends each label with a full stop.
        line = text.rstrip(" ,\x1a").lstrip().removesuffix(".")
        if not line or line.startswith("|"):
            continue
        cells = tuple(cell.strip() for cell in re.split(layout.separator, line))
        place = f"{path}, line {number}"
        if len(cells) != width:
            raise InputError(f"{place}: {layout.name} has {width} values a line, not {len(cells)}")
        if cells[-1] not in (*layout.labels, "?"):
            allowed = " or ".join(layout.labels)
            raise InputError(f"{place}: the label must be {allowed}, got {quoted(cells[-1])}")
        for index in layout.numeric:
            if not _NUMBER_OR_MISSING.fullmatch(cells[index]):
                name = layout.columns.split()[index]
                raise InputError(f"{place}: {name} must be a number, got {quoted(cells[index])}")
        yield cells
