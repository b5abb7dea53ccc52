"""Each kernel against a plain NumPy twin that draws the same samples."""

import functools
from fractions import Fraction

import numpy as np
import pytest

from verifybound.audits.sampling.batches import Batches
from verifybound.audits.sampling.gaussian import plan_gaussian
from verifybound.audits.sampling.laplace import plan_laplace
from verifybound.audits.sampling.mixture import plan_mixture
from verifybound.runtime.compiled import PATHS, kernel_level

every_path = pytest.mark.parametrize("level", range(kernel_level() + 1), ids=PATHS.__getitem__)
both_directions = pytest.mark.parametrize("reverse", [False, True])

ORDERS = tuple(map(Fraction, ["0.2", "0.5", "0.9", "2", "4.5"]))
SEED = 0x123456789ABCDEF
# A start past 2^32 counters, and a count that ends in the middle of a vector.
DRAWS = (SEED, 2**34, 1003)
SAMPLES = np.arange(DRAWS[1], DRAWS[1] + DRAWS[2], dtype=np.uint64)
HALF = np.uint64(2**32)


def philox(counter, stream):
    (b, a), (d, c) = divmod(counter, HALF), divmod(np.uint64(stream), HALF)
    for turn in range(10):
        first_key = np.uint64((SEED + turn * 0x9E3779B9) % 2**32)
        second_key = np.uint64(((SEED >> 32) + turn * 0xBB67AE85) % 2**32)
        first, second = a * np.uint64(0xD2511F53), c * np.uint64(0xCD9E8D57)
        a, c = (second // HALF) ^ b ^ first_key, (first // HALF) ^ d ^ second_key
        b, d = second % HALF, first % HALF
    return a + b * HALF, c + d * HALF


def uniform(words, bits):
    return (words % np.uint64(2**bits) + 0.5) / 2**bits


def draw_points(proposal):
    block, place = divmod(SAMPLES, np.uint64(256))
    words = np.where(place < 128, *philox(block * np.uint64(128) + place % np.uint64(128), 0))
    slots = words // np.uint64(2**64 // len(proposal.slots))
    left, width, log_weight, component = proposal.cells[proposal.slots[slots]].T
    points = left + width * uniform(words, 40)
    return points, log_weight - points**2 / 2, component.astype(int)


def subsampled(rate, exponents):
    return np.logaddexp(np.log(rate.left_out), np.log(rate.taken) + exponents)


def term_values(term, log_weights, losses):
    power, octave, centred, mirrored = term
    if mirrored:
        log_weights, losses = log_weights + losses, -losses
    scaled = log_weights - octave * np.log(2)
    plain, first, powered = map(np.exp, (scaled, scaled + losses, scaled + power * losses))
    return powered - centred * (plain + power * (first - plain))


def assert_sums(found, values):
    values = np.array(values)
    expected = np.stack([values.sum(axis=-1), (values**2).sum(axis=-1)], axis=-1)
    np.testing.assert_allclose(found, expected, rtol=1e-9)


@every_path
@both_directions
@pytest.mark.parametrize(("rate", "sigma"), [("0.05", "1.1"), ("0.999", "0.1")])
def test_gaussian(level, reverse, rate, sigma):
    sampler = plan_gaussian(Fraction(rate), Fraction(sigma), ORDERS, 1, reverse)
    points, log_weights, _ = draw_points(sampler.proposal)
    losses = subsampled(sampler.rate, sampler.shift * points - sampler.shift**2 / 2)
    values = [term_values(term, log_weights, losses) for term in sampler.table]
    assert_sums(sampler.draw(level, DRAWS).sums, values)
    assert np.abs(values).max() <= 1


def draw_normals(dimensions):
    pairs = np.arange((dimensions + 1) // 2, dtype=np.uint64)
    low, high = (
        uniform(words >> np.uint64(12), 52)
        for words in philox(pairs[None, :], SAMPLES[:, None] + np.uint64(1))
    )
    both = np.sqrt(-2 * np.log(low)) * np.exp(2j * np.pi * high)
    return both.view(np.float64)[:, :dimensions]


@functools.cache
def mixture_and_twin(reverse, spread):
    generator = np.random.default_rng(3)
    means, shifts = generator.normal(size=(300, 3)), generator.normal(size=(300, 3)) / 2
    means[256:] += spread
    log_masses = np.log(generator.dirichlet(np.ones(300)))
    batches = Batches(log_masses, means, shifts, enumerated=True)
    sampler = plan_mixture(batches, Fraction(1, 5), ORDERS, reverse)

    points, log_weights, drawn = draw_points(sampler.proposal)
    along = shifts[drawn] / np.linalg.norm(shifts[drawn], axis=1, keepdims=True)
    noise = draw_normals(3)
    outputs = means[drawn] + noise + (points - (noise * along).sum(axis=1))[:, None] * along
    without, joined = (
        log_masses - sum((outputs[:, [i]] - centres[:, i]) ** 2 for i in range(3)) / 2
        for centres in (means, means + shifts)
    )
    own = np.arange(len(drawn)), drawn
    offset = log_weights - without[own]
    whole, whole_joined = (np.logaddexp.reduce(logs, axis=1) for logs in (without, joined))
    values, losses = [], subsampled(sampler.rate, joined - without)
    for term in sampler.table:
        parts = term_values(term, without + offset[:, None], losses)
        mixed = term_values(term, whole + offset, subsampled(sampler.rate, whole_joined - whole))
        values.append(parts[own] * mixed / np.where(parts[own], parts.sum(axis=1), 1))
    return sampler, values


@every_path
@both_directions
@pytest.mark.parametrize("spread", [0, 40])
def test_mixture(level, reverse, spread):
    sampler, values = mixture_and_twin(reverse, spread)
    assert_sums(sampler.draw(level, DRAWS).sums, values)
    assert np.abs(values).max() <= 1


@every_path
def test_laplace(level):
    sampler = plan_laplace((Fraction(1, 10), Fraction(1), Fraction(12)), ORDERS)
    values, total_loss = [], 0
    for coordinate, shift in enumerate(sampler.shifts):
        first, second = (uniform(words, 52) for words in philox(SAMPLES, coordinate))
        noise = np.where(first < 0.5, -np.log(2 * first), np.log(2 - 2 * first))
        total_loss += np.abs(noise - shift) - np.abs(noise)
        choices = [second < 1 / 3, second < 2 / 3]
        outputs = np.select(choices, [noise, shift - noise], shift * (3 - 3 * second))
        p, q = np.exp(-np.abs(outputs)) / 2, np.exp(-np.abs(outputs - shift)) / 2
        proposal = (p + q + ((outputs > 0) & (outputs < shift)) / shift) / 3
        terms = sampler.table.reshape(3, -1, 4)[coordinate]
        values.append([term_values(term, np.log(q / proposal), np.log(p / q)) for term in terms])
    tally = sampler.draw(level, DRAWS)
    assert_sums(tally.sums, values)
    assert np.abs(values).max() <= 1
    assert tally.largest_loss == pytest.approx(np.abs(total_loss).max(), rel=1e-12)


@pytest.mark.skipif(kernel_level() < 2, reason="needs both vector paths")
def test_the_vector_paths_give_the_same_bits():
    sampler = plan_gaussian(Fraction(1, 100), Fraction(1), ORDERS)
    assert (sampler.draw(1, DRAWS).sums == sampler.draw(2, DRAWS).sums).all()
