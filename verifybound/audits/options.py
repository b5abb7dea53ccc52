"""The keywords that say how much an audit samples, and where."""

from fractions import Fraction
from typing import TypedDict

from verifybound.audits.sampling.effort import Effort
from verifybound.core.checker.numbers import NumberLike, read_integer, read_number
from verifybound.core.rigor.real import Real
from verifybound.inputs.keywords import spelled_out
from verifybound.inputs.options import read_confidence, read_seed
from verifybound.runtime import limits
from verifybound.runtime.errors import LimitError
from verifybound.runtime.executor import Executor
from verifybound.runtime.progress import Progress, no_progress
from verifybound.runtime.threads import thread_count

# With a precision and no sample count, an audit gives up after this many times its usual count.
_PATIENCE = 1000
_NEARBY_BITS = 512


class SamplingOptions(TypedDict, total=False):
    samples: NumberLike | None
    precision: NumberLike | None
    seed: NumberLike
    confidence: NumberLike
    threads: int | None
    executor: Executor | None
    progress: Progress


_DEFAULTS: SamplingOptions = {"seed": 0, "confidence": 0.99, "progress": no_progress}
takes_sampling = spelled_out(SamplingOptions, **_DEFAULTS)


def read_effort(options: SamplingOptions, usual_samples: int) -> Effort:
    given = _DEFAULTS | options
    samples, precision, threads = given.get("samples"), given.get("precision"), given.get("threads")
    risk = 1 - nearby(read_confidence(given["confidence"]))
    if risk < limits.LEAST_RISK:
        raise LimitError("confidence is above the limit of 1 - 1e-100")
    if samples is None:
        samples = usual_samples * (1 if precision is None else _PATIENCE)
    wanted = None if precision is None else float(read_number(precision, "precision", "[1e-9,1)"))
    count, seed = read_integer(samples, "samples", 1, limits.SAMPLES), read_seed(given["seed"])
    executor = given.get("executor") or Executor()
    threads = thread_count(1 if threads is None and executor.workers > 1 else threads)
    return Effort(count, wanted, seed, float(risk), threads, executor, given["progress"])


def nearby(number: Real) -> Fraction:
    """The number if it is rational, or else a rational far nearer to it than any float."""
    if number.rational is not None:
        return number.rational
    return Fraction(number.enclosure(_NEARBY_BITS).lower)
