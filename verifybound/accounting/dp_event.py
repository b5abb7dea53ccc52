"""dp_accounting's DpEvent, as our events."""

import math
from collections.abc import Callable, Iterator
from typing import Any

from verifybound.accounting.event_data import read_event
from verifybound.core.checker.numbers import read_integer, read_number
from verifybound.core.privacy import events
from verifybound.core.privacy.events import Composed, Gaussian, Repeated, Stage
from verifybound.core.privacy.pairs import NEVER, NoTheoremError
from verifybound.core.privacy.tree import Event
from verifybound.runtime import limits
from verifybound.runtime.extras import require_extra

_NOTHING = Composed(())


def is_dp_event(source: object) -> bool:
    return any(kind.__module__ == "dp_accounting.dp_event" for kind in type(source).__mro__)


def stages_from_dp_event(event: object) -> tuple[Event, ...]:
    """The events that a DpEvent composes. Gaussian and Laplace steps come as `Stage`s.

    One with no theorem behind it is refused by name. A noise multiplier is always over the
    clipping norm, so under `neighbours="replace"` a sum can move by twice that.

    >>> import dp_accounting as dp
    >>> (stage,) = verifybound.stages_from_dp_event(dp.GaussianDpEvent(2.0))
    >>> print(stage)
    gaussian noise 2.0, steps 1
    """
    require_extra("dp-accounting", "dp_accounting")
    return tuple(_Converter().stages(event, 0))


class _Converter:
    def __init__(self) -> None:
        self._seen = 0

    def stages(self, root: object, depth: int) -> Iterator[Event]:
        limits.require_at_most(depth, limits.EVENT_DEPTH // 3, "the nesting of events")
        pending: list[tuple[Any, int]] = [(root, 1)]
        while pending:
            self._seen += 1
            limits.require_at_most(self._seen, limits.DISTINCT_STEPS, "the number of events")
            event, steps = pending.pop()
            # Exact types only: a subclass may mean something else.
            name = type(event).__name__
            known = name if type(event).__module__ == "dp_accounting.dp_event" else ""
            if known == "ComposedDpEvent":
                pending += [(part, steps) for part in reversed(event.events)]
            elif known == "SelfComposedDpEvent":
                steps *= read_integer(event.count, "count", least=0, most=limits.STEPS)
                limits.require_at_most(steps, limits.STEPS, "the number of steps")
                pending.append((event.event, steps))
            elif known not in _CONVERSIONS:
                raise NoTheoremError(f"{name} is not supported: no theorem here covers it")
            else:
                inner = self._inner(event.event, depth) if hasattr(event, "event") else None
                if inner != _NOTHING and (found := _CONVERSIONS[known](event, inner)) != _NOTHING:
                    yield _shortened(read_event(found), steps)

    def _inner(self, event: object, depth: int) -> Event:
        parts = [_once(part) for part in self.stages(event, depth + 1)]
        return parts[0] if len(parts) == 1 else Composed(tuple(parts))


def _once(event: Event) -> Event:
    return event.releases()[0][0] if isinstance(event, Stage) and event.steps == 1 else event


def _shortened(event: Event, steps: int) -> Event:
    return Stage.short_for(event, steps) or (event if steps == 1 else Repeated(event, steps))


def _discrete_laplace(event: Any, _: object) -> Event:
    decay = read_number(event.noise_parameter, "noise_parameter", "(0,inf)")
    unit = read_integer(event.sensitivity, "sensitivity", least=1)
    return events.DiscreteLaplace(
        read_number("1/(a*s)", "the noise", names={"a": decay, "s": unit}), unit
    )


def _tree(event: Any, _: object) -> Event:
    """A record is in one of the trees, so the deepest is the worst."""
    counts = event.step_counts if hasattr(event.step_counts, "__iter__") else [event.step_counts]
    steps = max((read_integer(count, "step_counts", least=0) for count in counts), default=0)
    return events.TreeAggregation(event.noise_multiplier, steps)


def _truncated(event: Any, _: object) -> Event:
    if 0 in (event.dataset_size, event.truncated_batch_size):
        return _NOTHING
    sizes = event.dataset_size, event.sampling_probability, event.truncated_batch_size
    return events.TruncatedPoisson(*sizes, Gaussian(event.noise_multiplier))


# Each takes the DpEvent, and what its own `event` became.
_CONVERSIONS: dict[str, Callable[[Any, Any], Event]] = {
    "NoOpDpEvent": lambda e, _: _NOTHING,
    "NonPrivateDpEvent": lambda e, _: Gaussian(NEVER),
    "GaussianDpEvent": lambda e, _: Gaussian(e.noise_multiplier),
    "LaplaceDpEvent": lambda e, _: events.Laplace(e.noise_multiplier),
    "DiscreteLaplaceDpEvent": _discrete_laplace,
    "RandomizedResponseDpEvent": lambda e, _: events.RandomizedResponse(
        e.noise_parameter, e.num_buckets
    ),
    "MixtureOfGaussiansDpEvent": lambda e, _: events.GaussianMixture(
        e.standard_deviation, e.sensitivities, e.sampling_probs
    ),
    "ZCDpEvent": lambda e, _: events.Zcdp(e.rho, e.xi),
    "PoissonSampledDpEvent": lambda e, inner: events.Poisson(
        read_number(e.sampling_probability, "sampling_probability", "[0,1]"), inner
    ),
    "SampledWithoutReplacementDpEvent": lambda e, inner: events.FixedSize(
        e.source_dataset_size, e.sample_size, inner
    ),
    "TruncatedSubsampledGaussianDpEvent": _truncated,
    "SingleEpochTreeAggregationDpEvent": _tree,
    "RepeatAndSelectDpEvent": lambda e, inner: events.RepeatAndSelect(
        inner, e.mean, None if e.shape == math.inf else e.shape
    ),
}
