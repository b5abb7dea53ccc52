"""Hugging Face models, in a folder or on the hub. Only the needed files are fetched."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from verifybound.inputs.files import read_text
from verifybound.ranks.readers import tensors
from verifybound.runtime.errors import InputError, quoted
from verifybound.runtime.extras import require_extra

_WEIGHTS = "model.safetensors"
_CONFIG = "config.json"
_SHARD_INDEX = "model.safetensors.index.json"
MODEL_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")
_SHARD_NAME = re.compile(r"\w[\w.-]*\.safetensors")


@dataclass(frozen=True)
class FolderModel:
    folder: Path

    def __str__(self) -> str:
        return str(self.folder)

    def file(self, name: str) -> Path | None:
        return self.folder / name if (self.folder / name).is_file() else None


class HubModel:
    """A file already in the cache is used as it is, so a second run needs no network."""

    def __init__(self, name: str) -> None:
        require_extra("hub", "huggingface_hub")
        self._name = name
        self._revision: str | None = None

    def __str__(self) -> str:
        return self._name

    def file(self, name: str) -> Path | None:
        import huggingface_hub as hub
        from huggingface_hub import errors

        try:
            found = hub.try_to_load_from_cache(self._name, name, revision=self._revision)
            if found is None:
                found = hub.hf_hub_download(self._name, name, revision=self._revision)
        except errors.LocalEntryNotFoundError as error:
            index = name == _WEIGHTS and hub.try_to_load_from_cache(self._name, _SHARD_INDEX)
            if isinstance(index, str):
                return None
            raise self._unavailable(name, "the hub cannot be reached") from error
        except errors.EntryNotFoundError:
            return None
        except Exception as error:  # whichever HTTP library the hub client uses
            raise self._unavailable(name, type(error).__name__) from error
        if not isinstance(found, str):  # the cache knows that there is no such file
            return None
        # The snapshot's folder is named for its commit: later files must come from the same one.
        self._revision = Path(found).parent.name
        return Path(found)

    def _unavailable(self, name: str, cause: str) -> InputError:
        if self._revision:
            return InputError(f"cannot fetch {name} of {self._name} ({cause})")
        return InputError(
            f"{quoted(self._name)} is no file or folder, and no Hugging Face model that can be "
            f"fetched ({cause})"
        )


Model = FolderModel | HubModel


def read_model(model: Model, wanted: str | None) -> tuple[NDArray[Any], str]:
    if weights := model.file(_WEIGHTS):
        return tensors.read_safetensors(weights, wanted)
    if index := model.file(_SHARD_INDEX):
        shards = _shards(index)
        name = tensors.choose_tensor(dict.fromkeys(shards), wanted, model)
        if not (shard := model.file(shards[name])):
            raise InputError(f"{model} lacks its shard {shards[name]}")
        return tensors.read_safetensors(shard, name, shards)
    return _read_loose_files(model, wanted)


def output_layer_note(model: Model, tensor: str) -> str:
    """An output layer holds the embeddings only if the model ties the two."""
    path = model.file(_CONFIG)
    text = read_text(path) if path else "{}"
    try:
        settings = dict(json.loads(text))
        tied = (settings.get("text_config") or {}) | settings
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(f"{path} is not a JSON object") from error
    if tied.get("tie_word_embeddings") is False:
        raise InputError(
            f"{model} has no input embeddings, and its {_CONFIG} says that {quoted(tensor)} is not "
            "tied to them: name it with --tensor to use it all the same"
        )
    return f"{tensor} is the output layer, which is taken to be tied to the embeddings"


def _shards(index: Path) -> dict[str, str]:
    """Each tensor's file, which must lie beside the index."""
    text = read_text(index)
    try:
        shards = dict(json.loads(text)["weight_map"])
        if all(_SHARD_NAME.fullmatch(shard) for shard in shards.values()):
            return shards
    except (ValueError, TypeError, KeyError, RecursionError):
        pass
    raise InputError(f"{index} is not an index of .safetensors files in its own folder")


def _read_loose_files(model: Model, wanted: str | None) -> tuple[NDArray[Any], str]:
    files = sorted(model.folder.glob("*.safetensors")) if isinstance(model, FolderModel) else []
    found = [
        (name, shape, path)
        for path in files
        for name, shape in tensors.safetensors_shapes(path).items()
    ]
    if not found:
        raise InputError(f"{model} has no .safetensors weights, and pickles are never loaded")
    chosen = tensors.choose_tensor({name: shape for name, shape, _ in found}, wanted, model)
    paths = [path for name, _, path in found if name == chosen]
    if len(paths) > 1:
        raise InputError(f"both {paths[0]} and {paths[1]} hold {quoted(chosen)}: name one file")
    return tensors.read_safetensors(paths[0], chosen, (name for name, _, _ in found))
