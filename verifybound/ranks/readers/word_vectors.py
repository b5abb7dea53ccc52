"""Words with their vectors: GloVe, word2vec in text or binary, and CSV, gzipped or not."""

import gzip
import io
import re
import zlib
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from verifybound.inputs.files import cause_of, encoding_of
from verifybound.ranks.arrays import Doubles, Floats
from verifybound.ranks.readers.lines import (
    BEGINS_AS_A_NUMBER,
    BLANKS,
    FIELD,
    LINES_LOOKED_AT,
    NUMBER,
    WHOLE,
    Line,
    header_of,
    lines_of,
    not_vectors,
)
from verifybound.ranks.readers.word2vec_binary import is_binary, read_binary
from verifybound.runtime.errors import InputError, quoted

_VALUES_PER_BATCH = 2**17
_BYTES_LOOKED_AT = 2**16
_TOTAL = re.compile(r"(grand )?totals?:?|sum", re.I)
_SIZES = re.compile(r"([0-9]{1,18}) ([0-9]{1,18})")


class WordVectors(NamedTuple):
    """A file of bare numbers has no words. `notes` say what had to be interpreted."""

    matrix: Floats
    words: list[str] | None
    notes: tuple[str, ...]


def read_word_vectors(path: Path) -> WordVectors:
    """A value in text is the float64 nearest to it."""
    try:
        with _open(path) as stream:
            start = stream.read(_BYTES_LOOKED_AT)
            stream.seek(0)
            if is_binary(start, path):
                return _with_words(*read_binary(stream, path), [])
            encoding = encoding_of(start[:4]).replace("cp1252", "utf-8")
            # Only the words can tell UTF-8 from Windows-1252, so their bytes are kept until then.
            with io.TextIOWrapper(stream, encoding, "surrogateescape") as text:
                return _read(lines_of(text, path), path)
    except UnicodeError as error:
        raise not_vectors(path) from error
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{path} is truncated or damaged: {error}") from error
    except OSError as error:
        raise InputError(f"cannot read {path}: {cause_of(error)}") from error


def _open(path: Path) -> gzip.GzipFile | io.BufferedReader:
    with path.open("rb") as stream:
        is_compressed = stream.read(2) == b"\x1f\x8b"
    return gzip.GzipFile(path) if is_compressed else path.open("rb")


def _read(lines: Iterator[Line], path: Path) -> WordVectors:
    start = list(islice(lines, LINES_LOOKED_AT))
    if not start:
        raise InputError(f"{path} is empty")
    first, notes = start[0], []
    header = header_of(first, start[1], path) if start[1:] else None
    sizes = not header and first.text and _SIZES.fullmatch(" ".join(first.fields))
    lines = chain(start[1:] if header or sizes else start, lines)
    if header:
        names = first.cells()[-header.width :]
        notes.append(
            f"line {first.number} is read as a header, with the coordinates "
            f"{quoted(', '.join(names), 30)}"
        )
        lines = map(Line.without_first_cell, lines) if header.labels == 2 else lines
        # With no labels, the first value is held in the place of a word.
        columns = header.width - (not header.labels)
    else:
        columns = int(sizes[2]) if sizes else _count_columns(start, path)
    words, matrix = _table(lines, columns, path, notes)
    if sizes and len(words) != int(sizes[1]):
        cause = "truncated" if len(words) < int(sizes[1]) else "too long"
        raise InputError(f"{path} is {cause}: its header has {sizes[1]} words, not {len(words)}")
    if len(words) > 2 and _TOTAL.fullmatch(words[-1]) and _ends_in_sums(matrix):
        notes.append(f"the last row, {quoted(words[-1])}, sums the others but counts as a token")
    sized = f'the line "{len(words)} {columns}"' if first.text else 'a header such as "word,0,1"'
    if not header.labels if header else not sizes and _are_values(words, sized, path):
        if slip := [word for word in words if not NUMBER.fullmatch(word)]:
            raise InputError(f"{path} has {quoted(slip[0])} where a finite number should be")
        return WordVectors(np.column_stack([np.array(words, float), matrix]), None, tuple(notes))
    return _with_words(matrix, [word.encode("utf-8", "surrogateescape") for word in words], notes)


def _ends_in_sums(matrix: Doubles) -> bool:
    with np.errstate(all="ignore"):
        return np.allclose(matrix[:-1].sum(axis=0), matrix[-1], rtol=0.01, atol=0.01)


def _with_words(matrix: Floats, raw: list[bytes], notes: list[str]) -> WordVectors:
    """word2vec cuts long words at a byte, which may be inside a character."""
    encoding = encoding_of(b"  " + b"\n".join(raw))
    words = [word.decode(encoding, "replace") for word in raw]
    if cut := [w for w, own in zip(words, raw, strict=True) if w.encode(encoding, "ignore") != own]:
        notes.append(f"words with a broken character: {len(cut):,}, such as {quoted(cut[0])}")
    return WordVectors(matrix, words, tuple(notes))


def _are_values(words: list[str], header: str, path: Path) -> bool:
    """Whether a first column with no header is of numbers. One slip must not make it words."""
    numbers = [word for word in words if NUMBER.fullmatch(word)]
    are_whole = all(map(WHOLE.fullmatch, numbers))
    if len(numbers) == len(words) and are_whole:
        raise InputError(
            f"the first column of {path} could be names or values: start the file with {header} "
            "for names, or save it as .npy"
        )
    if len(words) / 2 < len(numbers) < len(words) and not are_whole:
        slip = next(word for word in words if not NUMBER.fullmatch(word))
        raise InputError(
            f"the first column of {path} is mostly numbers, but has {quoted(slip)}: correct it, "
            f"or start the file with {header} if these are words"
        )
    return len(numbers) == len(words)


def _count_columns(lines: list[Line], path: Path) -> int:
    """What most of these lines say, as a word can be blank or hold a number."""
    columns = Counter(map(_count_values, lines)).most_common(1)[0][0]
    if not columns:
        raise InputError(f"line {lines[0].number} of {path} is not a word and its values")
    return columns


def _count_values(line: Line) -> int:
    if line.text is None:
        return len(line.fields) - 1
    head, tab, rest = line.text.partition("\t")
    if tab and head.strip() and "." not in head:
        return len(FIELD.findall(rest))
    fields = line.fields[1:]
    values = (i for i, f in enumerate(fields) if NUMBER.fullmatch(f) or BEGINS_AS_A_NUMBER.match(f))
    return len(fields) - next(values, len(fields))


def _table(
    lines: Iterator[Line], columns: int, path: Path, notes: list[str]
) -> tuple[list[str], Doubles]:
    words: list[str] = []
    doubtful: list[str] = []
    blocks = []
    while batch := list(islice(lines, max(1, _VALUES_PER_BATCH // max(1, columns)))):
        words += [_word(line, columns, path, doubtful) for line in batch]
        blocks.append(_values(batch, columns, path))
    if doubtful:
        notes.append(
            f"tokens that are blank or hold a number: {len(doubtful):,}, such as {doubtful[0]}"
        )
    return words, np.concatenate(blocks) if blocks else np.zeros((0, columns))


def _word(line: Line, columns: int, path: Path, doubtful: list[str]) -> str:
    """Whatever comes before the values, if the line cannot be a ragged row instead."""
    spare = len(line.fields) - columns
    if spare == 1:
        return line.fields[0]
    if line.text is None:
        raise InputError(
            f"{path} is ragged or truncated: line {line.number} has {len(line.fields)} cells, "
            f"not {columns + 1}"
        )
    head, tab, rest = line.text.partition("\t")
    if tab and len(FIELD.findall(rest)) == columns:
        return head.strip(" ") or head
    parts, values = line.fields[: max(spare, 0)], line.fields[spare:]
    numbers = [part for part in parts[1:] if NUMBER.fullmatch(part)]
    if parts and not numbers:
        return " ".join(parts)
    if spare == 0 and line.text[0] in BLANKS and NUMBER.fullmatch(values[0]):
        word = line.text[: line.text.index(values[0]) - 1]
    elif parts and all(map(str.isdecimal, numbers)) and not all(map(WHOLE.fullmatch, values)):
        word = " ".join(parts)
    else:
        advice = "; if its token holds a number, put a tab after the token" if parts else ""
        raise InputError(
            f"{path} is ragged or truncated: line {line.number} has {len(line.fields) - 1} "
            f"values, not {columns}{advice}"
        )
    doubtful.append(f"{quoted(word)} on line {line.number}")
    return word


def _values(batch: list[Line], columns: int, path: Path) -> Doubles:
    rows = [line.fields[len(line.fields) - columns :] for line in batch]
    try:
        values = np.array(rows, np.float64)
        if np.isfinite(values).all():
            return values
    except ValueError:
        pass
    number, field = next(
        (line.number, field)
        for line, row in zip(batch, rows, strict=True)
        for field in row
        if not (NUMBER.fullmatch(field) and np.isfinite(float(field)))
    )
    shown = "NaN" if field.lower().endswith("nan") else quoted(field)
    raise InputError(f"line {number} of {path} has {shown} where a finite number should be")
