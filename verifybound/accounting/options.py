"""The keywords that describe a run, which `epsilon`, `calibrate`, `risk` and the rest share."""

import functools
import inspect
from collections.abc import Callable, Mapping
from typing import Any, ParamSpec, TypedDict, TypeVar

from verifybound.accounting.stages import Stages
from verifybound.core.checker.numbers import NumberLike, read_integer
from verifybound.core.privacy.events import Stage
from verifybound.runtime import limits
from verifybound.runtime.paths import PathLike

_Keywords = ParamSpec("_Keywords")
_Result = TypeVar("_Result")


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
_DEFAULTS = {"accumulation": 1, "mechanism": Stage.mechanism}


def takes_a_run(function: Callable[_Keywords, _Result]) -> Callable[_Keywords, _Result]:
    """Spells out its last parameter, `**options: Unpack[RunOptions]`, and refuses other names."""
    signature = inspect.signature(function)
    *own, last = signature.parameters.values()
    shared = (
        inspect.Parameter(name, last.KEYWORD_ONLY, default=_DEFAULTS.get(name), annotation=hint)
        for name, hint in RunOptions.__annotations__.items()
    )
    signature = signature.replace(parameters=[*own, *shared])

    @functools.wraps(function)
    def checked(*places: _Keywords.args, **keywords: _Keywords.kwargs) -> _Result:
        if unknown := [name for name in keywords if name not in signature.parameters]:
            name = function.__name__
            raise TypeError(f"{name}() got an unexpected keyword argument {unknown[0]!r}")
        return function(*places, **keywords)

    checked.__signature__ = signature  # type: ignore[attr-defined]
    return checked


def given_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Less those that say nothing."""
    given = {name: value for name, value in options.items() if value is not None}
    if read_integer(given.get("accumulation", 1), "accumulation", 1, limits.STEPS) == 1:
        given.pop("accumulation", None)
    return given
