import functools

import numpy as np
import pytest

from verifybound.estimates.concentration import mean_interval

ONE = np.ones(1)


def coin_interval(count, heads, centre, risk, bound=1):
    return mean_interval(count, heads, heads, bound * ONE, centre * ONE, risk)


@functools.cache
def coin_intervals(centre, risk, bound):
    """After each of 300 tosses, for every count of heads."""
    return [coin_interval(n, np.arange(n + 1.0), centre, risk, bound) for n in range(1, 301)]


@pytest.mark.parametrize("chance", [0.002, 0.1, 0.5, 0.97])
@pytest.mark.parametrize(("centre", "bound"), [(0, 1), (0.5, 1), (1, 1), (0, 1e9)])
def test_the_chance_of_ever_missing_is_below_the_risk(chance, centre, bound):
    """Computed exactly for a coin, with a look after every toss. Each end has half the risk."""
    risk, alive, missed = 0.1, np.ones(1), np.zeros(2)
    for low, high in coin_intervals(centre, risk, bound):
        alive = np.convolve(alive, [1 - chance, chance])
        missed += alive[low > chance].sum(), alive[high < chance].sum()
        alive[(low > chance) | (high < chance)] = 0
    assert (missed <= risk / 2).all()


def test_the_width_is_that_of_the_best_bet():
    """For a fair coin about 1/2, it is near sqrt(2 variance log(42 / risk) / count)."""
    low, high = coin_interval(10**6, 500_000 * ONE, 0.5, 0.01)
    ideal = np.sqrt(2 * 0.25 * np.log(4200) / 10**6)
    assert ideal <= high - 0.5 <= 1.07 * ideal
    assert 0.5 - low == pytest.approx(high - 0.5)


def test_samples_that_never_vary_still_leave_room_for_a_rare_one():
    low, high = coin_interval(1000, 0 * ONE, 0, 0.01)
    assert low == 0
    assert (1 - high) ** 1000 < 0.005


def test_the_lower_end_is_tight_however_loose_the_bound():
    size = 1e-80
    low, high = mean_interval(10**5, 10**5 * size * ONE, 10**5 * size**2 * ONE, ONE, 0 * ONE, 0.01)
    assert 0.98 * size < low < size < 1e-5 < high


def test_one_sample_says_nothing():
    assert coin_interval(1, ONE, 0.5, 0.01) == (0, 1)
