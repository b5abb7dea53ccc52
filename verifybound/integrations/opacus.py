"""Importing this module lets Opacus use `PrivacyEngine(accountant="verifybound")`."""

import copy
import inspect
import math
import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache
from types import MappingProxyType
from typing import Any

from verifybound.accounting.bounding import EPSILON, from_above
from verifybound.accounting.epsilon import epsilon
from verifybound.accounting.recipe import related
from verifybound.accounting.results import EpsilonResult
from verifybound.accounting.stages import Training
from verifybound.core.checker.numbers import NumberLike, read_number
from verifybound.core.privacy.events import Stage
from verifybound.core.privacy.pairs import NoTheoremError
from verifybound.core.privacy.tree import Event
from verifybound.core.rigor.balls import log2_size, precision
from verifybound.core.rigor.enclosure import Enclosure, End, float_up
from verifybound.core.rigor.real import Real
from verifybound.integrations.opacus_history import PLAIN, POISSON, stages_from_opacus
from verifybound.integrations.opacus_sampler import Watcher
from verifybound.runtime.errors import InputError
from verifybound.runtime.extras import require_extra

require_extra("opacus", "opacus")

from opacus.accountants import IAccountant, register_accountant  # noqa: E402

NAME = "verifybound"

_NOT_POISSON = (
    "the batches are not Poisson samples, so ε is that of how they were really drawn, and a noise "
    "that Opacus chose for a target ε will miss it"
)
_BITS = 128
_LATTICE_BITS = 24
_RAMP = Fraction(1, 16)
_HOPELESS_NOISE = 1e-12


class CertifiedAccountant(IAccountant):  # type: ignore[misc]
    """Its ε is a certified upper bound. It looks at the sampler, and records what that is."""

    # How batches were drawn, by place in the history, where that was not plain Poisson sampling.
    sampling: Mapping[str, Mapping[str, Any]] = MappingProxyType({})

    def __init__(self) -> None:
        self.history: list[tuple[float, float, int]] = []

    def __len__(self) -> int:
        return sum(steps for *_, steps in self.history)

    @classmethod
    def mechanism(cls) -> str:
        return NAME

    def step(self, *, noise_multiplier: float, sample_rate: float) -> None:
        self._record(noise_multiplier, sample_rate, PLAIN)

    def _record(self, noise_multiplier: float, sample_rate: float, how: Mapping[str, Any]) -> None:
        # Plain floats keep a checkpoint readable with weights_only.
        setting = (float(noise_multiplier), float(sample_rate))
        repeats = bool(self.history) and tuple(self.history[-1][:2]) == setting
        repeats &= self.sampling.get(str(len(self.history) - 1), PLAIN) == how
        self.history.append((*setting, self.history.pop()[2] + 1 if repeats else 1))
        if how != PLAIN and not repeats:
            own = self.sampling = self.sampling if isinstance(self.sampling, dict) else {}
            own[str(len(self.history) - 1)] = dict(how)

    def get_optimizer_hook_fn(self, sample_rate: float) -> Callable[[Any], None]:
        """Opacus tells an accountant nothing of the loader, but its caller holds it."""
        caller = getattr(inspect.currentframe(), "f_back", None)
        watcher = Watcher(caller and caller.f_locals.get("data_loader"), sample_rate)
        # Each loader starts an epoch of its own.
        began, warned = {"from_step": len(self)}, False

        def hook(optimizer: Any) -> None:
            nonlocal warned
            how = watcher.sampling(optimizer)
            if how["order"] != POISSON:
                how |= began
                if not warned:
                    warnings.warn(_NOT_POISSON, stacklevel=2)
                warned = True
            self._record(optimizer.noise_multiplier, watcher.sample_rate * how["accumulated"], how)

        return hook

    def state_dict(self, destination: Any = None) -> Any:
        state = super().state_dict(destination)
        if self.sampling:
            state["sampling"] = copy.deepcopy(self.sampling)
        return state

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """Opacus's accountants all keep the same history, so any one's state will do."""
        if not isinstance(state_dict, Mapping) or "history" not in state_dict:
            raise InputError("the state_dict has no history")
        with suppress(NoTheoremError):
            stages_from_opacus(state_dict)
        self.history = [tuple(entry) for entry in state_dict["history"]]
        self.sampling = copy.deepcopy(state_dict.get("sampling") or {})

    def certify(self, delta: NumberLike, claim: NumberLike | None = None) -> EpsilonResult:
        """Both ends of ε so far, and a verdict on `claim`."""
        return epsilon(stages=stages_from_opacus(self), delta=delta, claim=claim)

    def get_epsilon(self, delta: float, *args: object, **kwargs: object) -> float:
        """Rounded up. Opacus passes its own options along, and they are ignored."""
        try:
            stages = stages_from_opacus(self)
        except NoTheoremError:
            return math.inf
        given = read_number(delta, "delta", "[0,1)", Training(stages).names)
        if len(stages) == 1 and isinstance(stages[0], Stage):
            return float_up(_smooth_upper(stages[0], given))
        return float_up(_upper(stages, given))


def _smooth_upper(stage: Stage, delta: Real) -> End:
    """An upper bound that is continuous in the noise.

    Opacus bisects until ε is just under its target, and loops for ever if ε jumps over that
    window, as it may where the grid changes. So this blends the bounds at two nearby
    smaller noises, each of which bounds this one too.
    """
    noise = float(stage.noise_multiplier)
    if not 0 < noise < math.inf:
        return _upper((stage,), delta)
    exact = Fraction(stage.noise_multiplier.enclosure().lower)
    near = _lattice_below(exact)
    far = _lattice_below(near * (1 - Fraction(1, 2 ** (2 * _LATTICE_BITS))))
    # The change from one to the other is quick, so that most noises need only one of them.
    share = min((exact - near) / (_RAMP * _lattice_spacing(near)), Fraction(1))
    parts = [
        (weight, _upper((replace(stage, noise_multiplier=Real.of(less)),), delta))
        for weight, less in ((share, near), (1 - share, far))
        if weight
    ]
    if any(bound == math.inf for _, bound in parts):
        return math.inf
    upper = sum((weight * bound for weight, bound in parts), Fraction(0))
    if noise < _HOPELESS_NOISE and upper == 0 and stage.steps:
        raise InputError("delta covers the chance of being sampled at all, so any noise will do")
    return upper


def _lattice_spacing(value: Fraction) -> Fraction:
    size = log2_size(value)
    return Fraction(2) ** (size - (value < Fraction(2) ** size) - _LATTICE_BITS)


def _lattice_below(value: Fraction) -> Fraction:
    return value - value % _lattice_spacing(value)


@lru_cache(maxsize=8)
def _upper(stages: tuple[Event, ...], delta: Real) -> End:
    with precision(_BITS):
        terms = related(stages, None, {}).bounds.dominating
        return from_above(EPSILON, terms, delta, _width).enclosure.upper


def _width(found: Enclosure) -> End:
    """Half of Opacus's tolerance of 0.01, for every ε up to 50."""
    return min(EPSILON.usual_width(found), max(Fraction(1, 200), found.lower / 10_000))


register_accountant(NAME, CertifiedAccountant, force=True)
