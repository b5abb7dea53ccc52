"""Proposes where a single step's best test lies. The core proves what that test shows."""

from verifybound.core.privacy.loss.one_step import delta_of, growth_shown
from verifybound.core.privacy.pairs import Law
from verifybound.core.rigor.balls import arb, floor_of

_MOST_DOUBLINGS = 400
_BISECTIONS = 24
_MOST_NEWTON_STEPS = 60


def growth_near(law: Law, exposed: arb, delta: arb) -> arb:
    """Bisects ε. From below it, each test then shows a growth that is one Newton step nearer."""

    def is_enough(epsilon: arb) -> bool:
        return delta_of(law, exposed, epsilon.exp().mid()) <= delta

    low, high = arb(0), arb(2) ** -8
    for _ in range(_MOST_DOUBLINGS):
        if is_enough(high):
            break
        low, high = high, 2 * high
    for _ in range(_BISECTIONS + 2 * max(floor_of(high.log()), 0)):
        middle = ((low + high) / 2).mid()
        low, high = (low, middle) if is_enough(middle) else (middle, high)
    best = probe = (low + (high - low) * 2**-20).exp().mid()
    least = arb(1)
    for _ in range(_MOST_NEWTON_STEPS):
        if not (shown := growth_shown(law, exposed, delta, probe)) > least:
            break
        best, least, probe = probe, shown, shown
    return best
