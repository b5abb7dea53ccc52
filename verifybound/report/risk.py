"""The limits of membership attacks, as JSON, a page and a figure."""

from typing import TYPE_CHECKING

from verifybound.accounting.risk import RiskResult
from verifybound.core.rigor.enclosure import decimal_up
from verifybound.report.epsilon import stated
from verifybound.report.figures import write_figure
from verifybound.report.page import Page
from verifybound.report.training import described, training_json
from verifybound.runtime.extras import require_extra
from verifybound.runtime.paths import PathLike

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def risk_json(result: RiskResult) -> dict[str, object]:
    return {
        "results": [{"fpr": rate.fpr.text, "tpr": rate.tpr.to_json()} for rate in result.results],
        "advantage": result.advantage.to_json(),
        "mu": result.mu.to_json(),
        "slack": result.slack.text,
        **training_json(result.training),
        "notes": list(result.notes),
        "assumptions": list(result.assumptions),
    }


def risk_page(result: RiskResult, verbose: bool = False) -> Page:
    lines = [f"{stated('TPR', rate.tpr)} at FPR = {rate.fpr}" for rate in result.results]
    lines.append(stated("advantage", result.advantage))
    lines.append(f"{stated('μ', result.mu)} for GDP, with δ raised by {result.slack}")
    return described(
        "\n".join(lines), [], result.training, result.notes, result.assumptions, verbose
    )


def plot_risk(result: RiskResult, path: PathLike | None = None) -> "Figure":
    """Draws the trade-off curve on logarithmic axes, and writes it to `path` if that is given.

    >>> figure = verifybound.plot_risk(verifybound.risk(noise_multiplier=2), "risk.svg")
    """
    require_extra("plot", "matplotlib")
    from verifybound.report.plot_drawing import NotebookFigure

    figure = NotebookFigure(figsize=(5, 4), layout="constrained")
    axes = figure.add_subplot(xscale="log", yscale="log")
    rates = [float(point.fpr) for point in result.curve]
    lower = [point.tpr.lower_float for point in result.curve]
    upper = [point.tpr.upper_float for point in result.curve]
    axes.fill_between(rates, lower, upper, color="#c9dcee", linewidth=0)
    axes.plot(rates, upper, color="#b2182b", label="no attack does better")
    axes.plot(rates, lower, color="#0060a8", linestyle="--", label="an attack does this well")
    axes.plot(rates, rates, color="#777777", linestyle=":", label="guessing")
    marked = [point for point in result.results if point.fpr.rational]
    places = [float(p.fpr) for p in marked], [p.tpr.upper_float for p in marked]
    axes.plot(*places, "ko", markersize=4)
    axes.set(xlim=(rates[0], 1), ylim=(rates[0], 1.2))
    axes.set(xlabel="false-positive rate", ylabel="true-positive rate")
    most = decimal_up(result.advantage.upper, 3)
    axes.set_title(f"Membership inference: advantage at most {most}", fontsize=10)
    axes.legend(loc="lower right", frameon=False)
    if path is not None:
        write_figure(figure, path)
    return figure
