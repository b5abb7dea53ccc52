"""The most that any membership attack can achieve against a run."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Unpack

from verifybound.accounting.epsilon import WHY_APART, WHY_WIDE, read_several
from verifybound.accounting.options import RunOptions, takes_a_run
from verifybound.accounting.recipe import read_training
from verifybound.accounting.results import Certified, assumptions_of
from verifybound.accounting.run import read_rational
from verifybound.accounting.stages import Training
from verifybound.accounting.trade_off import Question, TradeOff, usual_width
from verifybound.core.checker.numbers import NumberLike
from verifybound.core.rigor.enclosure import Enclosure
from verifybound.core.rigor.real import Real
from verifybound.runtime.display import Displayed
from verifybound.runtime.errors import InputError

# The curve has this many points in each decade of the FPR up to 0.1, and then in each unit.
_POINTS_PER_DECADE = 12
_EVEN_POINTS = 50


@dataclass(frozen=True)
class AttackRate(Displayed):
    """The highest true-positive rate, `tpr`, of any attack with the false-positive rate `fpr`."""

    fpr: Real
    tpr: Enclosure


@dataclass(frozen=True)
class RiskResult(Certified):
    """The limits of membership inference against a run.

    `advantage` is the most that TPR can exceed FPR. `mu` is the least μ for which the run is
    μ-GDP once `slack` is added to each δ. `curve` is the whole trade-off, for plotting.
    """

    _headline = ("advantage", "mu", "results")
    results: tuple[AttackRate, ...]
    advantage: Enclosure
    mu: Enclosure
    slack: Real
    curve: tuple[AttackRate, ...] = field(repr=False)
    training: Training = field(repr=False)
    notes: tuple[str, ...]
    assumptions: tuple[str, ...]


@takes_a_run
def risk(
    *,
    fpr: NumberLike | Iterable[NumberLike] = "0.001,0.01,0.1",
    slack: NumberLike = "1e-10",
    **options: Unpack[RunOptions],
) -> RiskResult:
    """Encloses the best attack's true-positive rate at each `fpr`, its advantage, and μ of GDP.

    The run is given as for `epsilon`. The attacker knows every other record, and may call either
    data set the positive one.

    >>> found = verifybound.risk(noise_multiplier=2, fpr=0.01)
    >>> print(f"{found.results[0].tpr:.3f} {found.advantage:.2f}")
    [0.033, 0.034] [0.19, 0.20]
    """
    training = read_training(options)
    rates = read_several(fpr, "fpr", "[0,1]", training)
    if any(rate.rational is None for rate in rates):
        raise InputError("fpr must be a rational number")
    spare = read_rational(slack, "slack", "[1e-300,1)", training.names)
    questions = [Question("tpr", Fraction(rate.rational or 0)) for rate in rates]
    questions += [Question("advantage"), Question("mu", spare)]
    trade_off = TradeOff(training.bounds, questions)
    is_met = trade_off.refine(lambda question, found: usual_width(found))
    *tprs, advantage, mu = map(trade_off.answer, questions)
    least = min((question.at for question in questions[:-2] if question.at), default=Fraction(1))
    curve = (AttackRate(Real.of(at), trade_off.answer(Question("tpr", at))) for at in _rates(least))
    is_apart = not training.bounds.is_tight and advantage.width > 2 * usual_width(advantage)
    return RiskResult(
        tuple(map(AttackRate, rates, tprs)),
        advantage,
        mu,
        Real.of(spare),
        tuple(curve),
        training,
        (WHY_WIDE,) * (not is_met) + (WHY_APART,) * is_apart + training.notes,
        assumptions_of(training),
    )


def _rates(least: Fraction) -> list[Fraction]:
    depth = math.ceil(math.log10(least.denominator) - math.log10(least.numerator))
    powers = range(-min(max(depth + 1, 5), 20) * _POINTS_PER_DECADE, -_POINTS_PER_DECADE)
    small = [Fraction(f"{10 ** (power / _POINTS_PER_DECADE):.2e}") for power in powers]
    return small + [Fraction(k, _EVEN_POINTS) for k in range(_EVEN_POINTS // 10, _EVEN_POINTS + 1)]
