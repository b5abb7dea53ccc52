"""A training run, from a rate and steps or from a data set, a batch size and epochs."""

import math
from dataclasses import dataclass
from fractions import Fraction

from verifybound.core.checker.numbers import NumberLike, read_integer, read_number
from verifybound.core.privacy.events import FixedSize, Poisson, Shuffled, TruncatedPoisson
from verifybound.core.privacy.tree import Sampling
from verifybound.core.rigor.real import Real
from verifybound.runtime import limits
from verifybound.runtime.errors import InputError, quoted

SAMPLING = "Poisson: each record joins each batch independently (not shuffled or fixed-size)"
NEIGHBOURS = "add or remove one record"

SAMPLINGS: dict[str, type[Sampling] | None] = {
    **{kind.name: kind for kind in (Poisson, FixedSize, Shuffled, TruncatedPoisson)},
    "none": None,
}


@dataclass(frozen=True)
class Run:
    """`batch_size` is the expected size of a whole step's batch, after any accumulation."""

    sample_rate: Real
    steps: int
    dataset_size: int | None = None
    batch_size: Fraction | None = None
    epochs: Fraction | None = None
    accumulation: int = 1
    scheme: str = Poisson.name

    @property
    def names(self) -> dict[str, NumberLike]:
        """What the run's other numbers may be written with, as in delta = 1/n."""
        return {} if self.dataset_size is None else {"n": self.dataset_size}

    @property
    def kind(self) -> type[Sampling] | None:
        """None if every record is in every step."""
        return SAMPLINGS[self.scheme]

    @property
    def is_independent(self) -> bool:
        return bool(self.kind and self.kind.is_independent)

    @property
    def displaces(self) -> bool:
        return bool(self.kind and self.kind.displaces)

    @property
    def sampling(self) -> str:
        if not self.is_independent:
            assumed = self.kind.assumes if self.kind else "every record is in every step"
            return f"{self.scheme}: {assumed}"
        if self.accumulation == 1:
            return SAMPLING
        return (
            f"Poisson: one draw a step, split into {self.accumulation} parts. Batches that are "
            "drawn independently can repeat a record, and leak more"
        )

    @property
    def notes(self) -> tuple[str, ...]:
        """Where b does not divide n, libraries disagree on the rate and the steps."""
        if not (self.is_independent and self.dataset_size and self.batch_size):
            return ()
        if self.dataset_size % self.batch_size == 0:
            return ()
        batches = self.dataset_size / self.batch_size
        opacus, dropped = (
            f"--sample-rate 1/{count}"
            + (f" --steps {math.ceil(self.epochs * count)}" if self.epochs else "")
            for count in (math.ceil(batches), math.floor(batches))
        )
        used = "rate b/n" + (" and ceil(epochs*n/b) steps" if self.epochs else "")
        return (f"This takes {used}. Opacus runs {opacus}, or with drop_last {dropped}.",)


def read_run(
    *,
    sample_rate: NumberLike | None = None,
    steps: NumberLike | None = None,
    dataset_size: NumberLike | None = None,
    batch_size: NumberLike | None = None,
    epochs: NumberLike | None = None,
    accumulation: NumberLike = 1,
    default_steps: int | None = None,
) -> Run:
    """τ = b/n and T = ⌈epochs/τ⌉.

    `accumulation` batches make one noisy step, so it multiplies the rate. `steps` always counts
    noisy steps.
    """
    batches = read_integer(accumulation, "accumulation", 1, limits.STEPS)
    size = None if dataset_size is None else read_integer(dataset_size, "dataset_size", 1)
    rate, batch = _read_rate(sample_rate, size, batch_size, batches)
    if epochs is None:
        if steps is None and default_steps is None:
            raise InputError("the length of the run is missing: give steps or epochs")
        count = read_integer(default_steps if steps is None else steps, "steps", 0, limits.STEPS)
        return Run(rate, count, size, batch, None, batches)
    if steps is not None:
        raise InputError("give steps or epochs, not both")
    passes = read_rational(epochs, "epochs", "(0,inf)")
    if not rate.rational:
        raise InputError("epochs needs a rational sample rate above 0")
    count = math.ceil(passes / rate.rational)
    limits.require_at_most(count, limits.STEPS, "the number of steps")
    return Run(rate, count, size, batch, passes, batches)


def read_rational(
    value: NumberLike, name: str, within: str, names: dict[str, NumberLike] | None = None
) -> Fraction:
    number = read_number(value, name, within, names)
    if number.rational is None:
        raise InputError(f"{name} must be a rational number, not {quoted(number)}")
    return number.rational


def _read_rate(
    sample_rate: NumberLike | None, size: int | None, batch_size: NumberLike | None, batches: int
) -> tuple[Real, Fraction | None]:
    names: dict[str, NumberLike] = {} if size is None else {"n": size}
    if batch_size is None:
        if sample_rate is None:
            raise InputError("give sample_rate, or dataset_size and batch_size")
        rate = read_number(sample_rate, "sample_rate", "[0,1]", names)
        if batches > 1:
            rate = read_number(
                f"{batches}*q", "sample_rate times accumulation", "[0,1]", {"q": rate}
            )
        return rate, None
    if sample_rate is not None:
        raise InputError("give sample_rate or batch_size, not both")
    if size is None:
        raise InputError("batch_size needs dataset_size")
    batch = read_rational(batch_size, "batch_size", "(0,inf)", names) * batches
    if batch > size:
        accumulated = " times accumulation" if batches > 1 else ""
        sizes = f"({_shown(batch)}) is larger than dataset_size ({_shown(Fraction(size))})"
        raise InputError(f"batch_size{accumulated} {sizes}")
    return Real.of(batch / size), batch


def _shown(value: Fraction) -> str:
    return quoted(Real.of(value)).strip("'")
