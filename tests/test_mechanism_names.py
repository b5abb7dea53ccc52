"""No code outside a mechanism's module tests its name or its class: it asks the mechanism."""

import ast
import re
from pathlib import Path

import pytest

import verifybound
from verifybound.accounting.event_data import KINDS
from verifybound.core.privacy.events import Between, Composed, Repeated, Stage

PACKAGE = Path(verifybound.__file__).parent
# These four only arrange other events.
MECHANISMS = set(KINDS.values()) - {Between, Composed, Repeated, Stage}
BY_NAME = {kind.name: kind for kind in MECHANISMS}
BY_CLASS = {kind.__name__: kind for kind in MECHANISMS}
WORDS = re.compile(
    rf"[\"']({'|'.join(BY_NAME)})[\"']|\b({'|'.join(BY_CLASS)}|Stage\.mechanism)\b", re.IGNORECASE
)


def named(node, aliases):
    """The mechanisms that an operand stands for. A call, as in Gaussian(1), is a value."""
    match node:
        case ast.Constant(str(text)):
            return {BY_NAME.get(text.lower())} - {None}
        case ast.Attribute(ast.Name("Stage"), "mechanism"):
            return {BY_NAME[Stage.mechanism]}
        case ast.Attribute(owner, "name" | "__name__" | "assumes" | "premise" | "cites"):
            return named(owner, aliases)
        case ast.Name(word) | ast.Attribute(attr=word):
            return {BY_CLASS[word]} if word in BY_CLASS else aliases.get(word, set())
        case ast.Tuple(parts) | ast.List(parts) | ast.Set(parts):
            return set().union(*(named(part, aliases) for part in parts))
        case ast.BinOp(left, _, right):
            return named(left, aliases) | named(right, aliases)
    return set()


def operands(node):
    match node:
        case ast.Compare(left, _, others):
            return [left, *others]
        case ast.Call(ast.Name("isinstance" | "issubclass"), [_, kinds]):
            return [kinds]
        case ast.Call(ast.Attribute(attr="startswith" | "endswith"), [text]):
            return [text]
        case ast.MatchValue(value) | ast.MatchClass(value):
            return [value]
    return []


def name_tests(source, module):
    tree, aliases = ast.parse(source), {}
    for statement in tree.body:
        match statement:
            case ast.Assign([ast.Name(alias)], value):
                aliases[alias] = named(value, aliases)
    return [
        f"{module}:{node.lineno}: {ast.unparse(node)}"
        for node in ast.walk(tree)
        for operand in operands(node)
        if any(kind.__module__ != module for kind in named(operand, aliases))
    ]


def test_no_module_tests_the_name_of_anothers_mechanism():
    sources = {
        ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts): path.read_text("utf-8")
        for path in PACKAGE.rglob("*.py")
    }
    assert {kind.__module__ for kind in MECHANISMS} < sources.keys()
    suspects = ((text, module) for module, text in sources.items() if WORDS.search(text))
    assert [line for suspect in suspects for line in name_tests(*suspect)] == []


@pytest.mark.parametrize(
    "source",
    [
        'mechanism == "gaussian"',
        "mechanism.lower() not in ('x', 'Laplace')",
        "mechanism != Stage.mechanism",
        "name in KNOWN - {Stage.mechanism}",
        "scheme == events.FixedSize.name",
        "assumed == [Poisson.assumes]",
        "isinstance(step, Zcdp | Stage)",
        "type(noise) is not Gaussian",
        'name.startswith("discrete-laplace")',
        "match step:\n case Shuffled(): pass",
        'match name:\n case "zcdp": pass',
        "USUAL = Gaussian.name\nname == USUAL",
    ],
)
def test_the_scan_sees_each_way_to_ask(source):
    assert WORDS.search(source)
    assert len(name_tests(source, "verifybound.elsewhere")) == 1


def test_a_mechanism_may_know_itself():
    assert not name_tests('name == "gaussian"', BY_NAME["gaussian"].__module__)
