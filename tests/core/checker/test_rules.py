"""The checker must refuse every wrong step, whatever the search would have proposed."""

import contextlib
from fractions import Fraction
from functools import partial
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.core.checker.tasks import GRID, RANGES, first_task, points_in, tasks_left
from tests.formulas import UNARY, encloses, mp, oracle, random_formula
from tests.seeded import for_random
from verifybound import CertificateError, check, load_claim
from verifybound.core.checker.atoms import TooLargeError
from verifybound.core.checker.box import Span
from verifybound.core.checker.problem import read_problem
from verifybound.core.checker.proof_certificate import proof_document, replay_proof, root_tasks
from verifybound.core.checker.rules import RULES, StepError, apply_step
from verifybound.core.functions.derivative import derivative
from verifybound.core.functions.evaluate import Evaluator
from verifybound.core.functions.records import NoDerivativeError, UndefinedError
from verifybound.core.language.parser import parse_formula
from verifybound.core.language.printer import formula_text
from verifybound.core.rigor.balls import precision
from verifybound.core.rigor.interval import Interval

task_for, left_open = partial(first_task, root_tasks), partial(tasks_left, apply_step)


UNIT, BOTH = {"x": "[0,1]"}, {"x": "[-1,1]"}
SQUARE = {"x": "[0,1]", "y": "[0,1]"}


def closed_by_enclosures(task, steps):
    """Take the steps, and close each task that an enclosure closes, as a forger would."""
    tasks, steps, taken = [task], list(steps), []
    while tasks:
        task = tasks.pop()
        forms = reversed(range(len(task.forms)))
        closers = [f"interval {form}" for form in forms]
        closers += [f"excluded {index}" for index in range(len(task.hypotheses))]
        for step in closers:
            with contextlib.suppress(StepError):
                apply_step(task, step)
                break
        else:
            step = steps.pop(0) if steps else closers[0]
            with contextlib.suppress(StepError):
                tasks += reversed(apply_step(task, step))
        taken.append(step)
    return [*taken, *steps]


def replayed(claim, given, ranges, steps):
    problem = read_problem(load_claim(claim, given), ranges)
    goal, defined = root_tasks(problem)
    is_of_the_domain = steps[0].startswith("needs")
    trees = [
        closed_by_enclosures(goal, [] if is_of_the_domain else steps),
        closed_by_enclosures(defined, steps if is_of_the_domain else []),
    ]
    grid = product(
        *(
            [Fraction(n, 2) for n in range(-4, 7) if Fraction(n, 2) in s]
            for s in problem.box.values()
        )
    )
    for values in grid:
        point = dict(zip(problem.box, values, strict=True))
        if (there := problem.check_at(point)) and there.hypotheses == "met":
            return replay_proof(proof_document(problem, "holds", point, trees))
    pytest.fail("the claim should hold somewhere, so that only the steps are at fault")


# Each claim is false somewhere, and would be proved if its rule left out one condition.
FORGERIES = [
    ("x > 0", [], UNIT, ["interval 0"]),
    ("x == 0", [], UNIT, ["interval 0"]),
    ("x != 0", [], UNIT, ["interval 0"]),
    ("x < 1", ["x >= 1/2"], UNIT, ["excluded 0"]),
    ("x < 1", ["x >= 0.5"], UNIT, ["refute 0"]),
    ("x > 0", [], UNIT, ["split x < 0"]),
    ("x > 0", [], UNIT, ["split x <= 0"]),
    ("x > 0", [], UNIT, ["split z < 0.5"]),
    ("x > 0", [], UNIT, ["precision 9999"]),
    ("x > 0", [], UNIT, ["trust me"]),
    ("x > 0", [], UNIT, ["cases: log(-1 - x) >= 0"]),
    ("x > 0", [], UNIT, ["cases: x >= 0"]),
    ("x > 0", [], UNIT, ["have: sqrt(-1 - x^2) >= 0"]),
    ("x > 0", [], UNIT, ["have: -1 > 0"]),
    ("x > 0", [], UNIT, ["have: 1/x^2 > 0"]),
    ("x != 0", [], UNIT, ["signs 0 below"]),
    ("x == 0", [], UNIT, ["signs 0"]),
    ("x == 0", [], UNIT, ["signs 0 above"]),
    ("1/x^2 > 0", [], UNIT, ["needs: 1 > 0"]),
    ("1/x^2 > 0", [], UNIT, ["needs: 0 != x^2/x^2"]),
    ("abs(tan(x)) >= 0", [], {"x": "[0,2]"}, ["needs: 1 > 0"]),
    ("x > 0", [], UNIT, ["equal 0: x + 1"]),
    ("x > 0", [], UNIT, ["equal 0: 1/(1/x)"]),
    ("x >= 0", [], BOTH, ["equal 0: sqrt(x)^2"]),
    ("x >= 0", [], BOTH, ["equal 0: sqrt(x^2)"]),
    ("x^3 >= 0", [], BOTH, ["equal 0: abs(x)^3"]),
    ("x > 0", [], BOTH, ["equal 0: exp(log(x))"]),
    ("log1p(x) >= 0.5", [], UNIT, ["equal 0 ratios log1p: _log1p_ratio(x) - 0.5"]),
    ("x >= 0", ["x != 0"], BOTH, ["equal 0: abs(x)"]),
    ("min(x, y) >= y", ["y >= x"], SQUARE, ["equal 0: 0"]),
    ("x > 0", [], UNIT, ["times 0: x; 1"]),
    ("x >= 0", [], BOTH, ["times 0: x; 1"]),
    ("x != 0", [], UNIT, ["times 0: x; -1"]),
    ("x == 0", [], UNIT, ["times 0: 1/0; 0"]),
    ("x >= 0", [], {"x": "[-1,0]"}, ["square 0: x; 0"]),
    ("x == 0", [], UNIT, ["square 0: 0; x"]),
    ("x <= y", ["x >= y"], SQUARE, ["given 0 0: -1; 0"]),
    ("x > y", ["x >= y"], SQUARE, ["given 0 0: 1; 0"]),
    ("x > y", ["x >= y"], SQUARE, ["given 0 0 strictly: 1; 0"]),
    ("x*y > 0", ["x > 0"], SQUARE, ["given 0 0 strictly: y; 0"]),
    ("x == y", ["y >= x"], SQUARE, ["given 0 0: 1; 0"]),
    ("x <= y", ["x != y"], SQUARE, ["given 0 0: 1; 0"]),
    ("x*y != 0", ["x != 0"], SQUARE, ["given 0 0: y; 0"]),
    ("x != y", ["x != 0"], SQUARE, ["given 0 0: 1; y"]),
    ("x >= y", ["x == 0"], SQUARE, ["given 0 0: (y - x)/x; 0"]),
    ("x^3 >= 0", [], BOTH, ["let 0 u in [0,1]: x^3"]),
    ("x^3 > 0", [], UNIT, ["let 0 u in (0,1]: x^3"]),
    ("x^3 >= y", [], {"x": "[0,1]", "y": "[0,1]"}, ["let 0 y in [0,1]: x^3", "equal 0: 0"]),
    ("x > 0", [], UNIT, ["let 0 u in (0,inf): 1/x^2"]),
    ("x > 0", [], UNIT, ["put 0 x: 1"]),
    ("x > 0", [], UNIT, ["put 0 x: log(-1)"]),
    ("x > 0", [], UNIT, ["keep 0 0"]),
    ("x^2 >= 0.01", [], UNIT, ["mean-value 0"]),
    ("1 - x^2 >= 0.01", [], UNIT, ["mean-value 0"]),
    ("x - floor(x) >= 0.1", [], {"x": "[0.5,1.4]"}, ["mean-value 0"]),
    ("x > 0", [], UNIT, ["rises 0 x: 0"]),
    ("x > 0", [], UNIT, ["rises 0 x strictly: 0"]),
    ("x >= 1", [], UNIT, ["falls 0 x: 1"]),
    ("x >= 0.5", [], UNIT, ["rises 0 x: 0.5"]),
    ("x == 0", [], UNIT, ["rises 0 x: 0"]),
    ("x >= y", [], SQUARE, ["rises 0 x: y", "equal 0: 0"]),
    ("x >= 0.9", ["x >= 0.5"], UNIT, ["rises 0 x: 0"]),
    ("x >= 0.9", ["x >= 0.5"], UNIT, ["rises 0 x keeping 0: 0"]),
    ("-floor(x) >= 0", [], {"x": "[0,2]"}, ["rises 0 x: 0"]),
    ("0^x >= 1", [], UNIT, ["rises 0 x: 0"]),
    ("x^2 >= 0.01", [], UNIT, ["taylor 0 x 1"]),
    ("1 - x^6 >= 0.01", [], BOTH, ["taylor 0 x 4"]),
    ("abs(x) >= 0.01", [], {"x": "[-1,3]"}, ["taylor 0 x 4"]),
    ("x^2 >= x - 0.24", [], UNIT, ["coefficients 0"]),
    ("x - x^2 > 0", [], {"x": "(0,1]"}, ["coefficients 0"]),
    ("x - x^2 > 0", [], {"x": "[0,1)"}, ["coefficients 0"]),
    ("x + y > 0", [], {"x": "[0,inf)", "y": "[0,1]"}, ["coefficients 0"]),
    ("x^3 >= 0", [], {"x": "(-inf,inf)"}, ["coefficients 0"]),
    ("x >= 0", [], BOTH, ["through 0 abs: x; 0"]),
    ("x >= 0", [], BOTH, ["through 0 sqrt: x; 0"]),
    ("x >= 0", [], BOTH, ["through 0 exp: x + 1; 0"]),
    ("x < 0", [], {"x": "[-1,3]"}, ["split x < 1", "fact mills1: Phi(x)"]),
    ("x > 0", [], UNIT, ["fact equation: lambertw(-1 - x)"]),
    ("n <= 1", [], {"n": "int[1,2]"}, ["induct 0 n"]),
    ("n >= 2", [], {"n": "int[1,2]"}, ["induct 0 n"]),
    ("x*(x - 1) >= 0", [], UNIT, ["induct 0 x"]),
    ("x > 0", [], UNIT, ["last-term: sum(1, k, 1, 0)"]),
    ("x > 0", [], UNIT, ["witness: sum(1, k, 1, 0); 1"]),
    ("x >= 0", [], BOTH, ["every 0 t: sum(-x, k, 1, 1); 0"]),
]


@pytest.mark.parametrize(("claim", "given", "ranges", "steps"), FORGERIES)
def test_a_forged_certificate_is_rejected(claim, given, ranges, steps):
    with pytest.raises(CertificateError, match=r"tree \d"):
        replayed(claim, given, ranges, steps)


def test_every_rule_has_a_forgery():
    assert {
        step.split()[0].rstrip(":") for *_, steps in FORGERIES for step in steps
    } >= RULES.keys()


@pytest.mark.parametrize(
    ("claim", "given", "ranges", "steps"),
    [
        ("exp(x) > 1 + x", [], {"x": "(0,1]"}, ["rises 0 x strictly: 0"]),
        ("x^3 >= y^3", ["x >= y"], SQUARE, ["rises 0 x: y", "given 0 0: 1; 0", "equal 0: 0"]),
        ("x - x^2 >= 0.2", [], {"x": "[0.4,0.6]"}, ["mean-value 0"]),
        ("x^2 >= x - 0.26", [], UNIT, ["taylor 0 x 2"]),
        ("x - x^2 > 0", [], {"x": "(0,1)"}, ["coefficients 0"]),
        ("x > y", ["2*x > 2*y"], SQUARE, ["given 0 0 strictly: 1/2; 0"]),
        ("x - x^2 >= 0", [], UNIT, ["times 0: x; 1 - x"]),
        ("sqrt(x^2 + 1) > x", [], {"x": "[0,3]"}, ["square 0: sqrt(x^2 + 1); x", "equal 1: 1"]),
        (
            "log(x + 1) > log(x)",
            [],
            {"x": "[1,9]"},
            ["through 0 exp: log(x + 1); log(x)", "equal 1: 1"],
        ),
        (
            "abs(1/(x - y)) >= 0",
            ["x != y"],
            SQUARE,
            ["needs: x - y != 0", "given 0 0: 1; 0"],
        ),
    ],
)
def test_a_right_proof_closes(claim, given, ranges, steps):
    assert replayed(claim, given, ranges, steps).verdict == "holds"


@for_random(300, partial(random_formula, leaves=8), RANGES, RANGES, [False, True])
def test_normal_forms_and_factors_agree_with_mpmath(text, x_range, y_range, ordered):
    task = task_for(f"{text} + 0*x*y >= 0", ["x >= y"] * ordered, x=x_range, y=y_range)
    formula, inside = (
        task.forms[0].formula,
        [p for p in points_in(task) if p["x"] >= p["y"] or not ordered],
    )
    values = [(p, value) for p in inside[::2] if (value := oracle(formula, p)) is not None]
    if not values:
        return
    with precision(40), contextlib.suppress(TooLargeError):
        assert all(encloses(task.evaluator().value(formula).enclosure(), v) for _, v in values)
        algebra = task.algebra(unfold=True)
        forms = (
            algebra.simplified(formula),
            algebra.product_tree(algebra.factors(algebra.normal(formula))),
        )
        for form, (point, value) in product(set(forms), values):
            with precision(200):
                there = Evaluator({name: Interval.exactly(at) for name, at in point.items()})
                assert encloses(there.value(form).enclosure(), value)


@pytest.mark.parametrize(
    ("text", "same", "side"),
    [
        ("sqrt(x^2)", "abs(x)", "[-3,3]"),
        ("sqrt(-x^3)", "-x*sqrt(-x)", "[-5,0]"),
        ("log(x^2 - 1)", "log(1 - x) + log(-1 - x)", "[-3,-2]"),
        ("sin(x)^2 + cos(-x)^2", "1", "[-3,3]"),
        ("Phi(x) + Phi(-x)", "1", "[-3,3]"),
        ("Phi(-Phi_inv(x))", "1 - x", "(0,1)"),
        ("tanh(x)", "1 - 2/(exp(2*x) + 1)", "[-3,3]"),
        ("atan(1/(sqrt(x + 1) + sqrt(x)))", "atan(sqrt(x + 1) - sqrt(x))", "[0,3]"),
    ],
)
def test_the_algebra_sees_that_two_forms_are_equal(text, same, side):
    assert len(apply_step(task_for(f"{text} >= 0", x=side), f"equal 0: {same}")) == 2


@pytest.mark.parametrize("step", ["equal 0: 2", "mean-value 0", "rises 0 x: -1", "times 0: 1; 2"])
def test_a_formula_cannot_be_rewritten_into_being_defined(step):
    problem = read_problem(load_claim("sum(x/x, k, 1, 2) > 0"), {"x": "[-1,1]"})
    with pytest.raises(StepError):
        apply_step(root_tasks(problem)[1], step)


def test_unknown_slopes_do_not_cancel():
    # The slope in the order is less than that in the scale, so this falls from 0.37 to 0.20.
    task = task_for("renyi_laplace(x, x) >= 0.3", x="[1,2]")
    with pytest.raises(StepError, match="algebra"):
        left_open(task, "rises 0 x: 1", "interval 0", "interval 0", "equal 0: 0")


@for_random(200, random_formula, RANGES, RANGES)
def test_a_total_formula_is_defined_at_every_point(text, x_range, y_range):
    task = task_for(f"{text} + 0*x*y >= 0", x=x_range, y=y_range)
    formula = task.forms[0].formula
    with precision(40), contextlib.suppress(UndefinedError):
        if not task.evaluator().is_total(formula):
            return
        for point in points_in(task):
            try:
                Evaluator({x: Interval.exactly(at) for x, at in point.items()}).value(formula)
            except UndefinedError:
                pytest.fail(f"undefined at {point}")


@pytest.mark.parametrize(
    "text",
    [
        *(f"{function}(x*y + x^2)" for function in UNARY if function not in ("floor", "ceil")),
        "x^y/(1 - x)",
        "y^x - abs(-x)",
        "min(x, y, 3)*max(x^2, 0.1)",
        "sum(x^k, k, 1, 3)",
        "gaussian_delta(x, y) + 2*gaussian_delta(y, x)",
        "renyi_gaussian(x, y) + 2*renyi_gaussian(y, x)",
    ],
)
def test_derivatives_agree_with_sympy(text):
    import sympy

    from verifybound.claims.symbolic.convert import to_sympy

    symbols = {name: sympy.Symbol(name, real=True) for name in "xy"}
    tree, point = parse_formula(text), {"x": Fraction(3, 7), "y": Fraction(5, 4)}
    slope = sympy.diff(to_sympy(tree, symbols, evaluate=True).doit(), symbols["x"])
    expected = slope.subs({symbols[name]: sympy.Rational(at) for name, at in point.items()})
    found = check(f"{formula_text(derivative(tree, 'x'))} + 0*x*y > 0", point).lhs
    assert float(found.lower) == pytest.approx(float(expected), rel=1e-12)


@given(st.sampled_from(RANGES), st.booleans(), st.sampled_from(GRID), st.booleans())
def test_the_halves_of_a_split_cover_the_side_once(text, integer, at, goes_left):
    side = read_problem(load_claim("x > 0"), {"x": "int" * integer + text}).box["x"]
    halves = [half for half in side.split(at, goes_left) if half]
    for point in (Fraction(n, 4) for n in range(-20, 20)):
        assert sum(point in half for half in halves) == (point in side)


def test_integer_sides_keep_exactly_their_integers():
    assert Span.of(Fraction(1), Fraction(4), True, True, True) == Span(2, 3, integer=True)
    assert Span.of(Fraction(1, 2), Fraction(7, 2), False, False, True) == Span(1, 3, integer=True)
    assert Span.of(Fraction(1), Fraction(2), True, True, True) is None


def test_a_sum_has_no_derivative_in_its_ends():
    with pytest.raises(NoDerivativeError):
        derivative(parse_formula("sum(x, k, 1, floor(x))"), "x")


def test_the_oracle_itself_on_a_known_value():
    assert oracle(parse_formula("exp(1)"), {}) == mp.e
