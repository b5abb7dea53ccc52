"""δ and ε of a single step in one direction, straight from its law. Each is nan if left open.

At growth g the best test is "P/Q is above g", so δ = exposed + P − g·Q. Every test also shows
that e^ε >= (exposed + P − δ)/Q.
"""

from collections.abc import Callable

from verifybound.core.privacy.pairs import Law
from verifybound.core.rigor.balls import arb, working_bits

# From a law, its exposure and δ, to a growth near e^ε.
Proposer = Callable[[Law, arb, arb], arb]


def delta_of(law: Law, exposed: arb, growth: arb) -> arb:
    if tails := law.above(growth):
        return exposed + tails[0] - growth * tails[1]
    # An atom sits here, and δ falls with the growth.
    nudge = 1 + arb(2) ** -(working_bits() // 2)
    sides = (growth / nudge).lower(), (growth * nudge).upper()
    ends = [exposed + t[0] - side * t[1] if (t := law.above(side)) else arb.nan() for side in sides]
    return ends[0].union(ends[1])


def growth_shown(law: Law, exposed: arb, delta: arb, probe: arb) -> arb:
    """At most e^ε, by the best test at the growth `probe`."""
    tails = law.above(probe)
    shown = tails and ((exposed + tails[0] - delta) / tails[1]).lower()
    return shown if shown is not None and shown > 1 else arb(1)


def epsilon_of(law: Law, exposed: arb, delta: arb, propose: Proposer) -> arb:
    if delta_of(law, exposed, arb(1)) <= delta:
        return arb(0)
    least = growth_shown(law, exposed, delta, propose(law, exposed, delta))
    for slack in (working_bits() - 24, working_bits() * 3 // 4, working_bits() // 3, 24):
        most = (least * (1 + arb(2) ** -slack)).upper()
        if delta_of(law, exposed, most) <= delta:
            return least.log().union(most.log())
    return arb.nan()
