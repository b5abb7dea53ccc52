"""No verdict is contradicted by a point, over random claims of every kind that `prove` takes."""

import random
from fractions import Fraction

import pytest

from verifybound import InputError, check, load_claim, prove
from verifybound.claims.twins import NoValueError, Twin
from verifybound.core.checker.problem import read_problem
from verifybound.core.checker.proof_certificate import root_tasks
from verifybound.core.checker.rules import StepError, apply_step
from verifybound.core.language.parser import parse_formula
from verifybound.core.language.ranges import looks_like_range, parse_range

UNARY = "exp log sqrt abs log1p expm1 Phi floor tanh sin atan loggamma erf".split()  # noqa: SIM905
MECHANISMS = [
    "renyi_gaussian(2, 1 + {}^2)",
    "renyi_laplace(1 + {}^2, 2)",
    "gaussian_delta({}, 1)",
    "renyi_bernoulli(2, Phi({}), 0.5)",
    "renyi_subsampled_gaussian(3, Phi({}), 2)",
]
X_RANGES = ["[-1,2]", "[0,1]", "(0,2]", "[1,inf)", "int[-2,3]", "[0,sqrt(2)]", "(-inf,0)"]
Y_RANGES = ["[0,2]", "[0,x^2]", "(x,x + 1]", "sqrt(2)", "sum((1 + x)^x, x, 1, 2)/11", "log(3)"]
CONDITIONS = [[], [], ["x <= y"], ["x*y > 1/2"], ["x + y == 1"], ["x != y"]]
GRID = [Fraction(n, 4) for n in (-40, -8, -3, -1, 0, 1, 2, 3, 4, 5, 8, 12, 40)]


def formula(chance, depth, names="xxy"):
    if not depth or chance.random() < 0.15:
        return chance.choice([*names, *names, "1", "2", "0.5"])
    first, second = (formula(chance, depth - 1, names) for _ in range(2))
    kind = chance.random()
    if kind < 0.5:
        return f"({first} {chance.choice('+-**/')} {second})"
    if kind < 0.75:
        return f"{chance.choice(UNARY)}({first})"
    if kind < 0.85:
        return f"({first})^{chance.choice(['2', '3', '-1', '0.5', 'y'])}"
    if kind < 0.92 or "k" in names:
        return chance.choice(MECHANISMS).format(first)
    return (
        f"sum({formula(chance, depth - 1, names + 'kk')}, k, 1, {chance.choice(['2', 'ceil(y)'])})"
    )


def claim_of(chance):
    """Many are tight or only just false, as those are the ones that a faulty rule would let by."""
    a, b = formula(chance, 2), formula(chance, 1)
    c = chance.choice(["1", "1", "0.999", "1.001"])
    left, right = chance.choice(
        [
            (a, b),
            (f"{c}*{a}", f"abs({a})"),
            (f"2*{c}*{a}*{b}", f"({a})^2 + ({b})^2"),
            (f"1 + {c}*{b}", f"exp({b})"),
            (f"log(1 + ({b})^2)", f"{c}*({b})^2"),
            (f"{c}*{b}", f"sqrt(({b})^2 + x^2)"),
            (f"{a} - {b}", f"{a} + 0*{b}"),
        ]
    )
    return f"{left} + 0*x*y {chance.choice(['<=', '<=', '<'])} {right}"


def points_in(region, twin):
    def values(text, known):
        if not looks_like_range(text):
            return [twin.value(parse_formula(text), {})]
        span = parse_range(text)
        ends = [twin.value(end, known) for end in (span.low, span.high) if end is not None]
        return [
            value
            for value in (*map(twin.number, GRID), *ends)
            if all(truth(link, {**known, "it": value}, twin) for link in span.conditions("it"))
        ]

    return [
        {"x": x, "y": y} for x in values(region["x"], {}) for y in values(region["y"], {"x": x})
    ]


def truth(link, point, twin):
    """None where rounding could mislead."""
    gap = twin.value(link.gap, point)
    if gap and abs(gap) < 1e-25:
        return None
    return {">=": gap >= 0, ">": gap > 0, "==": gap == 0, "!=": gap != 0}[link.sign]


@pytest.mark.parametrize("seed", range(6))
def test_no_verdict_is_contradicted_by_a_point(seed, monkeypatch, counted_time):
    # The second opinion would hide a fault of the rules behind an error of its own.
    monkeypatch.setattr("verifybound.claims.search.prove.confirm", lambda replay: replay)
    chance, twin, verdicts = random.Random(seed), Twin(40), set()
    for drawn in range(60):
        if drawn >= 20 and {"holds", "fails"} <= verdicts:
            break
        region = {"x": chance.choice(X_RANGES), "y": chance.choice(Y_RANGES)}
        claim = load_claim(claim_of(chance), chance.choice(CONDITIONS))
        try:
            result = prove(claim, region, timeout=0.3)
        except InputError:
            continue
        verdicts.add(result.verdict)
        (link,) = claim.conclusions
        if result.verdict == "fails":
            point = {
                x: twin.value(parse_formula(v.text), {}) for x, v in result.counterexample.items()
            }
            assert twin.value(link.gap, point) < 1e-25, (claim, region)
        for point in points_in(region, twin)[::3] if result else ():
            if all(truth(known, point, twin) for known in claim.conditions):
                try:
                    assert twin.value(link.gap, point) > -1e-25, (claim, region, point)
                except NoValueError:
                    # mpmath can round a tiny argument to zero, so only the checker can say.
                    exact = {name: twin.mp.nstr(value, 30) for name, value in point.items()}
                    assert not any(c.undefined for c in check(claim, exact).comparisons)
    assert {"holds", "fails"} <= verdicts


# Each is true at c = 1, where its proof takes the rule, and false at the other value.
FAMILIES = [
    ("rises", "exp(x) >= 1 + c*x", {"x": "[0,inf)"}, [], "1.0001"),
    ("falls", "log(x) <= c*(x - 1)", {"x": "(0,1]"}, [], "1.0001"),
    ("taylor", "abs(sin(x) - x + x^3/6) <= c/122", {"x": "[-1,1]"}, [], "0.99"),
    ("mean-value", "exp(x*y) - x - y >= c*0.005", {"x": "[0.1,1]", "y": "[0.1,1]"}, [], "1.1"),
    ("coefficients", "x*y*z + 2*c >= x + y + z", dict.fromkeys("xyz", "[0,1]"), [], "0.9999"),
    ("cases", "c*(x - y) <= exp(x - y) - 1", {"x": "[0,1]", "y": "[0,1]"}, [], "1.001"),
    ("square", "c*sqrt(x^2 + 1) > x", {"x": "[0,inf)"}, [], "0.9999"),
    ("through", "cosh(x) <= exp(c*x^2/2)", {"x": "[0,inf)"}, [], "0.999"),
    ("let", "c/(n + 1) < log(1 + 1/n)", {"n": "[1,inf)"}, [], "1.0001"),
    ("put", "x + y >= 2*c", {"x": "(0,inf)", "y": "(0,inf)"}, ["x*y == 1"], "1.0001"),
    ("fact", "Phi(-x) <= c*exp(-x^2/2)/x/sqrt(2*pi)", {"x": "[1,inf)"}, [], "0.999"),
    ("needs", "1/(x^2 - x + c/3) <= 12", {"x": "[0,1]"}, [], "0.9999"),
    ("given", "c*x >= y", {"x": "[0,1]", "y": "[0,x]"}, [], "0.9999"),
    ("induct", "sum(1/k^2, k, 1, n) <= 2*c - 1/n", {"n": "int[1,inf)"}, [], "0.999"),
    ("last-term", "sum(k, k, 1, n) == c*n*(n + 1)/2", {"n": "int[1,inf)"}, [], "1.0001"),
    ("witness", "sup(x*t - t^2/2, t, 0, 4) >= c*x^2/2", {"x": "[1,2]"}, [], "1.0001"),
    ("every", "sup(x*t - t^2/2, t, 0, 4) <= c*x^2/2", {"x": "[1,2]"}, [], "0.9999"),
]


@pytest.mark.parametrize(("rule", "claim", "ranges", "given", "false"), FAMILIES)
def test_a_proof_does_not_carry_over_to_a_false_twin(rule, claim, ranges, given, false):
    proof = prove(claim, {**ranges, "c": 1}, given=given, timeout=120).certificate
    assert any(step.startswith(rule) for steps in proof["trees"] for step in steps)
    assert prove(claim, {**ranges, "c": false}, given=given, timeout=120).verdict == "fails"
    problem = read_problem(load_claim(claim, given), {**ranges, "c": false})
    with pytest.raises(StepError):
        for root, steps in zip(root_tasks(problem), proof["trees"], strict=True):
            left_open(root, steps)


def left_open(task, steps):
    tasks = [task]
    for step in steps:
        tasks += reversed(apply_step(tasks.pop(), step))
    return tasks
