"""Events to and from plain data. Each kind's fields say how they are read."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import MISSING, fields
from functools import cache
from typing import Annotated, Any, TypeVar, get_args, get_origin, get_type_hints

from verifybound.accounting.own_pair import DistributionPair
from verifybound.core.checker.numbers import NumberLike, read_integer, read_number
from verifybound.core.language.parser import suggestion
from verifybound.core.privacy.events import EVENTS, MECHANISMS, Stage
from verifybound.core.privacy.tree import Event, Repeated
from verifybound.core.rigor.real import Real
from verifybound.runtime import limits
from verifybound.runtime.errors import InputError, quoted

Names = Mapping[str, NumberLike]
_Name = TypeVar("_Name", bound=str)

# A user's own pair is written in formulas, which the other events know nothing of.
KINDS = EVENTS | {DistributionPair.name: DistributionPair}


def plain_name(text: str) -> str:
    """A name may be in any case, and have spaces or underscores for hyphens."""
    return text.strip().lower().replace("_", "-").replace(" ", "-")


def read_name(name: object, what: str, known: Iterable[_Name]) -> _Name:
    names, plain = list(known), plain_name(name) if isinstance(name, str) else ""
    for each in names:
        if each == plain:
            return each
    raise InputError(f"{what} must be {', '.join(names[:-1])} or {names[-1]}, not {quoted(name)}")


def read_mechanism(name: object) -> str:
    return read_name(name, "mechanism", MECHANISMS)


def refuse_other_keys(given: Iterable[object], known: Collection[str]) -> None:
    if unknown := [key for key in given if key not in known]:
        hint = suggestion(str(unknown[0]), known)
        raise InputError(f"{quoted(unknown[0])} is not one of {', '.join(known)}{hint}")


def read_event(source: object, names: Names | None = None) -> Event:
    """From an event with numbers in any form, or a mapping with a `kind` and perhaps a `count`."""
    return _Reader(names or {}).event(source, 0)


@cache
def keys_of(kind: Any) -> dict[str, Any]:
    """The fields of a kind of event, with their types."""
    hints = get_type_hints(kind, include_extras=True)
    return {field.name: hints[field.name] for field in fields(kind)}


class _Reader:
    def __init__(self, names: Names):
        self._names, self._seen = names, 0

    def event(self, source: object, depth: int) -> Event:
        self._seen += 1
        limits.require_at_most(self._seen, limits.DISTINCT_STEPS, "the number of events")
        limits.require_at_most(depth, limits.EVENT_DEPTH, "the nesting of events")
        kind: Any = type(source)
        if isinstance(source, Event) and KINDS.get(source.name) is kind:
            given = {name: getattr(source, name) for name in keys_of(kind)}
        elif isinstance(source, Mapping) and "kind" in source:
            given = dict(source)
            kind = KINDS[read_name(given.pop("kind"), "kind", KINDS)]
        else:
            raise InputError(f"expected an event, or a mapping with its kind, not {quoted(source)}")
        hints = keys_of(kind)
        count = given.pop("count", None) if "count" not in hints else None
        refuse_other_keys(given, hints)
        for key in (field.name for field in fields(kind) if field.default is MISSING):
            if key not in given:
                raise InputError(f"{key} is missing" + f" from {kind.name}" * (kind is not Stage))
        event: Event = kind(**{k: self._value(v, k, hints[k], depth) for k, v in given.items()})
        if isinstance(event, Stage):
            # The mechanism may allow less than the shorthand does.
            own = keys_of(MECHANISMS[event.mechanism])["noise_multiplier"]
            self._value(event.noise_multiplier, "noise_multiplier", own, depth)
        if count is None:
            return event
        return Repeated(event, read_integer(count, "count", 0, limits.STEPS))

    def _value(self, value: Any, name: str, hint: Any, depth: int) -> object:
        arguments = get_args(hint)
        if hint is Event:
            return self.event(value, depth + 1)
        if get_origin(hint) is Annotated:
            if arguments[0] is Real:
                return read_number(value, name, arguments[1], self._names)
            most = limits.STEPS if name in ("steps", "count") else limits.RECORDS
            return read_integer(value, name, arguments[1], most)
        if get_origin(hint) is tuple:
            if isinstance(value, str | bytes | Mapping) or not isinstance(value, Iterable):
                raise InputError(f"{name} must be a list")
            return tuple(self._value(item, name, arguments[0], depth) for item in value)
        if type(None) in arguments:
            return None if value is None else self._value(value, name, arguments[0], depth)
        if not isinstance(value, hint) and name != "mechanism":
            raise InputError(f"{name} must be {'true or false' if hint is bool else 'text'}")
        return read_mechanism(value) if name == "mechanism" else value


def event_data(event: Event) -> dict[str, object]:
    """What `read_event` reads back as the same event."""
    values = ((name, getattr(event, name)) for name in keys_of(type(event)))
    return {"kind": event.name} | {name: _plain(v) for name, v in values if v is not None}


def _plain(value: object) -> object:
    if isinstance(value, Event):
        return event_data(value)
    if isinstance(value, tuple):
        return [_plain(item) for item in value]
    return value.text if isinstance(value, Real) else value
