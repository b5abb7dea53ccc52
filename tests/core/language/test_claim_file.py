import contextlib
import random
from pathlib import Path

import pytest

from verifybound import InputError, catalogue, check, load_claim
from verifybound.core.language.claim_file import claim_from_data, claim_from_toml, claim_to_data

SAMPLE = Path(__file__).parents[2] / "formats" / "claim-1.toml"
TEXT = SAMPLE.read_text()


def test_the_first_format_opens_whole():
    claim = load_claim(SAMPLE)
    assert (claim.title, claim.source, claim.assumptions) == ("A sample", "None", ("Nothing",))
    assert claim.identities == ("double == x + x",)
    assert claim.tests == ({"values": {"x": 3, "n": 0}},)
    assert str(claim.variables["n"].range) == "int[0,9]"
    result = check(claim, {"x": 1, "n": 0})
    assert (result.verdict, result.hypotheses, result.lhs.lower) == ("fails", "unmet", 2)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252"])
def test_as_windows_saves_it(tmp_path, encoding):
    path = tmp_path / "saved.toml"
    path.write_bytes(TEXT.replace("None", "Rényi").replace("\n", "\r\n").encode(encoding))
    assert load_claim(path).source == "Rényi"


def test_a_toml_float_keeps_all_its_digits():
    claim = claim_from_toml(
        'version = 1\nclaim = "c > 0.1"\n[constants]\nc = 0.10000000000000000001'
    )
    assert check(claim).verdict == "holds"


@pytest.mark.parametrize("claim", [*catalogue().values(), load_claim(SAMPLE), load_claim("x < y")])
def test_a_claim_survives_as_data(claim):
    assert claim_from_data(claim_to_data(claim)) == claim


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("version = 1", "", "version is missing"),
        ("version = 1", "version = 3", "version '3' is unknown"),
        ("hypotheses =", "hypothesis =", "did you mean hypotheses"),
        ("[constants]", '[constants]\nhypotheses = ["x > 5"]', "move it above"),
        ('claim = "double <= c*x^2 + n"', "", "inequality is missing"),
        ("c*x^2", "c*z^2", "'z' is not a declared variable"),
        ('"2*x"', '"2*double"', "depends on itself"),
        ('double = "', 'x = "1"\ndouble = "', "declared twice"),
        ("c = 1.0", "pi = 3\nc = 1", "cannot be the name"),
        ("+ n", "+ sum(n, n, 1, 2)", "both a variable and the index"),
        ('"(0,inf)"', "[0, 1]", "must be text"),
        ("title = ", "title ", "not valid TOML"),
    ],
)
def test_a_broken_file_names_its_cause(old, new, cause):
    with pytest.raises(InputError, match=cause):
        claim_from_toml(TEXT.replace(old, new))


def test_any_edit_is_read_or_refused():
    chance = random.Random(0)
    for start in [0, len(TEXT), *chance.choices(range(len(TEXT)), k=200)]:
        inserted = "".join(chance.choices('"[]{}=,.\n1x(', k=chance.randint(0, 4)))
        edited = TEXT[:start] + inserted + TEXT[start + chance.randint(0, 12) :]
        with contextlib.suppress(InputError):
            assert claim_from_toml(edited).conclusions


def test_the_second_format_opens_whole():
    claim = load_claim(SAMPLE.with_name("claim-2.toml"))
    assert list(claim.variables) == ["u", "b"]
    result = check(claim, {"u": 1, "b": 2})
    assert (result.verdict, result.hypotheses) == ("holds", "met")
    # h(1) + 1/2 + exp(-1/2) - 1
    assert float(result.comparisons[0].rhs.lower) == pytest.approx(0.49282502083252)
    data = claim_to_data(claim)
    assert data["version"] == 2
    assert claim_from_data(data).conclusions == claim.conclusions
    assert claim_to_data(load_claim(SAMPLE))["version"] == 1


@pytest.mark.parametrize(
    ("statement", "definitions"),
    [
        ("f(2) == 2 + 10*x", {"f(x)": "x + g", "g": "10*x"}),
        ("f(x, 1) == x - 1", {"f(y, x)": "y - x"}),
        ("sum(f(k), k, 1, 2) == 9 + 0*x", {"f(n)": "sum(n*k, k, 1, 2)"}),
        ("sum(term, k, 1, 3) == 6*x", {"term": "k*x"}),
        ("area(x) < 2*x", {"area(u)": "integral(x, x, 0, u)"}),
        ("kl(x, 1) == x + 1", {"kl(q, p)": "q + p"}),
        ("mean(P) == x/4", {"mean(Q)": "expect(y, y, Q)", "P": "bernoulli(x/4)"}),
    ],
)
def test_a_definition_means_what_it_says_wherever_it_is_used(statement, definitions):
    claim = claim_from_data({"version": 2, "claim": statement, "definitions": definitions})
    assert check(claim, {"x": 3})


@pytest.mark.parametrize(
    ("statement", "definitions", "message"),
    [
        ("f(x) > 0", {"f(u)": "g(u)", "g(u)": "f(u - 1)"}, "depends on itself"),
        ("f(x, x) > 0", {"f(u)": "u"}, "f takes 1 argument, not 2"),
        ("f(x) > 0", {"f(u, u)": "u"}, "parameter twice"),
        ("f(x) > 0", {"f(2)": "1"}, "cannot be the name"),
        ("f(x) > 0", {"f(u)": "u", "f(v)": "v"}, "declared twice"),
        ("P > x", {"P": "normal(0, 1)"}, "not a number"),
        ("integral(g, x, 0, 1) > x", {"g": "x^2"}, "both a variable and"),
        (
            "f30(x) > 0",
            {"f0(u)": "u", **{f"f{i + 1}(u)": f"f{i}(u)*f{i}(u)" for i in range(30)}},
            "limit",
        ),
    ],
)
def test_a_bad_definition_names_its_cause(statement, definitions, message):
    with pytest.raises(InputError, match=message):
        claim_from_data({"version": 2, "claim": statement, "definitions": definitions})
