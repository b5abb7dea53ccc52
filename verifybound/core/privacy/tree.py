"""What ran, as a frozen tree of events, and which data sets are neighbours."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Annotated, ClassVar, Literal

from verifybound.core.privacy.pairs import NoTheoremError, Pair, Term
from verifybound.core.rigor.balls import ball, enclose, precision
from verifybound.core.rigor.enclosure import Enclosure
from verifybound.core.rigor.real import Real
from verifybound.runtime.errors import InputError

Neighbours = Literal["add-remove", "replace", "zero-out"]
NEIGHBOURS: tuple[Neighbours, ...] = ("add-remove", "replace", "zero-out")

# An event's numbers carry their ranges, by which they are read from any source.
Chance = Annotated[Real, "[0,1]"]
Size = Annotated[Real, "[0,inf)"]
Count = Annotated[int, 0]
Several = Annotated[int, 1]


@dataclass(frozen=True)
class Relation:
    """Neighbouring data sets differ in up to `group_size` records.

    Those are all added or all removed, or all replaced by others, or all replaced, in the same one
    of the two data sets, by records that contribute nothing.
    """

    neighbours: Neighbours = "add-remove"
    group_size: int = 1

    def require(self, event: "Event", *covered: Neighbours, groups: bool = True) -> None:
        """With none `covered`, any neighbours will do."""
        if covered and self.neighbours not in covered:
            raise NoTheoremError(
                f"{event.name} has no theorem for {self.neighbours} neighbours: "
                f"use {' or '.join(covered)}"
            )
        if self.group_size > 1 and not groups:
            raise NoTheoremError(f"{event.name} has no theorem for a group_size above 1")


@dataclass(frozen=True)
class Bounds:
    """Two products of pairs, between which an event's privacy lies.

    The outputs on any neighbours can be made from `dominating` by post-processing. On some
    neighbours, with at least the chance `share`, they are seen to give `attained`. Only that may
    give a lower end. If `is_vouched`, some of that is only the user's word.
    """

    dominating: tuple[Term, ...]
    attained: tuple[Term, ...]
    share: Fraction = Fraction(1)
    is_vouched: bool = False

    @staticmethod
    def between(dominating: Pair, attained: Pair) -> "Bounds":
        return Bounds((Term(dominating, 1),), (Term(attained, 1),))

    @staticmethod
    def tight(pair: Pair) -> "Bounds":
        return Bounds.between(pair, pair)

    @property
    def is_tight(self) -> bool:
        return self.share == 1 and self.dominating == self.attained

    def times(self, count: int) -> "Bounds":
        dominating, attained = (
            tuple(Term(pair, steps * count) for pair, steps in terms)
            for terms in (self.dominating, self.attained)
        )
        return Bounds(dominating, attained, _power_down(self.share, count), self.is_vouched)

    def enclosure(self, attained: Enclosure, dominating: Enclosure) -> Enclosure:
        """Of a quantity of the event, from that of each product."""
        if self.is_vouched and attained.lower > dominating.upper:
            raise InputError("the safer event of a between leaks more than its riskier one")
        return Enclosure(attained.lower, dominating.upper)


def _power_down(share: Fraction, count: int) -> Fraction:
    if share == 1:
        return share
    with precision(64):
        return Fraction(max(enclose(ball(share) ** count).lower, Fraction(0)))


class Event(ABC):
    """`str` gives a few words for a report.

    `assumes` is in brief what must be true of the real run, and `premise` says it in full, with
    the theorem relied on. `usual` is the relation to take if none is given.
    """

    name: ClassVar[str]
    assumes: ClassVar[str] = ""
    premise: ClassVar[str] = ""
    cites: ClassVar[str] = ""
    usual: ClassVar[Neighbours | None] = None

    @abstractmethod
    def bounds(self, relation: Relation) -> Bounds:
        """Raises NoTheoremError for what it cannot account for."""

    @property
    def parts(self) -> "tuple[Event, ...]":
        return tuple(value for value in vars(self).values() if isinstance(value, Event))

    def walk(self) -> "Iterator[Event]":
        yield self
        for part in self.parts:
            yield from part.walk()

    def releases(self) -> "list[tuple[Event, int]]":
        """The events that this one composes, with their counts."""
        return [(self, 1)]

    def sampled(self, rate: Real) -> Pair | None:
        """Its pair on a Poisson sample, for one added or removed record, if it has one at hand."""
        return None


class Sampling(Event):
    """An event on batches. Its fields say which of a run's sizes it needs."""

    # Whether each record joins each batch by itself, so that only the rate matters.
    is_independent: ClassVar[bool] = False
    # Whether a record that joins a batch may push another out.
    displaces: ClassVar[bool] = False


@dataclass(frozen=True)
class Composed(Event):
    """A sequence of events. Each may depend on the outputs before it."""

    name = "composed"
    events: tuple[Event, ...]

    def __str__(self) -> str:
        return f"({'; '.join(map(str, self.events))})"

    @property
    def parts(self) -> tuple[Event, ...]:
        return self.events

    def releases(self) -> list[tuple[Event, int]]:
        return [release for event in self.events for release in event.releases()]

    def bounds(self, relation: Relation) -> Bounds:
        parts, share = [event.bounds(relation) for event in self.events], Fraction(1)
        for part in parts:
            share = _power_down(share * part.share, 1)
        return Bounds(
            tuple(term for part in parts for term in part.dominating),
            tuple(term for part in parts for term in part.attained),
            share,
            any(part.is_vouched for part in parts),
        )


@dataclass(frozen=True)
class Repeated(Event):
    """An event run `count` times in turn, with fresh randomness."""

    name = "repeated"
    event: Event
    count: Count

    def __str__(self) -> str:
        return f"{self.event}, steps {self.count}"

    def releases(self) -> list[tuple[Event, int]]:
        return [(event, count * self.count) for event, count in self.event.releases()]

    def bounds(self, relation: Relation) -> Bounds:
        return self.event.bounds(relation).times(self.count)


@dataclass(frozen=True)
class Between(Event):
    """A run that is known only to leak at least as much as `safer`, and at most as `riskier`."""

    name = "between"
    assumes = "the run lies between the two given"
    premise = "The run is a post-processing of the riskier event, and the safer one of the run."
    safer: Event
    riskier: Event

    def __str__(self) -> str:
        return f"between ({self.safer}) and ({self.riskier})"

    def bounds(self, relation: Relation) -> Bounds:
        safer = self.safer.bounds(relation)
        return Bounds(self.riskier.bounds(relation).dominating, safer.attained, safer.share, True)
