"""The file: the statement at its top, and below it just the lemmas that its proof uses."""

import re
from collections.abc import Iterable, Mapping
from functools import cache
from importlib import resources

from verifybound.claims.rocq.functions import definitions
from verifybound.claims.rocq.scope import Scope
from verifybound.claims.rocq.statement import Statement

_WORD = re.compile(r"[A-Za-z_][\w']*")
_COMMENT = re.compile(r"\(\*.*?\*\)", re.DOTALL)
_DECLARED = re.compile(r"^(?:Definition|Fixpoint|Inductive|Lemma|Ltac) (\w+)", re.MULTILINE)

# Loading a library takes longer than most proofs, so a file asks only for what it uses.
LIBRARIES = {
    "From Coquelicot Require Import Coquelicot.": {"RInt"},
    "From Interval Require Import Tactic.": {"interval", "integral"},
}
_SETTINGS = "Open Scope R_scope.\nUnset Lia Cache. Unset Nra Cache."


@cache
def _items(file: str) -> dict[str, str]:
    parts = resources.files(__package__).joinpath(file).read_text("utf-8").strip().split("\n\n")
    return {_DECLARED.findall(part)[0]: part for part in parts}


def _words(texts: Iterable[str]) -> set[str]:
    return {word for text in texts for word in _WORD.findall(_COMMENT.sub("", text))}


def _needed(items: Mapping[str, str], words: set[str]) -> list[str]:
    """Each item comes after those that it uses. `words` grows by what the items use."""
    found = []
    for name, item in reversed(list(items.items())):
        if name in words:
            found.append(item)
            words |= _words([item])
    return found[::-1]


def source(heading: str, statement: Statement, name: str, scope: Scope) -> str:
    steps, lines = scope.script.written(scope.block)
    proof = "\n".join(
        [f"Theorem {name} : statement.", "Proof.", "  unfold statement.", *lines, "Qed."]
    )
    meanings = {**_items("definitions.v"), **dict(definitions())}
    read = _needed(meanings, _words([str(statement)]))
    words = _words([*steps, proof])
    lemmas = _needed(_items("lemmas.v"), words)
    more = [item for item in _needed(meanings, words) if item not in read]
    words |= _words(read)
    imports = [line for line, signs in LIBRARIES.items() if signs & words]
    return "\n\n".join(
        [
            heading,
            "\n".join(["From Coq Require Import Reals Lra Lia.", *imports, _SETTINGS]),
            *read,
            str(statement),
            "(* Nothing below needs to be read: it proves the statement, and Rocq checks it. *)",
            *more,
            *lemmas,
            *steps,
            proof,
            f"Print Assumptions {name}.\n",
        ]
    )
