"""Strict signs that are left to the `interval` tactic of Rocq's Interval library."""

from collections.abc import Mapping
from fractions import Fraction

from verifybound.claims.rocq.expansions import plain
from verifybound.claims.rocq.normal_model import modelled
from verifybound.claims.rocq.ranges import Ranges, facts_of, point_of
from verifybound.claims.rocq.scope import NoProofError, Range, Scope, right_of
from verifybound.claims.rocq.script import Fact, Tactic, numerically
from verifybound.claims.rocq.terms import ARITHMETIC, replaced, signed
from verifybound.core.functions.evaluate import Evaluator
from verifybound.core.functions.records import UndefinedError
from verifybound.core.language.tree import Binder, Call, Name, Node, Number
from verifybound.core.rigor.balls import log2_size, precision
from verifybound.core.rigor.interval import Interval

_KNOWN_TO_INTERVAL = (*ARITHMETIC, "exp", "log", "sqrt", "abs", "sin", "cos", "atan", "pi")
_SPARE_BITS = 40
_LEAST_DEGREE = 10
_HALVINGS = 14


class Enclosed:
    """A formula in the functions that `interval` knows, with a range for each other part."""

    def __init__(self, scope: Scope, node: Node, bits: int, with_models: bool = False):
        self._scope, self._bits, self._same = scope, bits, plain(scope, node)
        self._errors: dict[Node, Range] = {}
        if with_models:
            self._same = scope.chained(self._same, self._modelled(right_of(self._same)))
        self._names: dict[Node, Name] = {}
        self._formula = replaced(right_of(self._same), self._named)
        self._ranges = {
            atom: self._errors.get(atom) or Ranges(scope, bits).of(atom) for atom in self._names
        }

    def _modelled(self, node: Node) -> Fact:
        same = self._scope.inside(node, self._modelled)
        if not (isinstance(call := right_of(same), Call) and call.function == "Phi" and call.names):
            return same
        step, error, found = modelled(self._scope, call, self._bits)
        self._errors[error] = found
        return self._scope.chained(same, step)

    def _named(self, node: Node) -> Node | None:
        is_known = isinstance(node, Call) and node.function in _KNOWN_TO_INTERVAL
        if (is_known and node not in self._errors) or isinstance(node, Number):
            return None
        return self._names.setdefault(node, Name(f"v{len(self._names)}"))

    def evident(self) -> Fact | None:
        """The sign, if one evaluation on the closed box shows it."""
        box = {}
        for atom, (low, high) in self._ranges.items():
            if low is None or high is None or low.value > high.value:
                return None
            box[self._names[atom].name] = Interval.between(low.value, high.value)
        with precision(self._bits):
            evaluator = Evaluator(box)
            try:
                found = evaluator.value(self._formula).enclosure()
            except UndefinedError:
                return None
        margin = max(found.lower, -found.upper)
        if not (evaluator.total and isinstance(margin, Fraction) and margin > 0):
            return None
        smallness = -log2_size(margin)
        bits = self._bits + _SPARE_BITS + min(max(smallness, 0), 4 * self._bits)

        def tactic(variables: Mapping[Node, str]) -> str:
            quick = numerically("interval", self._bits, bits)
            options = [*self._bisecting(variables, None, 0), f"i_prec {bits}"]
            return f"{quick} || interval with ({', '.join(options)})" if options[1:] else quick

        return self._proved(">" if found.lower > 0 else "<", tactic)

    def by_taylor_models(self, along: Node | None, degree: int) -> Fact:
        """Rocq bisects until its own models show the formula to be positive."""
        for atom in self._names:
            if isinstance(atom, Call | Binder) and atom.names and atom not in self._errors:
                raise NoProofError(f"a Taylor form of {atom.function}")
        if along is None and not all(map(all, self._ranges.values())):
            raise NoProofError("a range is unbounded")

        def tactic(variables: Mapping[Node, str]) -> str:
            options = self._bisecting(variables, along, degree)
            return numerically("interval", 0, self._bits + _SPARE_BITS, *options)

        return self._proved(">", tactic)

    def _bisecting(
        self, variables: Mapping[Node, str], along: Node | None, degree: int
    ) -> list[str]:
        wide = {
            atom: found[1].value - found[0].value
            for atom, found in self._ranges.items()
            if isinstance(atom, Name) and found[0] and found[1] and point_of(found) is None
        }
        if not wide:
            return []
        chief = along if along in wide else max(wide, key=wide.__getitem__)
        assert chief is not None
        model = [f"i_taylor {variables[chief]}", f"i_degree {max(degree, _LEAST_DEGREE)}"]
        return [
            *(f"i_bisect {variables[atom]}" for atom in wide),
            f"i_depth {_HALVINGS * len(wide)}",
            *(model if len(wide) == 1 or along else [f"i_autodiff {variables[chief]}"]),
        ]

    def _proved(self, sign: str, tactic: Tactic) -> Fact:
        premises = facts_of(*(end for found in self._ranges.values() for end in found))
        prop = signed(right_of(self._same), sign)
        fact = self._scope.follows(prop, premises, self._names, tactic, sees_functions=True)
        return self._scope.carried(fact, self._same)
