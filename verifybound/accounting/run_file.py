"""A run as a versioned TOML or JSON document. docs/runs.md describes the format."""

import json
import os
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from verifybound.accounting.event_data import event_data, refuse_other_keys
from verifybound.accounting.stages import Training
from verifybound.core.language.toml import parse_toml, require_version
from verifybound.inputs.files import read_text
from verifybound.runtime import limits
from verifybound.runtime.errors import InputError
from verifybound.runtime.paths import PathLike

VERSION = 1

_KEYS = ("version", "title", "source", "neighbours", "group_size", "events")


def read_run_document(source: PathLike | Mapping[str, object]) -> Mapping[str, Any]:
    """Its version and keys are checked, and its events are not yet read."""
    if isinstance(source, Mapping):
        return _checked(source)
    if not isinstance(source, str | os.PathLike):
        raise InputError("run must be a file or a mapping: pass events as stages")
    text = read_text(source, limits.RUN_FILE_BYTES)
    try:
        return _checked(parse_json(text) if text.lstrip()[:1] == "{" else parse_toml(text))
    except InputError as error:
        raise type(error)(f"{source}: {error}") from error


def parse_json(text: str) -> Any:
    """Floats are read as the decimals that they are written as."""
    try:
        return json.loads(text, parse_float=Decimal, object_pairs_hook=_without_repeats)
    except (ValueError, ArithmeticError, RecursionError) as error:
        raise InputError(f"not readable JSON: {error}") from error


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    found = dict(pairs)
    if len(found) < len(pairs):
        raise ValueError("a key is given twice")
    return found


def _checked(document: Mapping[str, object]) -> Mapping[str, object]:
    require_version(document, VERSION, "run format")
    refuse_other_keys(document, _KEYS)
    if not isinstance(document.get("events"), list | tuple):
        raise InputError("a run needs a list of events, as [[events]] tables")
    return document


def run_document(training: Training) -> dict[str, object]:
    return {
        "version": VERSION,
        "neighbours": training.relation.neighbours,
        "group_size": training.relation.group_size,
        "events": [event_data(stage) for stage in training.stages],
    }
