"""Reading users' files, and writing ours whole or not at all."""

import codecs
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from verifybound import limits
from verifybound.errors import InputError

PathLike = str | os.PathLike[str]

# UTF-32's marks begin with UTF-16's, so they come first.
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)


def read_bytes(path: PathLike, limit: int = limits.TEXT_FILE_BYTES) -> bytes:
    try:
        with Path(path).open("rb") as stream:
            data = stream.read(limit + 1)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {path}: {_cause(error)}") from error
    limits.require_at_most(len(data), limit, f"the size of {path} in bytes")
    return data


def read_text(path: PathLike, limit: int = limits.TEXT_FILE_BYTES) -> str:
    """A text file as editors and spreadsheets save it, with every line ending as LF."""
    data = read_bytes(path, limit)
    try:
        text = _decode(data)
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not readable text: save it as UTF-8") from error
    if "\0" in text:
        raise InputError(f"{path} is not a text file")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _decode(data: bytes) -> str:
    for mark, encoding in _BYTE_ORDER_MARKS:
        if data.startswith(mark):
            return data.decode(encoding)
    if b"\0" in data[:2]:
        return data.decode("utf-16-be" if data[0] == 0 else "utf-16-le")
    try:
        return data.decode("utf-8")
    except UnicodeDecodeError:
        return data.decode("cp1252")


@contextmanager
def atomic_writer(path: PathLike) -> Iterator[BinaryIO]:
    """A stream whose bytes replace `path` only if the block ends without an error."""
    target = Path(path).resolve()
    if target.exists() and not target.is_file():
        raise InputError(f"cannot write {path}: it is not a regular file")
    draft = target.with_name(f".{target.name[:100]}.{os.urandom(6).hex()}.tmp")
    try:
        with draft.open("xb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise InputError(f"cannot write {path}: {_cause(error)}") from error
    finally:
        if draft.exists():
            draft.unlink()


def write_text(path: PathLike, text: str) -> None:
    with atomic_writer(path) as stream:
        stream.write(text.encode("utf-8"))


def _cause(error: Exception) -> str:
    return (getattr(error, "strerror", None) or str(error)).lower()
