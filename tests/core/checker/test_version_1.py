"""The frozen replay of version 1 must refuse every wrong step too."""

import contextlib
from dataclasses import replace
from fractions import Fraction
from functools import partial

import pytest

from tests.core.checker.tasks import RANGES, first_task, points_in, tasks_left
from tests.formulas import TOLERANCE, encloses, mp, oracle, random_formula
from tests.seeded import for_random
from verifybound import CertificateError, check, load_claim, recheck
from verifybound.core.checker.goals import Goal
from verifybound.core.checker.problem import read_problem
from verifybound.core.checker.proof_certificate import content_digest
from verifybound.core.checker.rules import StepError
from verifybound.core.checker.version_1 import REWRITINGS, apply_step, derivative, root_tasks
from verifybound.core.functions.evaluate import Evaluator
from verifybound.core.language.parser import parse_formula
from verifybound.core.rigor.balls import precision
from verifybound.core.rigor.interval import Interval

task_for, left_open = partial(first_task, root_tasks), partial(tasks_left, apply_step)


@for_random(300, partial(random_formula, leaves=8), RANGES, RANGES)
def test_enclosures_and_rewritings_agree_with_mpmath(text, x_range, y_range):
    task = task_for(f"{text} + 0*x*y >= 0", x=x_range, y=y_range)
    formula = task.forms[0].formula
    values = [(p, value) for p in points_in(task) if (value := oracle(formula, p)) is not None]
    if not values:
        return
    with precision(40):
        found = task.evaluator().value(formula).enclosure()
    assert all(encloses(found, value) for _, value in values)
    # The forms have many parts in common.
    there = [
        (Evaluator({name: Interval.exactly(at) for name, at in point.items()}), value)
        for point, value in values[::3]
    ]
    for step in (*(f"{kind} 0" for kind in REWRITINGS), "divide 0 0", "divide 0 1"):
        with contextlib.suppress(StepError):
            rewritten = apply_step(task, step)[0].forms[1].formula
            for evaluator, value in there:
                with precision(200):
                    other = evaluator.value(rewritten).enclosure()
                if step.split()[0] not in ("divide", "clear"):
                    assert encloses(other, value), step
                elif abs(value) > TOLERANCE:
                    assert (other.upper > 0) if value > 0 else (other.lower < 0), step


@pytest.mark.parametrize(
    "call",
    [
        "renyi_subsampled_gaussian(x, 0.1, 1)",
        "renyi_subsampled_gaussian(2, x, 1)",
        "renyi_subsampled_gaussian(2, 0.1, x)",
        "renyi_laplace(x, 1)",
        "renyi_laplace(2, x)",
        "renyi_bernoulli(x, 0.2, 0.5)",
    ],
)
def test_the_signs_of_slopes_and_the_hidden_factors_are_right(call):
    low, high = (check(f"{call} > 0", {"x": x}).lhs for x in (0.4, 0.6))
    task = task_for(f"{call} >= 0", x="[0.4,0.6]")
    slope = task.evaluator().value(derivative(task.forms[0].formula, "x"))
    assert slope.is_nonnegative if low.upper < high.lower else slope.is_nonpositive
    for kind in ("expand", "ratios", "unfold"):
        form = apply_step(task, f"{kind} 0")[0].forms[1].formula
        with precision(60):
            found = Evaluator({"x": Interval.exactly(Fraction(2, 5))}).value(form).enclosure()
        assert found.overlaps(low)
        assert found.has_digits(10)


WRONG_PROOFS = [
    ("x > 0", [], {"x": "[0,1]"}, ["interval 0"]),
    ("x == 0", [], {"x": "[0,1]"}, ["interval 0"]),
    ("x != 0", [], {"x": "[0,1]"}, ["interval 0"]),
    ("log(x) < 0", [], {"x": "[-2,-1]"}, ["interval 0"]),
    ("x < 0", ["x >= 1"], {"x": "[0,1]"}, ["excluded 0"]),
    ("x < 0", ["x >= 1"], {"x": "[0,1]"}, ["refute 0", "interval 0"]),
    ("x < 0", ["x >= 1"], {"x": "[0,1]"}, ["refute 0", "given 0 0 0", "excluded 0"]),
    ("x < 0", ["x >= 0"], {"x": "[0,1]"}, ["refute 0", "refute 0", "interval 0"]),
    ("x > 0", [], {"x": "[0,1]"}, ["split x < 0", "interval 0"]),
    ("x > 0", [], {"x": "[0,1]"}, ["split x <= 0", "interval 0", "interval 0"]),
    ("x > 0", [], {"x": "[0,1]"}, ["divide 0 0", "interval 1"]),
    ("x > 0", [], {"x": "[-2,-1]"}, ["divide 0 0", "interval 1"]),
    ("1/(x - 1) > 0", [], {"x": "[-2,2]"}, ["clear 0", "interval 1"]),
    ("sqrt(x^2) == x", [], {"x": "[-1,1]"}, ["expand 0", "interval 1"]),
    ("abs(x)^3 == x^3", [], {"x": "[-1,1]"}, ["expand 0", "interval 1"]),
    ("x > 0", [], {"x": "[0,1]"}, ["rises 0 x", "interval 0", "interval 0"]),
    ("x > 0", [], {"x": "[0,1]"}, ["rises 0 x strictly", "interval 0", "interval 0"]),
    ("0*x > 0", [], {"x": "(0,1]"}, ["rises 0 x strictly", "interval 0", "interval 0"]),
    ("x >= 1", [], {"x": "[0,1]"}, ["falls 0 x", "interval 0", "interval 0"]),
    ("x == 0", [], {"x": "[0,1]"}, ["rises 0 x", "interval 0", "interval 0"]),
    ("x >= 0.9", ["x >= 0.5"], {"x": "[0,1]"}, ["rises 0 x", "interval 0", "excluded 0"]),
    ("-1/x >= 0", [], {"x": "[-1,1]"}, ["rises 0 x", "interval 0", "interval 0"]),
    ("-floor(x) >= 0", [], {"x": "[0,2]"}, ["rises 0 x", "interval 0", "interval 0"]),
    ("0^x >= 1", [], {"x": "[0,1]"}, ["rises 0 x", "interval 0", "interval 0"]),
    ("x^2 >= 0.01", [], {"x": "[0,1]"}, ["mean-value 0"]),
    ("1 - x^2 >= 0.01", [], {"x": "[0,1]"}, ["mean-value 0"]),
    ("x - floor(x) >= 0.1", [], {"x": "[0.9,1.4]"}, ["mean-value 0"]),
    ("x <= y", ["x >= y"], {"x": "[0,1]", "y": "[0,1]"}, ["given 0 0 -1", "interval 1"]),
    ("x > y", ["x >= y"], {"x": "[0,1]", "y": "[0,1]"}, ["given 0 0 1", "interval 1"]),
    ("0*x > 0", ["x > 0"], {"x": "[0,1]"}, ["given 0 0 0", "interval 1"]),
    ("x == y", ["x >= y"], {"x": "[0,1]", "y": "[0,1]"}, ["given 0 0 1", "interval 1"]),
    ("x <= y", ["x != y"], {"x": "[0,1]", "y": "[0,1]"}, ["given 0 0 1", "interval 1"]),
    ("x >= 1", ["x >= 0"], {"x": "[0,1]"}, ["given 0 0 abs((x - 1)/x)", "interval 1"]),
    ("x^2 > 0", ["x^2 >= 0"], {"x": "[0,1]"}, ["given 0 0 1 - 1/x^2*x^2", "interval 1"]),
    (
        "abs(x) <= x",
        [],
        {"x": "[-1,1]"},
        ["cases 0", "expand 0", "interval 1", "expand 0", "interval 1"],
    ),
    ("abs(x) > 0", [], {"x": "[-1,1]"}, ["cases 0", *["given 0 0 1", "interval 1"] * 2]),
    ("x >= 0", [], {"x": "[-1,1]"}, ["change x to u = x^2; sqrt(u)", "interval 0"]),
    ("x > 0", [], {"x": "[0,1]"}, ["change x to u = 1/x; 1/u", "interval 0"]),
    ("x <= y", [], {"x": "[0,1]", "y": "[0,1]"}, ["change x to y = x; y", "interval 0"]),
    ("x > 0", [], {"x": "[0,1]"}, ["precision 9999"]),
    ("x > 0", [], {"x": "[0,1]"}, ["interval 7"]),
    ("x > 0", [], {"x": "[0,1]"}, ["split z < 0.5"]),
    ("x > 0", [], {"x": "[0,1]"}, ["trust me"]),
]


@pytest.mark.parametrize(("claim", "given", "ranges", "steps"), WRONG_PROOFS)
def test_a_wrong_proof_is_refused(claim, given, ranges, steps):
    with pytest.raises(StepError):
        left_open(task_for(claim, given, **ranges), *steps)


@pytest.mark.parametrize(
    ("claim", "given", "ranges", "steps"),
    [
        ("x < 0", ["x > 1"], {"x": "[0,1]"}, ["refute 0", "interval 0"]),
        ("exp(x) > 1 + x", [], {"x": "(0,1]"}, ["rises 0 x strictly", "interval 0", "interval 0"]),
        ("x - x^2 >= 0.2", [], {"x": "[0.4,0.6]"}, ["mean-value 0"]),
        ("x > y", ["2*x > 2*y"], {"x": "[0,1]", "y": "[0,1]"}, ["given 0 0 1/2", "interval 1"]),
        ("x <= 1", [], {"x": "(0,1]"}, ["change x to u = 1/x; 1/u", "interval 0"]),
    ],
)
def test_a_right_proof_closes(claim, given, ranges, steps):
    assert left_open(task_for(claim, given, **ranges), *steps) == []


@pytest.mark.parametrize(
    ("claim", "given", "ranges", "step", "cause"),
    [
        ("abs(x) >= 0", [], {"x": "[-1,1]"}, "rises 0 x", "no derivative"),
        ("log(x) < 1", [], {"x": "(0,1]"}, "rises 0 x", "undefined"),
        ("sum(x, k, 1, x) > 0", [], {"x": "[1,2]"}, "rises 0 x", "undefined"),
        ("0*abs(x) >= -9", [], {"x": "[-1,1]"}, "mean-value 0", "slopes"),
        ("x >= 1", ["x >= 0"], {"x": "[0,1]"}, "given 0 0 1/x", "undefined"),
        ("x > 0", [], {"x": "[-1,1]"}, "change x to u = x; sqrt(u)^2", "undefined"),
        ("x < y", [], {"x": "[0,1]", "y": "[2,3]"}, "change x to y = x; y", "names"),
    ],
)
def test_a_step_is_refused_without_its_side_condition(claim, given, ranges, step, cause):
    with pytest.raises(StepError, match=cause):
        apply_step(task_for(claim, given, **ranges), step)


@pytest.mark.parametrize("step", ["expand 0", "factor 0", "cases 0", "mean-value 0", "rises 0 x"])
def test_a_formula_cannot_be_rewritten_into_being_defined(step):
    problem = read_problem(load_claim("sum(x/x, k, 1, 2) > 0"), {"x": "[-1,1]"})
    with pytest.raises(StepError):
        apply_step(root_tasks(problem)[1], step)


def test_unknown_slopes_do_not_cancel():
    # The slope in the order is less than that in the scale, so this falls from 0.37 to 0.20.
    task = task_for("renyi_laplace(x, x) >= 0.3", x="[1,2]")
    with pytest.raises(StepError, match="not enough"):
        left_open(task, "rises 0 x", "expand 0", "interval 1")


@pytest.mark.parametrize(
    ("text", "same", "side", "x"),
    [
        ("sqrt(-2*x)", "2", "[-3,0]", "-2"),
        ("sqrt(x - 2*x)", "0", "[0,1]", "0"),
        ("sqrt(-x^3)", "8", "[-5,0]", "-4"),
        ("sqrt(-x) + sqrt(-sqrt(-x)*x*2)", "6", "[-5,0]", "-4"),
        ("log(1 - 1/(x + 1))", "log(2)", "[-3,3]", "-2"),
        ("log(x/(x + 1))", "log(2)", "[-3,3]", "-2"),
        ("x^(x + 1)", "0", "[0,1]", "0"),
        ("abs(-2*x)", "2", "[-1,1]", "1"),
        ("binomial(x, -1) + binomial(x, 0)", "1", "[0,1]", "1"),
        ("renyi_bernoulli(1, x, 0.5)", "log(2)", "[0,1]", "0"),
        ("renyi_laplace(x, 1)", "1 - 2*log(1.5)", "[0.25,0.75]", "0.5"),
        ("renyi_laplace(x, 1)", "exp(-1)", "[0.75,2]", "1"),
    ],
)
def test_unfolding_keeps_the_value_at_an_awkward_point(text, same, side, x):
    form = apply_step(task_for(f"{text} >= 0", x=side), "unfold 0")[0].forms[1].formula
    evaluator = Evaluator({"x": Interval.exactly(Fraction(x))})
    assert encloses(evaluator.value(form).enclosure(), oracle(parse_formula(same), {}))
    assert evaluator.total


@pytest.mark.parametrize("step", ["clear 0", "divide 0 0"])
@pytest.mark.parametrize("text", ["1/(x - 3) + 1", "1/(x^3 - 9) - x", "x - x^2", "1/(x*x - x - 3)"])
def test_dividing_and_clearing_keep_the_sign(text, step):
    form = apply_step(task_for(f"{text} >= 0", x="[0,1]"), step)[0].forms[1].formula
    for x in (Fraction(0), Fraction(1, 2)):
        assert mp.sign(oracle(form, {"x": x})) == mp.sign(oracle(parse_formula(text), {"x": x}))


@pytest.mark.parametrize("x_range", ["[-3,-2]", "[-1,3]", "[0.5,4]"])
@pytest.mark.parametrize(
    ("text", "same"),
    [
        ("Phi(x) - Phi(2 - x)", None),
        ("(1 + x)^y", None),
        ("(1 - x/9)^(x*y)", None),
        ("sum(Phi(k)*(1 + k*x)^y, k, 1, 2)", "Phi(1)*(1 + x)^y + Phi(2)*(1 + 2*x)^y"),
    ],
)
def test_tails_and_powers_near_one_keep_their_values(text, same, x_range):
    task = task_for(f"{text} + 0*y >= 0", x=x_range, y="[1,2]")
    point = {"x": Fraction(task.box["x"].low), "y": Fraction(2)}
    for step in ("tails 0", "ratios 0"):
        rewritten = apply_step(task, step)[0].forms[1].formula
        with precision(200):
            found = Evaluator({x: Interval.exactly(at) for x, at in point.items()}).value(rewritten)
            assert found.is_bounded
            assert encloses(found.enclosure(), oracle(parse_formula(same or text), point))


def certificate(claim, region, point, trees):
    document = {
        "format": "verifybound.proof-certificate",
        "version": 1,
        "verdict": "holds",
        "claim": {"version": 1, **claim},
        "region": region,
        "assumptions": [],
        "point": point,
        "trees": trees,
    }
    return {**document, "sha256": content_digest(document)}


def test_the_index_of_a_sum_in_a_fixed_value_is_not_looked_up_in_the_box():
    region = {"c": "sqrt(2)*sum((1+x)^x, x, -2, -2)", "n": "int[1,2]", "x": "[0,10]"}
    excluded = ["split n <= 1", "excluded 0", "excluded 0"]
    trees = [["ratios 0", "cases 1", *excluded * 2], ["split n <= 1", *["interval 0"] * 2]]
    forged = certificate(
        {"claim": "abs(sum(c, k, 1, n)) <= x"}, region, {"n": "1", "x": "10"}, trees
    )
    with pytest.raises(CertificateError, match="may be met"):
        recheck(forged)


def test_a_case_of_a_form_that_is_undefined_closes_nothing():
    task = task_for("abs(x) >= 1", x="[0,1]")
    broken = replace(task, forms=(*task.forms, Goal(parse_formula("abs(log(-1 - x))"), ">=")))
    with pytest.raises(StepError, match="only a rewriting"):
        left_open(broken, "cases 1", "excluded 0")


def test_a_later_function_is_not_taken_to_be_defined():
    forged = certificate(
        {"claim": "abs(tan(x)) >= 0"}, {"x": "[0,2]"}, {"x": "0"}, [["interval 0"]]
    )
    with pytest.raises(CertificateError, match="no function tan"):
        recheck(forged)


def test_the_index_of_a_sum_in_a_multiple_is_never_the_variable_of_that_name():
    task = task_for("y + 0*x >= 0", ["y >= 0"], x="[5,6]", y="[0,1]")
    by_k, by_x = (apply_step(task, f"given 0 0 sum({k}^2*y, {k}, 1, 300)") for k in "kx")
    assert by_k
    assert [each.forms for each in by_x] == [each.forms for each in by_k]


def test_a_declared_range_that_the_proof_used_is_shown():
    claim = {"claim": "x <= 1", "variables": {"x": "[0,y]", "y": "[0,1]"}}
    region, trees = {"x": "[0,10]", "y": "[0,1]"}, [["given 0 1 1", "interval 1"]]
    replay = recheck(certificate(claim, region, {"x": "0", "y": "0"}, trees))
    assert "x <= y" in replay.claim.hypotheses
