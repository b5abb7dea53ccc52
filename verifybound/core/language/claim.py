"""Claims: an inequality, its hypotheses, and what its names mean."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from verifybound.core.functions.laws import is_law
from verifybound.core.functions.registry import BINDINGS
from verifybound.core.language.calls import Vocabulary
from verifybound.core.language.comparison import Comparison
from verifybound.core.language.definitions import signature, vocabulary
from verifybound.core.language.parser import is_variable_name, parse_comparisons, parse_formula
from verifybound.core.language.ranges import Range
from verifybound.core.language.spelling import suggestion
from verifybound.core.language.tree import Binder, Node, walk
from verifybound.runtime import limits
from verifybound.runtime.errors import InputError, quoted


@dataclass(frozen=True)
class Variable:
    """A variable with a `default` is a constant of the claim, which users may change."""

    name: str
    range: Range = field(default_factory=Range)
    about: str = ""
    default: str | None = None


@dataclass(frozen=True)
class Claim:
    """An inequality with its hypotheses, held as the author's text and parsed when it is made.

    With no `declared` variables, every free name is one. `assumptions` are the cited results
    that the claim's meaning rests on, and `identities` the algebra that SymPy should confirm.
    """

    statement: str
    hypotheses: tuple[str, ...] = ()
    declared: tuple[Variable, ...] = ()
    definitions: tuple[tuple[str, str], ...] = ()
    title: str = ""
    source: str = ""
    note: str = ""
    assumptions: tuple[str, ...] = ()
    identities: tuple[str, ...] = ()
    tests: tuple[Mapping[str, object], ...] = field(default=(), compare=False, repr=False)

    def __post_init__(self) -> None:
        self._check_size()
        self._check_names()

    def __str__(self) -> str:
        return self.statement

    def given(self, conditions: str | Iterable[str]) -> "Claim":
        """This claim with further hypotheses."""
        more = (conditions,) if isinstance(conditions, str) else tuple(conditions)
        return replace(self, hypotheses=self.hypotheses + more) if more else self

    def expanded(self, text: str) -> tuple[Comparison, ...]:
        """Comparisons with the claim's definitions written out."""
        return parse_comparisons(text, words=self.words)

    def formula(self, text: str) -> Node:
        """A formula with the claim's definitions written out."""
        return parse_formula(text, words=self.words)

    def naming(self, names: Iterable[str]) -> "Claim":
        """For these names to have values. Then inf is a variable, and not infinity."""
        if self.declared or "inf" not in names or "inf" in self.variables:
            return self
        named = replace(self, declared=(*self.variables.values(), Variable("inf")))
        return named if "inf" in named._used_names() else self

    @cached_property
    def words(self) -> Vocabulary:
        is_named = "inf" in (*(v.name for v in self.declared), *dict(self.definitions))
        words = vocabulary(self.definitions, is_named)
        texts = (self.statement, *self.hypotheses)
        if is_named or "inf" not in " ".join((*texts, *dict(self.definitions).values())):
            return words
        links = (link for text in texts for link in parse_comparisons(text, words=words))
        is_used = any("inf" in link.names for link in links)
        return vocabulary(self.definitions, True) if is_used else words

    @cached_property
    def meanings(self) -> dict[str, Node]:
        """Each defined number in terms of the variables alone."""
        return {name: node for name, node in self.words.meanings.items() if not is_law(node)}

    @cached_property
    def conclusions(self) -> tuple[Comparison, ...]:
        return self.expanded(self.statement)

    @cached_property
    def conditions(self) -> tuple[Comparison, ...]:
        return tuple(link for text in self.hypotheses for link in self.expanded(text))

    @cached_property
    def variables(self) -> dict[str, Variable]:
        if self.declared:
            return {variable.name: variable for variable in self.declared}
        return {name: Variable(name) for name in sorted(self._used_names())}

    def require_known(self, names: Iterable[str]) -> None:
        """Refuse a name that is not a variable: it is most likely misspelt."""
        for name in names:
            if name in self.words.meanings:
                raise InputError(f"{name} is defined by the claim, so it takes no value")
            if name not in self.variables:
                hint = suggestion(str(name), self.variables)
                known = ", ".join(self.variables) or "none"
                raise InputError(f"unknown variable {quoted(name)}{hint}; the claim has {known}")

    def _used_names(self) -> frozenset[str]:
        return frozenset().union(*(link.names for link in self.conclusions + self.conditions))

    def _check_size(self) -> None:
        formulas = (self.statement, *self.hypotheses, *self.identities)
        defaults = (variable.default or "" for variable in self.declared)
        texts = (*formulas, *defaults, *(text for _, text in self.definitions))
        limits.require_at_most(max(map(len, texts)), limits.FORMULA_LENGTH, "the formula's length")
        limits.require_at_most(
            sum(map(len, texts)), limits.CLAIM_LENGTH, "the length of the claim's formulas together"
        )
        limits.require_at_most(
            sum(link.lhs.size + link.rhs.size for link in self.conclusions + self.conditions),
            limits.CLAIM_NODES,
            "the claim's count of operations",
        )

    def _check_names(self) -> None:
        seen: set[str] = set()
        defined = [signature(key)[0] for key, _ in self.definitions]
        for name in [v.name for v in self.declared] + defined:
            if not is_variable_name(name):
                raise InputError(f"{quoted(name)} cannot be the name of a variable")
            if name in seen:
                raise InputError(f"{name} is declared twice")
            seen.add(name)
        in_ranges = [variable.range.names for variable in self.declared]
        for name in sorted(self._used_names().union(*in_ranges) - self.variables.keys()):
            raise InputError(f"{quoted(name)} is not a declared variable{suggestion(name, seen)}")
        for link in self.conclusions + self.conditions:
            for node in walk(link.gap):
                if (
                    isinstance(node, Binder)
                    and node.written in self.variables
                    and (BINDINGS[node.function].whole or node.written in self.words.captured)
                ):
                    raise InputError(
                        f"{node.written} is both a variable and the index of a {node.function}"
                    )
