"""Certified ceilings on what the experiments measure. proofs/membership-ceilings has the argument.

With a training row z taken out, the model does not depend on which of z and the test rows was
the member, so every measure has its chance value in expectation. Putting z back adds one record.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction

from verifybound.accounting.epsilon import delta
from verifybound.accounting.trade_off import Question, TradeOff, usual_width
from verifybound.core.checker.numbers import NumberLike, read_integer
from verifybound.core.rigor.balls import ball, enclose, precision
from verifybound.core.rigor.enclosure import Enclosure, End
from verifybound.runtime.display import Displayed
from verifybound.runtime.paths import PathLike
from verifybound.sgld.chain import sgld_bounds
from verifybound.sgld.leakage.settings import read_fpr, read_positive
from verifybound.sgld.results import Generalization

THEOREMS = (
    "worst-case pairs of outputs compose (Dong, Roth and Su 2022; Zhu et al. 2022)",
    "Rényi divergences of steps add (Mironov 2017)",
    "stability and mutual information bound the expected gap, in Theorems 2 and 3 (Mou et al. "
    "2018; Bu, Zou and Veeravalli 2020)",
)

_BITS = 128
_DIVERGENCE_PAST_ANY_USE = 100
_HALF, _ONE = Fraction(1, 2), Fraction(1)


@dataclass(frozen=True)
class Ceilings(Displayed):
    """The ceilings of a run: each upper end bounds a measure's expected value, and 1 is vacuous.

    `total_variation` is between the runs with and without one record, at worst. `gap` is training
    minus test accuracy. The next three hold for every membership attack. `generalization` has
    Theorems 2 and 3 for the 0-1 loss: they average over fresh data sets, not over splits of one.
    """

    total_variation: Enclosure
    gap: Enclosure
    accuracy: Enclosure
    auc: Enclosure
    tpr: Enclosure
    generalization: Generalization


def leakage_ceilings(
    *,
    dataset_size: NumberLike,
    batch_size: NumberLike,
    step_sizes: PathLike | Iterable[NumberLike],
    gradient_bound: NumberLike,
    inverse_temperature: NumberLike = 1,
    fpr: NumberLike = "0.01",
) -> Ceilings:
    """The most that a run of SGLD with these steps can leak. `tpr` is at the rate `fpr`.

    >>> run = {"dataset_size": 10, "batch_size": 10, "gradient_bound": 2, "step_sizes": [0.5]}
    >>> print(f"{verifybound.leakage_ceilings(**run).accuracy:.2f}")
    [0.53, 0.54]
    """
    rate, rows = read_fpr(fpr), read_integer(dataset_size, "dataset_size", least=1)
    chain = sgld_bounds(
        dataset_size=rows,
        batch_size=batch_size,
        step_sizes=step_sizes,
        gradient_bound=gradient_bound,
        inverse_temperature=read_positive(inverse_temperature, "inverse_temperature", rows),
        orders=2,
        delta=None,
    )
    found = delta(epsilon=0, stages=chain.setting.stages)
    variation, question = found.delta, Question("tpr", rate)
    trade_off = TradeOff(found.training.bounds, [question])
    trade_off.refine(lambda _, tpr: 5 * usual_width(tpr))
    advantage = _at_most(variation, _most_advantage(chain.results[0].exact, rate))
    return Ceilings(
        total_variation=variation,
        gap=_capped(Fraction(0), 2, variation),
        accuracy=_capped(_HALF, 1, variation),
        auc=_capped(_HALF, 1, variation),
        tpr=_at_most(_capped(rate, 1, advantage), trade_off.answer(question)),
        generalization=chain.generalization,
    )


def _most_advantage(order_two: Enclosure, fpr: Fraction) -> Enclosure:
    """P(A) − Q(A) ≤ √(χ²·Q(A)(1 − Q(A))), which beats the total variation for a rare event."""

    def at(divergence: End) -> Enclosure:
        # The advantage is capped at 1 anyway, and this divergence gives more at any allowed rate.
        capped = Fraction(min(max(divergence, 0), _DIVERGENCE_PAST_ANY_USE))
        return enclose((ball(capped).expm1() * ball(fpr * (1 - fpr))).sqrt())

    with precision(_BITS):
        return Enclosure(at(order_two.lower).lower, at(order_two.upper).upper)


def _at_most(first: Enclosure, second: Enclosure) -> Enclosure:
    lower = max(Fraction(0), min(first.lower, second.lower))
    return Enclosure(lower, min(first.upper, second.upper))


def _capped(start: Fraction, factor: int, amount: Enclosure) -> Enclosure:
    lower, upper = (min(_ONE, start + factor * Fraction(x)) for x in (amount.lower, amount.upper))
    return Enclosure(lower, upper)
