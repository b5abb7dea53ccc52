"""Embedding files that once gave a wrong matrix, or a wrong vocabulary, without a word."""

import json

import numpy as np
import pytest
from safetensors.numpy import save_file

from verifybound.audits.laplace import audit_laplace
from verifybound.ranks.drank import drank
from verifybound.ranks.embeddings import load_embeddings
from verifybound.runtime import limits
from verifybound.runtime.compiled._ranks import MOST_COLUMNS
from verifybound.runtime.errors import InputError

VALUES = [[0.5, 1.5], [2.5, -1.0], [0.25, 3.0]]


def load(tmp_path, content):
    (tmp_path / "a.vec").write_bytes(content.encode() if isinstance(content, str) else content)
    return load_embeddings(tmp_path / "a.vec")


def words_of(embeddings):
    return [embeddings.decode([row]) for row in range(len(embeddings.matrix))]


def lines(words, mark=" "):
    return "".join(f"{w}{mark}{a}{mark}{b}\n" for w, (a, b) in zip(words, VALUES, strict=True))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("word\t0\t1\n" + lines("abc", "\t"), "abc"),
        ("\t0\t1\n" + lines("abc", "\t"), "abc"),
        ("\t0\t1\n" + lines("789", "\t"), "789"),
        ("word \t0.0\t1.0\n" + lines("abc", "\t"), "abc"),
        ("Token 1 2\n" + lines("abc"), "abc"),
        ("\tword\t0\t1\n" + lines(["0\ta", "1\tb", "2\tc"], "\t"), "abc"),
        ("0\t1\n" + "".join(f"{a}\t{b}\n" for a, b in VALUES), "012"),
    ],
)
def test_a_header_is_not_a_token(tmp_path, text, words):
    found = load(tmp_path, text)
    assert (found.matrix.tolist(), words_of(found)) == (VALUES, list(words))
    assert "line 1 is read as a header" in found.notes()[0]


def test_a_token_is_not_a_header(tmp_path):
    assert words_of(load(tmp_path, "a 0 1\nb 0.5 1\n")) == ["a", "b"]
    assert words_of(load(tmp_path, "a\t0\t1\nb\t1\t0\n")) == ["a", "b"]
    with pytest.raises(InputError, match="a header or a token"):
        load(tmp_path, "a\t0\t1\nb\t0.5\t1\n")


def test_a_cut_character_spoils_only_its_own_word(tmp_path):
    found = load(tmp_path, lines(["café", "dog", "été"]).encode().replace(b"t\xc3\xa9", b"t\xc3"))
    assert words_of(found) == ["café", "dog", "ét\ufffd"]
    assert "broken character: 1" in found.notes()[0]


@pytest.mark.parametrize("header", ["", "3 2\n"])
@pytest.mark.parametrize("mark", " \t")
@pytest.mark.parametrize("place", range(3))
@pytest.mark.parametrize("token", [" ", "route 66", "top 10 list", "an mp3", "2 cats"])
def test_a_token_may_be_blank_or_hold_a_number(tmp_path, header, mark, place, token):
    words = ["a", "b"]
    words.insert(place, token)
    found = load(tmp_path, header + lines(words, mark))
    assert (found.matrix.tolist(), words_of(found)) == (VALUES, words)


def test_only_a_tab_tells_a_decimal_in_a_token_from_a_value(tmp_path):
    words = ["a", "web 2.0", "b"]
    assert words_of(load(tmp_path, lines(words, "\t"))) == words
    with pytest.raises(InputError, match=r"line 2 has 3 values.*put a tab"):
        load(tmp_path, lines(words))


@pytest.mark.parametrize(
    ("dtype", "other"),
    [(np.uint32, "wte.scales"), (np.int8, "wte.weight_scale"), (np.float16, "wte.weight.absmax")],
)
def test_codes_are_not_values(tmp_path, dtype, other):
    tensors = {"wte.weight": np.ones((4, 2), dtype), other: np.ones((4, 1), np.float32)}
    save_file(tensors, tmp_path / "model.safetensors")
    np.savez(tmp_path / "a.npz", **tensors)
    for source in (tmp_path, tmp_path / "a.npz"):
        with pytest.raises(InputError, match=f"is quantised, as '{other}' shows"):
            load_embeddings(source)


def test_another_layer_may_be_quantised(tmp_path):
    tensors = {"wte.weight": np.ones((4, 2), np.int8), "mlp.scales": np.ones(4)}
    save_file(tensors, tmp_path / "model.safetensors")
    assert load_embeddings(tmp_path).matrix.shape == (4, 2)


def test_padding_rows_are_pointed_out(tmp_path, cli):
    save_file({"wte.weight": np.eye(5)}, tmp_path / "model.safetensors")
    tokenizer = {"model": {"vocab": {"a": 0, "b": 1}}, "added_tokens": [{"id": 2}]}
    (tmp_path / "tokenizer.json").write_text(json.dumps(tokenizer))
    assert "rows 3 to 4 are padding" in drank(tmp_path, scale=1, trials=1).notes[0]
    assert drank(tmp_path, scale=1, trials=1, first=3).notes == ()
    assert audit_laplace(tmp_path, scale=1, tokens=[0], other_tokens=[4], samples=10).notes
    assert "padding" in cli("drank", tmp_path, "--scale", "1", "--trials", "1").out


def test_own_vectors_are_not_matched_to_other_words(tmp_path):
    vocabulary = load(tmp_path, lines("abc"))
    (tmp_path / "own.txt").write_text(lines("abc"))
    assert drank(vocabulary, text="a b c", vectors=tmp_path / "own.txt").results[0].recovered == 1
    with pytest.raises(InputError, match=r"vector 2 .* is for 'b', but the token .* is 'c'"):
        drank(vocabulary, text="a c b", vectors=tmp_path / "own.txt")


def test_a_thousands_separator_is_not_two_tokens():
    with pytest.raises(InputError, match="'1,024' looks like one number"):
        drank(np.eye(30), scale=1, tokens="1,024")
    with pytest.raises(InputError, match="'10,000' looks like one number"):
        audit_laplace(np.eye(30), scale=1, tokens="1,2", other_tokens="10,000")


def test_the_limit_on_columns_is_the_one_that_the_kernel_assumes():
    assert limits.MATRIX_COLUMNS == MOST_COLUMNS


@pytest.mark.parametrize(("last", "is_noted"), [("Total,4,1.5", True), ("total,0.5,1", False)])
def test_a_row_of_totals_is_noted(tmp_path, last, is_noted):
    (tmp_path / "e.csv").write_text(f"word,x0,x1\na,1.5,2\nb,2.5,-0.5\n{last}\n")
    notes = load_embeddings(tmp_path / "e.csv").notes()
    assert any("sums the others" in note for note in notes) == is_noted
