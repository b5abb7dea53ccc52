"""What is printed is the whole theorem, and a second opinion stands behind it."""

import json
import time
from fractions import Fraction
from pathlib import Path

import pytest

from verifybound import Claim, ReferenceMismatchError, load_claim, prove, recheck, sharpen
from verifybound.claims.second_opinion import confirm
from verifybound.core.checker.problem import read_problem
from verifybound.core.checker.proof_certificate import ProofReplay, proof_document
from verifybound.core.checker.rules import RULES

DECLARED = """
version = 1
claim = "{claim}"
[variables]
n = "int[1,inf)"
b = "(0,n]"
"""


def test_a_sum_in_a_value_does_not_see_a_variable_of_the_same_name(counted_time):
    region = {
        "c": "sqrt(2)*sum((1+x)^x,x,-2,-2)",
        "n": "int[1,2]",
        "x": "[1.41421356237309,1.4142135623731]",
    }
    assert prove("abs(sum(c,k,1,n) + -1*x) > 0", region, timeout=0.3).verdict == "undecided"


@pytest.mark.parametrize(
    ("claim", "ranges"),
    [
        ("b/n <= 1", {"b": "[1,1000]", "n": "[10,20]"}),
        ("n >= 5", {"b": 5, "n": "[1,20]"}),
        ("b/n <= 1", {}),
        ("floor(n) >= n + 0*b", {"b": "[1,2]", "n": "[2,sqrt(30)]"}),
        ("b > 0*n", {"b": "[0,sqrt(2)]", "n": 7}),
        ("b <= 20", {"n": "[10,20]"}),
    ],
)
def test_what_is_printed_is_the_same_theorem_when_typed_back_in(cli, tmp_path, claim, ranges):
    path, certificate = tmp_path / "a.claim.toml", tmp_path / "a.json"
    path.write_text(DECLARED.format(claim=claim))
    words = [f"{name}={text}" for name, text in ranges.items()]
    proved = cli("prove", path, *words, "--json", "--certificate", certificate).json
    for shown in (proved, cli("recheck", certificate, "--json").json):
        again = prove(shown["claim"], shown["region"], given=shown["given"])
        assert shown["verdict"] == again.verdict == "holds"
    page = cli("prove", path, *words).out
    assert all(condition in page for condition in proved["given"])


def test_a_stored_proof_shows_the_declared_range_that_it_rests_on():
    stored = Path(__file__).parents[1] / "formats" / "proofs-1"
    assert "b <= n" in recheck(next(stored.rglob("*mou.json"))).claim.hypotheses


@pytest.mark.parametrize(
    ("claim", "ranges", "best", "exhaustive"),
    [
        ("x^2 >= 1 + 0*c", {"x": "[c^2,100]", "c": "[-3,5]"}, 1, False),
        ("x^2 >= 4 + 0*c", {"x": "[c,100]"}, 2, False),
        ("x^2 >= 4 + 0*c", {"x": "[c,100]", "c": "[0,9]"}, 2, True),
        ("x <= y + 0*c", {"x": "[0,3]", "y": "2*c"}, 1.5, False),
    ],
)
def test_a_range_or_a_value_moves_with_the_constant(claim, ranges, best, exhaustive):
    result = sharpen(claim, ranges, constant="c", digits=2)
    assert Fraction(best) in result.best or -Fraction(best) in result.best
    assert all(result.region[name] == text for name, text in ranges.items() if "c" in text)
    if "c" in ranges:
        assert result.exhaustive == exhaustive


@pytest.mark.parametrize(
    ("claim", "region", "given"),
    [
        ("x > 0", {"x": "[0,1]"}, []),
        ("x^2 < 2", {"x": "[0,sqrt(2)]"}, []),
        ("x*y < 4", {"x": "[0,2]", "y": "[0,x]"}, []),
        ("(x - 5)^2 >= 9", {"x": "[0,10]"}, ["x >= 1"]),
        ("1/x^2 > 0", {"x": "[0,1]"}, []),
        ("sum(k, k, 1, n) < c", {"n": "int[1,9]", "c": "sqrt(2000)"}, []),
        ("renyi_subsampled_gaussian(2, q, 1) > 0", {"q": "[0,1]"}, []),
        ("exp(x) < 1e9", {"x": "(-inf,inf)"}, []),
    ],
)
def test_the_second_opinion_catches_a_false_proof(claim, region, given):
    with pytest.raises(ReferenceMismatchError, match="fails at"):
        confirm(ProofReplay(load_claim(claim, given), region, "holds", {}, 1))


def test_a_faulty_rule_ends_in_a_defect_and_not_in_holds(cli, tmp_path, monkeypatch):
    problem = read_problem(Claim("x > 0"), {"x": "[0,1]"})
    forged = proof_document(problem, "holds", {"x": Fraction(1)}, [["interval 0"]] * 2)
    (tmp_path / "c.json").write_text(json.dumps(forged))
    monkeypatch.setitem(RULES, "interval", (RULES["interval"][0], lambda *_: ()))
    assert cli("recheck", tmp_path / "c.json").status == 4


def test_a_replayed_refutation_is_false():
    assert not recheck(prove("x > 0", {"x": "[0,1]"}).certificate)


def test_a_timeout_reaches_inside_a_long_sum(monkeypatch):
    clock = iter(range(10**9))
    monkeypatch.setattr(time, "monotonic", lambda: next(clock) / 1000)
    result = prove("sum(sin(k*x), k, 1, 90000) <= 1e4", {"x": "[1,2]"}, timeout=1)
    assert result.reason.startswith("time ran out")
    assert next(clock) < 3_000
