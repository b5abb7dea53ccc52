"""Whether a committed file is still what its spec gives."""

from itertools import zip_longest
from os.path import commonprefix
from pathlib import Path

from verifybound.errors import quoted
from verifybound.files import read_text


def staleness(path: Path, fresh: str) -> str | None:
    """Why the file differs from what would be written now. Line endings do not count."""
    if not path.exists():
        return f"{path} is missing"
    pairs = zip_longest(read_text(path).split("\n"), fresh.split("\n"))
    for number, (old, new) in enumerate(pairs, 1):
        if old != new:
            start = max(len(commonprefix([old or "", new or ""])) - 20, 0)
            found, wanted = (quoted((line or "")[start:], 50) for line in (old, new))
            return f"{path} is stale: line {number} has {found} for {wanted}"
    return None
