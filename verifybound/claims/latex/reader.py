"""Comparisons in LaTeX, as text in the language of formulas."""

from collections.abc import Iterable

from verifybound.claims.latex.formulas import OWN, Grammar
from verifybound.claims.latex.words import Words
from verifybound.core.language.calls import MisuseError
from verifybound.core.language.printer import formula_text


def from_latex(text: str, functions: Iterable[str] = (), variables: Iterable[str] = ()) -> str:
    """`functions` and `variables` are those of the claim to which the text is added."""
    words = Words(text)
    try:
        links = Grammar(words, frozenset(functions), frozenset(variables)).whole()
    except MisuseError as error:
        words.refuse(str(error))
    parts, before = list[str](), None
    for link in links:
        start = "" if link.lhs is before else f"{' and ' * bool(parts)}{formula_text(link.lhs)}"
        parts.append(f"{start} {link.relation} {formula_text(link.rhs)}")
        before = link.rhs
    return "".join(parts).replace(OWN, "")
