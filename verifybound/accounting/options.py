"""The keywords that describe a run, which `epsilon`, `calibrate`, `risk` and the rest share."""

from collections.abc import Mapping
from typing import Any, TypedDict

from verifybound.accounting.stages import Stages
from verifybound.core.checker.numbers import NumberLike, read_integer
from verifybound.core.privacy.events import Stage
from verifybound.inputs.keywords import spelled_out
from verifybound.runtime import limits
from verifybound.runtime.paths import PathLike


class _StepOptions(TypedDict, total=False):
    sample_rate: NumberLike | None
    steps: NumberLike | None
    dataset_size: NumberLike | None
    batch_size: NumberLike | None
    epochs: NumberLike | None
    accumulation: NumberLike
    sensitivity: NumberLike | None
    buckets: NumberLike | None
    noise_multiplier: NumberLike | None
    mechanism: str
    sampling: str | None
    max_batch_size: NumberLike | None
    rho: NumberLike | None


class RunOptions(_StepOptions, total=False):
    neighbours: str | None
    group_size: NumberLike | None
    stages: Stages | None
    run: PathLike | Mapping[str, object] | None


STEP_OPTIONS = tuple(_StepOptions.__annotations__)
takes_a_run = spelled_out(RunOptions, accumulation=1, mechanism=Stage.mechanism)


def given_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Less those that say nothing."""
    given = {name: value for name, value in options.items() if value is not None}
    if read_integer(given.get("accumulation", 1), "accumulation", 1, limits.STEPS) == 1:
        given.pop("accumulation", None)
    return given
