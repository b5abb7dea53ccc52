"""What ran and what is assumed of it, for the reports of accounting."""

import textwrap
from collections.abc import Sequence

from verifybound.accounting.event_data import event_data
from verifybound.accounting.results import change_of
from verifybound.accounting.run import NEIGHBOURS, SAMPLING
from verifybound.accounting.run_file import run_document
from verifybound.accounting.stages import Training
from verifybound.core.privacy.events import Stage
from verifybound.core.privacy.mechanisms.poisson import Poisson
from verifybound.core.privacy.tree import Event, Relation, Sampling
from verifybound.report.common import add_assumptions, run_json
from verifybound.report.page import Page
from verifybound.runtime.display import WIDTH, plural

Fields = list[tuple[str, object]]

_MOST_LINES = 10
_STAGES_IN_BRIEF = 2


def training_json(training: Training) -> dict[str, object]:
    relation, run = training.relation, training.run
    neighbours = (
        NEIGHBOURS if relation == Relation() else f"{relation.neighbours}: {change_of(relation)}"
    )
    data: dict[str, object] = {"neighbours": neighbours, "group_size": relation.group_size}
    if run is None or len(training.stages) > 1:
        data["stages"] = [*map(_stage_json, training.stages)]
    if not all(isinstance(stage, Stage) for stage in training.stages):
        data["run"] = run_document(training)
    if run is None:
        assuming = [event for event in training.events if event.assumes]
        is_plain = assuming and all(isinstance(e, Sampling) and e.is_independent for e in assuming)
        sampling = SAMPLING if is_plain else "; ".join(_assumed(training)) or "none"
        return {"steps": training.steps, "sampling": sampling, **data}
    *_, step = training.stages[-1].walk()
    noise = getattr(step, "noise_multiplier", None)
    return {
        "noise_multiplier": noise and noise.text,
        "mechanism": noise and step.name,
        "accumulation": run.accumulation,
        **run_json(run),
        **data,
    }


def _stage_json(stage: Event) -> dict[str, object]:
    data = event_data(stage)
    return {k: v for k, v in data.items() if k != "kind"} if isinstance(stage, Stage) else data


def _assumed(training: Training) -> list[str]:
    asked = [Poisson.assumes] if training.run and training.run.is_independent else []
    return list(dict.fromkeys(filter(None, (*asked, *(e.assumes for e in training.events)))))


def _stage_fields(training: Training, verbose: bool) -> Fields:
    shown = [*map(str, training.stages[: None if verbose else _STAGES_IN_BRIEF])] or ["nothing"]
    if training.run and (parts := training.run.accumulation) > 1:
        shown[-1] += f" (each is one draw, split into {parts} parts)"
    if (more := len(training.stages) - len(shown)) > 0:
        shown[-1] += f", and {plural(more, 'more stage')}"
    return [("then" if place else "run", text) for place, text in enumerate(shown)]


def described(
    heading: str,
    answers: Fields,
    training: Training,
    notes: Sequence[str],
    assumptions: Sequence[str],
    verbose: bool,
) -> Page:
    """The answer, what ran, and each assumption once. `verbose` gives them all in full."""
    page, fields = Page().heading(heading), [*answers, *_stage_fields(training, verbose)]
    noted: Fields = [("note", note) for note in notes]
    if verbose:
        facts = training_json(training).items()
        fields += [(k.replace("_", " "), v) for k, v in facts if isinstance(v, str | int)]
        return add_assumptions(page.fields([*fields, *noted]), assumptions)
    assumed = [*_assumed(training), change_of(training.relation), "every output is released"]
    fields += [("assumes", "; ".join(assumed)), *noted]
    cited = dict.fromkeys(event.cites for event in training.events if event.cites)
    with_sources = [*fields, ("cites", "; ".join(cited))]
    return page.fields(
        with_sources if cited and _lines(with_sources) + 2 <= _MOST_LINES else fields
    )


def _lines(fields: Fields) -> int:
    room = WIDTH - max(len(name) for name, _ in fields) - 2
    return sum(len(textwrap.wrap(str(text), room, break_on_hyphens=False)) for _, text in fields)
