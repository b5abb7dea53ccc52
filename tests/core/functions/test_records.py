"""Every record, against its mpmath twin. A new function is tested here without a new line."""

import math
import random
from fractions import Fraction
from functools import cache
from pathlib import Path

import pytest
import sympy

from verifybound.claims.symbolic.convert import to_sympy
from verifybound.claims.twins import NoValueError, Twin, exact
from verifybound.core.functions.derivative import derivative
from verifybound.core.functions.evaluate import Evaluator, sign_verdict
from verifybound.core.functions.records import NoDerivativeError, UndefinedError
from verifybound.core.functions.registry import BINDINGS, FUNCTIONS, OPERATORS
from verifybound.core.functions.series import Expansion
from verifybound.core.functions.templates import closed_form, filled, filled_comparisons
from verifybound.core.language.tree import Call, Name
from verifybound.core.rigor.balls import enclose, precision
from verifybound.core.rigor.interval import Interval

RECORDS = [record for record in FUNCTIONS.values() if record.mpmath]
each_record = pytest.mark.parametrize("record", RECORDS, ids=lambda record: record.name)
SLACK = Fraction(1, 10**17)


def call_of(record):
    return Call(record.name, tuple(map(Name, record.names)))


def draw(chance, parameter):
    """Small numbers, whole ones, and some close to an end of the domain."""
    ends = [e for e in parameter.allowed.rational_ends() if e is not None] if parameter else []
    while True:
        value = Fraction(chance.randint(-24, 40), chance.choice((1, 8, 8, 32)))
        if ends and chance.random() < 0.2:
            value = Fraction(str(chance.choice(ends))) + value / 2 ** chance.choice((8, 16))
        if parameter is None:
            return value
        value = Fraction(round(value / 4)) if parameter.whole else value
        if Interval.exactly(value).is_within(parameter.allowed):
            return value


@cache
def drawn(name):
    record, chance = FUNCTIONS[name], random.Random(name)
    count = 2 if "subsampled" in name or record.twin_cost > 100 else 30
    node, parameters, found = call_of(record), record.parameters or [None] * len(record.names), []
    for _ in range(50 * count):
        point = {x: draw(chance, p) for x, p in zip(record.names, parameters, strict=True)}
        if is_defined(node, point) and (value := twin(node, point)) is not None:
            found.append((point, value))
        if len(found) == count:
            return found
    pytest.fail("too few points in the domain")


def points(record, count):
    """Points at which the function is defined, each with the twin's value."""
    return drawn(record.name)[:count]


def is_defined(node, point):
    try:
        return at(point).is_total(node)
    except UndefinedError:
        return False


def twin(node, point):
    # A quadrature is dear. A second difference loses 18 digits, and is held to 5.
    evaluator = Twin(28 if "subsampled" in node.function else 40)
    try:
        return exact(evaluator.value(node, {x: evaluator.number(v) for x, v in point.items()}))
    except NoValueError:
        return None


def at(point):
    return Evaluator({name: Interval.exactly(value) for name, value in point.items()})


def holds(enclosure, value, slack=SLACK):
    if enclosure.lower <= value <= enclosure.upper:
        return True
    margin = slack * (abs(value) + SLACK)
    return enclosure.lower - margin <= value <= enclosure.upper + margin


@pytest.fixture(autouse=True)
def bits():
    with precision(120):
        yield


@each_record
def test_enclosures_contain_the_twin_at_points_and_over_boxes(record):
    node, chance = call_of(record), random.Random(0)
    for point, value in points(record, 30):
        found = at(point).value(node).enclosure()
        assert holds(found, value)
        assert found.width <= (1 + abs(value)) / 10**9
        reach = [0, Fraction(1, 1000), Fraction(1, 3), 5]
        box = {
            name: Interval.between(x - chance.choice(reach), x + chance.choice(reach))
            for name, x in point.items()
        }
        assert holds(Evaluator(box).value(node).enclosure(), value)


@pytest.mark.parametrize(
    "record",
    [r for r in RECORDS if not r.mechanism and "ratio" not in r.name and r.names],
    ids=lambda record: record.name,
)
def test_wide_and_unbounded_boxes_contain_the_values_all_across_them(record):
    node, chance = call_of(record), random.Random(1)
    found = points(record, 12)
    for _ in range(25):
        some, box = chance.sample(found, min(3, len(found))), {}
        for name in record.names:
            ends = sorted(point[name] for point, _ in some)
            low = chance.choice((ends[0], ends[0], ends[0] - Fraction(1, 2**30), -math.inf))
            high = chance.choice((ends[-1], ends[-1], ends[-1] + Fraction(1, 2**30), math.inf))
            box[name] = Interval.between(low, high, low != ends[0], high != ends[-1])
        over = Evaluator(box).value(node).enclosure()
        assert all(holds(over, value) for _, value in some), box


@each_record
def test_other_forms_are_defined_and_equal(record):
    node = call_of(record)
    for point, value in points(record, 12):
        evaluator = at(point)
        forms = [closed_form(node, evaluator.value, unfold) for unfold in (False, True)]
        forms += [filled(text, node) for text in (record.ratio, record.reflection) if text]
        for form in filter(None, forms):
            assert evaluator.is_total(form)
            assert holds(evaluator.value(form).enclosure(), value)
        if record.square:
            assert holds(evaluator.value(filled(record.square, node)).enclosure(), value**2)
        if record.ball:
            assert holds(
                enclose(record.ball(*(v.ball() for v in evaluator.variables.values()))), value
            )


@each_record
def test_derivatives_and_series_agree_with_differences_of_the_twin(record):
    node, step = call_of(record), Fraction(1, 2**30)
    for point, value in points(record, 6):
        for name in record.names:
            try:
                slope = derivative(node, name)
            except NoDerivativeError:
                continue
            if not is_defined(slope, point):
                continue
            near = [twin(node, {**point, name: point[name] + k * step}) for k in (-1, 1)]
            if None in near:
                continue
            first, second = (near[1] - near[0]) / (2 * step), (sum(near) - 2 * value) / step**2
            noise = Fraction(1, 10**14) * (1 + abs(value))
            found = at(point).value(slope).enclosure()
            assert abs(first) < noise or holds(found, first, Fraction(1, 10**5))
            try:
                terms = Expansion(at(point).variables, name, 3).coefficients(node)
            except NoDerivativeError:
                continue
            for term, expected in zip(terms, (value, first, second / 2), strict=True):
                assert abs(expected) < noise or holds(enclose(term), expected, Fraction(1, 10**5))


@pytest.mark.parametrize("record", [r for r in RECORDS if r.sympy], ids=lambda r: r.name)
def test_the_sympy_twin_has_the_same_value(record):
    for point, value in points(record, 3):
        symbols = {name: sympy.Rational(x) for name, x in point.items()}
        found = to_sympy(call_of(record), symbols, evaluate=True)
        assert float(found.evalf(30)) == pytest.approx(float(value), rel=1e-12)


@each_record
def test_what_a_record_states_is_true(record):
    node, found = call_of(record), points(record, 20)
    tested = set()
    if record.increasing:
        ordered = sorted({(*point.values(), value) for point, value in found})
        assert [pair[1] for pair in ordered] == sorted(pair[1] for pair in ordered)
    for point, _ in found:
        if record.undoes and is_defined(inner := Call(record.undoes, node.arguments), point):
            assert holds(at(point).value(Call(record.name, (inner,))).enclosure(), *point.values())
        for fact in record.facts.values():
            links = filled_comparisons(fact.conditions, node)
            if all(sign_verdict(at(point).value(link.gap), link.sign) for link in links):
                for link in filled_comparisons(fact.statement, node):
                    try:
                        gap = at(point).value(link.gap)
                    except UndefinedError:
                        pytest.fail(f"{link.text} is undefined at {point}")
                    assert sign_verdict(gap, link.sign) is not False
                    if gap.enclosure().width < SLACK:
                        tested.add(fact)
    assert tested == set(record.facts.values())


def test_the_manual_lists_every_record():
    manual = (Path(__file__).parents[3] / "docs" / "claims.md").read_text("utf-8")
    rows = [
        f"| `{record.signature}` | {record.about} |"
        for record in (*FUNCTIONS.values(), *BINDINGS.values())
        if record.name not in OPERATORS and not record.name.startswith("_")
    ]
    table = "\n".join(rows)
    assert table in manual, f"the table of functions in docs/claims.md should be:\n{table}"
