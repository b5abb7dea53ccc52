"""Changes of variables.

A claim about n, b, a step size and a gradient bound often depends on them only through the
sample rate and the noise. In those terms its proof has far fewer dimensions.
"""

from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import count

from verifybound.claims.search.chain import FAILS, Chain, Solver
from verifybound.claims.search.forms import numerator
from verifybound.claims.search.hypotheses import from_hypotheses
from verifybound.claims.search.probes import Steps, enclosed, truth
from verifybound.core.checker import polynomial as poly
from verifybound.core.checker.box import Span
from verifybound.core.checker.goals import DEFINED, Goal
from verifybound.core.checker.rules import Task
from verifybound.core.functions.registry import FUNCTIONS
from verifybound.core.language import tree
from verifybound.core.language.tree import Call, Name, Node
from verifybound.core.rigor.balls import fmpq, precision

_MOST_CHANGES = 4


def new_name(task: Task) -> str:
    return next(f"u{n}" for n in count(1) if f"u{n}" not in task.box)


def raised(base: Node, power: Fraction | int) -> Node:
    return tree.call("pow", base, tree.number(power))


def range_of(formula: Node, task: Task) -> Span:
    values = enclosed(formula, task.evaluator())
    ends = values.enclosure()
    side = Span.of(ends.lower, ends.upper, values.low_open, values.high_open, integer=False)
    assert side is not None
    return side


def name(chain: Chain, meaning: Node, side: Span, solve: Solver | None = None) -> str:
    """Bring in a variable for the formula. Its equation is the last hypothesis."""
    new = new_name(chain.task)
    chain.take(f"let {chain.last} {new} in {side.bracketed}", meaning, solve=solve)
    return new


def change(chain: Chain, old: str, meaning: Node, inverse: Node, side: Span | None = None) -> None:
    """Go on with `new_name` for `meaning`, in place of `old`, which is `inverse` of that."""
    new = name(chain, meaning, side or range_of(meaning, chain.task))
    equation = chain.newest

    def by_going_back(same: Task) -> Steps:
        back = chain.on(same).take(f"put 0 {new}", meaning, solve=chain.by_multiple(equation))
        return back.equal(tree.ZERO).finish()

    tidy_hypotheses(chain.take(f"put 0 {old}", inverse, solve=by_going_back), equation)


def tidy_hypotheses(chain: Chain, used_up: int) -> None:
    """Keep those that say something, each in its shortest form, and the goal expanded."""
    kept = []
    for index, known in enumerate(chain.task.hypotheses):
        if index != used_up and not truth(known, chain.task.evaluator()):
            with suppress(*FAILS):
                index = _restated(chain, index, known)
            if not truth(chain.task.hypotheses[index], chain.task.evaluator()):
                kept.append(index)
    with suppress(*FAILS):
        chain.simplify()
    chain.keep(kept)


def _restated(chain: Chain, index: int, known: Goal) -> int:
    """The hypothesis without its denominators, and without what all its terms have in common."""
    algebra = chain.task.with_goal(known, ()).algebra()
    found = numerator(algebra, known.formula)
    if known.sign == "!=" or not found or found[1].size >= known.formula.size:
        return index
    front, short = found
    multiple = algebra.product_tree((fmpq(1), poly.merged((), front, -1)))
    return chain.have(Goal(short, known.sign), chain.by_multiple(index, multiple)).newest


def natural_variables(task: Task) -> tuple[Steps, Task]:
    """Make each argument of a mechanism one variable."""
    chain, kept, done = Chain(task, from_hypotheses), set[str](), (Steps(), task)
    with precision(task.bits), suppress(*FAILS):
        for _ in range(_MOST_CHANGES if task.forms[0].sign != DEFINED else 0):
            if (found := next(_changes(chain.task, kept), None)) is None:
                break
            change(chain, *found)
            done = list(chain.steps), chain.task
    return done


def _changes(task: Task, kept: set[str]) -> Iterator[tuple[str, Node, Node]]:
    """Solve a product of powers for one of its positive real variables."""
    arguments = [
        argument
        for node in tree.walk(task.forms[0].formula, into_bodies=False)
        if isinstance(node, Call) and FUNCTIONS[node.function].mechanism
        for argument in node.arguments
    ]
    kept.update(argument.name for argument in arguments if isinstance(argument, Name))
    algebra = task.algebra()
    for argument in arguments:
        terms = list(algebra.normal(argument).items()) if len(argument.names) > 1 else []
        if len(terms) != 1 or terms[0][1] <= 0:
            continue
        ((term, coefficient),) = terms
        for atom, power in algebra.factors_in_order(term):
            rest = algebra.product_tree((coefficient, poly.merged(term, ((atom, power),), -1)))
            old = algebra.nodes[atom]
            if isinstance(old, Name) and old.name not in kept | rest.names:
                side, quotient = task.box[old.name], tree.divide(Name(new_name(task)), rest)
                if side.interval.is_positive and not side.integer:
                    yield old.name, argument, raised(quotient, 1 / Fraction(power))
