"""What d_rank is measured on: a vocabulary, and the tokens to hide in it."""

import os
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from verifybound.ranks.arrays import Integers, Layer, row_numbers
from verifybound.ranks.embeddings import Embeddings, load_embeddings
from verifybound.ranks.lexicon import listed_rows
from verifybound.ranks.vocabulary import Vocabulary
from verifybound.ranks.workers import Recipe, Shipment
from verifybound.runtime.errors import InputError
from verifybound.runtime.paths import PathLike

EmbeddingsLike = Vocabulary | Embeddings | PathLike | ArrayLike | Layer


@dataclass(frozen=True, eq=False)
class Subject:
    """`vocabulary` holds the rows `kept` of `embeddings`, and `rows` are rows of `vocabulary`.

    With no `rows`, tokens are drawn at random.
    """

    embeddings: Embeddings
    vocabulary: Vocabulary
    kept: Integers
    rows: Integers | None
    shipment: Shipment
    has_text: bool

    def decode(self, rows: ArrayLike) -> str | None:
        """None unless a text was given: without one, no tokenizer is needed."""
        if not self.has_text:
            return None
        return self.embeddings.decode(self.kept[np.asarray(rows)].tolist())


def read_subject(
    source: EmbeddingsLike,
    embeddings: Embeddings,
    metric: str | None,
    text: str | None,
    tokens: ArrayLike | None,
    first: int | None,
    threads: int | None,
) -> Subject:
    every = isinstance(tokens, str) and tokens == "all" and text is None
    chosen = None if every else read_tokens(embeddings, text, tokens)
    if chosen is not None and len(chosen) == 0:
        raise InputError("there are no tokens to rank")
    size = len(embeddings.matrix)
    kept = np.arange(min(size, first or size), dtype=np.int64)
    is_whole = len(kept) == size
    if chosen is not None and not is_whole:
        kept = np.union1d(kept, chosen)
    metric = metric or (source.metric if isinstance(source, Vocabulary) else "l1")
    if isinstance(source, Vocabulary) and is_whole:
        vocabulary = source.with_metric(metric)
    else:
        matrix = embeddings.matrix if is_whole else embeddings.matrix[kept]
        vocabulary = Vocabulary(matrix, metric, threads=threads, copy=False)
    is_file = isinstance(source, str | os.PathLike)
    recipe = Recipe.of(embeddings, None if is_whole else kept) if is_file else None
    if every:
        chosen = kept
    rows = None if chosen is None else np.searchsorted(kept, chosen).astype(np.int64)
    shipment = Shipment(vocabulary, recipe, threads)
    return Subject(embeddings, vocabulary, kept, rows, shipment, text is not None)


def read_embeddings(
    source: EmbeddingsLike, tensor: str | None, tokenizer: PathLike | None
) -> Embeddings:
    if isinstance(source, Embeddings) and tensor is None:
        return source.with_tokenizer(tokenizer)
    plain: Any = source.matrix if isinstance(source, Embeddings | Vocabulary) else source
    return load_embeddings(plain, tensor=tensor, tokenizer=tokenizer)


def read_tokens(
    embeddings: Embeddings, text: str | None, tokens: ArrayLike | None, prefix: str = ""
) -> Integers | None:
    """The rows of a text, or row numbers, or neither. `prefix` begins both options' names."""
    if text is not None:
        if tokens is not None:
            raise InputError(f"give {prefix}text or {prefix}tokens, not both")
        if not isinstance(text, str):
            raise InputError(f"{prefix}text must be a string")
        tokens = embeddings.encode(text)
    elif isinstance(tokens, str):
        tokens = listed_rows(tokens, f"{prefix}tokens must be row numbers, such as 4,8,15")
    rows = len(embeddings.matrix)
    return None if tokens is None else row_numbers(tokens, f"{prefix}tokens", rows)
