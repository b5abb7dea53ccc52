import gzip
import io
import json
import pickle
import random
import zipfile

import numpy as np
import pytest
from safetensors.numpy import save, save_file

from tests.traps import Trap
from verifybound.ranks.drank import drank
from verifybound.ranks.embeddings import load_embeddings
from verifybound.runtime.errors import InputError

MATRIX = np.array([[0.5, -1, 2], [3, 0.25, -4], [1, 1, 0], [0, 8, -2]], np.float32)
GLOVE = "the 0.5 -1 2\ncafé 3 0.25 -4\n, 1 1 0\n1990 0 8e0 -2\n"
TOKENIZER = {
    "version": "1.0",
    "truncation": {"direction": "Right", "max_length": 1, "strategy": "LongestFirst", "stride": 0},
    "added_tokens": [],
    "pre_tokenizer": {"type": "Whitespace"},
    "model": {"type": "WordLevel", "vocab": {"?": 0, "red": 1, "fox": 2}, "unk_token": "?"},
}


def written(folder, name, content):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name


def saved(writer, *arrays, **named):
    stream = io.BytesIO()
    writer(stream, *arrays, **named)
    return stream.getvalue()


def sharded_model(folder):
    folder.mkdir(parents=True, exist_ok=True)
    shards = {"model.embed_tokens.weight": "b.safetensors", "lm_head.weight": "absent.safetensors"}
    save_file({"model.embed_tokens.weight": MATRIX}, folder / "b.safetensors")
    written(folder, "model.safetensors.index.json", json.dumps({"weight_map": shards}))
    written(folder, "tokenizer.json", json.dumps(TOKENIZER))
    return folder


def in_bfloat16(matrix):
    """The upper half of each float32."""
    data = (matrix.view(np.uint32) >> 16).astype("<u2").tobytes()
    entry = {"dtype": "BF16", "shape": matrix.shape, "data_offsets": [0, len(data)]}
    header = json.dumps({"anything": entry}).encode()
    return len(header).to_bytes(8, "little") + header + data


BINARY_FILES = {
    "a.npy": saved(np.save, MATRIX),
    "a.npz": saved(np.savez_compressed, vectors=MATRIX, words=np.array(["a", None])),
    "a.safetensors": save({"wte.weight": MATRIX, "wpe.weight": np.eye(9), "bias": np.ones(3)}),
    "half.safetensors": save({"anything": MATRIX.astype(np.float16)}),
    "brain.safetensors": in_bfloat16(MATRIX),
    "a.bin": b"4 3\n" + b"".join(b"w " + row.tobytes() for row in MATRIX),
    "a.vec.gz": gzip.compress(GLOVE.encode(), mtime=0),
}


@pytest.mark.parametrize("name", BINARY_FILES)
def test_binary_formats(tmp_path, name):
    matrix = load_embeddings(written(tmp_path, name, BINARY_FILES[name])).matrix
    assert matrix.astype(float).tolist() == MATRIX.tolist()


@pytest.mark.parametrize("name", BINARY_FILES)
def test_a_truncated_file_is_refused(tmp_path, name):
    for kept in (9, len(BINARY_FILES[name]) // 2, -1):
        with pytest.raises(InputError, match="truncated"):
            load_embeddings(written(tmp_path, name, BINARY_FILES[name][:kept]))


@pytest.mark.parametrize("name", [*BINARY_FILES, "a.txt"])
def test_a_damaged_file_is_read_or_refused(tmp_path, name):
    content, draw = BINARY_FILES.get(name, GLOVE.encode()), random.Random(name)
    for place in (0, len(content) - 1, *draw.choices(range(len(content)), k=30)):
        damage = draw.choice([b"", b"\0", b"\xff", *map(draw.randbytes, [1, 1, 2, 3])])
        path = written(tmp_path, name, content[:place] + damage + content[place + len(damage) :])
        try:
            assert np.isfinite(load_embeddings(path).matrix).all()
        except InputError as error:
            assert name in str(error)


@pytest.mark.parametrize(
    "content",
    [
        GLOVE,
        "4 3\n" + GLOVE.replace("\n", " \n"),
        GLOVE.replace(" ", "\t").replace("\n", "\r\n"),
        "\n" + GLOVE.replace(" ", "  ").replace("\n", "\n\n").rstrip(),
        *(GLOVE.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252")),
    ],
)
def test_word_vectors_as_people_save_them(tmp_path, content):
    embeddings = load_embeddings(written(tmp_path, "words.txt", content))
    assert embeddings.matrix.tolist() == MATRIX.tolist()
    assert embeddings.encode("The café, 1990") == [0, 1, 2, 3]
    assert embeddings.decode([1, 0]) == "café the"
    with pytest.raises(InputError, match="'dog' is outside the vocabulary"):
        embeddings.encode("the dog")


def test_words_may_hold_spaces_and_rows_may_have_no_words(tmp_path):
    spaced = load_embeddings(written(tmp_path, "a.txt", ". . . 1 2\na\xa0b 3 4\n\x85 5 6\n"))
    assert [spaced.decode([row]) for row in range(3)] == [". . .", "a\xa0b", "\x85"]
    bare = load_embeddings(written(tmp_path, "b.txt", saved(np.savetxt, MATRIX)))
    assert bare.matrix.tolist() == MATRIX.tolist()


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", "a 1 2\nb 3\n", "line 2 has 1 values, not 2"),
        ("a.txt", "a 1 2\nb 3 4 5\n", "line 2 has 3 values, not 2"),
        ("a.txt", "a 1 2\nb x 4 5\nc x 5\n", "line 3 .* 'x'"),
        ("a.txt", "a 1 2\n\nb nan 4\n", "line 3 .* NaN"),
        ("a.txt", "a 1 1e999\n", "line 1 .* '1e999'"),
        ("a.txt", "a 0,5 2\n", "line 1 .* '0,5'"),
        ("a.txt", "3 2\na 1 2\nb 3 4\n", "truncated"),
        ("a.txt", "1 2 3\n4 5 6\n", "names or values"),
        ("a.txt", "", "empty"),
        ("a.txt", "a b\n", "not a word and its values"),
        ("a.bin", b"\xba\x16O/\x0c\x00\x00\x00", "not .npy, .* word2vec or GloVe"),
        ("a.npy", saved(np.save, MATRIX * [1, np.nan, 1]), "NaN at row 0, column 1"),
        ("a.npy", saved(np.save, np.ones(3)), "one vector a row"),
        ("a.npz", saved(np.savez, x=np.eye(2), y=np.eye(3)), r"--tensor: 'y' \(3, 3\), 'x'"),
        ("a.safetensors", save({"bias": np.ones(3)}), "no matrix"),
    ],
)
def test_bad_files_are_refused(tmp_path, name, content, cause):
    with pytest.raises(InputError, match=cause):
        load_embeddings(written(tmp_path, name, content))


def test_a_tensor_can_be_named(tmp_path):
    path = written(tmp_path, "a.safetensors", BINARY_FILES["a.safetensors"])
    assert load_embeddings(path, tensor="wpe.weight").matrix.shape == (9, 9)
    with pytest.raises(InputError, match="no tensor 'wte'; it has 'wpe"):
        load_embeddings(path, tensor="wte")


def test_nothing_is_unpickled(tmp_path):
    trap = Trap(tmp_path / "sprung")
    objects = np.array([[trap]])
    with zipfile.ZipFile(tmp_path / "pytorch_model.bin", "w") as archive:
        archive.writestr("model/data.pkl", pickle.dumps(trap))
    for path in (
        written(tmp_path, "a.npy", saved(np.save, objects)),
        written(tmp_path, "a.npz", saved(np.savez, objects)),
        written(tmp_path, "b.npy", pickle.dumps(trap)),
        written(tmp_path, "a.pt", pickle.dumps(trap, 0)),
        tmp_path / "pytorch_model.bin",
        tmp_path,
    ):
        with pytest.raises(InputError, match="pickle"):
            load_embeddings(path)
    assert not trap.path.exists()


def test_a_sharded_model_with_its_tokenizer(tmp_path):
    pytest.importorskip("tokenizers")
    result = drank(sharded_model(tmp_path), scale=0, text="red fox red", trials=1)
    assert (result.tensor, result.tokens) == ("model.embed_tokens.weight", (1, 2, 1))
    assert result.results[0].decoded_text.split() == ["red", "fox", "red"]
    embeddings = load_embeddings(
        written(tmp_path, "a.npy", BINARY_FILES["a.npy"]), tokenizer=tmp_path
    )
    assert embeddings.decode([2, 3]) == "fox<3>"
    with pytest.raises(InputError, match="'dog' is outside the vocabulary"):
        embeddings.encode("red dog")


def test_an_index_cannot_point_outside_its_folder(tmp_path):
    folder = sharded_model(tmp_path / "model")
    index = json.dumps({"weight_map": {"wte": "../model/b.safetensors"}})
    written(folder, "model.safetensors.index.json", index)
    with pytest.raises(InputError, match="its own folder"):
        load_embeddings(folder)


def test_only_the_needed_files_of_a_hub_model_are_fetched(tmp_path, monkeypatch):
    hub = pytest.importorskip("huggingface_hub")
    folder, fetched = sharded_model(tmp_path / "commit"), []

    def download(model, name, revision):
        if model != "owner/model":
            raise ConnectionError
        if not (folder / name).exists():
            raise hub.errors.EntryNotFoundError(name)
        fetched.append((name, revision))
        return str(folder / name)

    monkeypatch.setattr(hub, "try_to_load_from_cache", lambda *_, **__: None)
    monkeypatch.setattr(hub, "hf_hub_download", download)
    assert load_embeddings("owner/model").matrix.tolist() == MATRIX.tolist()
    assert fetched == [("model.safetensors.index.json", None), ("b.safetensors", "commit")]
    with pytest.raises(InputError, match="no Hugging Face model"):
        load_embeddings("owner/other")
    with pytest.raises(InputError, match="no such file"):
        load_embeddings("owner/vectors.npy")
