"""`verifybound audit`: Monte Carlo audits."""

from collections.abc import Callable
from inspect import Signature, signature
from pathlib import Path
from typing import Annotated, Any

import typer

from verifybound.cli import audit_run, common
from verifybound.cli.common import Text, number, option

command = typer.Typer(rich_markup_mode=None)

_EXIT_FOR_FINDING = {
    "consistent": 0,
    "violated": common.EXIT_FAILS,
    "inconclusive": common.EXIT_UNDECIDED,
}

# An audit's function, and those that give its JSON and its page.
_Functions = tuple[Callable[..., Any], Callable[[Any], dict[str, object]], Callable[..., Any]]


def _shared_options(
    samples: Annotated[Text, number("Samples to draw; with --precision, the most.")] = None,
    precision: Annotated[
        Text, number("Stop when each interval is within this share, such as 0.01.")
    ] = None,
    seed: common.Seed = 0,
    confidence: common.Confidence = "0.99",
    threads: common.Threads = None,
    jobs: common.Jobs = 1,
    scheduler: common.Scheduler = None,
    resume: common.Resume = None,
    verbose: common.Verbose = False,
    as_json: common.Json = False,
) -> None:
    """Every audit takes these after its own."""


def _audit(own: Callable[..., _Functions]) -> None:
    """Register a command, whose options are the keywords of the audit that it returns."""
    declared = signature(own).parameters

    def run(jobs: int, scheduler: Text, resume: Path | None, **options: Any) -> None:
        verbose, as_json = options.pop("verbose"), options.pop("as_json")
        function, data, page = own(**{name: options[name] for name in declared})
        with common.workers("samples", jobs, scheduler, resume) as workers:
            audit = function(**options, **workers)
        common.emit(as_json, lambda: data(audit), lambda: page(audit, verbose))
        status = _EXIT_FOR_FINDING[getattr(audit, "finding", "consistent")]
        if not audit.sampling.precision_met:
            common.warn(f"the precision was not reached in {audit.sampling.samples:,} samples")
            status = status or common.EXIT_UNDECIDED
        raise typer.Exit(status)

    parameters = declared | signature(_shared_options).parameters
    vars(run)["__signature__"] = Signature([*parameters.values()])
    run.__annotations__ = own.__annotations__ | _shared_options.__annotations__
    command.command(own.__name__, help=own.__doc__)(run)


@command.callback()
def _group() -> None:
    """Test divergences and bounds by sampling the mechanism.

    An audit is evidence, never proof. Exit status: 0 consistent or done, 1 violated,
    3 inconclusive or short of --precision.

    \b
    Example:
      verifybound audit rdp --sample-rate 0.01 --noise-multiplier 1 --orders 16
    """


@_audit
def rdp(
    orders: common.Orders,
    sample_rate: common.SampleRate = None,
    noise_multiplier: common.NoiseMultiplier = None,
    steps: common.Steps = None,
    dataset_size: common.DatasetSize = None,
    batch_size: common.BatchSize = None,
    epochs: common.Epochs = None,
    reverse: common.Reverse = False,
) -> _Functions:
    """Estimate the subsampled Gaussian's Rényi divergences.

    \b
    Example:
      verifybound audit rdp --sample-rate 0.01 --noise-multiplier 1 \\
          --orders 0.5,1,16 --samples 1e7 --seed 1
    """
    from verifybound.audits.rdp import audit_rdp
    from verifybound.report.audit import audit_rdp_json, audit_rdp_page

    return audit_rdp, audit_rdp_json, audit_rdp_page


@_audit
def sgld(
    gradients: Annotated[
        Path | None,
        typer.Argument(
            metavar="[GRADIENTS]",
            help="A file of a matrix, with a row a record; by default a worst case.",
        ),
    ] = None,
    dataset_size: common.DatasetSize = None,
    batch_size: common.BatchSize = None,
    step_size: Annotated[Text, number("α; or give --noise-multiplier.")] = None,
    noise_multiplier: common.NoiseMultiplier = None,
    gradient_bound: Annotated[
        Text, number("L; by default the largest norm of a row, or 1.")
    ] = None,
    divide_by: Annotated[
        str, option("expected|realised", "The batch size that divides a batch's sum.")
    ] = "expected",
    record: Annotated[Text, option("ROW", "The audited row, from 0; else the last.")] = None,
    tensor: common.Tensor = None,
    orders: common.Orders = "2",
    reverse: common.Reverse = False,
) -> _Functions:
    """Test Lemma 1 on one real SGLD step.

    \b
    Example:
      verifybound audit sgld --dataset-size 1000 --batch-size 10 \\
          --step-size 25 --divide-by realised
    """
    from verifybound.audits.sgld import audit_sgld
    from verifybound.report.audit_sgld import audit_sgld_json, audit_sgld_page

    return audit_sgld, audit_sgld_json, audit_sgld_page


@_audit
def laplace(
    embeddings: Annotated[
        str, typer.Argument(metavar="EMBEDDINGS", help="A model, folder or file, as for drank.")
    ],
    scale: Annotated[Text, number("Laplace scale in each coordinate.")] = None,
    tokens: Annotated[Text, option("I,...", "One batch, as row numbers.")] = None,
    other_tokens: Annotated[Text, option("I,...", "The other batch.")] = None,
    text: Annotated[Text, option("T", "One batch, as the tokens of a text.")] = None,
    other_text: Annotated[Text, option("T", "The other batch.")] = None,
    batch_size: Annotated[
        Text, option("K", "With no batches: K (1) random tokens, of which one differs.")
    ] = None,
    tensor: common.Tensor = None,
    tokenizer: common.Tokenizer = None,
    orders: common.Orders = "2",
) -> _Functions:
    """Test the noisy mean of a batch of embeddings against its ε.

    \b
    Example:
      verifybound audit laplace openai-community/gpt2 --scale 1 \\
          --text "My PIN is 4417" --other-text "My PIN is 9021"
    """
    from verifybound.audits.laplace import audit_laplace
    from verifybound.report.audit_laplace import audit_laplace_json, audit_laplace_page

    return audit_laplace, audit_laplace_json, audit_laplace_page


@_audit
def claim(
    claim: common.ClaimArgument, values: common.Values = None, given: common.Given = None
) -> _Functions:
    """Test a claim, with its divergences replaced by estimates.

    \b
    Example:
      verifybound audit claim sgld.lemma1 lam=2 tau=0.01 s2=4
    """
    from verifybound.audits.claim import audit_claim
    from verifybound.report.audit_claim import audit_claim_json, audit_claim_page

    read = {"values": common.assignments(values), "given": given or ()}
    return lambda **options: audit_claim(**options | read), audit_claim_json, audit_claim_page


command.command("run")(audit_run.command)
