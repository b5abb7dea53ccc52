"""rdp and sgld."""

from fractions import Fraction

import pytest

from tests.known_values import DIVERGENCES

GERMAN = "--dataset-size 400 --batch-size 32 --epochs 30 --step-size 1e-3 --halve-every 5"


def contains(enclosure, value, slack=0):
    low, high = Fraction(enclosure["lower"]), Fraction(enclosure["upper"])
    return low - slack <= value <= high + slack


@pytest.mark.parametrize(("order", "rate", "noise", "reverse", "value"), DIVERGENCES[::3])
def test_rdp_prints_thirty_digits_rounded_outward(cli, order, rate, noise, reverse, value):
    options = f"--sample-rate {rate} --noise-multiplier {noise} --orders {order} --digits 30"
    (found,) = cli("rdp", *options.split(), *["--reverse"] * reverse, "--json").json["results"]
    assert contains(found["rdp"], Fraction(value))
    assert Fraction(found["rdp"]["upper"]) / Fraction(found["rdp"]["lower"]) - 1 < 1e-28


def test_rdp_echoes_the_run_that_it_derived(cli):
    options = "--dataset-size 60000 --batch-size 256 --epochs 60 --noise-multiplier 1 --orders 2"
    found = cli("rdp", *options.split(), "--json").json
    assert (Fraction(found["sample_rate"]), found["steps"]) == (Fraction(256, 60000), 14063)
    assert "Poisson" in found["sampling"]


def test_sgld_gives_the_printed_bounds_and_a_preset_gives_the_same(cli):
    found = cli("sgld", *GERMAN.split(), "--gradient-bound", "1", "--json").json
    total = sum(Fraction(1, 1000) / 2 ** (t * 32 // 400 // 5) for t in range(375))
    assert found["steps"] == 375
    for entry in found["results"]:
        assert contains(entry["bound"], Fraction(entry["order"]) * total / 400**2)
        assert (entry["verdict"], entry["hypotheses"]) == ("holds", "unmet")
    assert contains(found["generalization"]["stability"], (2 * total) ** 0.5 / 400, slack=1e-17)
    assert cli("sgld", "--preset", "german-credit", "--json").json == found


def test_sgld_words_a_failure_as_one_of_the_proof(cli):
    options = "--dataset-size 1000 --batch-size 10 --steps 5 --step-size 200 --gradient-bound 1"
    outcome = cli("sgld", *options.split(), "--orders", "32")
    assert outcome.status == 1
    assert "last iterate" in " ".join(outcome.out.split())


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("rdp --sample-rate 1.5 --noise-multiplier 1 --orders 2", "sample_rate"),
        ("rdp --sample-rate 0.1 --noise-multiplier nan --orders 2", "noise_multiplier"),
        ("rdp --sample-rate 0.1 --noise-multiplier 1 --orders 0", "order"),
        ("rdp --dataset-size 10 --batch-size 11 --noise-multiplier 1 --orders 2", "batch"),
        (f"sgld {GERMAN}", "gradient_bound"),
        ("sgld --preset germn", "germn"),
        ("sgld --preset adult --step-size -1", "step_size"),
    ],
)
def test_bad_input_gets_one_line_that_names_the_cause(cli, line, cause):
    cli(*line.split()).assert_refused(cause)
