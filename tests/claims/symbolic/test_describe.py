import math

import pytest

from verifybound import Claim, catalogue, check, describe, to_sympy
from verifybound.claims.symbolic import questions

WITH_ALGEBRA = [name for name, claim in catalogue().items() if claim.identities]


@pytest.mark.parametrize("name", WITH_ALGEBRA)
def test_sympy_proves_the_catalogue_s_algebra(name):
    assert all(identity.proved for identity in describe(name).identities)


def test_a_false_identity_is_not_proved():
    claim = Claim(
        "x < 1", identities=("sqrt(x^2) == x", "x + x == 2.001*x", "x + x == 2*x", "x < x")
    )
    assert [identity.proved for identity in describe(claim).identities] == [
        False,
        False,
        True,
        False,
    ]


def test_sympy_is_stopped_at_its_deadline(monkeypatch):
    easy = Claim("x < 1", identities=("x + x == 2*x",))
    # With a worker that has started, the time all goes to the question.
    assert describe(easy).identities[0].proved
    monkeypatch.setattr(questions, "DEADLINE_SECONDS", 0.2)
    (identity,) = describe(Claim("x < 1", identities=("9^9^9 == 1",))).identities
    assert (identity.proved, identity.latex) == (False, "9^{9^{9}} = 1")
    monkeypatch.undo()
    assert describe(easy).identities[0].proved


def test_latex():
    lemma = describe("renyi_gaussian(lam, sigma) <= 2*lam*tau^2/my_var", given="beta >= 0.5")
    assert lemma.statement.latex == (
        r"D^{\mathrm{Gauss}}{\left(\lambda,\sigma \right)} \leq "
        r"\frac{2 \lambda \tau^{2}}{\mathit{my\_var}}"
    )
    assert lemma.hypotheses[0].latex == r"\beta \geq \frac{1}{2}"


def test_names_that_sympy_reserves_stay_variables():
    import sympy

    (relation,), _ = to_sympy("E*I*N*S*beta*gamma*lambda <= 0.1")
    assert len(relation.free_symbols) == 7
    assert relation.rhs == sympy.Rational(1, 10)


def test_the_admissible_rate_in_closed_form_and_certified():
    found = describe("sgld.lemma1", {"lam": 2, "s2": 4}, solve="tau").admissible
    assert found.conditions[0].solutions[0].text == "tau <= exp(-3/8)/10"
    assert [part.hypotheses for part in found.parts] == ["met", "undecided", "unmet"]
    end = float(found.parts[0].range.split(",")[1].rstrip("]"))
    assert 0 <= math.exp(-3 / 8) / 10 - end < 1e-9


def test_the_admissible_order_has_one_root():
    (condition,) = describe("sgld.lemma1", solve="lam").admissible.conditions
    assert [solution.text.count("LambertW(3") for solution in condition.solutions] == [1]


def test_a_range_with_no_closed_form_is_still_certified():
    found = describe("sgld.lemma1", {"lam": 2, "tau": 0.01}, solve="s2").admissible
    (met,) = (part.range for part in found.parts if part.hypotheses == "met")
    assert met.startswith(("[0.53,47.4439", "(0.53,47.4439"))


@pytest.mark.parametrize("order", [2, 3, 9])
def test_the_printed_series_is_an_equality(order):
    result = check("sgld.lemma1.series", {"lam": order, "tau": 0.1, "s2": 3})
    assert (result.verdict, result.slack.lower, result.slack.upper) == ("holds", 0, 0)
