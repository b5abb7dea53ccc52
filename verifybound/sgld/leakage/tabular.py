"""Any table with a label column, as a data set."""

import unicodedata
from collections import Counter
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path

import numpy as np

from verifybound.inputs.numerals import is_numeral
from verifybound.inputs.rows import Rows, read_rows
from verifybound.runtime import limits
from verifybound.runtime.errors import InputError, quoted
from verifybound.sgld.leakage.columns import (
    WEIGHTS,
    categorical_column,
    category,
    is_missing,
    typed_column,
)
from verifybound.sgld.leakage.dataset import MISSING, Column, Dataset
from verifybound.sgld.leakage.recipe import ADULT

_SHARES = (4, 3, 3)
_NO_HEADER = "its first row looks like data, so put a row of column names above it"


@dataclass(frozen=True)
class TableOptions:
    label: str | None = None
    categorical: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    sheet: str | None = None
    decimal: str | None = None


def read_table(path: Path, options: TableOptions, data: bytes | None = None) -> Dataset:
    wanted = [options.label or "label"]
    rows = read_rows(path, wanted, sheet=options.sheet, decimal=options.decimal, data=data)
    return table_dataset(path.name, rows, options)


def table_dataset(name: str, every_row: Rows, options: TableOptions) -> Dataset:
    label = _label_index(every_row, options.label)
    rows = _labelled(every_row, label)
    classes = categorical_column(rows, label)
    if category(classes.name) in (classes.categories or ()) and _may_lack_header(rows):
        raise InputError(f"{rows.source}: {_NO_HEADER}")
    if not 2 <= len(classes.categories or ()) <= limits.CLASSES:
        raise InputError(
            f"{rows.source}: the label column {quoted(classes.name)} must have from 2 to "
            f"{limits.CLASSES} different values, and has {len(classes.categories or ()):,}"
        )
    ignored = sorted(set(map(rows.index, options.ignore)) - {label})
    categorical = set(map(rows.index, options.categorical))
    features = tuple(
        (categorical_column if index in categorical else typed_column)(rows, index)
        for index in range(len(rows.headers))
        if index != label and index not in ignored
    )
    if not features:
        raise InputError(f"{rows.source} has no column to learn from, beside the label")
    return Dataset(
        name,
        features,
        classes.values.astype(np.int64),
        classes.categories or (),
        _SHARES,
        ADULT,
        notes=(
            *_notes(features, len(every_row.records) - len(rows.records)),
            *(
                f"{rows.headers[index]} is an input: rows count equally and are split at random"
                for index in rows.named(f"{WEIGHTS} split fold set subset partition")
                if index != label and index not in ignored
            ),
            *filter(None, map(_lookalikes, (classes, *features))),
        ),
        ignored=tuple(categorical_column(rows, index) for index in ignored),
    )


def _label_index(rows: Rows, label: str | None) -> int:
    index = rows.find(label or "label")
    if index is None:
        known = ", ".join(quoted(header, 30) for header in rows.headers[:20])
        raise InputError(
            f"{rows.source} has no label column {quoted(label or 'label')}: "
            f"set label to one of {known}{f'; {_NO_HEADER}' * _may_lack_header(rows)}"
        )
    return index


def _may_lack_header(rows: Rows) -> bool:
    return any(map(is_numeral, rows.headers))


def _labelled(rows: Rows, label: int) -> Rows:
    """Without the rows that have no label, and refusing those that would make up a class."""
    counts = Counter(rows.texts(label))
    for record, cells in enumerate(rows.records):
        if cells == rows.headers:
            raise InputError(f"{rows.place(record)}: the header comes again; remove it")
        if counts[cells[label]] == 1 and not is_missing(cells[label]):
            replace(rows, records=(cells,), lines=(rows.lines[record],)).refuse_summary()
            if cells[1:] and sum(map(bool, cells)) == 1:
                note = quoted(cells[label])
                raise InputError(f"{rows.place(record)}: {note} looks like a note; remove the row")
    kept = [not is_missing(cell) for cell in rows.texts(label)]
    return replace(
        rows, records=tuple(compress(rows.records, kept)), lines=tuple(compress(rows.lines, kept))
    )


def _notes(features: tuple[Column, ...], unlabelled: int) -> tuple[str, ...]:
    notes = [f"rows left out for a missing label: {unlabelled:,}"] if unlabelled else []
    counts = {c.name: _missing_count(c) for c in features}
    if missing := [f"{name} ({count:,})" for name, count in counts.items() if count]:
        notes.append(f"missing values in {', '.join(missing)}")
    if crowded := [c.name for c in features if len(c.categories or ()) > limits.CATEGORIES]:
        notes.append(f"only the {limits.CATEGORIES} commonest categories of {', '.join(crowded)}")
    return tuple(notes)


def _lookalikes(column: Column) -> str | None:
    """Case can carry meaning, so such categories are pointed out and not merged."""
    seen: dict[str, str] = {}
    for name in column.categories or ():
        other = seen.setdefault(unicodedata.normalize("NFKC", name).casefold().rstrip("."), name)
        if other != name:
            return f"{quoted(other)} and {quoted(name)} are different categories of {column.name}"
    return None


def _missing_count(column: Column) -> int:
    missing = np.isnan(column.values) if column.categories is None else column.values == MISSING
    return int(missing.sum())
