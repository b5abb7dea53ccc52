import math
from fractions import Fraction

import mpmath
import numpy as np
import pytest

from verifybound.estimates.betting import mean_estimate
from verifybound.ranks import study, workers
from verifybound.ranks.drank import drank
from verifybound.ranks.least_noise import least_scale
from verifybound.ranks.vocabulary import Vocabulary
from verifybound.runtime.errors import InputError
from verifybound.runtime.executor import open_executor

MATRIX = np.random.default_rng(0).standard_normal((101, 8)).astype(np.float32)
# Its L1 diameter is 14, its L2 diameter 10, and its largest L1 norm 8.
SMALL = np.array([[-3, -3], [3, 5], [0, 1]])
LINE = [[0], [1]]


def only(result):
    (row,) = result.results
    return row


@pytest.mark.parametrize(
    ("noise", "crossing"),
    [("laplace", math.exp(-0.5 / 0.7) / 2), ("gaussian", math.erfc(0.5 / 0.7 / 2**0.5) / 2)],
)
@pytest.mark.parametrize(("variant", "weight"), [("noisy", 1), ("decoded", 0.5)])
def test_two_tokens_swap_when_the_noise_crosses_their_midpoint(noise, crossing, variant, weight):
    row = only(drank(LINE, scale=0.7, noise=noise, variant=variant, trials=300))
    assert row.low < weight * crossing < row.high < row.low + 0.03
    assert row.recovered == pytest.approx(1 - row.d_rank / weight)


def test_mixing_without_noise_follows_the_binomial_law():
    def rows(**options):
        return drank(LINE, batch_size="2,3,4", tokens=[0], trials=20000, **options).results

    # Token 0 loses if most of the batch is token 1, or, in a sum, if any of it is.
    for found, chances in (
        (rows(), [0, 1 / 4, 1 / 8]),
        (rows(prefixes=True), [0, 1 / 4, 1 / 4]),
        (rows(mixing="sum"), [1 / 2, 3 / 4, 7 / 8]),
    ):
        for row, chance in zip(found, chances, strict=True):
            assert row.low <= chance <= row.high < row.low + 0.03
            assert row.epsilon.lower == math.inf


@pytest.mark.parametrize("metric", ["l1", "l2"])
@pytest.mark.parametrize("variant", ["noisy", "decoded"])
def test_own_vectors_follow_the_definitions(metric, variant):
    tokens = np.arange(50) * 2
    vectors = MATRIX[np.tile(tokens, 30)] + np.random.default_rng(1).laplace(0, 3, (1500, 8))

    def distances(points):
        return np.linalg.norm(MATRIX - points.astype(float)[:, None], int(metric[1]), axis=2)

    hidden, nearest = np.tile(tokens, 30), distances(vectors).argmin(axis=1)
    origins, others = (vectors, hidden) if variant == "noisy" else (MATRIX[hidden], nearest)
    found = distances(origins)
    ranks = (found < found[np.arange(1500), others][:, None]).sum(axis=1).tolist()
    shares = 2 * np.minimum(ranks, 50) if variant == "noisy" else np.array(ranks)

    row = only(drank(MATRIX, vectors=vectors, tokens=tokens, metric=metric, variant=variant))
    assert np.ravel(row.ranks).tolist() == ranks
    assert row.decoded == tuple(nearest[:50])
    assert row.d_rank == pytest.approx(shares.mean() / 101)
    assert row.recovered == np.mean(np.tile(tokens, 30) == nearest)
    assert row.epsilon is None


def test_a_sweep_shares_its_draws_with_each_single_run():
    sweep = drank(MATRIX, scale="2,0.5", batch_size=[3, 1], trials=20, seed=5).results
    settings = [(2, 3), (2, 1), (0.5, 3), (0.5, 1)]
    singles = [only(drank(MATRIX, scale=s, batch_size=k, trials=20, seed=5)) for s, k in settings]
    assert list(sweep) == singles
    assert only(drank(MATRIX, scale=2, trials=20, seed=6)).ranks != sweep[1].ranks


def test_on_shared_draws_more_noise_never_lowers_an_l2_rank():
    less, more = drank(Vocabulary(MATRIX, "l2"), scale=[1, 1.1]).results
    assert (np.array(more.ranks) >= less.ranks).all()
    assert more.d_rank > less.d_rank


def test_prefixes_take_the_largest_rank_so_far():
    plain = drank(MATRIX, scale=0.3, batch_size="1,2,3").results
    largest = only(drank(MATRIX, scale=0.3, batch_size=3, prefixes=True))
    assert np.array_equal(largest.ranks, np.max([row.ranks for row in plain], axis=0))


def test_every_token_of_a_long_text_is_decoded():
    tokens = np.arange(1500) % 101
    assert only(drank(MATRIX, scale=0, tokens=tokens)).decoded == tuple(tokens)


def test_the_first_tokens_are_joined_by_those_to_rank():
    result = drank(MATRIX, scale=1, tokens=[90, 3], first=10)
    alone = drank(MATRIX[[*range(10), 90]], scale=1, tokens=[10, 3])
    assert (result.vocabulary_size, result.tokens) == (11, (90, 3))
    assert only(result).ranks == only(alone).ranks
    assert drank(MATRIX, scale=0, tokens="all", first=5).tokens == (0, 1, 2, 3, 4)


@pytest.mark.parametrize("metric", ["l1", "l2"])
@pytest.mark.parametrize(("mixing", "divisor"), [("mean", 4), ("sum", 1)])
def test_the_laplace_budget_is_exact(metric, mixing, divisor):
    result = drank(SMALL, scale="0.3", batch_size=4, mixing=mixing, metric=metric, trials=1)
    row, noise = only(result), Fraction(3, 10) * divisor
    assert row.epsilon.lower == row.epsilon.upper == 14 / noise
    assert row.closed_form.lower == row.closed_form.upper == 16 / noise
    assert (result.budget.pair, result.budget.hypotheses) == ((0, 1), "met")


@pytest.mark.parametrize(("bound", "status"), [(8, "met"), ("8-1e-60", "unmet"), ("3*pi", "met")])
def test_the_closed_form_needs_r_to_bound_every_norm(bound, status):
    assert drank(SMALL, scale=1, norm_bound=bound, trials=1).budget.hypotheses == status


@pytest.mark.parametrize("scale", ["0.01", "5", "1000"])
def test_the_gaussian_budget_solves_the_exact_profile(scale):
    row = only(drank(SMALL, scale=scale, batch_size=2, noise="gaussian", delta="1e-6", trials=1))

    def delta(epsilon):
        e, sigma = mpmath.mpf(epsilon.numerator) / epsilon.denominator, mpmath.mpf(scale) * 2 / 10
        first, second = (mpmath.ncdf(sign / (2 * sigma) - e * sigma) for sign in (1, -1))
        return first - mpmath.exp(e) * second

    with mpmath.workdps(120):
        assert delta(row.epsilon.lower) >= mpmath.mpf("1e-6") >= delta(row.epsilon.upper)
    assert row.epsilon.has_digits(17)
    assert row.closed_form is None


@pytest.mark.parametrize("noise", ["laplace", "gaussian"])
def test_tokens_that_are_all_alike_need_no_noise(noise):
    assert only(drank(np.ones((3, 2)), scale=0, noise=noise, trials=1)).epsilon.upper == 0


def test_a_target_finds_the_least_scale_and_confirms_it_on_fresh_draws():
    result = drank(LINE, target="0.25", trials=100)
    (search,), fresh = result.searches, only(result)
    scale = search.scale.rational
    at, below = drank(LINE, scale=[scale, scale - Fraction(1, 1000)], trials=100).results
    assert below.d_rank < 0.25 <= at.d_rank == search.d_rank
    assert scale == pytest.approx(0.5 / math.log(2), rel=0.1)
    assert search.status == "confirmed"
    assert fresh.ranks != at.ranks


def test_a_target_can_be_out_of_reach_or_met_by_mixing_alone():
    result = drank(MATRIX, target="0.95")
    assert (result.searches[0].status, result.results) == ("unreachable", ())
    assert result.searches[0].d_rank == pytest.approx(0.75, abs=0.05)
    assert drank(MATRIX, target="0.1", batch_size=16).searches[0].scale.rational == 0


def test_a_scale_that_fresh_draws_refute_is_not_confirmed(monkeypatch):
    monkeypatch.setattr(study, "least_scale", lambda *_: (Fraction(1, 100), 0.5))
    assert drank(MATRIX, target="0.5").searches[0].status == "unconfirmed"


@pytest.mark.parametrize("least", ["0.00000123", "0.1", "0.999", "1", "45600"])
def test_the_search_finds_a_known_step(least):
    assert least_scale(lambda scale: scale >= Fraction(least), 0.5, 1.0) == (Fraction(least), 1)


@pytest.mark.parametrize("chances", [[0.02] * 60, [0.5] * 60, [0.0, 0.9, 0.3] * 20])
def test_intervals_cover_the_mean_of_unlike_draws(chances):
    draws = np.random.default_rng(0).random((150, 60)) < chances
    intervals = [mean_estimate(values.astype(float), 0.1) for values in draws]
    assert np.mean([np.mean(chances) in interval for interval in intervals]) >= 0.9
    assert max(interval.high - interval.low for interval in intervals) < 0.5


def test_an_interval_with_no_spread_is_no_narrower_than_the_exact_binomial_one():
    found = mean_estimate(np.zeros(1000), 0.01)
    assert found.low == 0
    assert 1 - 0.005**0.001 < found.high < 0.008


def test_workers_and_a_journal_give_the_serial_result(tmp_path, monkeypatch):
    path, journal = tmp_path / "e.npy", tmp_path / "journal"
    np.save(path, MATRIX)
    options = {"scale": "1,2", "batch_size": "1,3", "text": "4 99", "first": 50, "trials": 600}
    serial = drank(path, **options)
    with open_executor(jobs=2, resume=journal) as executor:
        assert drank(path, executor=executor, **options) == serial
        monkeypatch.setattr(workers, "LARGEST_SENT_BYTES", 0)
        assert drank(path, executor=executor, **options) == serial

    with monkeypatch.context() as patch, open_executor(resume=journal) as executor:
        patch.delattr(Vocabulary, "ranks_and_recovered")
        assert drank(path, executor=executor, **options) == serial
    np.save(path, 2 * MATRIX)
    with open_executor(resume=journal) as executor:
        changed = drank(path, executor=executor, **options)
    assert changed == drank(path, **options)
    assert changed.results[0].ranks != serial.results[0].ranks


def test_a_worker_refuses_a_file_that_has_changed(tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "LARGEST_SENT_BYTES", 0)
    np.save(tmp_path / "e.npy", MATRIX + 1)
    recipe = workers.Recipe(str(tmp_path / "e.npy"), None, None)
    arrive, arguments = workers.Shipment(Vocabulary(MATRIX), recipe, 1).__reduce__()
    with pytest.raises(InputError, match="other values"):
        arrive(*arguments).open()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"scale": None}, "exactly one of"),
        ({"target": 0.1}, "exactly one of"),
        ({"scale": -1}, "scale must be at least 0"),
        ({"scale": float("nan")}, "scale"),
        ({"batch_size": "1,0"}, "batch_size must be at least 1"),
        ({"batch_size": 1.5}, "whole number"),
        ({"batch_size": 10**9}, "limit"),
        ({"trials": 0}, "trials"),
        ({"trials": 10**7}, "limit"),
        ({"seed": -1}, "seed"),
        ({"confidence": 1}, "confidence"),
        ({"variant": "april"}, "noisy or decoded"),
        ({"delta": 0.1}, "Gaussian"),
        ({"noise": "gaussian", "norm_bound": 1}, "Laplace"),
        ({"tokens": [101]}, "token 101 is outside"),
        ({"tokens": "one"}, "row numbers"),
        ({"text": "hello"}, "no tokenizer"),
        ({"text": " "}, "no tokens"),
        ({"text": "1", "tokens": [1]}, "not both"),
        ({"scale": None, "vectors": MATRIX}, "the text or the tokens"),
        ({"scale": None, "vectors": MATRIX, "tokens": [1, 2]}, "101 vectors for 2 tokens"),
        ({"scale": None, "vectors": MATRIX, "batch_size": 2}, "as they are"),
    ],
)
def test_bad_options_are_refused(options, cause):
    with pytest.raises(InputError, match=cause):
        drank(MATRIX, **{"scale": 1, **options})
