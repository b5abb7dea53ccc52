import contextlib
import random
from fractions import Fraction

import pytest

from tests.formulas import TOLERANCE, oracle, random_formula
from verifybound import InputError
from verifybound.core.language.parser import parse_comparisons, parse_formula
from verifybound.core.language.printer import formula_text
from verifybound.core.language.ranges import parse_range
from verifybound.core.language.tree import substitute


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1 - 2 - 3", -4),
        ("8/4/2", 1),
        ("8/4*2", 4),
        ("2^3^2", 512),
        ("2**3", 8),
        ("-2^2", -4),
        ("2^-2", 0.25),
        ("2*-3", -6),
        ("--3", 3),
        (".5e1 + 1.E0", 6),
        ("3² − 2×4", 1),
        ("ln(1)", 0),
    ],
)
def test_precedence_and_spellings(text, value):
    assert oracle(parse_formula(text), {}) == value


def test_decimals_are_exact():
    assert parse_formula("0.1").value == Fraction(1, 10)


@pytest.mark.parametrize(
    "name", ["lambda", "beta", "gamma", "E", "I", "N", "S", "e", "λ", "σ_2", "exp", "tanh", "sum"]
)
def test_any_other_name_is_a_variable(name):
    assert parse_formula(f"2*{name}").names == {name}


def test_the_index_of_a_sum_is_bound():
    assert parse_formula("sum(k*x, k, 1, n)").names == {"x", "n"}


def test_a_name_is_a_function_only_before_a_bracket():
    assert oracle(parse_formula("abs(abs) + min(1,500)"), {"abs": Fraction(-2)}) == 3


@pytest.mark.parametrize(
    ("text", "value", "expected"),
    [
        ("sum(k*x, k, 1, x)", "k", "sum(j*k, j, 1, k)"),
        ("sum(k*x, k, 1, 2)", "sum(k, k, 1, k)", "sum(j*sum(i, i, 1, k), j, 1, 2)"),
        ("sum(sum(j*k*x, j, 1, k), k, 1, 2)", "j + k", "sum(sum(a*b*(j + k), a, 1, b), b, 1, 2)"),
        ("sum(x, x, 1, x)", "3", "sum(i, i, 1, 3)"),
    ],
)
def test_substitution_cannot_capture(text, value, expected):
    found = substitute(parse_formula(text), {"x": parse_formula(value)})
    assert found == parse_formula(expected) == parse_formula(formula_text(found))


def test_an_outer_index_stays_apart_from_an_inner_one():
    outer = parse_formula("sum(sum(j*k, j, 1, 2) + x, k, 1, 3)")
    assert outer.at(parse_formula("j")) == parse_formula("sum(i*j, i, 1, 2) + x")
    assert outer.over(substitute(outer.body, {"x": outer})) == substitute(outer, {"x": outer})


def test_chains_become_links():
    links = parse_comparisons("0 < x ≤ y and y = 2")
    assert [link.text for link in links] == ["0 < x", "x <= y", "y == 2"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x <= ", "at the end"),
        ("x y <= 1", "expected an operator at column 3"),
        ("(x <= 1", "expected ')'"),
        ("x + 1", "expected a comparison"),
        ("sqr(x) <= 1", "did you mean sqrt"),
        ("log(x, 2) <= 1", "log takes 1"),
        ("log x <= 1", "'(' after the function log"),
        ("sum(k, 2, 1, 3) <= 1", "must be a name"),
        ("_slope(1) <= 1", "unknown function"),
        ("__import__('os') <= 1", "expected a number"),
        ("s²^0.5 <= s", "needs brackets"),
        ("min(x, 60,000) >= 1", "'60,000' is ambiguous"),
        ("max(0,05, x) >= 1", "'0,05' is ambiguous"),
        ("x.real <= 1", "expected an operator"),
    ],
)
def test_a_broken_formula_names_its_cause(text, cause):
    with pytest.raises(InputError, match=cause.replace("(", r"\(").replace(")", r"\)")):
        parse_comparisons(text)


def test_printing_keeps_the_value():
    chance, point = random.Random(0), {"x": Fraction(3, 7), "y": Fraction(5, 3)}
    for text in (random_formula(chance, leaves=8) for _ in range(300)):
        tree = parse_formula(text)
        before, after = oracle(tree, point), oracle(parse_formula(formula_text(tree)), point)
        assert before == after or abs(before - after) <= TOLERANCE * (1 + abs(before)), text


def test_any_text_is_parsed_or_refused():
    chance = random.Random(0)
    for length in [*range(21)] * 25:
        text = "".join(chance.choices("x1e.+-*/^()<=>, ²é\0[]inf", k=length))
        for read in (parse_comparisons, parse_range):
            with contextlib.suppress(InputError):
                assert read(text)


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("[1, 64]", "[1,64]"),
        ("(0,1]", "(0,1]"),
        ("[0.53,inf]", "[0.53,inf)"),
        ("(-inf, min(1, 2))", "(-inf,min(1, 2))"),
        ("1..9", "int[1,9]"),
    ],
)
def test_ranges(text, written):
    assert str(parse_range(text)) == written


@pytest.mark.parametrize(
    "text", ["[1]", "[1,2,3]", "[inf,1]", "[1,-inf]", "1,2", "0.5..3", "0.0..1.0", "1e-3..1"]
)
def test_bad_ranges(text):
    with pytest.raises(InputError, match="range"):
        parse_range(text)


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("2x", "2*x"),
        ("-2x^2 + 3(x + 1)", "-2*x^2 + 3*(x + 1)"),
        ("2pi*x", "2*pi*x"),
        ("50%", "0.5"),
        ("max(2.5%, x)*10%", "max(0.025, x)*0.1"),
        ("10⁻⁵", "10^-5"),
        ("1×10⁻⁵ ÷ x²", "1*10^-5/x^2"),
    ],
)
def test_what_has_one_reading_is_read(written, meant):
    assert parse_formula(written) == parse_formula(meant)


@pytest.mark.parametrize(
    ("written", "advice"),
    [
        ("1/2x", "write 2*x"),
        ("e^2x", "write 2*x"),
        ("x y", "write x*y"),
        ("x(1 - x)", "write x*(...)"),
        ("0,5", "write 0.5"),
        ("1,250", "write 1.250, or 1250"),
        ("1_000", "write 1000"),
        ("10 000", "write 10000"),
        ("x + 5%", "write x + 0.5"),
        ("7 % 2", "a - b*floor(a/b)"),
        ("n!", "factorial(n)"),
        ("|x|", "abs(x)"),
        ("\\frac{1}{2}", "--latex"),
        ("arctan(x)", "write atan"),
        ("log(x, 2)", "log(x)/log(base)"),
        ("Gamma(x)", "did you mean gamma"),
    ],
)
def test_a_refusal_shows_the_spelling_that_works(written, advice):
    with pytest.raises(InputError) as refusal:
        parse_formula(written)
    assert advice in str(refusal.value)


@pytest.mark.parametrize("name", ["f", "foo", "bessel", "risk"])
def test_a_name_that_is_close_to_none_gets_no_guess(name):
    with pytest.raises(InputError) as refusal:
        parse_formula(f"{name}(x)")
    assert "did you mean" not in str(refusal.value)
