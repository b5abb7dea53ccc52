"""The sum of the divergences of many steps whose noise differs."""

from collections.abc import Callable, Sequence

from verifybound.core.privacy.subsampled.box import subsampled_gaussian, subsampled_ratio
from verifybound.core.privacy.subsampled.series import taylor_curvature, taylor_terms
from verifybound.core.rigor.balls import arb, fmpq, working_bits
from verifybound.core.rigor.interval import NONNEGATIVE, ZERO, Interval

# A value of v, and how many steps have it.
NoiseLevel = tuple[Interval, int]


def composed_divergence(
    order: Interval,
    rate: Interval,
    levels: Sequence[NoiseLevel],
    label: Callable[[Sequence[NoiseLevel]], Sequence[int]],
) -> Interval:
    """Of the levels that the series leaves, those with the same label are taken as one group."""
    total, rest = ZERO, list(levels)
    exact_order, exact_rate = order.exact, rate.exact
    if exact_order is not None and exact_rate is not None:
        total, rest = _by_taylor(exact_order, exact_rate, levels)
    groups: dict[int, list[NoiseLevel]] = {}
    for level, name in zip(rest, label(rest), strict=True):
        groups.setdefault(name, []).append(level)
    parts = (_of_group(order, rate, group) for group in groups.values())
    return sum(parts, total).narrowed(NONNEGATIVE)


def _by_taylor(
    order: fmpq, rate: fmpq, levels: Sequence[NoiseLevel]
) -> tuple[Interval, list[NoiseLevel]]:
    """The sum over the levels where the series in v is narrow, and the other levels."""
    total, rest, bits = arb(0), [], working_bits()
    scale, bend = arb(order * rate**2), arb(order - 1)
    for level in levels:
        v = level[0].ball()
        terms = taylor_terms(order, v, bits)
        if terms is None:
            rest.append(level)
            continue
        scaled = scale * v * taylor_curvature(order, rate, v, terms)
        total += level[1] * (scaled if order == 1 else (bend * scaled).log1p() / bend)
    return Interval.around(total), rest


def _of_group(order: Interval, rate: Interval, group: list[NoiseLevel]) -> Interval:
    """Each step's divergence is λτ²v times a ratio that changes slowly with v."""
    if len(group) == 1:
        ((v, count),) = group
        return subsampled_gaussian([order], rate, v)[0] * Interval.exactly(count)
    span = Interval.joined(v for v, _ in group)
    weight = sum((v * Interval.exactly(count) for v, count in group), ZERO)
    return order * rate * rate * weight * subsampled_ratio(order, rate, span)
