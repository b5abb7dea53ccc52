"""A proof as facts, each with the term that proves it. Only those that are used get written.

Every call of a decision procedure is a small lemma of its own, over fresh variables. So a tactic
sees just the premises that it needs, and a step that recurs is proved once.
"""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import count

from verifybound.claims.rocq.terms import ARITHMETIC, Prop, constant, identifier, replaced, term
from verifybound.core.language.tree import Binder, Call, Name, Node, Number

# The prime keeps these apart from the names in a claim and in Rocq's libraries.
_REFERENCE = re.compile(r"\b(?:h|block|step)'[0-9]+\b")
_BLOCK = re.compile(r"\bblock'[0-9]+\b")
_DEEPEST_INDENT = 12
_DOUBLE_BITS = 40
# Rocq works out what these prove in less time than it would take to read it.
_INFERRED = ("step'", "f_equal", "eq_trans", "eq_sym", "Rlt_le ")

Tactic = str | Callable[[Mapping[Node, str]], str]


@dataclass(frozen=True)
class Fact:
    """In a term it stands as its name. One with no `proof` is a hypothesis."""

    name: str
    prop: Prop
    proof: str = ""

    def __str__(self) -> str:
        return self.name


@dataclass
class Block:
    """A proof of `forall variables, hypotheses -> result`. In a term it stands as a hole."""

    name: str
    introduced: list[str] = field(default_factory=list)
    facts: list[Fact] = field(default_factory=list)
    result: Fact | None = None

    def __str__(self) -> str:
        return self.name


class Script:
    def __init__(self) -> None:
        self._numbers = count(1)
        self._proofs: dict[str, str] = {}
        self._blocks: dict[str, Block] = {}
        self._lemmas: dict[str, str] = {}

    def name(self, stem: str) -> str:
        return f"{identifier(stem, ())}'{next(self._numbers)}"

    def variable(self, stem: str) -> Name:
        return Name(self.name("x" if stem in ("h", "block", "step") else stem))

    def block(self) -> Block:
        block = Block(self.name("block"))
        self._blocks[block.name] = block
        return block

    def fact(self, block: Block, prop: Prop, proof: str = "") -> Fact:
        fact = Fact(self.name("h"), prop, proof)
        if proof:
            self._proofs[fact.name] = proof
            block.facts.append(fact)
        else:
            block.introduced.append(fact.name)
        return fact

    def lemma(
        self,
        conclusion: Prop,
        premises: Sequence[Fact],
        tactic: Tactic,
        hidden: Collection[Node],
        sees_functions: bool,
    ) -> str:
        """The term that applies it. The tactic knows the premises as p1, p2 and so on."""
        variables: dict[Node, str] = {}

        def variable(node: Node) -> Node | None:
            is_function = isinstance(node, Call) and node.function not in ARITHMETIC
            is_atom = isinstance(node, Name | Binder) or (is_function and not sees_functions)
            if is_atom or (node in hidden and constant(node) is None):
                return Name(variables.setdefault(node, f"v{len(variables) + 1}"))
            return None

        props = (*(premise.prop for premise in premises), conclusion)
        *before, after = [prop.mapped(lambda node: replaced(node, variable)) for prop in props]
        head = [f"({' '.join(variables.values())} : R)"] * bool(variables)
        head += [f"(p{number} : {prop})" for number, prop in enumerate(before, 1)]
        steps = tactic if isinstance(tactic, str) else tactic(variables)
        needs_numbers = re.search(r"\b[ln]ra\b", steps)
        if needs_numbers and (first := "".join(_working_out([*before, after]))):
            steps = f"first [lra | {first}lra]" if steps == "lra" else first + steps
        lemma = f"{' '.join(head)} :\n  {after}.\nProof. {steps}. Qed."
        if lemma not in self._lemmas:
            self._lemmas[lemma] = self.name("step")
        return " ".join([self._lemmas[lemma], *map(term, variables), *map(str, premises)])

    def written(self, root: Block) -> tuple[list[str], list[str]]:
        """The lemmas that the block uses, and the lines of its proof."""
        used, waiting = set[str](), [root.name]
        while waiting:
            if (name := waiting.pop()) not in used:
                used.add(name)
                proof = str(self._blocks[name].result) if name in self._blocks else ""
                waiting += _REFERENCE.findall(self._proofs.get(name, proof))
        lemmas = [f"Lemma {name} {lemma}" for lemma, name in self._lemmas.items() if name in used]
        return lemmas, list(self._lines(root, used, 1))

    def _lines(self, block: Block, used: set[str], depth: int) -> Iterator[str]:
        indent = "  " * min(depth, _DEEPEST_INDENT)
        if block.introduced:
            yield f"{indent}intros {' '.join(block.introduced)}."
        facts = [fact for fact in block.facts if fact.name in used]
        last = facts.pop().proof if facts and facts[-1] is block.result else str(block.result)
        for fact in facts:
            if _BLOCK.search(fact.proof):
                yield f"{indent}assert ({fact} : {fact.prop}). {{"
                yield from self._applied(fact.proof, used, depth + 1)
                yield f"{indent}}}"
            elif fact.proof.startswith(_INFERRED):
                yield f"{indent}pose proof ({fact.proof}) as {fact}."
            else:
                yield f"{indent}assert ({fact} : {fact.prop}) by exact ({fact.proof})."
        yield from self._applied(last, used, depth)

    def _applied(self, proof: str, used: set[str], depth: int) -> Iterator[str]:
        indent, holes = "  " * min(depth, _DEEPEST_INDENT), _BLOCK.findall(proof)
        yield f"{indent}{'refine' if holes else 'exact'} ({_BLOCK.sub('_', proof)})."
        for hole in holes:
            yield f"{indent}{{"
            yield from self._lines(self._blocks[hole], used, depth + 1)
            yield f"{indent}}}"


def numerically(tactic: str, bits: int, precision: int, *options: str) -> str:
    """Interval's tactic at that precision. If `bits` are few, first in doubles, which is quick."""
    ways = [options] * (bits <= _DOUBLE_BITS) + [(*options, f"i_prec {precision}")]
    calls = (f"{tactic} with ({', '.join(way)})" if way else tactic for way in ways)
    return f"first [{' | '.join(calls)}]"


def _working_out(props: Sequence[Prop]) -> Iterator[str]:
    """`lra` may not take a division by a number, unless that is a positive fraction."""
    divisors: dict[Node, Fraction] = {}

    def noted(node: Node) -> Node | None:
        match node:
            case Call("inv", (divisor,)) if value := constant(divisor):
                divisors[divisor] = value
                return node
        return None

    for prop in props:
        prop.mapped(lambda formula: replaced(formula, noted))
    for node, value in sorted(divisors.items(), key=lambda each: -each[0].size):
        if not isinstance(node, Number):
            yield f"try replace {term(node)} with {term(Number(value))} in * by field; "
    if any(value < 0 for value in divisors.values()):
        yield "unfold Rdiv in *; rewrite ?Rinv_opp in *; "
