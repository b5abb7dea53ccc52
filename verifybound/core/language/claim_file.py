"""Claims as data: TOML claim files, and the same fields inside certificates."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from decimal import Decimal

from verifybound.core.language.claim import Claim, Variable
from verifybound.core.language.ranges import Range, parse_range
from verifybound.core.language.spelling import suggestion
from verifybound.core.language.toml import parse_toml, require_version
from verifybound.runtime import limits
from verifybound.runtime.errors import InputError, quoted

# Version 2 adds definitions with parameters. A claim without them is still written as version 1.
VERSION = 2

_PROSE_KEYS = ("title", "source", "note")
_LIST_KEYS = ("hypotheses", "assumptions", "identities")
_TABLE_KEYS = ("variables", "constants", "definitions")
_KEYS = ("version", "claim", *_PROSE_KEYS, *_LIST_KEYS, *_TABLE_KEYS, "tests")


def claim_from_toml(text: str) -> Claim:
    return claim_from_data(parse_toml(text))


def claim_from_data(data: object) -> Claim:
    fields = _table(data, "a claim")
    require_version(fields, VERSION, "claim format")
    _refuse_unknown(fields, _KEYS)
    tables = {key: _table(fields.get(key, {}), key) for key in _TABLE_KEYS}
    names = sum(map(len, tables.values()))
    limits.require_at_most(names, limits.CLAIM_NAMES, "the count of variables and definitions")
    limits.require_at_most(
        sum(map(_range_length, tables["variables"].values())),
        limits.CLAIM_LENGTH,
        "the length of the claim's ranges together",
    )
    for key, table in tables.items():
        # In TOML, a key below a [table] line belongs to that table.
        for stray in sorted(table.keys() & {"claim", *_LIST_KEYS}):
            raise InputError(f"{stray} stands inside [{key}]: move it above the first table")
    if "claim" not in fields:
        raise InputError('the inequality is missing: add claim = "..."')
    prose = {key: _text(fields.get(key, ""), key).strip() for key in _PROSE_KEYS}
    lists = {key: _texts(fields.get(key, []), key) for key in _LIST_KEYS}
    claim = Claim(
        statement=_text(fields["claim"], "claim").strip(),
        hypotheses=lists["hypotheses"],
        declared=_declared(tables["variables"], tables["constants"]),
        definitions=tuple((k, _formula(v, k)) for k, v in tables["definitions"].items()),
        title=prose["title"],
        source=prose["source"],
        note=prose["note"],
        assumptions=lists["assumptions"],
        identities=lists["identities"],
        tests=tuple(_table(test, "a test") for test in _list(fields.get("tests", []), "tests")),
    )
    for identity in claim.identities:
        claim.expanded(identity)
    return claim


def claim_to_data(claim: Claim) -> dict[str, object]:
    """What `claim_from_data` reads back as the same claim, less its tests."""
    data = {
        "version": VERSION if claim.words.functions else 1,
        "title": claim.title,
        "source": claim.source,
        "note": claim.note,
        "claim": claim.statement,
        "hypotheses": list(claim.hypotheses),
        "assumptions": list(claim.assumptions),
        "identities": list(claim.identities),
        "variables": {
            variable.name: {"range": str(variable.range), "about": variable.about}
            for variable in claim.declared
            if variable.default is None
        },
        "constants": {v.name: v.default for v in claim.declared if v.default is not None},
        "definitions": dict(claim.definitions),
    }
    return {key: value for key, value in data.items() if value}


def _declared(
    variables: Mapping[str, object], constants: Mapping[str, object]
) -> tuple[Variable, ...]:
    return (
        *(_variable(name, entry) for name, entry in variables.items()),
        *(Variable(name, default=_formula(value, name)) for name, value in constants.items()),
    )


def _range_length(entry: object) -> int:
    written = entry.get("range") if isinstance(entry, dict) else entry
    return len(written) if isinstance(written, str) else 0


def _variable(name: str, entry: object) -> Variable:
    fields = entry if isinstance(entry, dict) else {"range": entry}
    _refuse_unknown(fields, ("range", "integer", "about"))
    written = fields.get("range")
    allowed = Range() if written is None else parse_range(_text(written, f"the range of {name}"))
    integer = fields.get("integer", allowed.integer)
    if not isinstance(integer, bool):
        raise InputError(f"integer must be true or false for {quoted(name)}")
    return Variable(
        name, replace(allowed, integer=integer), _text(fields.get("about", ""), "about")
    )


def _refuse_unknown(fields: Iterable[str], known: tuple[str, ...]) -> None:
    for key in fields:
        if key not in known:
            raise InputError(f"unknown key {quoted(key)}{suggestion(str(key), known)}")


def _table(value: object, what: str) -> Mapping[str, object]:
    if not isinstance(value, dict):
        raise InputError(f"{what} must be a table of keys and values")
    return value


def _list(value: object, what: str) -> list[object]:
    if not isinstance(value, list):
        raise InputError(f"{what} must be a list")
    return value


def _text(value: object, what: str) -> str:
    if not isinstance(value, str):
        raise InputError(f"{what} must be text in quotes")
    return value


def _texts(value: object, what: str) -> tuple[str, ...]:
    items = [value] if isinstance(value, str) else _list(value, what)
    return tuple(_text(item, f"each of the {what}") for item in items)


def _formula(value: object, name: str) -> str:
    if isinstance(value, int | Decimal) and not isinstance(value, bool):
        return str(Decimal(value))
    return _text(value, f"the value of {quoted(name)}")
