"""Coq accepts what is exported, and rejects it once it is made false."""

import os
import re
import shutil
import subprocess
from dataclasses import replace
from fractions import Fraction
from itertools import count
from pathlib import Path

import pytest

from verifybound import CertificateError, Claim, LimitError, check, export, prove
from verifybound.claims.rocq import kernel
from verifybound.claims.rocq.document import LIBRARIES
from verifybound.claims.rocq.functions import MEANINGS
from verifybound.claims.rocq.kernel import checked
from verifybound.core.checker.problem import read_problem
from verifybound.core.checker.proof_certificate import proof_document

pytestmark = pytest.mark.skipif(not shutil.which("coqc"), reason="needs coqc")

ROOT = Path(__file__).parents[3]
CALLS = (
    "sqrt(x) abs(-x) min(x,1,2) max(x,0) floor(-x) ceil(x) exp(x) expm1(x) log(x) log1p(x) "
    "log2(x) sin(x) cos(x) tan(x) atan(x) sinh(x) cosh(x) tanh(x) asinh(x) acosh(1+x) atanh(x) "
    "x^x (-x)^(-3) (x-x)^1.5 (x-x)^(x-x) -x^2 pi Phi(x) erf(x) erfc(x) xlogy(x,2) binomial(x,3) "
    "sum(x^k,k,-1,2) sum(k,k,2,1) kl_bernoulli(x,0.6) renyi_gaussian(3,x) renyi_laplace(3,x) "
    "renyi_bernoulli(3,x,0.6) renyi_subsampled_gaussian(3,x,2) gaussian_delta(x,2) -2^2 "
    "sum(sum(x/(j+k),j,1,k),k,1,2) sin(pi) Phi(-20)*10^88 "
)
DEFINED = ["interval 0"]


def proof_of(claim, ranges, given=()):
    return export(prove(claim, ranges, given=given).certificate)


def by_steps(claim, ranges, point, steps, given=()):
    """So that a rule is tested whichever steps the search would take."""
    problem = read_problem(Claim(claim, tuple(given)), ranges)
    point = {name: Fraction(value) for name, value in point.items()}
    steps = [{"i": "interval 0", "j": "interval 1"}.get(step, step) for step in steps.split(" | ")]
    return export(proof_document(problem, "holds", point, [steps, DEFINED]))


class Coq:
    """One `coqtop` for many files, since loading the libraries takes longer than most proofs."""

    def __init__(self, process, folder):
        self._process, self._file, self._proved = process, folder / "Loaded.v", set()
        self._numbers = count()
        imports = "\n".join(["From Coq Require Import Reals Lra Lia.", *LIBRARIES])
        assert "Error" not in self._answer(imports)

    def _answer(self, commands):
        print(commands, "Locate the_end.", sep="\n", file=self._process.stdin, flush=True)
        lines = []
        while "the_end" not in (line := self._process.stdout.readline()):
            assert line, "Coq has stopped"
            lines.append(line)
        return re.sub(r"\w+ < ", "", "".join(lines))

    def compiled(self, source, seconds=600):
        """As the kernel's."""
        self._file.write_text(re.sub("^From .*", "", source, flags=re.M), "utf-8")
        module = f"M{next(self._numbers)}"
        self._answer(f"Module {module}.")
        printed = self._answer(f'Timeout {seconds} Load "{self._file}".')
        self._answer(f"End {module}.")
        assert "Timeout!" not in printed
        if "Error" in printed:
            raise CertificateError(f"Coq did not accept the exported proof: {printed}")
        return printed

    def accepts(self, theorem):
        """A lemma that Coq has accepted word for word is not proved a second time."""
        parts = theorem.source.rpartition("Print Assumptions")[0].split("\n\n")
        lemmas = {x: re.sub(r"step'\d+", "step", x) for x in parts if x.startswith("Lemma ")}
        known = {x for x, text in lemmas.items() if text in self._proved}
        self.compiled(
            "\n\n".join(x.split("Proof.")[0] + "Admitted." if x in known else x for x in parts)
        )
        self._proved.update(lemmas.values())


@pytest.fixture(scope="module")
def coq(tmp_path_factory):
    with subprocess.Popen(
        ["coqtop", "-q", "-quiet", "-w", "none"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        # Memory for time: it seldom collects, and takes large pages.
        env={
            **os.environ,
            "OCAMLRUNPARAM": "s=1M,o=2000",
            "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",
        },
        encoding="utf-8",
    ) as process:
        yield Coq(process, tmp_path_factory.mktemp("coq"))


def test_each_rule_compiles(coq):
    unit, half = {"x": "[0,1]"}, {"x": 0.5}
    hostile = Claim("exp + λ <= exp(2)", title='*) Axiom no : False. (* "', source="(* \n")
    theorems = [
        proof_of("q*log(q/p) + (1-q)*log((1-q)/(1-p)) >= 2*(p-q)^2", {"p": "(0,1)", "q": "(0,1)"}),
        export(ROOT / "proofs/counterexamples/lemma-4.json"),
        proof_of(hostile, {"exp": "[0,1]", "λ": "[pi/4,1]"}),
        proof_of("1/(n+1) < log(1+1/n)", {"n": "[1,inf)"}),
        by_steps("exp(x) >= 0.8 + x", unit, half, "split x <= 0.5 | taylor 0 x 6 | mean-value 0"),
        by_steps(
            "1 - p + p*y > 0", {"p": "[0,1]", "y": "(0,inf)"}, {"p": 0, "y": 1}, "coefficients 0"
        ),
        by_steps("x <= 0.75", unit, half, "split x <= 0.7 | i | excluded 0", ["x^2 <= 0.25"]),
        by_steps(
            "sqrt(x) >= x",
            unit,
            half,
            "square 0: sqrt(x); x | i | i | equal 1: x*(1 - x) | i | interval 2",
        ),
        by_steps(
            "log(1 + x) <= log(2)",
            unit,
            half,
            "through 0 exp: log(2); log(1 + x) | i | equal 1: 1 - x | i | interval 2",
        ),
        by_steps(
            "expm1(x) >= x", unit, half, "equal 0 ratios expm1: x*(_expm1_ratio(x) - 1) | i | j"
        ),
        by_steps("Phi(x) >= 0.49 + x/3", unit, half, "taylor 0 x 8"),
        by_steps("(x^(1/3))^3 == x", unit, half, "equal 0: 0 | i | j"),
        by_steps("x != 2", unit, half, "signs 0 above | i"),
        by_steps(
            "x + x^2 >= 0",
            unit,
            {"x": 0},
            "rises 0 x keeping 0: 0 | i | i | i | i",
            ["exp(x) <= 2"],
        ),
        by_steps("2^n >= 2", {"n": "int[1,inf)"}, {"n": 1}, "induct 0 n | i | i | i"),
        by_steps("x <= 0", {"x": "[-2,-1]"}, {"x": -1}, "fact mills2: Phi(x) | i | i | i"),
    ]
    for theorem in theorems:
        coq.accepts(theorem)


def test_each_definition_has_the_value_that_the_checker_gives(coq):
    unlisted = MEANINGS.keys() - set(re.findall(r"\w+", CALLS))
    assert unlisted == {"add", "mul", "neg", "inv", "pow", "power", "_expm1_ratio", "_log1p_ratio"}
    bounds = []
    for call in CALLS.split():
        near = Fraction(round(check(f"{call} <= 99", {"x": 0.3}, given="x > 0").lhs.lower * 10**5))
        bounds.append(f"{near - 1}/10^5 <= {call} <= {near + 1}/10^5")
    # Coq's time for one theorem grows as the square of its length.
    for start in range(0, len(bounds), 8):
        result = check("x > 0", {"x": 0.3}, given=bounds[start : start + 8])
        assert result.hypotheses == "met"
        coq.accepts(export(result))


# Each export, and a constant in it with a value that makes the statement false.
KINDS = {
    "monotone": (lambda: proof_of("log(1 + x) <= x + 1/777", {"x": "[0,inf)"}), "777", "(-777)"),
    "coefficients": (
        lambda: by_steps(
            "x*y + 778/777 >= x + y",
            {"x": "[0,1]", "y": "[0,1]"},
            {"x": 0, "y": 0},
            "coefficients 0",
        ),
        "778",
        "776",
    ),
    "taylor": (
        lambda: by_steps("exp(x) >= 776/777 + x", {"x": "[-1,1]"}, {"x": 0}, "taylor 0 x 8"),
        "776",
        "778",
    ),
    "refutation": (lambda: proof_of("x^2 <= 1/777", {"x": "[0,1]"}), "1 / 777", "777"),
    "point holds": (lambda: export(check("x^2 <= 777", {"x": 20})), "777", "77"),
    "point fails": (lambda: export(check("x^2 <= 77", {"x": 20})), "77", "777"),
}


@pytest.mark.parametrize("kind", KINDS)
def test_coq_accepts_an_export_and_rejects_it_with_a_false_constant(kind, coq):
    """It is changed in the proof too, so that a step has to fail and not just to mismatch."""
    make, old, new = KINDS[kind]
    theorem, pattern = make(), rf"(?<![\w']){old}\b"
    assert re.search(pattern, theorem.statement)
    coq.accepts(theorem)
    with pytest.raises(CertificateError, match="Coq did not accept"):
        coq.accepts(replace(theorem, source=re.sub(pattern, new, theorem.source)))


def test_a_file_that_coqc_rejects_is_an_error():
    theorem = export(check("x^2 <= 777", {"x": 20}))
    with pytest.raises(CertificateError, match="Coq did not accept"):
        checked(replace(theorem, source="Theorem no : False. Proof. exact I. Qed."))


def test_an_admitted_step_is_refused(coq, monkeypatch):
    monkeypatch.setattr(kernel, "compiled", coq.compiled)
    theorem = export(check("x^2 <= 777", {"x": 20}))
    gap = theorem.source.replace("Proof. lra. Qed.", "Admitted.", 1)
    with pytest.raises(CertificateError, match="assumes step'"):
        checked(replace(theorem, source=gap))


def test_coq_is_stopped_at_the_time_limit():
    with pytest.raises(LimitError, match="did not finish"):
        checked(export(check("x^2 <= 777", {"x": 20})), seconds=0.05)


def test_recheck_runs_coq(cli, tmp_path):
    prove("x^2 <= x/2", {"x": "[0,1]"}).save_certificate(tmp_path / "false.json")
    outcome = cli("recheck", tmp_path / "false.json", "--rocq", "--json")
    found = outcome.json["rocq"]
    assert (outcome.status, outcome.json["verdict"], found["theorem"]) == (
        0,
        "fails",
        "claim_fails",
    )
    assert re.match(r"\d+\.\d+", found["version"])
    assert "ClassicalDedekindReals.sig_forall_dec" in found["axioms"]
