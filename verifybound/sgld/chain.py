"""`sgld_bounds`: Lemma 1 to Theorem 3 of Wu et al., each beside the exact divergence."""

from collections.abc import Iterable
from dataclasses import replace
from fractions import Fraction

from verifybound.accounting.rdp import read_orders
from verifybound.accounting.reference.rdp import cross_check
from verifybound.accounting.schedule_sums import composed_divergences
from verifybound.core.checker.numbers import NumberLike, read_digits, read_number
from verifybound.core.checker.point import Verdict, joint_status
from verifybound.core.functions.evaluate import sign_verdict
from verifybound.core.privacy.mechanisms.fixed_size import FixedSize
from verifybound.core.rigor import elementary
from verifybound.core.rigor.balls import bits_for, precision, rising_bits
from verifybound.core.rigor.enclosure import DEFAULT_DIGITS, Enclosure
from verifybound.core.rigor.interval import Interval
from verifybound.core.rigor.real import Real
from verifybound.runtime.paths import PathLike
from verifybound.runtime.progress import Progress, no_progress
from verifybound.sgld.budget import run_epsilon
from verifybound.sgld.coverage import lemma_coverage
from verifybound.sgld.results import ASSUMPTIONS, Generalization, OrderResult, SgldResult
from verifybound.sgld.setting import Setting, read_setting

_HALF, _KL = Real.of(Fraction(1, 2)), Real.of(1)
_TWO = Interval.exactly(2)
_GUARD_BITS = 24

_LAST_ITERATE = (
    "The exact divergence is that of the whole trajectory. Where it exceeds Theorem 1, the "
    "paper's proof fails for this run, but the bound on the last iterate alone is not refuted."
)
_DOUBLED = (
    "A fixed size doubles a record's shift, so Lemma 1 and Theorems 1 to 3 are supported only with "
    "2L in place of L."
)
_GROUPED = "So many steps of different size are bounded together, and fewer digits are settled."


def sgld_bounds(
    preset: str | None = None,
    *,
    dataset_size: NumberLike | None = None,
    batch_size: NumberLike | None = None,
    epochs: NumberLike | None = None,
    steps: NumberLike | None = None,
    step_size: NumberLike | None = None,
    halve_every: NumberLike | None = None,
    decay: NumberLike | None = None,
    decay_offset: NumberLike | None = None,
    step_sizes: PathLike | Iterable[NumberLike] | None = None,
    gradient_bound: NumberLike | None = None,
    loss_bound: NumberLike | None = None,
    subgaussian: NumberLike | None = None,
    inverse_temperature: NumberLike | None = None,
    sampling: str | None = None,
    orders: NumberLike | Iterable[NumberLike] = "0.5,1,2",
    delta: NumberLike | None = "1e-5",
    digits: NumberLike = DEFAULT_DIGITS,
    progress: Progress = no_progress,
) -> SgldResult:
    """The paper's whole chain for one run. Arguments that are given override the preset's.

    `step_size` is constant, or halves every `halve_every` epochs, or is multiplied at step t by
    (1 + t/decay_offset)^−decay. `step_sizes` lists every step instead. The loss bound and the
    inverse temperature default to 1, and the subgaussian constant to half the loss bound.
    With `delta=None`, no ε is computed. `sampling` is "poisson", or "fixed-size".

    >>> verifybound.sgld_bounds("german-credit", orders=2, delta=None).verdict
    'holds'
    """
    options = {
        "dataset_size": dataset_size,
        "batch_size": batch_size,
        "epochs": epochs,
        "steps": steps,
        "step_size": step_size,
        "halve_every": halve_every,
        "decay": decay,
        "decay_offset": decay_offset,
        "step_sizes": step_sizes,
        "gradient_bound": gradient_bound,
        "loss_bound": loss_bound,
        "subgaussian": subgaussian,
        "inverse_temperature": inverse_temperature,
        "sampling": sampling,
    }
    asked, wanted, setting = read_orders(orders), read_digits(digits), read_setting(preset, options)
    exact_delta = None if delta is None else read_number(delta, "delta", "[0,1)", setting.run.names)
    first = bits_for(wanted) + _GUARD_BITS
    for bits in rising_bits(first, 4 * first):
        with precision(bits):
            chain = _Chain(setting, (*asked, _HALF, _KL), progress)
            results = tuple(map(chain.theorem_1, asked))
            generalization = chain.generalization()
            step_size_sum, cross_checks = chain.step_size_sum.enclosure(), chain.cross_checks()
        narrow = all(result.exact.has_digits(wanted) for result in results)
        if not narrow or all(result.verdict != "undecided" for result in results):
            break
    is_fixed = setting.squared_shift > 1
    exceeded = setting.run.steps > 1 and any(result.verdict == "fails" for result in results)
    return SgldResult(
        setting=setting,
        steps=setting.run.steps,
        step_size_sum=step_size_sum,
        results=results,
        generalization=generalization,
        epsilon=None if exact_delta is None else run_epsilon(setting, chain.levels, exact_delta),
        delta=exact_delta,
        notes=(_LAST_ITERATE,) * exceeded + (_GROUPED,) * (not narrow) + (_DOUBLED,) * is_fixed,
        assumptions=(FixedSize.premise, *ASSUMPTIONS[1:]) if is_fixed else ASSUMPTIONS,
        digits=wanted,
        cross_checks=cross_checks,
    )


class _Chain:
    """The bounds at the working precision."""

    def __init__(self, setting: Setting, orders: Iterable[Real], progress: Progress):
        self._setting = setting
        self._rate = setting.run.sample_rate.interval()
        self._v_per_size = setting.variance_times_step_size.interval().reciprocal()
        per_size = self._v_per_size * Interval.exactly(setting.squared_shift)
        self._sizes = setting.schedule.sizes(per_size)
        self.step_size_sum = self._sizes.total()
        self.levels = self._sizes.without_zeros().scaled(per_size)
        self._exact: dict[Real, Interval] = {}
        distinct = [*dict.fromkeys(orders)]
        sums = composed_divergences([o.interval() for o in distinct], self._rate, self.levels)
        for done, order in enumerate(distinct):
            progress(done, len(distinct))
            self._exact[order] = next(sums)

    def _printed(self, order: Real) -> Interval:
        """2λτ²/σ² summed over the steps, which is λβL²Σα/n²."""
        total_v = self.step_size_sum * self._v_per_size
        return _TWO * order.interval() * self._rate * self._rate * total_v

    def _verdict(self, order: Real) -> Verdict:
        truth = sign_verdict(self._printed(order) - self._exact[order], ">=")
        return "undecided" if truth is None else "holds" if truth else "fails"

    def theorem_1(self, order: Real) -> OrderResult:
        coverage = lemma_coverage(self._setting, order, self._sizes)
        hypotheses = joint_status(part.hypotheses for part in coverage)
        exact, bound = self._exact[order].enclosure(), self._printed(order).enclosure()
        return OrderResult(order, self._verdict(order), hypotheses, exact, bound, coverage)

    def generalization(self) -> Generalization:
        def stability(divergence: Interval) -> Enclosure:
            root = elementary.sqrt(divergence)
            return (_TWO * self._setting.loss_bound.interval() * root).enclosure()

        def information(divergence: Interval) -> Enclosure:
            root = elementary.sqrt(_TWO * divergence)
            return (self._setting.subgaussian.interval() * root).enclosure()

        return Generalization(
            stability(self._printed(_HALF)),
            stability(self._exact[_HALF]),
            self._verdict(_HALF),
            information(self._printed(_KL)),
            information(self._exact[_KL]),
            self._verdict(_KL),
        )

    def cross_checks(self) -> int:
        """Compare the first and the last step with mpmath at every order."""
        orders, places, checked = [o.interval() for o in self._exact], range(len(self.levels)), 0
        for place in dict.fromkeys([*places[:1], *places[-1:]]):
            level = replace(self.levels.taken([place]), counts=[1])
            ((v, _),) = level
            values = composed_divergences(orders, self._rate, level)
            for order, value in zip(orders, values, strict=True):
                checked += cross_check(order, self._rate, v, value)
        return checked
