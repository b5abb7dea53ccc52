"""Chooses how the core adds up the divergences of many steps whose noise differs."""

from collections.abc import Iterator, Sequence

from verifybound.core.privacy.subsampled.composition import NoiseLevel, composed_divergence
from verifybound.core.privacy.subsampled.quick import GUARD_BITS, quick_sums
from verifybound.core.privacy.subsampled.series import taylor_terms
from verifybound.core.rigor.balls import arb, working_bits
from verifybound.core.rigor.interval import Interval
from verifybound.core.rigor.multiset import Multiset

MOST_LEVELS_ONE_BY_ONE = 1000
_GROUPS = 250


def composed_divergences(
    orders: Sequence[Interval], rate: Interval, levels: Multiset
) -> Iterator[Interval]:
    """One an order, where `levels` are the values of v = 1/σ². The kernel goes first."""
    for order, quick in zip(orders, quick_sums(orders, rate, levels), strict=True):
        is_narrow = quick and quick.ball().rel_accuracy_bits() >= working_bits() - GUARD_BITS
        if quick and (is_narrow or _would_group(order, levels)):
            yield quick
        else:
            yield composed_divergence(order, rate, list(levels), group_labels)


def _would_group(order: Interval, levels: Multiset) -> bool:
    """Whether Arb would, which is wider than anything that the kernel gives."""
    if len(levels) <= MOST_LEVELS_ONE_BY_ONE or order.exact is None:
        return len(levels) > MOST_LEVELS_ONE_BY_ONE
    v = sorted(levels.rough())[-MOST_LEVELS_ONE_BY_ONE - 1]
    return taylor_terms(order.exact, arb(v), working_bits()) is None


def group_labels(levels: Sequence[NoiseLevel]) -> Sequence[int]:
    """If there are very many: neighbours in v, each group with about an equal share of its sum."""
    if len(levels) <= MOST_LEVELS_ONE_BY_ONE:
        return range(len(levels))
    sizes = [float(v.ball()) for v, _ in levels]
    weights = [size * count for size, (_, count) in zip(sizes, levels, strict=True)]
    share, labels, label, total = sum(weights) / _GROUPS, [0] * len(levels), 0, 0.0
    for place in sorted(range(len(levels)), key=sizes.__getitem__):
        if total + weights[place] > share:
            label, total = label + 1, 0.0
        labels[place], total = label, total + weights[place]
    return labels
