"""`verifybound sgld`."""

from pathlib import Path
from typing import Annotated

import typer

from verifybound.cli import common


def command(
    context: typer.Context,
    preset: Annotated[
        common.Text,
        common.option("NAME", "A setting of the paper: german-credit, adult or idc."),
    ] = None,
    dataset_size: common.DatasetSize = None,
    batch_size: common.BatchSize = None,
    epochs: common.Epochs = None,
    steps: common.Steps = None,
    step_size: Annotated[common.Text, common.number("The first step's size.")] = None,
    halve_every: Annotated[common.Text, common.number("Halve it after this many epochs.")] = None,
    decay: Annotated[common.Text, common.number("Multiply it by (1 + t/offset)^-decay.")] = None,
    decay_offset: Annotated[common.Text, common.number("That offset; 1 by default.")] = None,
    step_sizes: Annotated[
        Path | None, common.option("FILE", "Every step's size, one a line.")
    ] = None,
    gradient_bound: Annotated[
        common.Text, common.number("Largest norm of an example's gradient.")
    ] = None,
    loss_bound: Annotated[
        common.Text, common.number("The loss lies in [0, this]; 1 by default.")
    ] = None,
    subgaussian: Annotated[
        common.Text, common.number("The loss's subgaussian constant; half its bound by default.")
    ] = None,
    inverse_temperature: Annotated[
        common.Text, common.number("The noise variance is 2*step_size over this; 1 by default.")
    ] = None,
    sampling: Annotated[common.Text, common.option("NAME", "poisson or fixed-size.")] = None,
    orders: common.Orders = "0.5,1,2",
    delta: Annotated[str, common.number("The δ at which to report ε.")] = "1e-5",
    digits: common.Digits = "17",
    verbose: common.Verbose = False,
    as_json: common.Json = False,
) -> None:
    """Certify the SGLD paper's bounds for a run.

    Shows which steps meet Lemma 1's hypotheses, and Theorems 1 to 3 beside what the exact
    divergence gives. Exits 1 if Theorem 1 fails at one of the orders.

    \b
    Examples:
      verifybound sgld --preset german-credit
      verifybound sgld --dataset-size 400 --batch-size 32 --epochs 30 \\
        --step-size 1e-3 --halve-every 5 --gradient-bound 1
    """
    from verifybound.report.sgld import sgld_json, sgld_page
    from verifybound.sgld.chain import sgld_bounds

    # Every other option is a keyword of the function.
    keywords = {k: v for k, v in context.params.items() if k not in ("verbose", "as_json")}
    with common.progress_bar("orders") as progress:
        result = sgld_bounds(**keywords, progress=progress)
    common.emit(as_json, lambda: sgld_json(result), lambda: sgld_page(result, verbose))
    raise typer.Exit(common.EXIT_FOR_VERDICT[result.verdict])
