"""The notes under a table: how it is rounded, what was derived, and what it rests on."""

from collections.abc import Iterator, Sequence

from verifybound.checker.cells import Layout
from verifybound.language.tree import functions_in

_ROUNDED = {"up": "Rounded up", "down": "Rounded down", "interval": "Rounded outward"}
_SUBSAMPLED = frozenset({"renyi_subsampled_gaussian", "dpsgd_epsilon"})


def table_notes(layout: Layout, derived: Sequence[str]) -> Iterator[str]:
    for rounding, words in _ROUNDED.items():
        names = [
            rule.name for rule in layout.rules if rule.style and rule.style.rounding == rounding
        ]
        if names:
            yield f"{words}: {', '.join(names)}."
    if derived:
        yield f"Derived: {'; '.join(derived)}."
    claim = layout.claim
    if claim:
        yield f"Claim: {claim.title or claim.statement}."
    if claim and claim.assumptions:
        yield f"Assumed: {'; '.join(text.rstrip('.') for text in claim.assumptions)}."
    elif any(functions_in(formula) & _SUBSAMPLED for formula in layout.formulas):
        yield "Poisson sampling; neighbours add or remove one record."
