"""The rank distance of Papadopoulos, Satsangi, Eloul and Pistoia (ECIR 2024), with its budget."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import cycle

from numpy.typing import ArrayLike

from verifybound.core.checker.numbers import NumberLike, read_integer, read_number, read_numbers
from verifybound.core.rigor.real import Real
from verifybound.inputs.options import read_confidence, read_seed
from verifybound.ranks.arrays import Floats, real_matrix
from verifybound.ranks.budget import Budget, bounds_norms, exactly
from verifybound.ranks.draws import Plan
from verifybound.ranks.embeddings import Embeddings, read_vectors
from verifybound.ranks.lexicon import WordList
from verifybound.ranks.noises import NOISES, Noise
from verifybound.ranks.results import DrankResult
from verifybound.ranks.study import Study
from verifybound.ranks.subject import EmbeddingsLike, Subject, read_embeddings, read_subject
from verifybound.ranks.vocabulary import METRICS, read_choice
from verifybound.runtime import limits
from verifybound.runtime.compiled._ranks import default_rounding
from verifybound.runtime.errors import InputError, quoted
from verifybound.runtime.executor import Executor
from verifybound.runtime.paths import PathLike
from verifybound.runtime.progress import Progress, no_progress
from verifybound.runtime.threads import thread_count

_USUAL_DRAWS = 1024
_SAMPLED_POSITIONS = 64

Numbers = NumberLike | Sequence[NumberLike]


@default_rounding()
def drank(
    embeddings: EmbeddingsLike,
    *,
    scale: Numbers | None = None,
    batch_size: Numbers = 1,
    text: str | None = None,
    tokens: ArrayLike | None = None,
    target: NumberLike | None = None,
    vectors: ArrayLike | PathLike | None = None,
    metric: str | None = None,
    variant: str = "noisy",
    noise: str = "laplace",
    mixing: str = "mean",
    prefixes: bool = False,
    trials: NumberLike | None = None,
    seed: NumberLike = 0,
    confidence: NumberLike = "0.99",
    budget: bool = True,
    norm_bound: NumberLike | None = None,
    delta: NumberLike | None = None,
    first: NumberLike | None = None,
    tensor: str | None = None,
    tokenizer: PathLike | None = None,
    threads: int | None = None,
    executor: Executor | None = None,
    progress: Progress = no_progress,
) -> DrankResult:
    """How well noise and mixing hide tokens, and the ε that they give.

    `embeddings` is a Vocabulary, a matrix, or whatever `load_embeddings` takes or returns. Give
    one of `scale`, the size of the noise; `target`, a d_rank to find the least scale for; and
    `vectors`, noisy vectors of your own. `scale` and `batch_size` may be lists: every pair is
    measured, on the same draws. The tokens are those of `text`, the rows `tokens`, or else 64
    random ones a trial. By default there are enough trials for 1,024 draws. `budget=False`
    leaves out ε, whose exact diameter can take time quadratic in the vocabulary's size.
    docs/rank-distance.md has the definitions and the other options.

    >>> (row,) = verifybound.drank([[0, 0], [1, 0], [3, 4]], scale=2).results
    >>> print(row.epsilon, row.low < row.d_rank < row.high)
    3.5 True
    """
    thread_count(threads)
    variant = read_choice(variant, "variant", ("noisy", "decoded"))
    noise = read_choice(noise, "noise", NOISES)
    mixing = read_choice(mixing, "mixing", ("mean", "sum"))
    sizes = _read_batch_sizes(batch_size)
    scales = _read_scales(scale, sizes, target, vectors)
    goal = None if target is None else read_number(target, "target", within="[0,1]")
    level, kind = read_confidence(confidence), NOISES[noise]
    if (failure_chance := float(1 - level.enclosure().upper)) < limits.LEAST_RANK_RISK:
        raise InputError("confidence must be at most 1 - 1e-30")
    bound, given_delta = _read_budget_options(kind, norm_bound, delta)
    kept = None if first is None else read_integer(first, "first", least=1)
    repeats = None if trials is None else read_integer(trials, "trials", least=1, most=limits.RANKS)
    key = read_seed(seed)
    if vectors is not None and (sizes != [1] or prefixes or repeats or bound or given_delta):
        raise InputError("vectors are ranked as they are, with no noise, mixing or trials")

    metric = None if metric is None else read_choice(metric, "metric", METRICS)
    found = read_embeddings(embeddings, tensor, tokenizer)
    subject = read_subject(embeddings, found, metric, text, tokens, kept, threads)
    positions = _SAMPLED_POSITIONS if subject.rows is None else len(subject.rows)
    own = None if vectors is None else _read_own_vectors(vectors, subject)
    repeats = repeats or (-(-_USUAL_DRAWS // positions) if own is None else len(own) // positions)
    settings = max(1, len(scales)) * len(sizes)
    limits.require_at_most(settings, limits.RANK_SETTINGS, "the number of scales times batch sizes")
    limits.require_at_most(settings * positions * repeats, limits.RANKS, "the number of ranks")

    plan = Plan(subject.rows, positions, repeats, variant, noise, mixing, bool(prefixes), key)
    basis = _budget(subject, kind, bound, given_delta, progress) if budget and own is None else None
    study = Study(subject, plan, basis, failure_chance, executor or Executor())
    result = _described(study, kept, level, text)
    if own is not None:
        rows = (study.rank_vectors(own, progress),)
        return replace(result, results=rows, noise=None, mixing=None, seed=None)
    if goal is None:
        return replace(result, results=study.sweep(scales, sizes, progress))
    searches, confirmations = study.calibrate(goal, sizes, progress)
    return replace(result, results=confirmations, target=goal, searches=searches)


def _read_batch_sizes(batch_size: Numbers) -> list[int]:
    return [
        read_integer(size.text, "batch_size", least=1, most=limits.RANK_BATCH_SIZE)
        for size in read_numbers(batch_size, "batch_size")
    ]


def _read_scales(
    scale: Numbers | None, sizes: list[int], target: object, vectors: object
) -> tuple[Real, ...]:
    given = sum(option is not None for option in (scale, target, vectors))
    if given > 1 or (given == 0 and sizes == [1]):
        raise InputError("give exactly one of scale, target and vectors")
    if scale is None:
        return () if given else (Real.of(0),)
    return read_numbers(scale, "scale", within=limits.RANK_SCALES)


def _read_budget_options(
    noise: Noise, norm_bound: NumberLike | None, delta: NumberLike | None
) -> tuple[Real | None, Real | None]:
    if norm_bound is not None and not noise.has_closed_form:
        raise InputError(
            "norm_bound is for the closed form, which is for independent Laplace noise"
        )
    if noise.has_delta:
        return None, read_number("1e-5" if delta is None else delta, "delta", within="(0,1)")
    if delta is not None:
        raise InputError("delta is for Gaussian noise: Laplace noise has δ = 0")
    return None if norm_bound is None else read_number(norm_bound, "norm_bound", "(0,inf)"), None


def _read_own_vectors(vectors: ArrayLike | PathLike, subject: Subject) -> Floats:
    if subject.rows is None:
        raise InputError("vectors need the text or the tokens that they hide")
    read = read_vectors(vectors) if isinstance(vectors, str | os.PathLike) else None
    own = real_matrix(vectors, "vectors") if read is None else read.matrix  # type: ignore[arg-type]
    if len(own) == 0 or len(own) % len(subject.rows):
        raise InputError(
            f"there are {len(own)} vectors for {len(subject.rows)} tokens: "
            "give one for each token, for one trial or more"
        )
    if read is not None and read.tensor is None:
        _refuse_other_words(read, subject, subject.kept[subject.rows].tolist())
    return own


def _refuse_other_words(vectors: Embeddings, subject: Subject, tokens: list[int]) -> None:
    """Vectors are matched to tokens by their order, so their own words must not say otherwise."""
    if not isinstance(vectors.lexicon(), WordList):
        return
    for row, token in zip(range(len(vectors.matrix)), cycle(tokens)):
        word, meant = vectors.decode([row]), []
        with suppress(InputError):
            meant = subject.embeddings.encode(word)
        own = subject.embeddings.decode([token]).strip()
        if len(meant) == 1 and meant != [token] and own != word and not word.isdecimal():
            raise InputError(
                f"vector {row + 1} of {vectors.source} is for {quoted(word)}, but the token "
                f"in its place is {quoted(own)}: put them in the order of the text"
            )


def _budget(
    subject: Subject, noise: Noise, bound: Real | None, delta: Real | None, progress: Progress
) -> Budget:
    vocabulary = subject.vocabulary.with_metric(noise.norm)
    a, b = vocabulary.diameter_pair(threads=subject.shipment.threads, progress=progress)
    pair = int(subject.kept[a]), int(subject.kept[b])
    names = (subject.decode([a]) or "", subject.decode([b]) or "") if subject.has_text else None
    budget = Budget(vocabulary.metric, vocabulary.diameter(), pair, names, delta)
    if not noise.has_closed_form:
        return budget
    largest = vocabulary.largest_norm()
    assumed = largest if bound is None else exactly(bound)
    return replace(
        budget, largest_norm=largest, norm_bound=assumed, hypotheses=bounds_norms(assumed, largest)
    )


def _described(study: Study, first: int | None, confidence: Real, text: str | None) -> DrankResult:
    """The result, but for its rows."""
    subject, plan, rows = study.subject, study.plan, study.subject.rows
    names = None
    if rows is not None and subject.has_text:
        names = tuple(subject.decode([row]) or "" for row in rows)
    return DrankResult(
        source=subject.embeddings.source,
        tensor=subject.embeddings.tensor,
        vocabulary_size=len(subject.vocabulary),
        dimension=subject.vocabulary.dimension,
        first=first if first and first < len(subject.embeddings.matrix) else None,
        metric=subject.vocabulary.metric,
        variant=plan.variant,
        noise=plan.noise,
        mixing=plan.mixing,
        prefixes=plan.prefixes,
        positions=plan.positions,
        trials=plan.trials,
        seed=plan.seed,
        confidence=confidence,
        text=text,
        tokens=None if rows is None else tuple(subject.kept[rows].tolist()),
        token_texts=names,
        budget=study.budget,
        results=(),
        notes=subject.embeddings.notes(int(subject.kept[-1]) + 1),
    )
