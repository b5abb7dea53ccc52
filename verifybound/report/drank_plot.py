"""d_rank and ε against the noise and the batch size, drawn with Matplotlib."""

import math
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from verifybound.core.rigor.enclosure import Enclosure
from verifybound.ranks.noises import NOISES
from verifybound.ranks.results import DrankResult, DrankRow
from verifybound.report.figures import write_figure
from verifybound.runtime.errors import InputError
from verifybound.runtime.extras import require_extra
from verifybound.runtime.paths import PathLike

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_LEGEND_ENTRIES = 10
_MOST_TICKS = 10

_Coordinate = Callable[[DrankRow], float]


def plot_drank(result: DrankResult, path: PathLike | None = None) -> "Figure":
    """d_rank and ε, in a column of panels for each of the scale and the batch size that varies.

    >>> result = verifybound.drank("examples/toy-words.txt", scale=[0.5, 1, 2])
    >>> len(verifybound.plot_drank(result, "ranks.pdf").axes)
    2
    """
    require_extra("plot", "matplotlib")
    from matplotlib.figure import Figure

    if result.budget is None or not result.results:
        raise InputError("a plot needs results that have a scale and a budget")
    scales, sizes = ({read(row) for row in result.results} for read in (_scale, _size))
    by_size = len(sizes) > 1
    by_scale = not by_size or (len(scales) > 1 and result.target is None)
    figure = Figure(figsize=(1.2 + 4.6 * (by_scale + by_size), 6.2), layout="constrained")
    panels = figure.subplots(2, by_scale + by_size, sharex="col", squeeze=False)
    if by_scale:
        name = f"scale of the {NOISES[str(result.noise)].title} noise"
        _draw(result, list(panels[:, 0]), _scale, name, _lines(result, _size, "batch size"))
    if by_size:
        lines = _lines(result, _scale, "scale")
        if result.target is not None:
            lines = {f"least noise for {result.target}": list(result.results)}
        _draw(result, list(panels[:, -1]), _size, f"batch size ({result.mixing})", lines)
    figure.suptitle(
        f"{Path(result.source).name}: {result.vocabulary_size:,} tokens, "
        f"{result.metric.capitalize()}, {result.variant} variant",
        parse_math=False,
        wrap=False,
    )
    if path is not None:
        write_figure(figure, path)
    return figure


def _scale(row: DrankRow) -> float:
    return 0.0 if row.scale is None else float(row.scale)


def _size(row: DrankRow) -> float:
    return row.batch_size or 1


def _lines(result: DrankResult, key: _Coordinate, name: str) -> dict[str, list[DrankRow]]:
    lines: dict[str, list[DrankRow]] = {}
    for row in sorted(result.results, key=key):
        lines.setdefault(f"{name} {key(row):.12g}", []).append(row)
    return lines


def _draw(
    result: DrankResult,
    panels: Sequence["Axes"],
    across: _Coordinate,
    name: str,
    lines: dict[str, list[DrankRow]],
) -> None:
    import matplotlib

    top, bottom = panels
    for place, (label, unsorted) in enumerate(lines.items()):
        rows = sorted(unsorted, key=across)
        xs = [across(row) for row in rows]
        colour = matplotlib.colormaps["viridis"](0.88 * place / max(1, len(lines) - 1))
        top.plot(xs, [row.d_rank for row in rows], "o-", ms=4, color=colour, label=label)
        lows, highs = [row.low for row in rows], [row.high for row in rows]
        top.fill_between(xs, lows, highs, color=colour, alpha=0.18, linewidth=0)
        top.vlines(xs, lows, highs, color=colour, linewidth=0.8)
        bottom.plot(xs, [_height(row.epsilon) for row in rows], "o-", ms=4, color=colour)
        closed_forms = [_height(row.closed_form) for row in rows]
        bottom.plot(xs, closed_forms, "--", lw=1, marker=".", ms=2, color=colour)
    top.set_ylabel(f"d_rank, with its {100 * float(result.confidence):.10g}% interval")
    top.set_ylim(bottom=0)
    handles = top.get_legend_handles_labels()[0]
    top.legend(
        handles=handles[:: math.ceil(len(handles) / _MOST_LEGEND_ENTRIES)],
        loc="lower center",
        bbox_to_anchor=(0.5, 1),
        ncols=4,
        fontsize="small",
        frameon=False,
        columnspacing=1,
        handlelength=1.4,
    )
    _label_budget(result, bottom)
    _label_across(bottom, name, sorted({across(row) for row in result.results}))
    for panel in panels:
        panel.grid(alpha=0.25)


def _label_budget(result: DrankResult, panel: "Axes") -> None:
    from matplotlib.lines import Line2D

    budget = result.budget
    panel.set_ylabel(f"ε at δ = {budget.delta}" if budget and budget.delta else "ε")
    if all(math.isnan(_height(row.epsilon)) for row in result.results):
        infinite = all(row.epsilon and row.epsilon.lower == math.inf for row in result.results)
        message = "with no noise, ε is infinite" if infinite else "ε is 0, or off the scale"
        panel.text(0.5, 0.5, message, ha="center", transform=panel.transAxes)
        panel.set_yticks([])
        return
    panel.set_yscale("log")
    handles = [Line2D([], [], color="0.3", marker="o", ms=4, label="exact, certified")]
    if budget and budget.norm_bound:
        label = "2/(|B|·b)" + ("" if budget.hypotheses == "met" else ": not a bound")
        handles.append(Line2D([], [], color="0.3", ls="--", lw=1, label=label))
    panel.legend(handles=handles, fontsize="small")


def _label_across(panel: "Axes", name: str, values: list[float]) -> None:
    panel.set_xlabel(name)
    positive = [value for value in values if value > 0]
    if len(positive) < 2 or positive[-1] < 8 * positive[0]:
        return
    if values[0] > 0:
        panel.set_xscale("log")
    else:
        panel.set_xscale("symlog", linthresh=positive[0], linscale=0.4)
        panel.set_xlim(-0.3 * positive[0], 1.25 * positive[-1])
    ticks = values[:: math.ceil(len(values) / _MOST_TICKS)]
    panel.set_xticks(ticks, [f"{tick:.4g}" for tick in ticks])
    panel.set_xticks([], minor=True)


def _height(value: Enclosure | None) -> float:
    """NaN leaves out a point that a logarithmic axis cannot show."""
    if value is None or not sys.float_info.min < value.upper < sys.float_info.max:
        return math.nan
    return float(value.upper)
