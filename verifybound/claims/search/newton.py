"""Newton's method toward a smooth minimum, which random steps approach too slowly."""

from contextlib import suppress

from verifybound.claims.search.chain import FAILS
from verifybound.claims.search.points import ball_ends
from verifybound.claims.search.samples import BITS, Values
from verifybound.core.checker.box import Box
from verifybound.core.functions.derivative import derivative
from verifybound.core.language.tree import Node
from verifybound.core.rigor.balls import arb_mat, precision

_STEPS = 6
_MOST_VARIABLES = 10


def descended(formula: Node, start: Values, box: Box) -> Values:
    """The points on the way from the start. A variable that reaches an end of its range stays."""
    way = {name: list(start.columns[name]) for name in box}
    moving = [x for x, side in box.items() if x in formula.names and not side.integer]
    here = start
    with suppress(ZeroDivisionError, *FAILS), precision(BITS):
        for _ in range(_STEPS if 0 < len(moving) <= _MOST_VARIABLES else 0):
            slopes = [derivative(formula, name) for name in moving]
            gradient = arb_mat([here.of(slope) for slope in slopes])
            hessian = arb_mat([[here.of(derivative(s, x))[0] for x in moving] for s in slopes])
            step, point = hessian.solve(gradient), {name: way[name][-1] for name in box}
            for index, name in enumerate(list(moving)):
                point[name] = wanted = (point[name] - step[index, 0]).mid()
                low, high = ball_ends(box[name])
                if not low < wanted < high:
                    point[name] = low if wanted <= low else high
                    moving.remove(name)
            if not moving or not all(value.is_finite() for value in point.values()):
                break
            for name, value in point.items():
                way[name].append(value)
            here = Values({name: [value] for name, value in point.items()}, 1)
    return Values(way, len(next(iter(way.values()))))
