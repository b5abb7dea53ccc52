"""LaTeX as a row of words, without what only affects the layout."""

import re
import unicodedata
from typing import NoReturn

from verifybound.core.language.comparison import RELATIONS
from verifybound.runtime import limits
from verifybound.runtime.errors import InputError, quoted

_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi rho sigma tau "
    "upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega ell"
)
_VARIANTS = ("epsilon", "theta", "rho", "sigma", "phi", "kappa")
LETTERS = {f"\\{name}": name for name in _GREEK.split()} | {f"\\var{x}": x for x in _VARIANTS}
COMMA_IN_A_NUMBER = "a comma between digits is ambiguous: write 1000, or 1.5"
# In LaTeX these are products of letters, which is seldom what was meant.
UNMARKED = (
    "exp",
    "log",
    "ln",
    "sqrt",
    "abs",
    "sin",
    "cos",
    "tan",
    "erf",
    "min",
    "max",
    "pi",
    "and",
)

_WORD = re.compile(
    r"(?P<layout>\s+|[$~&]|\\[][(),;:! ]|\\label\{[^{}]*\}|\\(?:left|right)\.|"
    r"\\(?:begin|end)\{(?:equation|align|aligned|gather|split|displaymath)\*?\}|"
    r"\\(?:q?quad|(?:no)?limits|nonumber|notag|(?:display|text)style)(?![A-Za-z]))|"
    r"\\(?:(?P<opening>left|[bB]igg?l)|right|[bB]igg?r)\s*(?P<bar>\||\\vert(?![A-Za-z]))|"
    r"(?P<size>\\(?:left|right|middle|[bB]igg?[lrm]?)(?![A-Za-z]|\s*[<>]))|"
    r"\\(?:operatorname\*?|mathrm|mathit|mathsf|text|textrm|mbox)\s*"
    r"\{\s*(?P<name>[A-Za-z](?:[A-Za-z0-9]|\\_)*)\s*\}|"
    r"\\(?:begin|end|mathbb)\{[A-Za-z]*\}|\\[A-Za-z]+|\\.|[0-9]+(?:\.[0-9]+)?|\.[0-9]+|[<>]=|"
    rf"{'|'.join(UNMARKED)}|.",
    re.DOTALL,
)
# Layout that sets formulas apart, where a thin space only sets factors apart.
_GAP = re.compile(r"[$&]|\\(?:[][()]|q?quad|begin|end)|(?:(?:~|\\[;: ])\s*){2}")
# What may stand beside a gap, since no term runs across it.
_BOUNDARIES = frozenset(
    {"", ",", ";", ".", r"\\", r"\in", "'and", "'if", "'for", "'otherwise", *RELATIONS}
    | {r"\begin{cases}", r"\end{cases}"}
)
_SYNONYMS = {
    **dict.fromkeys((r"\le", r"\leq", r"\leqslant", "≤"), "<="),
    **dict.fromkeys((r"\ge", r"\geq", r"\geqslant", "≥"), ">="),
    **dict.fromkeys((r"\ne", r"\neq", "≠"), "!="),
    **dict.fromkeys((r"\cdot", r"\times", r"\ast", "×", "·"), "*"),
    **dict.fromkeys((r"\dfrac", r"\tfrac", r"\cfrac", r"\nicefrac"), r"\frac"),
    **dict.fromkeys((r"\dbinom", r"\tbinom"), r"\binom"),
    **{r"\lt": "<", r"\gt": ">", "=": "==", r"\div": "/", "−": "-", r"\vert": "|"},
    **{r"\land": "'and", r"\lbrace": r"\{", r"\rbrace": r"\}", "π": r"\pi", "∞": r"\infty"},
}


def _plain(match: re.Match[str]) -> str:
    if name := match["name"]:
        return name if len(name) == 1 else "'" + name.replace("\\", "")
    if match["bar"]:
        return r"\lvert" if match["opening"] else r"\rvert"
    word = _SYNONYMS.get(match[0], match[0])
    match unicodedata.name(word, "").replace("LAMDA", "LAMBDA").split() if len(word) == 1 else ():
        case ["GREEK", size, "LETTER", letter]:
            return "\\" + (letter.lower() if size == "SMALL" else letter.title())
    return word


class Words:
    """An upright word of several letters, such as \\mathrm{erf}, is 'erf. The end is ""."""

    def __init__(self, text: str):
        limits.require_at_most(len(text), limits.FORMULA_LENGTH, "the formula's length")
        self._text, self._position = text, 0
        self._words: list[str] = []
        # The layout in front of each word.
        self._spaces = [""]
        upright: dict[str, bool] = {}
        for match in _WORD.finditer(text):
            if match["layout"]:
                self._spaces[-1] += match[0]
            elif not match["size"]:
                word, is_upright = _plain(match), bool(match["name"])
                is_index = self._words[-1:] == ["_"] or self._words[-2:] == ["_", "{"]
                is_variable = is_letter(word) and word not in ("d", "e") and not is_index
                if is_variable and upright.setdefault(word, is_upright) != is_upright:
                    self.refuse(f"{word} in two fonts would be one variable: use one of them")
                self._words.append(word)
                self._spaces.append("")
        while self._words[-1:] in (["."], [","], [";"]):
            self._words.pop()
        for name in _VARIANTS:
            if {f"\\{name}", f"\\var{name}"} <= set(self._words):
                self.refuse(f"\\{name} and \\var{name} would both be {name}: use one of them")
        if re.search(r"[0-9](\{,\}[0-9]|,0[0-9])", text):
            self.refuse(COMMA_IN_A_NUMBER)
        for index in range(len(self._words)):
            self._require_one_reading(index)

    def _require_one_reading(self, index: int) -> None:
        before, word, after, last = map(self.peek, range(index - 1, index + 3))
        if self.is_after_gap(index) and _BOUNDARIES.isdisjoint((before, word)):
            self.refuse("a wide space may part two formulas: put a comma there, or take it out")
        if (word, after) == ("!", "==") and self.is_tight(index + 1):
            self.refuse(r"!= is ambiguous: write \ne, or put a space after the factorial")
        if is_number(before) and word in ("e", "E"):
            is_power = is_number(after) or (after in ("+", "-") and is_number(last))
            if (is_power and self.is_tight(index + 1)) or (before, after) == ("1", "^"):
                self.refuse(r"1e-5 is ambiguous: write 10^{-5}, or 1 \cdot e - 5")

    def is_after_gap(self, ahead: int = 0) -> bool:
        return bool(_GAP.search(self._spaces[self._position + ahead]))

    def is_tight(self, ahead: int = 0) -> bool:
        return not self._spaces[self._position + ahead]

    def peek(self, ahead: int = 0) -> str:
        index = self._position + ahead
        return self._words[index] if 0 <= index < len(self._words) else ""

    def next(self) -> str:
        self._position += 1
        return self.peek(-1)

    def take(self, *words: str) -> str:
        return self.next() if self.peek() in words else ""

    def expect(self, word: str) -> None:
        if not self.take(word):
            self.unexpected(word)

    def take_digit(self) -> str:
        """TeX takes one digit as an argument, so \\frac12 is a half."""
        word = self.peek()
        if len(word) > 1:
            self._words[self._position : self._position + 1] = word[0], word[1:]
            self._spaces.insert(self._position + 1, "")
        return self.next()

    def unexpected(self, wanted: str) -> NoReturn:
        word = self.peek().lstrip("'")
        self.refuse(f"expected {wanted}, found {quoted(word) if word else 'the end'}")

    def refuse(self, cause: str) -> NoReturn:
        raise InputError(f"cannot read the LaTeX {quoted(self._text)}: {cause}")


def is_number(word: str) -> bool:
    return bool(re.fullmatch(r"[0-9]*\.?[0-9]+", word))


def is_letter(word: str) -> bool:
    return word in LETTERS or (len(word) == 1 and word.isascii() and word.isalpha())
