"""What is written and what is refused. None of these needs Coq."""

import json
import re
from contextlib import suppress
from fractions import Fraction
from itertools import product
from pathlib import Path

import pytest

from verifybound import CertificateError, Claim, ExportError, InputError, check, export, prove
from verifybound.claims.rocq import steps
from verifybound.claims.rocq.functions import MEANINGS, comparisons
from verifybound.claims.rocq.kernel import standard_axioms
from verifybound.claims.rocq.terms import comment
from verifybound.core.checker.rules import RULES
from verifybound.core.functions.evaluate import Evaluator, sign_verdict
from verifybound.core.functions.records import UndefinedError
from verifybound.core.language.parser import parse_formula
from verifybound.core.rigor.balls import precision
from verifybound.core.rigor.interval import Interval

ROOT = Path(__file__).parents[3]


def statement_lines(theorem):
    return [line.strip() for line in theorem.statement.splitlines()[1:] if "(*" not in line]


def test_a_statement_has_the_ranges_the_hypotheses_and_what_is_defined():
    ranges = {"x": "(0,pi]", "n": "int[1,inf)", "c": "0.5"}
    proof = prove("c*x/n <= sqrt(x)", ranges, given="log(x) <= 1")
    assert statement_lines(export(proof.certificate)) == [
        "let c := 1 / 2 in",
        "forall n x : R,",
        "whole n ->",
        "1 <= n ->",
        "0 < x ->",
        "x <= PI ->",
        "ln x <= 1 ->",
        "n <> 0 /\\",
        "0 <= x /\\",
        "c * x / n <= sqrt x.",
    ]


def test_a_refutation_states_the_link_that_fails():
    theorem = export(prove("0 <= 1/x <= 2", {"x": "(0,1]"}).certificate)
    assert (theorem.theorem, theorem.verdict) == ("claim_fails", "fails")
    assert statement_lines(theorem) == [
        "exists x : R,",
        "0 < x /\\",
        "x <= 1 /\\",
        "x <> 0 /\\",
        "~ (1 / x <= 2).",
    ]


def test_an_unmet_hypothesis_is_left_out_and_named():
    theorem = export(check("x <= 3", {"x": 2}, given=["x >= 1", "x >= 5"]))
    assert statement_lines(theorem) == ["let x := 2 in", "x >= 1 /\\", "x <= 3."]
    assert "not known to be met here: x >= 5" in theorem.source
    assert "not refuted" in export(check("x <= 1", {"x": 2}, given="x >= 5")).source
    assert "not refuted" not in export(check("x <= 1", {"x": 2}, given="x >= 1")).source


@pytest.mark.parametrize("name", [x for x, meaning in MEANINGS.items() if meaning.formula])
def test_a_meaning_has_the_domain_and_the_values_of_the_checkers_function(name):
    """With a narrower domain, a hypothesis that has the function would narrow the theorem."""
    meaning, seen = MEANINGS[name], set()
    names = meaning.parameters.split()
    call, formula = (
        parse_formula(x, True) for x in (f"{name}({','.join(names)})", meaning.formula)
    )
    for point in product(map(Fraction, ("-1", "0", "1/4", "1", "2")), repeat=len(names)):
        box = dict(zip(names, map(Interval.exactly, point), strict=True))
        if not is_true(meaning.reach, box):
            continue
        found = value_of(call, box)
        assert (found is not None) == is_true(meaning.domain, box), point
        if found is not None:
            gap = (found - value_of(formula, box)).enclosure()
            assert -1e-12 < gap.lower <= 0 <= gap.upper < 1e-12, point
        seen.add(found is not None)
    assert True in seen


def value_of(formula, box):
    evaluator = Evaluator(box)
    with suppress(UndefinedError, InputError), precision(80):
        found = evaluator.value(formula)
        return found if evaluator.total else None


def is_true(text, box):
    return all(sign_verdict(value_of(link.gap, box), link.sign) for link in comparisons(text))


@pytest.mark.parametrize(
    ("claim", "values", "cause"),
    [
        ("gamma(x) >= 0.8", {"x": 1.5}, "the function gamma"),
        ("x >= 0.8", {"x": "zeta(3)"}, "the function zeta"),
        ("renyi_subsampled_gaussian(2.5, 0.1, x) >= 0", {"x": 1}, "its order is a whole number"),
        ("renyi_subsampled_gaussian(x, 0.1, 1) >= 0", {"x": 1}, "only where order >= 2"),
        ("renyi_bernoulli(x, 0.1, 0.2) >= 0", {"x": 1}, "only where order != 1"),
        ("binomial(3, x) >= 1", {"x": 0.5}, "its k is a whole number"),
        ("sum(1/k, k, 1, x) >= 1", {"x": 1000}, "so long a sum"),
        ("1/x >= 0", {"x": 0}, "undecided"),
    ],
)
def test_what_cannot_be_exported_is_refused_by_name(claim, values, cause, tmp_path):
    with pytest.raises(ExportError, match=cause):
        export(check(claim, values), tmp_path / "proof.v")
    assert not list(tmp_path.iterdir())


def test_every_rule_is_exported_or_listed_as_refused():
    left = sorted(RULES.keys() - steps.RULES.keys() - {"precision"})
    manual = (ROOT / "docs/rocq.md").read_text("utf-8")
    assert sorted(re.findall(r"`([\w-]+)`", re.search(r"\| rules \|.*", manual)[0])) == left


def test_a_rule_with_no_export_is_refused_by_name(monkeypatch):
    certificate = prove("x <= 2", {"x": "[0,1]"}).certificate
    monkeypatch.delitem(steps.RULES, "interval")
    with pytest.raises(ExportError, match="the rule interval"):
        export(certificate)


def test_a_certificate_that_does_not_replay_is_not_exported():
    certificate = prove("x <= 2", {"x": "[0,1]"}).certificate
    with pytest.raises(CertificateError):
        export({**certificate, "region": {"x": "[0,3]"}})


def test_a_certificate_of_version_1_is_proved_again():
    theorem = export(ROOT / "tests/formats/proofs-1/lemma-1/tail-logarithm.json")
    assert statement_lines(theorem)[-1] == "log1p x <= x."


@pytest.mark.parametrize(
    "text", ["*)", "(*", "(*)", "(**)*)", '"', "*\0)", "a\n*) Axiom", "(", "*"]
)
def test_text_cannot_leave_its_comment(text):
    inside = comment(text, text)[2:-2]
    assert not re.search(r'\(\*|\*\)|"', inside)
    assert inside[0] == inside[-1] == " "


def test_names_stay_apart_from_one_another_and_from_coq():
    claim = Claim("exp + fun + R + λ + lambda + _ + ж <= exp(9)")
    theorem = export(check(claim, dict.fromkeys(claim.variables, 1)))
    assert (
        statement_lines(theorem)[-1] == "exp' + fun' + R' + lambda' + lambda + x_ + u436 <= exp 9."
    )


@pytest.mark.parametrize(
    "printed",
    [
        "Axioms:\nClassical_Prop.classic : forall P : Prop, P \\/ ~ P\nours : False\n",
        "Axioms:\nExported.Uint63.ours\n  : False\n",
        "Axioms:\nloop is assumed to be guarded.\n",
        "Closed under the global context\nAxioms:\nours : False\n",
        "",
    ],
)
def test_any_other_assumption_is_refused(printed):
    with pytest.raises(CertificateError):
        standard_axioms(printed)


def test_the_standard_axioms_are_read_across_lines():
    printed = "Axioms:\nUint63.add_spec\n  : forall x y,\n    x = y\nPrimFloat.float : Set\n"
    assert standard_axioms(printed) == ("PrimFloat.float", "Uint63.add_spec")


def test_the_command_writes_the_file(cli, tmp_path):
    output = tmp_path / "lemma4.v"
    outcome = cli("export", ROOT / "proofs/counterexamples/lemma-4.json", "-o", output, "--json")
    found = json.loads(outcome.out)
    assert (outcome.status, found["theorem"]) == (0, "claim_fails")
    assert found["statement"] in output.read_text("utf-8")
    assert not re.search(r"Admitted|admit|Axiom|Parameter", output.read_text("utf-8"))


def test_the_commands_refuse_a_table_and_say_how_to_install_coq(cli, tmp_path, monkeypatch):
    table = ROOT / "tests/formats/table-certificate-1.json"
    cli("export", table, "-o", tmp_path / "table.v").assert_refused("only a proof's certificate")
    monkeypatch.setenv("PATH", str(tmp_path))
    refutation = ROOT / "proofs/counterexamples/lemma-4.json"
    cli("recheck", refutation, "--rocq").assert_refused("apt install coq libcoq-interval")
