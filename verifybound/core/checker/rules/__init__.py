"""The rules of a proof. Each step turns one task into the tasks that are enough to show it.

A step is a line of text, such as `split x <= 0.5`, and is trusted for nothing. It carries every
formula that it brings in, so a replay does not depend on the shape of the checker's normal form.
How many tasks it leaves depends on its text and on the signs of the task, never on an enclosure.
"""

import re
from collections.abc import Callable

from verifybound.core.checker.rules import (
    boxes,
    calculus,
    facts,
    forms,
    logic,
    polynomials,
    variables,
)
from verifybound.core.checker.rules.task import StepError, Task, Tasks
from verifybound.core.functions.records import NoDerivativeError, UndefinedError
from verifybound.core.rigor.balls import precision
from verifybound.runtime.deadline import check_deadline
from verifybound.runtime.errors import InputError

__all__ = ["RULES", "StepError", "Task", "apply_step"]

_N, _NAME, _ONE, _TWO = "([0-9]{1,4})", r"(\w+)", ": ([^;]+)", ": ([^;]+); ([^;]+)"
_LIST = "(?: [0-9]{1,4})*"
_MONOTONE = f"(rises|falls) {_N} {_NAME}( strictly)?((?: keeping{_LIST})?){_ONE}"

# By the step's first word: the whole step, and the rule that takes the groups in it.
RULES: dict[str, tuple[str, Callable[..., Tasks]]] = {
    "split": (rf"split {_NAME} (<=?) (\S+)", boxes.split),
    "interval": (f"interval {_N}", boxes.interval),
    "excluded": (f"excluded {_N}", boxes.excluded),
    "precision": (f"precision {_N}", boxes.more_bits),
    "refute": (f"refute {_N}", logic.refute),
    "cases": (f"cases{_ONE}", logic.cases),
    "have": (f"have{_ONE}", logic.have),
    "signs": (f"signs {_N}( above| below)?", logic.signs),
    "needs": ("needs: (.+)", logic.needs),
    "equal": (rf"equal {_N}(?: ratios ([\w,]+))?{_ONE}", forms.equal),
    "times": (f"times {_N}{_TWO}", forms.times),
    "square": (f"square {_N}{_TWO}", forms.square),
    "given": (f"given {_N} {_N}( strictly)?{_TWO}", forms.given),
    "let": (rf"let {_N} {_NAME} in ([\[(])([^,]+),([^,]+?)([\])]){_ONE}", variables.let),
    "put": (f"put {_N} {_NAME}{_ONE}", variables.put),
    "keep": (f"keep {_N}({_LIST})", variables.keep),
    "mean-value": (f"mean-value {_N}", calculus.mean_value),
    "rises": (_MONOTONE, calculus.monotone),
    "falls": (_MONOTONE, calculus.monotone),
    "taylor": (f"taylor {_N} {_NAME} {_N}", polynomials.taylor),
    "coefficients": (f"coefficients {_N}", polynomials.coefficients),
    "through": (f"through {_N} {_NAME}{_TWO}", facts.through),
    "fact": (rf"fact ([\w-]+){_ONE}", facts.fact),
    "witness": (f"witness{_TWO}", facts.witness),
    "every": (f"every {_N} {_NAME}{_TWO}", facts.every),
    "last-term": (f"last-term{_ONE}", facts.last_term),
    "induct": (f"induct {_N} {_NAME}", facts.induct),
}


def apply_step(task: Task, step: str) -> Tasks:
    check_deadline()
    pattern, rule = RULES.get(step.partition(" ")[0].removesuffix(":"), ("", None))
    if rule is None or not (match := re.fullmatch(pattern, step)):
        raise StepError("there is no such rule")
    try:
        with precision(task.bits):
            return rule(task, *match.groups())
    except (UndefinedError, NoDerivativeError, InputError, LookupError) as error:
        raise StepError(str(error)) from error
