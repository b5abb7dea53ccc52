from fractions import Fraction

import pytest

from proofs.counterexamples.realised_batch import divergence
from proofs.results import FOLDER, RESULTS
from verifybound import check, load_claim, prove, recheck
from verifybound.core.checker.problem import read_problem

PROOFS = [result for result in RESULTS if result.verdict == "holds"]


@pytest.mark.parametrize("result", RESULTS, ids=lambda result: result.name)
def test_each_certificate_replays_as_the_result_that_it_stands_for(result):
    replay = recheck(result.certificate)
    problem = read_problem(load_claim(result.claim), result.region)
    assert replay.verdict == result.verdict
    assert (replay.claim, replay.region) == (problem.claim, problem.region)
    assert result.certificate.name in (result.certificate.parent / "README.md").read_text("utf-8")


@pytest.mark.parametrize("result", PROOFS, ids=lambda result: result.name)
def test_each_proof_has_a_false_twin(result):
    assert prove(*result.twin()).verdict == "fails"


def test_no_certificate_is_left_out():
    assert set(FOLDER.glob("*/*.json")) == {result.certificate for result in RESULTS}


def test_the_whole_divergence_with_the_realised_batch_size():
    whole = divergence()
    point = {"lam": 2, "n": 1000, "b": 10, "s2": 8, "t": 6}
    one_event = check("sgld.lemma1.realised", point, digits=8)
    assert one_event.rhs.upper < one_event.lhs.lower < one_event.lhs.upper < whole.lower
    assert Fraction("0.0012404") < whole.lower < whole.upper < Fraction("0.0012405")
