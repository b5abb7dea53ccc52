"""The hyper-parameters of an SGLD run, read and checked."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from verifybound.accounting.event_data import read_name
from verifybound.accounting.run import Run, read_run
from verifybound.core.checker.numbers import read_number, real_of
from verifybound.core.checker.settle import ClosedFormula, tree_of
from verifybound.core.language import tree
from verifybound.core.language.parser import parse_formula, suggestion
from verifybound.core.privacy.events import Stage
from verifybound.core.privacy.mechanisms.fixed_size import FixedSize
from verifybound.core.privacy.mechanisms.poisson import Poisson
from verifybound.core.rigor.real import Real
from verifybound.runtime.errors import InputError, quoted
from verifybound.sgld import schedule as schedules
from verifybound.sgld.presets import PRESETS
from verifybound.sgld.schedule import Schedule

_VARIANCE_TIMES_STEP_SIZE = parse_formula("2*b^2/(beta*L^2)")

# What a preset gives up when the user chooses another way to say the same thing.
_REPLACES = {
    "steps": ("epochs",),
    "decay": ("halve_every",),
    "step_sizes": ("epochs", "step_size", "halve_every"),
}


@dataclass(frozen=True)
class Setting:
    """A step adds noise of variance 2α/β to α times the batch's gradient sum over b.

    So its noise multiplier has the square σ² = `variance_times_step_size`/α = 2b²/(βαL²).
    """

    run: Run
    schedule: Schedule = field(repr=False)
    gradient_bound: Real
    loss_bound: Real
    subgaussian: Real
    inverse_temperature: Real
    variance_times_step_size: Real = field(repr=False)

    @property
    def squared_shift(self) -> int:
        """A record that joins a batch of fixed size displaces another, so the sum moves by 2L."""
        return 4 if self.run.displaces else 1

    def noise_variance(self, step_size: Real) -> Real:
        scale = self.variance_times_step_size
        if scale.rational is not None and step_size.rational is not None:
            return Real.of(scale.rational / step_size.rational)
        quotient = tree.divide(tree_of(scale), tree_of(step_size))
        return Real(f"({scale})/({step_size})", ClosedFormula(quotient))

    @property
    def stages(self) -> list[Stage]:
        """The run as subsampled Gaussian steps. A step of size 0 releases nothing."""
        return [
            Stage(self.run.sample_rate, self.noise_multiplier(stretch.step_size), stretch.steps)
            for stretch in self.schedule.stretches
            if stretch.step_size.rational != 0
        ]

    def noise_multiplier(self, step_size: Real) -> Real:
        """Over the most that one record can move the sum."""
        variance = self.noise_variance(step_size)
        if self.squared_shift > 1:
            variance = read_number(f"s2/{self.squared_shift}", "the noise", names={"s2": variance})
        return Real(f"sqrt({variance})", ClosedFormula(tree.call("sqrt", tree_of(variance))))


def read_setting(preset: str | None, options: Mapping[str, Any]) -> Setting:
    given = _with_preset(preset, {k: v for k, v in options.items() if v is not None})
    for name in ("dataset_size", "batch_size", "gradient_bound"):
        if name not in given:
            raise InputError(f"{name} is missing: give it, or a preset")
    scheme = read_name(
        given.get("sampling", Poisson.name), "sampling", (Poisson.name, FixedSize.name)
    )
    run, make_schedule = _read_run_and_schedule(given)
    run = replace(run, scheme=scheme)
    assert run.batch_size is not None
    if run.displaces and (run.batch_size % 1 or run.batch_size == run.dataset_size):
        raise InputError("fixed-size batches need a whole batch_size below dataset_size")
    gradient_bound, loss_bound, beta = (
        read_number(given.get(name, 1), name, "(0,inf)", run.names)
        for name in ("gradient_bound", "loss_bound", "inverse_temperature")
    )
    if "subgaussian" in given:
        subgaussian = read_number(given["subgaussian"], "subgaussian", "(0,inf)")
    else:
        # Hoeffding's lemma: a loss in [0, C] is C/2-subgaussian.
        subgaussian = read_number("C/2", "subgaussian", names={"C": loss_bound})
    parts = {"b": tree.number(run.batch_size), "beta": tree_of(beta), "L": tree_of(gradient_bound)}
    scale = real_of(tree.substitute(_VARIANCE_TIMES_STEP_SIZE, parts), "the noise")
    return Setting(run, make_schedule(), gradient_bound, loss_bound, subgaussian, beta, scale)


def _with_preset(preset: str | None, given: dict[str, Any]) -> dict[str, Any]:
    if preset is None:
        return given
    if preset not in PRESETS:
        known = ", ".join(PRESETS)
        raise InputError(
            f"unknown preset {quoted(preset)}{suggestion(preset, PRESETS)}: use {known}"
        )
    replaced = {name for chosen in given for name in _REPLACES.get(chosen, ())}
    return {**{k: v for k, v in PRESETS[preset].items() if k not in replaced}, **given}


def _read_run_and_schedule(given: Mapping[str, Any]) -> tuple[Run, Callable[[], Schedule]]:
    """A long schedule takes seconds to make, so that waits until the other numbers are read."""
    sizes = {k: given[k] for k in ("dataset_size", "batch_size", "epochs", "steps") if k in given}
    kinds = [name for name in ("halve_every", "decay", "step_sizes") if name in given]
    if len(kinds) > 1 or {"step_size", "step_sizes"} <= given.keys():
        raise InputError(f"{kinds[-1]} cannot go with {kinds[0] if kinds[1:] else 'step_size'}")
    if "decay_offset" in given and "decay" not in given:
        raise InputError("decay_offset needs decay")
    if "step_sizes" in given:
        one = read_run(dataset_size=given["dataset_size"], batch_size=given["batch_size"], steps=1)
        assert one.sample_rate.rational
        listed = schedules.listed_schedule(given["step_sizes"], 1 / one.sample_rate.rational)
        run = read_run(**sizes, default_steps=listed.steps)
        if run.steps != listed.steps:
            raise InputError(f"the run has {run.steps} steps, but {listed.steps} sizes are listed")
        return run, lambda: listed
    run = read_run(**sizes)
    if not run.steps:
        raise InputError("steps must be at least 1")
    size = read_number(given.get("step_size"), "step_size", "(0,inf)", run.names)
    if "halve_every" in given:
        return run, partial(schedules.halving_schedule, size, given["halve_every"], run)
    if "decay" in given:
        offset = given.get("decay_offset", 1)
        return run, partial(schedules.polynomial_schedule, size, given["decay"], offset, run.steps)
    return run, partial(schedules.constant_schedule, size, run.steps)
