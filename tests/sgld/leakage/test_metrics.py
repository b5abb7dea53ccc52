from fractions import Fraction

import numpy as np
import pytest

from verifybound.sgld.leakage import metrics


def tied_scores():
    """Pairs of the shortest and the longest, and then of any length."""
    random = np.random.default_rng(0)
    for sizes in [(1, 1), (1, 12), (12, 1), (12, 12), *random.integers(1, 13, (60, 2))]:
        yield [random.integers(-4, 5, size).astype("d") for size in sizes]
    yield np.zeros(1), np.zeros(1)


def test_auc_counts_pairs():
    for members, others in tied_scores():
        wins = [(m > o) + (m == o) / 2 for m in members for o in others]
        assert metrics.auc(members, others) == pytest.approx(np.mean(wins))


def test_no_threshold_beats_the_best():
    for members, others in tied_scores():
        best = metrics.balanced_accuracy(members, others, metrics.best_threshold(members, others))
        every = [(np.mean(members > t) + np.mean(others < t)) / 2 for t in np.arange(-4.5, 5)]
        assert best == pytest.approx(max(every))


@pytest.mark.parametrize("fpr", [Fraction(1, 10), Fraction(1, 4), Fraction(1, 2)], ids=str)
def test_a_fresh_non_member_is_flagged_at_no_more_than_the_rate(fpr):
    random = np.random.default_rng(1)
    for size in range(10, 31):
        scores = random.integers(0, (1, 3, 31, 31)[size % 4], size).astype("d")
        flagged = [
            metrics.true_positive_rate(scores[i : i + 1], np.delete(scores, i), fpr)
            for i in range(size)
        ]
        assert sum(flagged) <= fpr * size


def test_true_positive_rate_by_hand():
    others, members = np.arange(1.0, 200), np.array([197, 198, 198.5, 500])
    assert metrics.true_positive_rate(members, others, Fraction(1, 100)) == 0.5
    assert metrics.true_positive_rate(members, others, Fraction(1, 1000)) is None


def test_constant_scores_are_at_chance():
    same = np.ones(200)
    outcome = metrics.judge(same, same, metrics.best_threshold(same, same), Fraction(1, 100))
    assert outcome == metrics.AttackOutcome(accuracy=0.5, auc=0.5, tpr=0)
