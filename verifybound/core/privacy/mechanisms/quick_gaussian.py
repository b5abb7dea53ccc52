"""The sampled Gaussian in the compiled kernel: what sampled.py and gaussian.py say, on lists."""

import math
from collections.abc import Iterable
from fractions import Fraction

from verifybound.core.privacy.pairs import Direction
from verifybound.core.rigor.balls import precision
from verifybound.core.rigor.doubles import Balls, Number, balls
from verifybound.core.rigor.real import Real

_HALF = Fraction(1, 2)
_SKETCH = tuple((z, math.exp(-z * z / 2)) for z in range(-7, 8))
# Outside these, the losses overflow the kernel's range or drown in its rounding.
_LEAST_NOISE, _MOST_NOISE, _LEAST_RATE = 1 / 12, 1e12, 1e-15


class QuickLaw:
    """As pairs.Law, but for many losses at once."""

    def __init__(self, rate: Real, noise: Real, direction: Direction):
        both = in_balls((rate, noise))
        self._rate, self._noise, self._removes = both[:1], both[1:], direction == "remove"
        self._rest, self._half = 1 - self._rate, balls([_HALF], both)
        self._v = (self._noise * self._noise).reciprocal()
        self._centre = self._half * self._v

    @property
    def suits_a_grid(self) -> bool:
        (rate,), (noise,) = self._rate.rough(), self._noise.rough()
        return rate > _LEAST_RATE and _LEAST_NOISE < noise < _MOST_NOISE

    def removal_divergences(self, orders: Balls, bits: int) -> Balls:
        return orders.divergences(self._rate, self._v, bits)

    def above(self, growths: Balls) -> tuple[Balls, Balls]:
        """P and Q of the event that P/Q is above each growth."""
        excess = (growths if self._removes else growths.reciprocal()) - self._rest
        y, to_erfc = (excess / self._rate).log(), self._noise * self._half.sqrt()
        to_erfc = to_erfc if self._removes else -to_erfc
        under_0 = ((y + self._centre) * to_erfc).erfc() * self._half
        under_1 = ((y - self._centre) * to_erfc).erfc() * self._half
        mixed = self._rest * under_0 + self._rate * under_1
        p, q = (mixed, under_0) if self._removes else (under_0, mixed)
        certain = int(self._removes)
        return excess.where_negative(certain, p), excess.where_negative(certain, q)

    def landmarks(self, per_scale: int, bits: int) -> Balls:
        """Plain losses at even steps from μ₀'s centre, as losses of the sampled pair."""
        reach = math.ceil(math.sqrt(2 * math.log(2) * bits) * per_scale)
        apart = math.ceil(per_scale / self._noise.rough()[0]) if self._removes else 0
        places = Balls.counting(-reach, reach + apart + 1, self._noise.level)
        y = (places if self._removes else -places) / (self._noise * per_scale) - self._centre
        losses = (self._rest + self._rate * y.exp()).log()
        return losses if self._removes else -losses

    def moments(self) -> tuple[float, float]:
        (rate,), (centre,), (noise,) = self._rate.rough(), self._centre.rough(), self._noise.rough()
        parts = ((1 - rate, -centre), (rate, centre)) if self._removes else ((1.0, -centre),)
        points = [
            (share * chance, _sampled_loss(middle + z / noise, rate))
            for share, middle in parts
            for z, chance in _SKETCH
        ]
        total = sum(weight for weight, _ in points)
        mean = sum(weight * loss for weight, loss in points) / total
        variance = sum(weight * (loss - mean) ** 2 for weight, loss in points) / total
        return mean if self._removes else -mean, variance


def _sampled_loss(y: float, rate: float) -> float:
    return math.log1p(rate * math.expm1(y)) if y > -1 else math.log(1 - rate + rate * math.exp(y))


def in_balls(values: Iterable[Real]) -> Balls:
    return balls(map(_number, values))


def _number(value: Real) -> Number:
    if (exact := value.rational) is not None:
        return exact
    with precision(128):
        return value.interval()
