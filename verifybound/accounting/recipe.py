"""A command's options, read into a run."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from verifybound.accounting.event_data import Names, keys_of, read_event, read_mechanism, read_name
from verifybound.accounting.options import STEP_OPTIONS, given_options
from verifybound.accounting.run import SAMPLINGS, Run, read_run
from verifybound.accounting.run_file import read_run_document
from verifybound.accounting.stages import Training, read_stages
from verifybound.core.checker.numbers import read_integer, read_number
from verifybound.core.privacy.events import Stage, Zcdp
from verifybound.core.privacy.pairs import ALWAYS
from verifybound.core.privacy.tree import NEIGHBOURS, Event, Neighbours, Relation, Repeated
from verifybound.core.rigor.real import Real
from verifybound.runtime import limits
from verifybound.runtime.errors import InputError

_SIZES = ("sample_rate", "steps", "dataset_size", "batch_size", "epochs", "accumulation")
_DETAILS = ("sensitivity", "buckets")
# What a stage without a kind can take from the options.
_FILLERS = ("sample_rate", "noise_multiplier", "mechanism")

Options = Mapping[str, Any]


def read_training(arguments: Options) -> Training:
    """From the options alone, or from `stages` or a `run` file."""
    given = given_options(arguments)
    if "stages" not in given and "run" not in given:
        recipe = read_recipe(given)
        return related((recipe.event(recipe.noise, recipe.run.steps),), recipe.run, given)
    allowed = _FILLERS if "stages" in given else ()
    if extra := [name for name in STEP_OPTIONS if name in given and name not in allowed]:
        source = "stages: each stage has" if allowed else "run: each event has"
        raise InputError(f"{extra[0]} cannot go with {source} its own rate and steps")
    given = with_run_file(given)
    defaults = {name: given[name] for name in allowed if name in given}
    return related(read_stages(given["stages"], defaults), None, given)


def with_run_file(given: Options) -> dict[str, Any]:
    """The options, with a run file's events as `stages` and its neighbours as options."""
    found = dict(given)
    if "run" not in found:
        return found
    if "stages" in found:
        raise InputError("give stages or run, not both")
    document = read_run_document(found.pop("run"))
    readers: dict[str, Callable[[Any], object]] = {"neighbours": _neighbours, "group_size": _group}
    for key, read in readers.items():
        if key in document and read(found.setdefault(key, document[key])) != read(document[key]):
            raise InputError(f"{key} is given twice: the run file says {document[key]}")
    return found | {"stages": document["events"]}


def related(stages: tuple[Event, ...], run: Run | None, given: Options) -> Training:
    """With the neighbours that were given, or else the usual ones of these events."""
    # A schedule can be long, so one Stage stands for all with its mechanism.
    distinct = {s.mechanism if isinstance(s, Stage) else id(s): s for s in stages}
    usual = {event.usual for stage in distinct.values() for event in stage.walk()}
    default = next((name for name in NEIGHBOURS if name in usual), Relation.neighbours)
    neighbours = _neighbours(given.get("neighbours", default))
    return Training(stages, run, Relation(neighbours, _group(given.get("group_size", 1))))


def _neighbours(name: object) -> Neighbours:
    return read_name(name, "neighbours", NEIGHBOURS)


def _group(size: Any) -> int:
    return read_integer(size, "group_size", 1, limits.STEPS)


@dataclass(frozen=True)
class Recipe:
    """Equal steps, whose noise and number `calibrate` may vary. A guarantee has no noise."""

    run: Run
    sizes: Mapping[str, int]
    noise: Real | None
    step: Mapping[str, object]

    def event(self, noise: Real | None, steps: int) -> Event:
        event = read_event({**self.step, "noise_multiplier": noise} if noise else self.step)
        if kind := self.run.kind:
            known = dict(self.sizes, sample_rate=self.run.sample_rate, steps=steps, event=event)
            event = kind(**{key: known[key] for key in keys_of(kind) if key in known})
            if "steps" in keys_of(kind):
                return event
        return Stage.short_for(event, steps) or Repeated(event, steps)


def read_recipe(given: Options) -> Recipe:
    is_sampled = "sample_rate" in given or "batch_size" in given
    usual = Run.scheme if is_sampled else "none"
    scheme = read_name(given.get("sampling", usual), "sampling", SAMPLINGS)
    kind, numbers = SAMPLINGS[scheme], {name: given[name] for name in _SIZES if name in given}
    if not (kind or is_sampled):
        numbers["sample_rate"] = 1
    run = replace(read_run(**numbers, default_steps=None if kind else 1), scheme=scheme)
    if not kind and run.sample_rate != ALWAYS:
        raise InputError("sampling none takes every record, so it cannot go with a rate or batch")
    sizes = _read_sizes(run, given)
    if kind and "steps" in keys_of(kind) and run.epochs:
        # It deals out whole epochs, each of which ends with its short batch.
        steps = math.ceil(run.epochs * -(-sizes["dataset_size"] // sizes["batch_size"]))
        limits.require_at_most(steps, limits.STEPS, "the number of steps")
        run = replace(run, steps=steps)
    return Recipe(run, sizes, *_read_step(given, run.names))


def _read_sizes(run: Run, given: Options) -> dict[str, int]:
    """Those that the way of sampling takes."""
    keys = keys_of(run.kind) if run.kind else {}
    size, rate = run.dataset_size, run.sample_rate.rational
    if "max_batch_size" in keys:
        if not (size and "max_batch_size" in given):
            raise InputError(f"{run.scheme} sampling needs dataset_size and max_batch_size")
        most = read_integer(given["max_batch_size"], "max_batch_size", 1, limits.RECORDS)
        return {"dataset_size": size, "max_batch_size": most}
    if "max_batch_size" in given:
        takers = (name for name, k in SAMPLINGS.items() if k and "max_batch_size" in keys_of(k))
        raise InputError(f"max_batch_size needs sampling {' or '.join(takers)}")
    if "batch_size" not in keys:
        return {}
    if run.displaces and not size and _group(given.get("group_size", 1)) > 1:
        raise InputError(f"a group under {run.scheme} sampling needs dataset_size")
    # Without n, any two sizes in the ratio of the rate will do.
    size = size or (rate.denominator if rate else 0)
    if not rate or (rate * size).denominator != 1:
        raise InputError(f"{run.scheme} sampling needs a whole batch size above 0")
    return {"dataset_size": size, "batch_size": int(rate * size)}


def _read_step(given: Options, names: Names) -> tuple[Real | None, dict[str, object]]:
    details = {name: given[name] for name in _DETAILS if name in given}
    if "rho" not in given:
        noise = read_number(given.get("noise_multiplier"), "noise_multiplier", "[0,inf)", names)
        return noise, {"kind": read_mechanism(given.get("mechanism", Stage.mechanism)), **details}
    if extra := [name for name in ("noise_multiplier", "mechanism", *details) if name in given]:
        raise InputError(f"{extra[0]} cannot go with rho, which stands in place of a mechanism")
    return None, {"kind": Zcdp.name, "rho": given["rho"]}
