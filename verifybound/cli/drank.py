"""`verifybound drank`."""

from inspect import signature
from pathlib import Path
from typing import Annotated

import typer

from verifybound.cli import common
from verifybound.cli.common import Text, number, option
from verifybound.runtime.errors import InputError


def command(
    embeddings: Annotated[
        str,
        typer.Argument(
            metavar="EMBEDDINGS",
            help="A Hugging Face model's name or folder, or a file: .safetensors, .npy, .npz, "
            "CSV, GloVe, or word2vec in text or binary.",
        ),
    ],
    scale: Annotated[Text, option("B,...", "The Laplace scale or the Gaussian deviation.")] = None,
    batch_size: Annotated[str, option("K,...", "Tokens mixed at each position.")] = "1",
    text: Annotated[Text, option("T", "The text to hide; random tokens by default.")] = None,
    tokens: Annotated[Text, option("I,...|all", "Row numbers, in place of a text.")] = None,
    target: Annotated[Text, number("Find the least scale that reaches this d_rank.")] = None,
    vectors: Annotated[
        Path | None, option("FILE", "Rank your own noisy vectors of the text's tokens.")
    ] = None,
    metric: Annotated[str, option("l1|l2|cosine", "The distance that ranks use.")] = "l1",
    variant: Annotated[
        str, option("noisy|decoded", "Rank from the noisy vector, or from the original.")
    ] = "noisy",
    noise: Annotated[
        str, option("NAME", "laplace, gaussian, or multivariate-laplace for metric privacy.")
    ] = "laplace",
    mixing: Annotated[str, option("mean|sum", "How a batch is combined.")] = "mean",
    prefixes: Annotated[
        bool, common.flag("--prefixes", "Take the largest rank over the batch's prefixes.")
    ] = False,
    trials: Annotated[Text, number("Repeats; by default enough for 1,024 draws.")] = None,
    seed: common.Seed = 0,
    confidence: common.Confidence = "0.99",
    budget: Annotated[
        bool, typer.Option(help="Give ε. Its diameter is slow for the largest vocabularies.")
    ] = True,
    norm_bound: Annotated[
        Text, number("r in the closed form; the largest L1 norm by default.")
    ] = None,
    delta: Annotated[Text, number("δ for Gaussian noise; 1e-5 by default.")] = None,
    first: Annotated[
        Text, option("N", "Keep only the first N tokens, and those of the text.")
    ] = None,
    tensor: common.Tensor = None,
    tokenizer: common.Tokenizer = None,
    plot: Annotated[Path | None, option("FILE", "Draw d_rank and ε: .png, .pdf or .svg.")] = None,
    threads: common.Threads = None,
    jobs: common.Jobs = 1,
    scheduler: common.Scheduler = None,
    resume: common.Resume = None,
    verbose: common.Verbose = False,
    as_json: common.Json = False,
) -> None:
    """Measure how well noise and mixing hide tokens, beside ε.

    With --target, the exit status is 1 if no noise reaches it, and 3 if fresh draws fall short.

    \b
    Example:
      verifybound drank openai-community/gpt2 --scale 0.3,1,4 \\
          --batch-size 1,4 --text "My account number is 4417"
    """
    given = dict(locals())
    from verifybound.ranks.drank import drank
    from verifybound.report.drank import drank_json, drank_page, drank_warning
    from verifybound.report.drank_plot import plot_drank
    from verifybound.report.figures import figure_format

    if plot is not None:
        figure_format(plot)
        if vectors is not None or not budget:
            raise InputError("a plot needs ε, so it cannot go with --vectors or --no-budget")
    keywords = {name: given[name] for name in given.keys() & signature(drank).parameters}
    label = "diameter, then ranks" if budget and not vectors else "ranks"
    with common.workers(label, jobs, scheduler, resume) as workers:
        result = drank(**keywords, **workers)
    if plot is not None and result.results:
        plot_drank(result, plot)
    if as_json and (warning := drank_warning(result)):
        common.warn(warning)
    common.emit(as_json, lambda: drank_json(result), lambda: drank_page(result, verbose))
    statuses = {search.status for search in result.searches}
    if "unreachable" in statuses:
        raise typer.Exit(common.EXIT_FAILS)
    if "unconfirmed" in statuses:
        raise typer.Exit(common.EXIT_UNDECIDED)
