"""Finding a claim: in the catalogue, in a file, or typed in place."""

import os
from collections.abc import Iterable
from functools import cache
from importlib import resources

from verifybound.core.language.claim import Claim
from verifybound.core.language.claim_file import claim_from_toml
from verifybound.core.language.parser import suggestion
from verifybound.inputs.files import read_text
from verifybound.runtime import limits
from verifybound.runtime.errors import InputError, quoted
from verifybound.runtime.paths import PathLike

ClaimLike = Claim | PathLike

_SUFFIX = ".claim.toml"


@cache
def claim_ids() -> tuple[str, ...]:
    names = (entry.name for entry in resources.files("verifybound.claims.lemmas").iterdir())
    return tuple(sorted(name.removesuffix(_SUFFIX) for name in names if name.endswith(_SUFFIX)))


def catalogue() -> dict[str, Claim]:
    """Every claim that ships with the package, by its id.

    >>> catalogue()["sgld.lemma1"].title
    'Lemma 1: one SGLD step'
    """
    return {claim_id: _catalogued(claim_id) for claim_id in claim_ids()}


def load_claim(claim: ClaimLike, given: str | Iterable[str] = (), *, latex: bool = False) -> Claim:
    """A catalogue id, the path of a claim file, or an inequality, with further hypotheses.

    With `latex`, the inequality and those hypotheses are LaTeX.

    >>> list(load_claim("x*y <= x", given="y <= 1").variables)
    ['x', 'y']
    """
    found = _found(claim, latex)
    if latex:
        # Imported here so that other claims start fast.
        from verifybound.claims.latex.reader import from_latex

        texts = (given,) if isinstance(given, str) else given
        given = [from_latex(text, found.words.functions, found.variables) for text in texts]
    return found.given(given)


def _found(claim: ClaimLike, latex: bool) -> Claim:
    if isinstance(claim, os.PathLike):
        return read_claim_file(claim)
    if isinstance(claim, Claim):
        return claim
    if not isinstance(claim, str):
        raise InputError(f"a claim is an id, a path or an inequality, not {quoted(claim)}")
    if claim in claim_ids():
        return _catalogued(claim)
    # Unlike Path.is_file, this does not raise on a formula that is too long for a file name.
    if claim.lower().endswith(".toml") or os.path.isfile(claim):  # noqa: PTH113
        return read_claim_file(claim)
    if latex:
        from verifybound.claims.latex.reader import from_latex

        return Claim(from_latex(claim))
    if not any(sign in claim for sign in "<>=≤≥≠"):
        hint = ": for LaTeX, add --latex" if "\\le" in claim or "\\ge" in claim else ""
        hint = hint or suggestion(claim, claim_ids())
        raise InputError(f"{quoted(claim)} is not a catalogue id, a file or an inequality{hint}")
    return Claim(claim.strip())


def read_claim_file(path: PathLike) -> Claim:
    text = read_text(path, limits.CLAIM_FILE_BYTES)
    try:
        return claim_from_toml(text)
    except InputError as error:
        raise type(error)(f"{path}: {error}") from error


@cache
def _catalogued(claim_id: str) -> Claim:
    entry = resources.files("verifybound.claims.lemmas") / f"{claim_id}{_SUFFIX}"
    return claim_from_toml(entry.read_text(encoding="utf-8"))
