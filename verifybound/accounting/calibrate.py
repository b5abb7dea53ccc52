"""The least noise, or the most steps, that is certified to meet a target (ε, δ)."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import pairwise, product
from typing import Any, Literal, Unpack, overload

from verifybound.accounting.bounding import EPSILON, Found, Method, enclosed, from_above
from verifybound.accounting.epsilon import (
    Several,
    delta_notes,
    one_or_several,
    read_method,
    read_several,
)
from verifybound.accounting.options import STEP_OPTIONS, RunOptions, given_options, takes_a_run
from verifybound.accounting.recipe import read_recipe, related, with_run_file
from verifybound.accounting.results import Certified, assumptions_of
from verifybound.accounting.stages import Training, read_stages
from verifybound.core.checker.numbers import NumberLike, read_integer, read_number
from verifybound.core.privacy.pairs import ALWAYS, NEVER
from verifybound.core.rigor.balls import bits_for, precision
from verifybound.core.rigor.enclosure import Enclosure, End, decimal_up, float_up
from verifybound.core.rigor.real import Real
from verifybound.runtime import limits
from verifybound.runtime.errors import InputError

# In `stages` or a run file, this name stands for the noise multiplier that is to be found.
_UNKNOWN = "noise"
_NOT_LEAST = "No tight accounting is known, so a riskier choice may meet the target too."

# The powers of ten at which the search looks for noise that is enough, or not enough.
_DECADES = (1, 2, 4, 8, 16, 32, 64, 128)


@dataclass(frozen=True)
class Calibration(Certified):
    """A `noise_multiplier` and `steps` that meet a target. `epsilon` encloses the whole run's ε."""

    _headline = ("noise_multiplier", "steps", "epsilon")
    solved: Literal["noise_multiplier", "steps"]
    noise_multiplier: str
    steps: int
    epsilon: Enclosure
    target: Real
    delta: Real
    method: Method
    training: Training = field(repr=False)
    assumptions: tuple[str, ...]
    notes: tuple[str, ...] = ()

    @property
    def noise_multiplier_float(self) -> float:
        """Rounded up."""
        return float_up(read_number(self.noise_multiplier, "noise_multiplier").enclosure().upper)


@overload
def calibrate(*, epsilon: NumberLike, delta: NumberLike, **options: Any) -> Calibration: ...


@overload
def calibrate(
    *, epsilon: NumberLike | Several, delta: NumberLike | Several, **options: Any
) -> Calibration | tuple[Calibration, ...]: ...


@takes_a_run  # type: ignore[misc]
def calibrate(
    *,
    epsilon: NumberLike | Several,
    delta: NumberLike | Several,
    method: str = "tight",
    digits: NumberLike = 5,
    **options: Unpack[RunOptions],
) -> Calibration | tuple[Calibration, ...]:
    """The least noise multiplier of that many digits that is certified to meet the target.

    Given `noise_multiplier` or `rho` in place of `steps` or `epochs`, it finds the most steps.
    `stages` or a `run` file is what has been spent already. Alone, it is the whole run, with
    "noise" for the number to find. Several targets give a tuple of results.

    >>> verifybound.calibrate(epsilon=1, delta=1e-5, steps=10).noise_multiplier
    '11.798'
    """
    family = _Family(with_run_file(given_options(options)))
    places = read_integer(digits, "digits", least=1, most=limits.SEARCHED_DIGITS)
    targets = read_several(epsilon, "epsilon", "[0,inf)", family.first)
    deltas = read_several(delta, "delta", "[0,1)", family.first)
    limits.require_at_most(len(targets) * len(deltas), limits.QUESTIONS, "the count of targets")
    judges = [_Judge(family, *pair, read_method(method)) for pair in product(targets, deltas)]
    with precision(bits_for(limits.SEARCHED_DIGITS + 4)):
        return one_or_several([_calibrated(judge, places) for judge in judges], epsilon, delta)


# A noise multiplier, if the steps have one, and their number.
_Choice = tuple[Real | None, int]


class _Family:
    """The runs to choose among."""

    def __init__(self, given: dict[str, Any]):
        self.finds_noise = "noise_multiplier" not in given and "rho" not in given
        if not self.finds_noise and ("steps" in given or "epochs" in given):
            name = "rho" if "rho" in given else "noise_multiplier"
            raise InputError(f"give {name} or the length of the run, and get the other")
        self._given, self._stages, self._recipe = given, given.get("stages", ()), None
        if isinstance(self._stages, Iterator):
            self._stages = list(self._stages)
        self.noise: Real | None = None
        self.spent = related((), None, given)
        if "stages" in given and not any(name in given for name in STEP_OPTIONS):
            self.first = self.training((ALWAYS, 1))
            if self.first == self.training((NEVER, 1)):
                raise InputError(
                    f'describe the steps to add, or write "{_UNKNOWN}" for the number to find'
                )
            self.steps = self.first.steps
            return
        rest = {"noise_multiplier": 1} if self.finds_noise else {"steps": 1}
        self._recipe, self._stages = read_recipe(given | rest), read_stages(self._stages)
        self.noise, self.steps = self._recipe.noise, self._recipe.run.steps
        self.first = self.training((self.noise, self.steps))
        self.spent = Training(self._stages, None, self.first.relation)

    def training(self, choice: _Choice) -> Training:
        if self._recipe is None:
            names = {_UNKNOWN: choice[0] or NEVER}
            return related(read_stages(self._stages, {}, names), None, self._given)
        run = replace(self._recipe.run, steps=choice[1])
        return related((*self._stages, self._recipe.event(*choice)), run, self._given)


class _Judge:
    """Tries runs as `epsilon` does, but stops at a coarse grid that is far from the target."""

    def __init__(self, family: _Family, target: Real, delta: Real, method: Method):
        self.family, self.target, self.delta, self.method = family, target, delta, method
        self._target = Fraction(max(target.enclosure(256).lower, 0))
        self._known: dict[_Choice, Found] = {}

    def _above(self, training: Training) -> Found:
        def goal(found: Enclosure) -> End:
            return math.inf if self._is_far(found) else EPSILON.usual_width(found)

        if self.method != "tight":
            return EPSILON.by_renyi(training.bounds.dominating, self.delta, self.method)
        return from_above(EPSILON, training.bounds.dominating, self.delta, goal)

    def _found(self, choice: _Choice) -> Found:
        if choice not in self._known:
            self._known[choice] = self._above(self.family.training(choice))
        return self._known[choice]

    def in_full(self, choice: _Choice) -> Found:
        known, bounds = self._found(choice), self.family.training(choice).bounds
        if bounds.is_tight and not self._is_far(known.enclosure):
            return known
        full = enclosed(EPSILON, bounds, self.delta, self.method, EPSILON.usual_width)
        if full.enclosure.upper <= known.enclosure.upper:
            return full
        # Both are true, and the first is what the search relied on.
        return known._replace(enclosure=Enclosure(full.enclosure.lower, known.enclosure.upper))

    def meets(self, choice: _Choice) -> bool:
        return self._found(choice).enclosure.upper <= self._target

    def refuse_a_spent_budget(self) -> None:
        if self.family.spent.stages:
            spent = self._above(self.family.spent).enclosure
            if spent.upper > self._target:
                most = decimal_up(spent.upper, 4)
                raise InputError(
                    f"the stages already spent use up the target: their ε may be {most}"
                )

    def excess(self, choice: _Choice) -> float:
        """About log(ε / target), to steer the search; nan if that says nothing."""
        found, order, _ = self._found(choice)
        if not (found.is_finite and found.upper and self._target):
            return math.nan
        likely = found.upper - found.width / 3 if self._is_far(found) and not order else found.upper
        gap = min(likely / self._target - 1, 10**100)
        return math.log1p(max(float(gap), -1 + 1e-12))

    def _is_far(self, found: Enclosure) -> bool:
        return found.lower > self._target or found.upper + found.width < self._target


def _calibrated(judge: _Judge, digits: int) -> Calibration:
    judge.refuse_a_spent_budget()
    finds_noise = judge.family.finds_noise
    noise, steps = choice = _least_noise(judge, digits) if finds_noise else _most_steps(judge)
    (found, order, _), training = judge.in_full(choice), judge.family.training(choice)
    return Calibration(
        "noise_multiplier" if finds_noise else "steps",
        noise.text if noise else "",
        steps,
        found,
        judge.target,
        judge.delta,
        judge.method,
        training,
        assumptions_of(training, judge.method, order),
        (_NOT_LEAST,) * (found.width > 2 * EPSILON.usual_width(found) and judge.method == "tight")
        + training.notes
        + delta_notes(judge.delta.enclosure(), training),
    )


def _least_noise(judge: _Judge, digits: int) -> _Choice:
    least, per_decade = 10 ** (digits - 1), 9 * 10 ** (digits - 1)

    def choice(place: int) -> _Choice:
        """The decimals of that many digits, in order, with 1 at place 0."""
        decade, offset = divmod(place, per_decade)
        return Real.of(Fraction(least + offset, least) * Fraction(10) ** decade), judge.family.steps

    if judge.meets(noiseless := (NEVER, judge.family.steps)):
        return noiseless
    toward = -1 if judge.meets(choice(0)) else 1
    found = _last_to_meet(choice, judge, [0, *(toward * per_decade * d for d in _DECADES)])
    if not judge.meets(found):
        raise InputError(
            f"no noise multiplier up to 1e{_DECADES[-1]} is certified to meet that target"
        )
    return found


def _most_steps(judge: _Judge) -> _Choice:
    family = judge.family

    def choice(steps: int) -> _Choice:
        return family.noise, steps

    if not judge.meets(choice(1)):
        return choice(0)
    spent, first = (
        sum(t.steps for t in run.bounds.dominating) for run in (family.spent, family.first)
    )
    room = (limits.STEPS - spent) // max(first - spent, 1)
    return _last_to_meet(choice, judge, [*(8**n for n in range(10) if 8**n < room), room])


def _last_to_meet(choice: Callable[[int], _Choice], judge: _Judge, places: list[int]) -> _Choice:
    """One that meets the target next to one that does not; else the last of `places`."""
    for before, after in pairwise(places):
        if judge.meets(choice(before)) != judge.meets(choice(after)):
            safe, unsafe = (before, after) if judge.meets(choice(before)) else (after, before)
            return choice(_narrow(choice, judge, safe, unsafe))
    return choice(places[-1])


def _narrow(choice: Callable[[int], _Choice], judge: _Judge, safe: int, unsafe: int) -> int:
    """False position, halving the weight of an end that stays twice (the Illinois rule)."""
    ends = {True: safe, False: unsafe}
    weights = {side: abs(judge.excess(choice(place))) for side, place in ends.items()}
    last = None
    while (gap := abs(ends[False] - ends[True])) > 1:
        total = weights[True] + weights[False]
        share = Fraction(weights[True] / total) if total > 0 else Fraction(1, 2)
        stride = min(max(round(gap * share), 1), gap - 1)
        place = ends[True] + (stride if unsafe > safe else -stride)
        side = judge.meets(choice(place))
        ends[side], weights[side] = place, abs(judge.excess(choice(place)))
        if side == last:
            weights[not side] /= 2
        last = side
    return ends[True]
