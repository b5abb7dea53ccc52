"""Tactics that part the troublesome places of a box from the rest."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import partial
from itertools import islice

from verifybound.claims.search import points
from verifybound.claims.search.chain import FAILS
from verifybound.claims.search.samples import Values, is_nought, is_slow
from verifybound.claims.search.situation import Offer, Situation
from verifybound.claims.search.splitting import breadth
from verifybound.core.functions.derivative import derivative
from verifybound.core.functions.registry import FUNCTIONS
from verifybound.core.language.tree import Node, Number
from verifybound.core.rigor.balls import ball


def troubled_ends(here: Situation) -> list[str]:
    """The variables with an end, or a corner, where the goal is tight, singular or at infinity."""
    found, corners = [], [here.samples.first(1)]
    some = here.samples.first(3 if len(here.names) > 1 else 1)
    for name in here.names:
        ends = list(map(Number, here.task.box[name].ends))
        faces = [some.where(name, end) for end in ends]
        faces = [face.sharper() if face.vanishes(here.formula) else face for face in faces]
        values = [value for face in faces for value in face.of(here.formula)]
        if len(ends) < 2 or any(is_nought(value) or not value.is_finite() for value in values):
            found.append(name)
        corners = [corner.where(name, end) for corner in corners[:4] for end in ends]
    if not (found or is_slow(here.formula)) and 1 < len(here.names) <= 3:
        return here.names * any(corner.vanishes(here.formula) for corner in corners)
    return found


def named_points(here: Situation) -> Iterator[Offer]:
    """At a number where a hypothesis about one variable turns."""
    for known in here.task.hypotheses:
        for name in known.formula.names if len(known.formula.names) == 1 else ():
            side = here.task.box[name]
            for root in _simple_roots(here, known.formula, name) if not side.is_point else ():
                with suppress(*FAILS):
                    left = root != side.high
                    if known.is_inequality:
                        way = Values({name: [ball(root)]}, 1).sign(derivative(known.formula, name))
                        left = (way == -1) == (known.sign == ">=")
                    if all(side.split(root, left)):
                        yield partial(here.split, name, root, left)
                        return


def _simple_roots(here: Situation, formula: Node, name: str) -> Iterator[Fraction]:
    with suppress(*FAILS):
        if isinstance(root := here.root(formula, name), Number):
            yield root.value
    for guess in (Fraction(0), Fraction(1), Fraction(-1), Fraction(1, 2)):
        if guess in here.task.box[name] and Values({name: [ball(guess)]}, 1).vanishes(formula):
            yield guess


def tight_points(here: Situation) -> Iterator[Offer]:
    """At a simple number where bisection got stuck."""
    for name, near in (here.stuck_at or {}).items():
        simple, side = near.limit_denominator(1000), here.task.box[name]
        if simple in side.interior and abs(simple) < 10**6 and abs(simple - near) * 10**6 < 1:
            yield partial(here.split, name, simple)
            return


def halves(here: Situation, troubled: Sequence[str] = (), most: int = 2) -> Iterator[Offer]:
    """The broadest troubled side in two."""
    box = here.task.box
    for name in sorted(troubled or here.names, key=lambda name: -breadth(box[name]))[:most]:
        side = box[name]
        if points.can_split(side):
            yield partial(here.split, name, points.middle(side))


def closed_ends(here: Situation, names: Sequence[str] | None = None) -> Iterator[Offer]:
    """An end apart from the rest, where a formula may be of another kind. By default, a zero."""
    for name in here.names if names is None else names:
        side = here.task.box[name]
        for end in side.ends:
            if end in side and (names or not end):
                yield partial(here.split, name, end, end == side.low)


def degenerate_ends(here: Situation) -> Iterator[Offer]:
    """An end apart from the rest, if a function such as xlogy has its closed form only inside."""
    for _, node in here.calls():
        if callable((record := FUNCTIONS[node.function]).unfolded):
            names = [] if record.mechanism else [x for x in here.names if x in node.names]
            yield from islice(closed_ends(here, names), 1)
            return
