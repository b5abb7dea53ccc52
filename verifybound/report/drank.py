"""Rank distances as JSON and as text."""

import math

from verifybound.core.rigor.enclosure import DEFAULT_DIGITS, Enclosure, decimal_up
from verifybound.core.rigor.real import Real
from verifybound.ranks.budget import Budget
from verifybound.ranks.noises import NOISES
from verifybound.ranks.results import DrankResult, DrankRow, NoiseSearch
from verifybound.report.common import enclosure_json
from verifybound.report.page import Page
from verifybound.runtime.display import plural

_MOST_TOKENS_SHOWN = 40
_MOST_RANK_COLUMNS = 7
_LONGEST_TEXT = 400
_NEIGHBOURS = "one token of the batch is replaced by any other"
_INTERVAL = "betting bound for independent draws"


def drank_json(result: DrankResult) -> dict[str, object]:
    return {
        "source": result.source,
        "tensor": result.tensor,
        "vocabulary_size": result.vocabulary_size,
        "dimension": result.dimension,
        "first": result.first,
        "metric": result.metric,
        "variant": result.variant,
        "noise": result.noise,
        "mixing": result.mixing,
        "prefixes": result.prefixes,
        "positions": result.positions,
        "trials": result.trials,
        "seed": result.seed,
        "confidence": float(result.confidence),
        "interval": _INTERVAL,
        "text": result.text,
        "tokens": result.tokens,
        "token_texts": result.token_texts,
        "budget": result.budget and _budget_json(result.budget),
        "target": _number(result.target),
        "searches": [_search_json(search) for search in result.searches],
        "results": [_row_json(row, result.tokens is not None) for row in result.results],
        "notes": list(result.notes),
    }


def drank_page(result: DrankResult, verbose: bool = False) -> Page:
    page = Page()
    if result.searches:
        page.paragraph("\n".join(_search_line(result, search) for search in result.searches))
    if result.results:
        page.table(*_summary(result))
    if warning := drank_warning(result):
        page.paragraph(warning)
    if result.text is not None and result.results:
        _add_decoded(page, result)
    details = _budget_fields(result.budget) if verbose and result.budget else []
    page.fields([*_settings(result), *details, *(("note", note) for note in result.notes)])
    if verbose and result.tokens and 0 < len(result.results) <= _MOST_RANK_COLUMNS:
        _add_token_ranks(page, result, result.tokens)
    return page


def drank_warning(result: DrankResult) -> str | None:
    """Says so if the user's r does not bound every norm."""
    budget = result.budget
    if not (budget and budget.norm_bound and budget.largest_norm) or budget.hypotheses == "met":
        return None
    relation = "is below" if budget.hypotheses == "unmet" else "may be below"
    return (
        f"The closed form is not a bound: r = {budget.norm_bound.text(8)} {relation} the largest "
        f"L1 norm, {budget.largest_norm.text(8)}. Use the exact ε."
    )


def _number(value: Real | None) -> float | None:
    return None if value is None else float(value)


def _budget_json(budget: Budget) -> dict[str, object]:
    return {
        "neighbouring": _NEIGHBOURS,
        "metric": budget.metric,
        "diameter": budget.diameter.to_json(),
        "pair": budget.pair,
        "pair_text": budget.pair_text,
        "delta": _number(budget.delta) or 0.0,
        "largest_norm": enclosure_json(budget.largest_norm, DEFAULT_DIGITS),
        "norm_bound": enclosure_json(budget.norm_bound, DEFAULT_DIGITS),
        "hypotheses": budget.hypotheses,
    }


def _search_json(search: NoiseSearch) -> dict[str, object]:
    return {
        "batch_size": search.batch_size,
        "status": search.status,
        "scale": _number(search.scale),
        "d_rank": search.d_rank,
    }


def _row_json(row: DrankRow, has_tokens: bool) -> dict[str, object]:
    return {
        "scale": _number(row.scale),
        "batch_size": row.batch_size,
        "d_rank": row.d_rank,
        "low": row.low,
        "high": row.high,
        "recovered": row.recovered,
        "epsilon": enclosure_json(row.epsilon, DEFAULT_DIGITS),
        "closed_form": enclosure_json(row.closed_form, DEFAULT_DIGITS),
        "metric_epsilon": enclosure_json(row.metric_epsilon, DEFAULT_DIGITS),
        "decoded_text": row.decoded_text,
        "decoded": row.decoded if has_tokens else None,
        "ranks": row.ranks[0] if has_tokens else None,
        "mean_ranks": row.mean_ranks if has_tokens else None,
    }


def _settings(result: DrankResult) -> list[tuple[str, object]]:
    source = result.source + (f" ({result.tensor})" if result.tensor else "")
    size = f"{plural(result.vocabulary_size, 'token')} by {result.dimension:,}"
    if result.first:
        added = result.vocabulary_size - result.first
        size += f": the first {result.first:,}" + (f", and {added:,} to rank" if added else "")
    tokens = plural(result.positions, "random token" if result.tokens is None else "token")
    draws = f"{tokens} × {plural(result.trials, 'trial')}"
    draws += ", taken to be independent" if result.seed is None else f", seed {result.seed}"
    metric = result.metric if result.metric == "cosine" else result.metric.upper()
    prefixes = ", the largest over the batch's prefixes" if result.prefixes else ""
    ranks = f"{result.variant} variant, {metric}{prefixes}"
    pairs: list[tuple[str, object]] = [
        ("embeddings", f"{source}, {size}"),
        ("d_rank", f"estimated at confidence {result.confidence}: {ranks}"),
        ("draws", draws),
    ]
    if result.noise:
        noise = NOISES[result.noise].title
        pairs.append(("release", f"the batch's {result.mixing}, plus {noise} noise"))
    if result.budget or any(row.metric_epsilon for row in result.results):
        delta = (result.budget and result.budget.delta) or 0
        scope = f"for one position, when {_NEIGHBOURS}"
        pairs.append(("ε", f"certified at δ = {delta} and rounded up, {scope}"))
    return pairs


def _budget_fields(budget: Budget) -> list[tuple[str, object]]:
    a, b = (f"{token}" for token in budget.pair)
    if budget.pair_text:
        a, b = f"{a} {budget.pair_text[0]!r}", f"{b} {budget.pair_text[1]!r}"
    pairs: list[tuple[str, object]] = [
        (f"{budget.metric.upper()} diameter", f"{budget.diameter.text(8)}, from token {a} to {b}"),
    ]
    if budget.norm_bound:
        origin = ", the largest L1 norm" if budget.norm_bound == budget.largest_norm else ""
        pairs.append(("r", budget.norm_bound.text(8) + origin))
    if budget.delta:
        pairs.append(("from", "Balle and Wang 2018, Theorem 8"))
    return pairs


def _search_line(result: DrankResult, search: NoiseSearch) -> str:
    start, target = f"Batch size {search.batch_size}:", f"d_rank {result.target}"
    if search.scale is None:
        return f"{start} no noise reaches {target}; the most seen is {search.d_rank:.4f}."
    outcome = "agree" if search else "fall short: use more trials"
    return f"{start} the least scale for {target} is {search.scale}; fresh draws {outcome}."


def _summary(result: DrankResult) -> tuple[list[str], list[list[object]]]:
    columns: dict[str, list[object]] = {}
    for row in result.results:
        # The interval's ends are rounded outward.
        low, high = math.floor(row.low * 1e4) / 1e4, math.ceil(row.high * 1e4) / 1e4
        cells = {
            "scale": row.scale,
            "batch": row.batch_size,
            "d_rank": f"{row.d_rank:.4f}",
            "interval": f"{low:.4f} to {high:.4f}",
            "recovered": f"{row.recovered:.1%}",
            "exact ε": _upper(row.epsilon),
            "ε per L2 distance": _upper(row.metric_epsilon),
            "2/(|B|·b)": _upper(row.closed_form),
        }
        for header, cell in cells.items():
            if cell is not None:
                columns.setdefault(header, []).append(cell)
    return list(columns), [list(cells) for cells in zip(*columns.values(), strict=True)]


def _upper(value: Enclosure | None) -> str | None:
    return None if value is None else decimal_up(value.upper, 5)


def _add_decoded(page: Page, result: DrankResult) -> None:
    original, decoded = _line(result.text), [_line(row.decoded_text) for row in result.results]
    if result.noise is None:
        page.fields([("original", original), ("decoded", decoded[0])])
        return
    lines: list[list[object]] = [["", "", "", "", original]]
    for row, text in zip(result.results, decoded, strict=True):
        epsilon = _upper(row.epsilon) or ""
        lines.append([row.scale, row.batch_size, epsilon, f"{row.d_rank:.3f}", text])
    page.table(["scale", "batch", "ε", "d_rank", "decoded text, in the first trial"], lines)


def _line(text: str | None) -> str:
    shown = (text or "").replace("\n", "\\n")
    return shown if len(shown) <= _LONGEST_TEXT else shown[:_LONGEST_TEXT] + "..."


def _add_token_ranks(page: Page, result: DrankResult, tokens: tuple[int, ...]) -> None:
    names = [repr(text) for text in result.token_texts] if result.token_texts else tokens
    headers = [
        "rank" if row.scale is None else f"scale {row.scale}\nbatch {row.batch_size}"
        for row in result.results
    ]
    means = zip(*(row.mean_ranks for row in result.results), strict=True)
    lines = [
        [name, *(f"{mean:,.1f}" for mean in row)]
        for name, row in zip(names[:_MOST_TOKENS_SHOWN], means, strict=False)
    ]
    page.heading("Mean rank of each token").table(["token", *headers], lines)
    if len(tokens) > _MOST_TOKENS_SHOWN:
        page.paragraph(f"And {len(tokens) - _MOST_TOKENS_SHOWN:,} more: --json has them all.")
