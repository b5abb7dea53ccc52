"""Encloses the order-2 divergence of one SGLD step that divides by the realised batch size.

README.md, beside this file, gives the mixtures and the two remainders.
"""

from fractions import Fraction

from flint import acb

from verifybound import Enclosure
from verifybound.core.rigor.balls import arb, ball, enclose, normal_cdf, plus_minus, precision

KEPT_BATCH_SIZES = 70
REACH = 30


def divergence(records: int = 1000, batch: int = 10, noise_variance: int = 8) -> Enclosure:
    with precision(96):
        tau, others = ball(Fraction(batch, records)), records - 1
        shift = batch / arb(noise_variance).sqrt()
        chances = [
            arb.bin_uiui(others, k) * tau**k * (1 - tau) ** (others - k)
            for k in range(KEPT_BATCH_SIZES)
        ]
        means = [shift * (k - 1) / (k + 1) for k in range(KEPT_BATCH_SIZES)]
        empty = chances[0]
        terms = [(acb(w * (-m * m / 2).exp()), acb(m)) for w, m in zip(chances, means, strict=True)]

        # Meromorphic, so the integrator's `analytic` flag needs no answer.
        def integrand(x: acb, _: bool) -> acb:
            sampled = sum([w * (m * x).exp() for w, m in terms])
            without = empty + (1 - empty) * (shift * x - shift * shift / 2).exp()
            return (-x * x / 2).exp() * sampled * sampled / without

        pieces = (acb.integral(integrand, x, x + 1, rel_tol=2.0**-50) for x in range(-REACH, REACH))
        worst = (shift * shift).exp() / empty
        tails = plus_minus(2 * worst * normal_cdf(2 * shift - REACH))
        kept = sum(pieces).real / (2 * arb.pi()).sqrt() + tails
        norm = kept.sqrt() + plus_minus((1 - sum(chances)) * worst.sqrt())
        return enclose((tau * tau * (norm * norm - 1)).log1p())


if __name__ == "__main__":
    print(divergence().text(8))
