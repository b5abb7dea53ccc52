import subprocess
import sys
from fractions import Fraction
from functools import partial
from itertools import product

import pytest

from tests.formulas import TOLERANCE, oracle, random_formula
from tests.seeded import for_random
from verifybound import InputError, check, load_claim, open_executor, prove, recheck
from verifybound.claims.search.campaign import Campaign
from verifybound.claims.search.diagnosis import diagnose
from verifybound.core.checker.problem import read_problem
from verifybound.runtime.deadline import OutOfTime, deadline
from verifybound.runtime.executor import Executor
from verifybound.runtime.progress import no_progress

LEMMA = "renyi_subsampled_gaussian(a, q, sqrt(w)) <= {}*a*q^2/w"
CONDITION = "a - 1 <= 2/3*w*log(1/(a*q*(1 + w)))"
GAUSSIAN = "gaussian_delta(eps, sqrt(2*log(1.25/delta))/eps) <= delta"
REALS = "(-inf,inf)"
PINSKER = "q*log(q/p) + (1 - q)*log((1 - q)/(1 - p)) >= 2*(p - q)^2"


@pytest.mark.parametrize(
    ("constant", "threshold", "verdict"),
    [(2, 0.53, "holds"), (1.6, 0.53, "holds"), (1.5, 0.53, "fails"), (2, 0.43, "fails")],
)
def test_lemma_1_typed_in_place(constant, threshold, verdict):
    claim, conditions = LEMMA.format(constant), [f"w >= {threshold}", CONDITION]
    result = prove(claim, {"a": "[1.5,16]", "w": (threshold, 100), "q": "(0,1]"}, given=conditions)
    assert (result.verdict, result.hypotheses) == (verdict, "met")
    if verdict == "fails":
        assert check(claim, result.counterexample, given=conditions).refuted
        assert max(len(value.text) for value in result.counterexample.values()) <= 6


def test_a_bound_that_fails_by_a_hair_on_the_edge_of_its_condition_is_refuted():
    region = {"lam": "[1,256]", "s2": "[0.53,1e6]", "tau": "(0,1]", "c": "1.527"}
    assert prove("sgld.lemma1", region).verdict == "fails"


def test_the_classic_gaussian_mechanism_stops_short_of_8_5():
    assert prove(GAUSSIAN, {"delta": "1e-5", "eps": "[0.01,8.4]"}).verdict == "holds"
    assert prove(GAUSSIAN, {"delta": "1e-5", "eps": "[0.01,8.5]"}).verdict == "fails"


@pytest.mark.parametrize(
    ("claim", "ranges"),
    [
        ("exp(x) >= 1 + x", {"x": REALS}),
        ("exp(x) > 1 + x", {"x": "(0,3]"}),
        ("exp(x) >= 1 + x + x^2/2", {"x": "[0,inf)"}),
        ("x/(1 + x) <= log(1 + x) <= x", {"x": "(-1,inf)"}),
        ("(exp(x) - 1)/x <= 2", {"x": "(0,1]"}),
        ("x < 1", {"x": "[0,1)"}),
        ("x <= 0.3", {"x": "[0.1,0.3]"}),
        ("x <= sqrt(2)", {"x": "[0,sqrt(2)]"}),
        ("sqrt(x*y) <= (x + y)/2", {"x": "[0,5]", "y": "[0,5]"}),
        ("abs(x + y) <= abs(x) + abs(y)", {"x": REALS, "y": REALS}),
        ("sqrt(y - x) >= 0", {"x": "[0,1]", "y": "[x,1]"}),
        ("floor(x) <= x", {"x": "[0,3]"}),
        ("2^n >= n^2", {"n": "int[4,100]"}),
        ("sum(k, k, 1, n) == n*(n + 1)/2", {"n": range(1, 20)}),
        ("(2*n - 1)^2 >= 1", {"n": "-5..5"}),
        ("renyi_laplace(a, b) <= a/(2*b^2)", {"a": "(0,inf)", "b": "(0,inf)"}),
        (
            "renyi_subsampled_gaussian(a, q, s) <= a/(2*s^2)",
            {"a": (1, 9), "q": (0, 1), "s": (1, 9)},
        ),
        ("dpsgd_epsilon(q, 2, 10, 1e-5) <= 1", {"q": "[0.01,0.1]"}),
        ("1 < 2", {}),
        ("x^2 <= 2", {"x": "[0,sqrt(2)]"}),
        ("floor(a*b/a) == b", {"a": "int[1,inf)", "b": "int[1,inf)"}),
        ("Phi(-x) <= exp(-x^2/2)/2", {"x": "[0,inf)"}),
        ("x/(1 + x^2)*exp(-x^2/2)/sqrt(2*pi) <= Phi(-x)", {"x": "(0,inf)"}),
        ("kl_bernoulli(q, p) >= 2*(p - q)^2", {"q": "[0,1]", "p": "(0,1)"}),
        ("x*y <= exp(x) + y*log(y) - y", {"x": REALS, "y": "(0,inf)"}),
        ("factorial(n) >= (n/exp(1))^n", {"n": "int[1,inf)"}),
        ("sin(x)/x < (2 + cos(x))/3", {"x": "(0,1.5)"}),
        ("lambertw(x) <= log(x)", {"x": "[exp(1),inf)"}),
        ("x^y <= 1", {"x": "[0,1]", "y": "[0,1]"}),
        ("sum(1/sqrt(t), t, 1, T) <= 2*sqrt(T) - 1", {"T": "int[2,100]"}),
        ("1 - Phi(x) <= exp(-x^2/2)/2", {"x": "[10,12]"}),
        ("(1 + 1/n)^n <= exp(1)", {"n": "[1,inf)"}),
        ("x*log(x) >= -0.37", {"x": "(0,2]"}),
        ("x^x >= 0.69", {"x": "(0,2]"}),
        ("log(x) <= sqrt(x)", {"x": "(0,inf)"}),
        ("x*exp(x) >= -0.37", {"x": "(-inf,0]"}),
    ],
)
def test_true_claims_are_proved(claim, ranges):
    result = prove(claim, ranges, timeout=60)
    assert result.verdict == recheck(result.certificate).verdict == "holds"


@pytest.mark.parametrize(
    ("claim", "ranges", "point"),
    [
        ("(x - 0.123456789)^2 >= 1e-24", {"x": "[0,1]"}, "0.123456789"),
        ("(3*x - 1)^2 > 0", {"x": "[0,1]"}, "1/3"),
        ("exp(x) > 1 + x", {"x": "[0,3]"}, "0"),
        ("x < 1", {"x": "[0,1]"}, "1"),
        ("2^x >= x^2", {"x": "int[1,100]"}, "3"),
        ("x != 123457", {"x": "int[1,inf)"}, "123457"),
    ],
)
def test_a_claim_that_fails_on_a_sliver_is_refuted(claim, ranges, point):
    assert prove(claim, ranges, timeout=60).counterexample["x"].text == point


def test_a_failure_at_an_irrational_point_is_never_a_proof(counted_time):
    assert prove("(x^2 - 2)^2 > 0", {"x": "[1,2]"}, timeout=0.2).verdict == "undecided"


@pytest.mark.parametrize(
    "conditions", [["x > 2", "x < 1"], ["x > y", "x < y"], ["log(-x - 1) < 0"]]
)
def test_contradictory_hypotheses_prove_nothing(conditions):
    result = prove("x*y >= 0", {"x": "[0,3]", "y": "[0,3]"}, given=conditions)
    assert (result.verdict, result.hypotheses, result.certificate) == ("undecided", "unmet", None)


def test_hypotheses_that_hold_at_one_point_are_found():
    assert prove("x > 0.3", {"x": "[0,1]"}, given="100*x == 37").verdict == "holds"
    assert prove("x > 0.4", {"x": "[0,1]"}, given="100*x == 37").verdict == "fails"


@pytest.mark.parametrize(
    "formula",
    [
        "1/(x - 0.3)",
        "log(x)",
        "sqrt(x - 0.001)",
        "x^-2",
        "x^-0.5",
        "(x - 0.1)^1.5",
        "(x - 0.1)^x",
        "log1p(-x)",
        "sum(1, k, 0, x)",
        "binomial(-2, x)",
        "renyi_subsampled_gaussian(2, 1.001*x, 1)",
    ],
)
def test_a_claim_that_is_undefined_somewhere_is_not_proved(formula):
    result = prove(f"abs({formula}) >= 0", {"x": "[0,1]"}, timeout=20)
    assert result.verdict == "undecided"
    assert "is undefined" in result.reason


def test_when_time_runs_out_the_progress_is_told(counted_time):
    result = prove("(x^2 - 2)^2*y > 0", {"x": "[1,2]", "y": "[1,2]"}, timeout=0.3)
    assert (result.verdict, result.reason) == ("undecided", "time ran out")
    assert 0 <= result.proved_share < 1
    assert result.boxes_left >= len(result.open_boxes) > 0
    assert len({tuple(box.items()) for box in result.open_boxes}) == len(result.open_boxes)
    assert result.unproved == ("(x^2 - 2)^2*y > 0",)


def test_an_undecided_claim_says_where_it_is_tight():
    hard = "x*sum(1/(k^2 + x), k, 1, 300) >= y*sum(1/(k^2 + y), k, 1, 301) - y/(301^2 + y)"
    campaign = Campaign(read_problem(load_claim(hard), {"x": "[1,2]", "y": "[1,x]"}), Executor())
    with pytest.raises(OutOfTime), deadline(0):
        campaign.run(no_progress, ())
    seen = diagnose(campaign, timed_out=True)
    assert "along x = y" in seen.tight
    assert "unlikely to help" in seen.advice


@pytest.mark.parametrize(
    ("claim", "ranges"),
    [
        (
            "(a - 1)^2 + (b - 2)^2 + (c + 3)^2 + (d - a)^2 - a*b >= -4.333",
            dict.fromkeys("abcd", "[-16,16]"),
        ),
        ("kl_bernoulli(q, p) >= 2.001*(p - q)^2", {"p": "(0,1)", "q": "(0,1)"}),
        ("x*y <= log(1 + x*expm1(y)) <= 1.71*x*y", {"x": "[0,1]", "y": "[0,1]"}),
        ("a*b*c*d*f*g < 0.999", dict.fromkeys("abcdfg", "[-1,1]")),
    ],
)
def test_a_well_hidden_counterexample_is_found(claim, ranges):
    assert check(claim, prove(claim, ranges, timeout=120).counterexample).refuted


def test_the_certificate_does_not_depend_on_the_process():
    call = f"prove({PINSKER!r}, dict(p='(0,1)', q='(0,1)'))"
    script = f"from verifybound import prove; print({call}.certificate['sha256'])"
    other = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert other.strip() == prove(PINSKER, {"p": "(0,1)", "q": "(0,1)"}).certificate["sha256"]


def test_processes_and_a_resumed_run_give_the_serial_certificate(tmp_path):
    # Branch and bound, which is what the executor runs, finds this proof.
    claim, ranges = LEMMA.format(2), {"a": "[2,3]", "q": "(0,0.05]", "w": "[4,9]"}
    serial = prove(claim, ranges).certificate
    for jobs in (2, 1):
        with open_executor(jobs, resume=tmp_path / "journal") as executor:
            assert prove(claim, ranges, executor=executor).certificate == serial


@pytest.mark.parametrize(
    ("claim", "ranges", "cause"),
    [
        ("x < y", {"x": "[0,1]"}, "no range for y"),
        ("x < 1", {"x": "[1,0]"}, "is empty"),
        ("x < 1", {"x": "(1,1]"}, "is empty"),
        ("x < 1", {"x": "[0,1]", "z": "[0,1]"}, "unknown variable 'z'"),
        ("x < 1", {"x": "[0,nan]"}, "unknown variable 'nan'"),
        ("sgld.lemma1", {"tau": "[0,2]"}, "must lie within"),
        ("sgld.lemma1", {"tau": 2}, "tau must be"),
        ("renyi_subsampled_gaussian(2, q, 1) < 1", {"q": "[2,3]"}, "sample rate"),
    ],
)
def test_bad_input(claim, ranges, cause):
    with pytest.raises(InputError, match=cause):
        prove(claim, ranges)


@pytest.mark.usefixtures("counted_time")
@for_random(
    120,
    partial(random_formula, leaves=4),
    ["<=", "<"],
    partial(random_formula, leaves=3),
    ["[-1,2]", "[0,1]", "(0,2]", "[1,3)", "int[-2,3]"],
    ["y >= 0", "x <= y", "x*y > 1/2"],
)
def test_no_verdict_is_contradicted_by_a_point(left, relation, right, span, condition):
    claim = load_claim(f"{left} + 0*x {relation} {right}", condition)
    result = prove(claim, {"x": span, "y": "[0,2]"}, timeout=0.15)
    (link,), (known,) = claim.conclusions, claim.conditions
    if result.verdict == "fails":
        point = {name: value.rational for name, value in result.counterexample.items()}
        gap = oracle(link.gap, point)
        assert gap is None or gap <= TOLERANCE
    elif result.verdict == "holds":
        grid = [Fraction(n, 3) for n in range(-6, 10)]
        inside = [x for x in grid if _within(x, span)]
        for x, y in product(inside, grid[6:13]):
            margin, gap = (oracle(each.gap, {"x": x, "y": y}) for each in (known, link))
            if margin > 0 or (margin == 0 and known.sign == ">="):
                assert gap is None or gap >= -TOLERANCE
                assert check(claim, {"x": x, "y": y}, digits=1).verdict == "holds"


def _within(x, span):
    low, high = map(int, span.removeprefix("int")[1:-1].split(","))
    on_an_open_end = (x == low and "(" in span) or (x == high and ")" in span)
    return low <= x <= high and not on_an_open_end and (x.denominator == 1 or "int" not in span)
