"""Token vectors with their tokenizer, from a file, a folder or a model's name."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from verifybound.inputs.files import cause_of
from verifybound.ranks.arrays import Layer, real_matrix
from verifybound.ranks.lexicon import Lexicon, RowNumbers, TokenizerFile, WordList, tokenizer_size
from verifybound.ranks.readers import models, tensors
from verifybound.ranks.readers.word_vectors import read_word_vectors
from verifybound.runtime.compiled._ranks import default_rounding
from verifybound.runtime.errors import InputError
from verifybound.runtime.file_guard import note_input
from verifybound.runtime.paths import PathLike

_TOKENIZER = "tokenizer.json"
_PICKLE_SUFFIXES = {".pt", ".pth", ".pkl", ".pickle", ".ckpt", ".joblib"}
# A missing name with one of these is a mistyped file, and is never looked for on the hub.
_FILE_SUFFIXES = {
    *_PICKLE_SUFFIXES,
    *(".npy", ".npz", ".safetensors", ".txt", ".vec", ".gz", ".bin", ".json", ".csv", ".tsv"),
}


@dataclass(frozen=True, eq=False)
class Embeddings:
    """A `matrix` with one row a token, and its tokenizer, which is read when it is first used."""

    matrix: NDArray[Any] = field(repr=False)
    source: str
    tensor: str | None = None
    lexicon: Callable[[], Lexicon] = field(default=RowNumbers, repr=False)
    reading_notes: tuple[str, ...] = field(default=(), repr=False)
    tokenizer_file: Callable[[], Path | None] = field(default=lambda: None, repr=False)

    def notes(self, rows: int | None = None) -> tuple[str, ...]:
        """What a result on the first `rows` rows should say about how they were read."""
        rows = rows or len(self.matrix)
        try:
            path = self.tokenizer_file()
            named = rows if path is None else tokenizer_size(path)
        except InputError as error:
            return (*self.reading_notes, f"the last rows may be padding: {error}")
        padding = (
            f"rows {named:,} to {rows - 1:,} are padding past the tokenizer's size, and count as "
            f"tokens: drank --first {named} leaves them out"
        )
        return self.reading_notes + (padding,) * (named < rows)

    def with_tokenizer(self, source: PathLike | None) -> "Embeddings":
        if source is None:
            return self
        path = cache(partial(_tokenizer_in, source))
        return replace(self, lexicon=cache(lambda: TokenizerFile(path())), tokenizer_file=path)

    def encode(self, text: str) -> list[int]:
        return self.lexicon().encode(text)

    def decode(self, tokens: list[int]) -> str:
        return self.lexicon().decode([int(token) for token in tokens])


@default_rounding()
def load_embeddings(
    source: PathLike | Layer, *, tensor: str | None = None, tokenizer: PathLike | None = None
) -> Embeddings:
    """Read token vectors from a model's name or folder, a file, or a `torch.nn.Embedding`.

    A file is .safetensors, .npy, .npz, CSV, GloVe, or word2vec in text or binary. `tensor` names
    the matrix where there is a choice. `tokenizer` is a tokenizer.json, a folder or a model's name,
    in place of the one that comes with the source.

    >>> words = verifybound.load_embeddings("examples/toy-words.txt")
    >>> words.decode(words.encode("The quick fox"))
    'the quick fox'
    """
    if not isinstance(source, str | os.PathLike):
        if tensor is not None:
            raise InputError("tensor chooses among a file's matrices, but no file is being read")
        label = "an embedding layer" if hasattr(source, "num_embeddings") else "a matrix"
        return Embeddings(real_matrix(source, "the vocabulary"), label).with_tokenizer(tokenizer)
    found, name = _locate(source), os.fspath(source)
    if isinstance(found, Path):
        read = _read_file(found, tensor)
    else:
        read = _of_model(*models.read_model(found, tensor), found, tensor is None)
    matrix = real_matrix(read.matrix, name)
    matrix.flags.writeable = False
    return replace(read, matrix=matrix, source=name).with_tokenizer(tokenizer)


def read_vectors(path: PathLike) -> Embeddings:
    """A file's only matrix. An array with more axes is read as rows of its last."""
    read = _read_file(Path(path), None)
    matrix = read.matrix
    if matrix.ndim not in (0, 2) and matrix.size:
        matrix = matrix.reshape(-1, matrix.shape[-1])
    return replace(read, matrix=real_matrix(matrix, read.source))


def _tokenizer_in(source: PathLike) -> Path:
    found = _locate(source)
    path = found if isinstance(found, Path) else found.file(_TOKENIZER)
    if path is None:
        raise InputError(f"{source} has no {_TOKENIZER}")
    return path


def _locate(source: PathLike) -> Path | models.Model:
    text, path = os.fspath(source), Path(source)
    if not text:
        raise InputError("the name of the embeddings is empty")
    # Unlike Path's, these tests take any text, however long or strange.
    if os.path.isdir(text):  # noqa: PTH112
        return models.FolderModel(path)
    is_local = os.path.lexists(text) or not isinstance(source, str)
    if is_local or path.suffix.lower() in _FILE_SUFFIXES or not models.MODEL_NAME.fullmatch(text):
        return path
    return models.HubModel(text)


def _of_model(matrix: NDArray[Any], tensor: str, model: models.Model, is_guess: bool) -> Embeddings:
    is_output = is_guess and tensors.OUTPUT_NAME.search(tensor)
    notes = (models.output_layer_note(model, tensor),) if is_output else ()
    path = cache(partial(model.file, _TOKENIZER))
    lexicon = cache(lambda: TokenizerFile(found) if (found := path()) else RowNumbers())
    return Embeddings(matrix, str(model), tensor, lexicon, notes, path)


def _read_file(path: Path, tensor: str | None) -> Embeddings:
    start, suffix = _first_bytes(path), path.suffix.lower()
    if suffix == ".safetensors":
        matrix, name = tensors.read_safetensors(path, tensor)
        read = _of_model(matrix, name, models.FolderModel(path.parent), tensor is None)
        return replace(read, source=str(path))
    is_npy = start.startswith(b"\x93NUMPY")
    if not is_npy and (suffix in _PICKLE_SUFFIXES or start.startswith(b"\x80")):
        raise tensors.refusal_to_unpickle(path)
    if start.startswith(b"PK\x03\x04") or (suffix == ".npz" and not is_npy):
        matrix, tensor = tensors.read_npz(path, tensor)
        return Embeddings(matrix, str(path), tensor)
    if tensor is not None:
        raise InputError(f"{path} has no named tensors to choose from")
    if is_npy or suffix == ".npy":
        return Embeddings(tensors.read_npy(path), str(path))
    matrix, words, notes = read_word_vectors(path)
    lexicon = RowNumbers() if words is None else WordList(words)
    return Embeddings(matrix, str(path), None, lambda: lexicon, notes)


def _first_bytes(path: Path) -> bytes:
    note_input(path)
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"cannot read {path}: it is not a regular file")
        with path.open("rb") as stream:
            return stream.read(8)
    except InputError:
        raise
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {path}: {cause_of(error)}") from error
