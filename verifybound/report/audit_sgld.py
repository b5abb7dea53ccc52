"""The audit of one SGLD step, as JSON and as a page."""

from verifybound.audits.sgld import SgldAudit, StepResult
from verifybound.core.rigor.real import Real
from verifybound.report.audit import (
    Fields,
    add_effective,
    certified_json,
    certified_text,
    direction_field,
    estimate_json,
    sampling_fields,
    sampling_json,
)
from verifybound.report.common import run_fields, run_json
from verifybound.report.page import Page
from verifybound.runtime.display import plural

_WORST_CASES = {
    "expected": "built-in worst case: the audited one at the bound, all others zero",
    "realised": "built-in worst case: all at the bound, the audited one against the rest",
}
_LONGEST_NUMBER = 14


def audit_sgld_json(audit: SgldAudit) -> dict[str, object]:
    step = audit.step
    return {
        "finding": audit.finding,
        "results": [_result_json(result) for result in audit.results],
        "estimand": _estimand(audit),
        "enumerated": audit.enumerated,
        "bias": "none" if audit.enumerated else "upward",
        "batches": audit.batches,
        **run_json(step.run),
        "divide_by": step.divide_by,
        "step_size": step.step_size.text,
        "gradient_bound": step.gradient_bound.text,
        "noise_multiplier": step.noise_multiplier.text,
        "record": step.record,
        "dimension": step.dimension,
        "reverse": audit.reverse,
        **sampling_json(audit.sampling),
    }


def audit_sgld_page(audit: SgldAudit, verbose: bool = False) -> Page:
    step, results = audit.step, audit.results
    page = Page().table(
        ["order", "divergence", "Lemma 1's bound", "finding", "hypotheses"],
        [
            (r.order, r.estimate.interval_text(4), f"{r.bound:.4g}", r.finding, r.hypotheses)
            for r in results
        ],
    )
    if verbose or any(result.exceeds_reduction for result in results):
        headers = ["order", "estimate", "certified in one dimension", "exceeded"]
        page.table(headers, map(_reduction_cells, results))
    add_effective(page, "order", [(r.order, r.estimate) for r in results], verbose)
    if any(result.finding == "violated" and result.hypotheses != "met" for result in results):
        page.paragraph("Where its hypotheses are not met, Lemma 1 claims nothing.")
    own = f"row {step.record} against the rest, in {plural(step.dimension, 'dimension')}"
    worst = _WORST_CASES[step.divide_by] if verbose else "the built-in worst case"
    gradients = worst if step.record is None else own
    rate, noise = _short(step.run.sample_rate), _short(step.noise_multiplier)
    fields: Fields = [
        ("finding", audit.finding),
        ("one step", f"Poisson rate {rate}, noise multiplier {noise}"),
        ("gradients", f"{gradients}, over the {step.divide_by} batch size"),
        direction_field(audit.reverse),
    ]
    if verbose:
        fields.append(("gradient bound", _short(step.gradient_bound)))
        fields.append(("step size", _short(step.step_size)))
        fields += [*run_fields(step.run), ("estimated", _estimand(audit))]
    elif not audit.enumerated:
        bias = f"upward, by {audit.batches} drawn batches: it can show no violation"
        fields.append(("biased", bias))
    return page.fields([*fields, *sampling_fields(audit.sampling, verbose)])


def _reduction_cells(result: StepResult) -> tuple[object, ...]:
    exceeded = "YES" if result.exceeds_reduction else "not seen"
    return result.order, f"{result.estimate.value:.6g}", certified_text(result.reduction), exceeded


def _estimand(audit: SgldAudit) -> str:
    if audit.enumerated:
        return f"the step's divergence, over every batch ({audit.batches:,} distinct)"
    return (
        f"the divergence of a mixture over {audit.batches} drawn batches, each with and without "
        "the record, since there are too many to enumerate. It is biased upward: on average over "
        "the draw, exp((order - 1) divergence) is further from 1 than the step's own. The "
        "interval is for the drawn mixture, so it can show no violation."
    )


def _result_json(result: StepResult) -> dict[str, object]:
    return {
        "order": float(result.order),
        **estimate_json(result.estimate),
        "bound": certified_json(result.bound),
        "finding": result.finding,
        "hypotheses": result.hypotheses,
        "reduction": certified_json(result.reduction),
        "exceeds_reduction": result.exceeds_reduction,
    }


def _short(number: Real) -> str:
    return number.text if len(number.text) <= _LONGEST_NUMBER else f"about {float(number):.7g}"
