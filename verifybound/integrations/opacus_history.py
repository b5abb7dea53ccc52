"""What an Opacus accountant recorded, as stages."""

import os
import pickle
import zipfile
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any, cast

from verifybound.accounting.event_data import read_event
from verifybound.accounting.run_file import parse_json
from verifybound.accounting.stages import read_stages
from verifybound.core.checker.numbers import read_integer, read_number
from verifybound.core.privacy.events import Gaussian, Poisson, Shuffled, Stage
from verifybound.core.privacy.pairs import NEVER, NoTheoremError
from verifybound.core.privacy.tree import Between, Event, Repeated
from verifybound.inputs.files import read_text
from verifybound.runtime import limits
from verifybound.runtime.errors import InputError, MissingExtraError
from verifybound.runtime.extras import require_extra
from verifybound.runtime.paths import PathLike

# How a step's batch was drawn. Our accountant saves it for each entry that is not plain Poisson.
POISSON, SHUFFLED, FIXED_ORDER, UNKNOWN = "poisson", "shuffled", "fixed", "unknown"
PLAIN = {"order": POISSON, "accumulated": 1}

# Opacus's order, which is not ours.
_ENTRY = ("noise_multiplier", "sample_rate", "steps")
_STATE = ("history", "sampling")
# Before this, a file could run code even with weights_only (CVE-2026-24747).
_SAFE_TORCH = "2.10"
_TORCH_MARKS = (b"PK", b"\x80")


def stages_from_opacus(source: object) -> tuple[Event, ...]:
    """From a PrivacyEngine, an accountant, its history or state_dict(), or a checkpoint.

    A path names a file of one of the last three, as JSON or from torch.save. Nothing in the
    file is run: it is read with weights_only. Only our own accountant records how batches were
    drawn, so any other history is taken to be of Poisson samples, and comes as `Stage`s.

    >>> print(*verifybound.stages_from_opacus([(1.1, 0.01, 500)]))
    gaussian noise 1.1, sample rate 0.01, steps 500
    """
    if isinstance(source, str | os.PathLike):
        saved = _load(source)
        try:
            return _stages(saved)
        except InputError as error:
            raise type(error)(f"{source}: {error}") from error
    accountant = getattr(source, "accountant", source)
    state = {key: getattr(accountant, key) for key in _STATE if hasattr(accountant, key)}
    return _stages(state or accountant)


def _stages(saved: Any) -> tuple[Event, ...]:
    if isinstance(saved, Mapping):
        saved = saved.get("privacy_accountant_state_dict", saved)
    sampling = saved.get("sampling") or {} if isinstance(saved, Mapping) else {}
    saved = saved.get("history") if isinstance(saved, Mapping) else saved
    if not isinstance(saved, list | tuple):
        raise InputError("no Opacus history found: expected a checkpoint, a state_dict or a list")
    for number, entry in enumerate(saved, 1):
        if not isinstance(entry, list | tuple) or len(entry) != len(_ENTRY):
            raise InputError(f"stage {number}: expected ({', '.join(_ENTRY)})")
    stages = read_stages(dict(zip(_ENTRY, entry, strict=True)) for entry in saved)
    places = {str(place) for place in range(len(stages))} if sampling else set()
    if not isinstance(sampling, Mapping) or not all(
        place in places and isinstance(how, Mapping) for place, how in sampling.items()
    ):
        raise InputError("the record of how batches were drawn does not match the history")
    runs = groupby(enumerate(stages), key=lambda entry: sampling.get(str(entry[0]), PLAIN))
    return tuple(
        event for how, run in runs for event in _as_run(how, [cast("Stage", s) for _, s in run])
    )


def _as_run(how: Mapping[str, Any], stages: list[Stage]) -> Iterator[Event]:
    batches = read_integer(how.get("accumulated"), "accumulated", 1, limits.STEPS)
    if how == PLAIN:
        yield from stages
    elif how.get("order") == POISSON:
        for stage in stages:
            rate = read_number(f"q/{batches}", "sample_rate", names={"q": stage.sample_rate})
            yield Repeated(Poisson(rate, Gaussian(stage.noise_multiplier), batches), stage.steps)
    elif how.get("order") in (SHUFFLED, FIXED_ORDER):
        yield from _by_epochs(how, batches, stages)
    else:
        raise NoTheoremError(
            "the batches were not Poisson samples, and their sampler is not one with a theorem"
        )


def _by_epochs(how: Mapping[str, Any], batches: int, stages: list[Stage]) -> Iterator[Event]:
    """Each pass over the loader is taken to run to its end, but for the last."""
    sizes = {key: how.get(key) for key in ("dataset_size", "batch_size", "drop_last")}
    dealt = {"kind": Shuffled.name, **sizes, "steps": 0, "event": Gaussian(NEVER)}
    single = cast("Shuffled", read_event(dealt))
    per_epoch, straddled = divmod(max(single.steps_per_epoch, 1), batches)
    if straddled:
        raise NoTheoremError("an accumulated step spans two epochs, so it may hold a record twice")
    epoch = replace(single, batch_size=min(single.batch_size * batches, single.dataset_size))

    def run(stage: Stage, steps: int) -> Event:
        noise = Gaussian(stage.noise_multiplier)
        if how["order"] == SHUFFLED:
            return replace(epoch, steps=steps, event=noise)
        # In a known order, a record's batch is as good as all of the data.
        whole = replace(epoch, batch_size=epoch.dataset_size, event=noise)
        return replace(whole, steps=-(-steps // per_epoch))

    def mixed(members: list[Stage], steps: int) -> Event:
        least, most = (
            pick(members, key=lambda s: s.noise_multiplier.rational or 0) for pick in (min, max)
        )
        safer, riskier = run(most, steps), run(least, steps)
        return riskier if safer == riskier else Between(safer, riskier)

    begun, done = list[Stage](), 0
    for stage in stages:
        left = stage.steps
        if done:
            taken = min(left, per_epoch - done)
            begun, done, left = [*begun, stage], done + taken, left - taken
            if done == per_epoch:
                yield mixed(begun, done)
                begun, done = [], 0
        if left >= per_epoch:
            yield run(stage, left - left % per_epoch)
        if left % per_epoch:
            begun, done = [stage], left % per_epoch
    if done:
        yield mixed(begun, done)


def _load(path: PathLike) -> object:
    try:
        # A pipe can be read only once.
        with Path(path if Path(path).is_file() else os.devnull).open("rb") as stream:
            is_torch = stream.read(2).startswith(_TORCH_MARKS)
    except (OSError, ValueError):
        # read_text names the cause.
        is_torch = False
    if is_torch:
        return _load_torch(path)
    text = read_text(path)
    try:
        return parse_json(text)
    except InputError as error:
        raise InputError(f"{path} is not a torch file, and is {error}") from error


def _load_torch(path: PathLike) -> object:
    require_extra("opacus", "torch")
    import torch

    if torch.__version__ < _SAFE_TORCH:
        raise MissingExtraError(
            f"reading {path} safely needs torch {_SAFE_TORCH} or later: upgrade, or use JSON"
        )
    try:
        return torch.load(
            path, map_location="cpu", weights_only=True, mmap=zipfile.is_zipfile(path)
        )
    except pickle.UnpicklingError as error:
        raise InputError(
            f"{path} holds more than plain data, and loading it could run code: "
            "save the accountant's state_dict() as JSON instead"
        ) from error
    except Exception as error:
        # A damaged file can fail anywhere inside torch, with any type of error.
        raise InputError(f"{path} is not a readable torch file") from error
