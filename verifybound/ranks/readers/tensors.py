"""Matrices in .npy, .npz and .safetensors files."""

import re
import tokenize
import zipfile
import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from verifybound.inputs.files import cause_of
from verifybound.runtime import limits
from verifybound.runtime.errors import InputError, quoted
from verifybound.runtime.file_guard import note_input

_LISTED = 8

# The names that the common model families give to their token embeddings, surest first.
_INPUT_NAMES = tuple(
    re.compile(rf"(^|[./])({names})([./]weight)?$")
    for names in (
        "shared",
        "wte|word_embeddings?|embed_tokens|tok_embeddings?|token_embeddings?|embed_in|tokens_embed"
        "|word_emb|tok_emb",
        "embeddings?|embed|vectors",
    )
)
# A checkpoint may keep tied embeddings only under the name of its output layer.
OUTPUT_NAME = re.compile(
    r"((^|\.)(lm_head(\.decoder)?|embed_out|predictions\.decoder|vocab_projector|proj_out)"
    r"|^(model\.)?(output|output_layer|decoder|head))\.weight$"
)
_USUAL_NAMES = (*_INPUT_NAMES, OUTPUT_NAME)
# What quantisers store beside their codes.
_QUANTISER_PART = re.compile(r"scale|absmax|quant_|zero_?point|qzeros|biases|SCB|g_idx", re.I)
_DAMAGE = (
    ValueError,
    EOFError,
    SyntaxError,
    TypeError,
    OverflowError,
    RuntimeError,
    zipfile.BadZipFile,
    zlib.error,
    tokenize.TokenError,
)

Shape = tuple[int, ...]


def choose_tensor(shapes: Mapping[str, Shape | None], wanted: str | None, source: object) -> str:
    """The wanted tensor, the only matrix, or the only one with a usual name. None is unknown."""
    matrices = {name: shape for name, shape in shapes.items() if shape is None or len(shape) == 2}
    if wanted in shapes:
        return str(wanted)
    if not matrices:
        raise InputError(f"{source} holds no matrix")
    if wanted is not None:
        raise InputError(f"{source} has no tensor {quoted(wanted)}; it has {_listed(matrices)}")
    named = ([name for name in matrices if usual.search(name)] for usual in _USUAL_NAMES)
    candidates: Collection[str] = next(filter(None, named), matrices)
    if len(candidates) > 1:
        listing = _listed({name: matrices[name] for name in candidates})
        raise InputError(f"choose the embeddings in {source} with --tensor: {listing}")
    return next(iter(candidates))


def read_npy(path: Path) -> NDArray[Any]:
    with _reading(path), path.open("rb") as stream:
        return _read_array(stream, path.stat().st_size, path)


def read_npz(path: Path, wanted: str | None) -> tuple[NDArray[Any], str]:
    with _reading(path), zipfile.ZipFile(path) as archive:
        entries = {
            entry.filename.removesuffix(".npy"): entry
            for entry in archive.infolist()
            if entry.filename.endswith(".npy")
        }
        if not entries and any(name.endswith(".pkl") for name in archive.namelist()):
            raise refusal_to_unpickle(path)
        shapes = {}
        for name, entry in entries.items():
            with archive.open(entry) as stream:
                shapes[name] = _header(stream)[0]
        name = choose_tensor(shapes, wanted, path)
        with archive.open(entries[name]) as stream:
            matrix = _read_array(stream, entries[name].file_size, path)
    refuse_quantised(matrix, name, entries, path)
    return matrix, name


def safetensors_shapes(path: Path) -> dict[str, Shape]:
    with _open_safetensors(path) as tensors:
        names = tensors.keys()
        return {name: tuple(tensors.get_slice(name).get_shape()) for name in names}


def read_safetensors(
    path: Path, wanted: str | None, elsewhere: Iterable[str] = ()
) -> tuple[NDArray[Any], str]:
    """`elsewhere` names the tensors in the model's other files."""
    shapes = safetensors_shapes(path)
    name = choose_tensor(shapes, wanted, path)
    with _open_safetensors(path) as tensors:
        stored = tensors.get_slice(name).get_dtype()
        if stored == "BF16":
            import ml_dtypes  # noqa: F401  (teaches NumPy bfloat16, and is slow to load)
        elif stored[0] not in "IUB" and stored not in ("F16", "F32", "F64"):
            raise InputError(f"{quoted(name)} in {path} is {stored}: save it as float16 or wider")
        matrix = tensors.get_tensor(name)
    refuse_quantised(matrix, name, [*shapes, *elsewhere], path)
    return matrix, name


def refuse_quantised(matrix: NDArray[Any], name: str, names: Iterable[str], source: object) -> None:
    """Integers beside their scales are codes. Some quantisers store their codes as floats."""
    layer = re.sub(r"[^./]*$", "", name) if matrix.dtype.kind in "iub" else f"{name}."
    for other in names:
        if other != name and other.startswith(layer) and _QUANTISER_PART.search(other, len(layer)):
            raise InputError(
                f"{quoted(name)} in {source} is quantised, as {quoted(other)} shows: "
                "dequantise it, and save it as float16 or wider"
            )


def refusal_to_unpickle(path: object) -> InputError:
    return InputError(f"{path} holds a pickle, which is never loaded: save it as .safetensors")


def _listed(shapes: Mapping[str, Shape | None]) -> str:
    """The tallest first, because a vocabulary has many rows."""
    names = sorted(shapes, key=lambda name: -(shapes[name] or (0,))[0])
    shown = [f"{quoted(name)} {shapes[name] or ''}".strip() for name in names[:_LISTED]]
    rest = f" and {len(names) - _LISTED} more" if len(names) > _LISTED else ""
    return ", ".join(shown) + rest


def _header(stream: IO[bytes]) -> tuple[Shape, np.dtype[Any]]:
    is_first_version = npy.read_magic(stream) == (1, 0)
    read = npy.read_array_header_1_0 if is_first_version else npy.read_array_header_2_0
    shape, _, dtype = read(stream)
    return shape, dtype


def _read_array(stream: IO[bytes], size: int, path: Path) -> NDArray[Any]:
    shape, dtype = _header(stream)
    if dtype.hasobject:
        raise InputError(f"{path} holds Python objects or ragged rows, which are never unpickled")
    values = int(np.prod(shape, dtype=object))
    if stream.tell() + values * dtype.itemsize > size:
        raise InputError(f"{path} is truncated: it is too short for its shape {shape}")
    limits.require_at_most(values, limits.MATRIX_VALUES, f"the number of values in {path}")
    stream.seek(0)
    return npy.read_array(stream, allow_pickle=False)


@contextmanager
def _reading(path: Path, *damage: type[Exception]) -> Iterator[None]:
    kinds: tuple[type[Exception], ...] = (*_DAMAGE, *damage)
    note_input(path)
    try:
        yield
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"cannot read {path}: {cause_of(error)}") from error
    except kinds as error:
        raise InputError(f"{path} is truncated or damaged: {quoted(error, 100)}") from error


@contextmanager
def _open_safetensors(path: Path) -> Iterator[Any]:
    import safetensors

    safe_open: Any = safetensors.safe_open
    with _reading(path, safetensors.SafetensorError), safe_open(path, framework="np") as tensors:
        yield tensors
