import math

import pytest

from verifybound.report.plot import plot

pytest.importorskip("matplotlib")


def test_the_data_behind_a_curve(cli):
    points = cli("plot", "sgld.lemma1", "lam=2,32", "tau=0.01", "s2=1", "--json").json["points"]
    assert [(p["verdict"], p["hypotheses"]) for p in points] == [
        ("holds", "met"),
        ("fails", "unmet"),
    ]
    exact, bound = map(float, points[0]["sides"].values())
    assert (exact, bound) == (pytest.approx(math.log1p(1e-4 * math.expm1(1)), rel=1e-5), 4e-4)


def test_both_sides_are_drawn_with_a_gap_where_one_is_undefined():
    left, right = plot("1/x <= x^2", {"x": "-1..2"}).axes[0].lines
    assert list(right.get_ydata()) == [1, 0, 1, 4]
    assert list(left.get_ydata()) == pytest.approx([-1, math.nan, 1, 0.5], nan_ok=True)


def test_a_map_puts_each_verdict_in_its_place():
    from verifybound.report.plot_drawing import REGIONS

    figure = plot("x <= 1/y", {"x": [0, 5], "y": "(-1,2]"}, given="y < 2", points=3)
    codes = figure.axes[0].collections[0].get_array().reshape(3, 2)
    assert [[list(REGIONS)[code] for code in row] for row in codes] == [
        ["undecided", "undecided"],
        ["holds", "fails"],
        ["not covered, holds", "not covered, fails"],
    ]
    assert figure._repr_png_().startswith(b"\x89PNG")


@pytest.mark.parametrize("name", ["f.pdf", "f.svg"])
def test_a_figure_has_the_same_bytes_each_time_and_any_title(cli, tmp_path, name):
    (claim := tmp_path / "c.toml").write_text("version = 1\nclaim = 'x < 2'\ntitle = '$\\bad$'")
    copies = []
    for _ in range(2):
        assert cli("plot", claim, "x=1..3", "-o", tmp_path / name).status == 0
        copies.append((tmp_path / name).read_bytes())
    assert copies[0] == copies[1]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["x=1", "--json"], "one or two variables must vary"),
        (["x=[1,inf)", "--json"], "finite rational ends"),
        (["x=1..3", "z=1", "--json"], "unknown variable 'z'"),
        (["x=1..3"], "give -o FILE"),
        (["x=1..3", "-o", "f.doc"], "a figure is"),
    ],
)
def test_bad_input(cli, words, cause):
    cli("plot", "x < 2", *words).assert_refused(cause)
