"""Why a claim is undecided: where samples show it to be tight, and what may help."""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import combinations
from typing import NamedTuple

from verifybound.claims.search import points
from verifybound.claims.search.campaign import Campaign
from verifybound.claims.search.chain import FAILS
from verifybound.claims.search.plans.slopes import boundaries
from verifybound.claims.search.situation import Situation
from verifybound.core.language import tree
from verifybound.core.language.comparison import Comparison
from verifybound.core.language.printer import formula_text
from verifybound.core.language.tree import Name, Node, Number
from verifybound.core.rigor.balls import precision
from verifybound.core.rigor.enclosure import exact_text

_MOST_PLACES = 4
_FAR = 10**12
_IF_TIGHT = "More time is unlikely to help: stay clear of where it is tight, or allow some slack."
_IF_TIMED_OUT = "No tight place was seen, so a longer --timeout may help."
_IF_STUCK = "More time will not help: try a smaller region, or another form of the claim."


class Diagnosis(NamedTuple):
    unproved: tuple[str, ...]
    tight: tuple[str, ...]
    advice: str


def diagnose(campaign: Campaign, timed_out: bool) -> Diagnosis:
    links: list[Comparison | None] = [*campaign.problem.conclusions, None]
    unproved, tight = list[str](), list[str]()
    for link, front in zip(links, campaign.fronts, strict=False):
        if front.proof is None and link is not None:
            unproved.append(link.text)
            with suppress(*FAILS), precision(front.task.bits):
                here = Situation(front.task, campaign.prover.samples(front.task))
                tight += _tight_places(here, link)
        elif front.proof is None and not unproved:
            unproved.append("that the claim is defined at every point")
    for point in campaign.prover.tight if unproved and not tight else ():
        if point.keys() == campaign.problem.box.keys():
            near = (f"{x}={exact_text(points.rounded(at, 6)[0])}" for x, at in point.items())
            tight = [f"near {' '.join(near)}"]
            break
    advice = _IF_TIGHT if tight else _IF_TIMED_OUT if timed_out else _IF_STUCK
    return Diagnosis(tuple(unproved), tuple(dict.fromkeys(tight))[:_MOST_PLACES], advice)


def _tight_places(here: Situation, link: Comparison) -> Iterator[str]:
    samples = here.samples.first(4)

    def is_tight(name: str, value: Node) -> bool:
        return samples.where(name, value).vanishes(here.formula)

    if samples.vanishes(here.formula):
        yield "everywhere"
        return
    for name in here.names:
        side = here.task.box[name]
        for end in (side.low, side.high):
            if isinstance(end, Fraction) and is_tight(name, Number(end)):
                yield f"at {name} = {exact_text(end)}"
            elif isinstance(end, float) and samples.count:
                far = samples.where(name, tree.number(_FAR if end > 0 else -_FAR))
                if all(abs(gap - 1) < 1e-3 for gap in far.of(tree.divide(link.lhs, link.rhs))):
                    yield f"as {name} tends to {end}"
        for _, _, bound in boundaries(here, name):
            if is_tight(name, bound):
                yield f"along {name} = {formula_text(bound)}"
    for first, second in combinations(here.names, 2):
        if is_tight(first, Name(second)):
            yield f"along {first} = {second}"
