"""Between text and row numbers."""

import json
import re
from collections.abc import Sequence
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any

from verifybound.inputs.files import read_text
from verifybound.runtime.errors import InputError, quoted
from verifybound.runtime.extras import require_extra

_ROW_NUMBER = re.compile(r"[0-9]{1,18}")
_DIGIT_GROUP = re.compile(r"[0-9]+,0[0-9]+")
_WORD = re.compile(r"\w+|\S")


def listed_rows(text: str, refusal: str) -> list[int]:
    words = text.replace(",", " ").split()
    if not all(_ROW_NUMBER.fullmatch(word) for word in words):
        raise InputError(refusal)
    if group := _DIGIT_GROUP.search(text):
        raise InputError(f"{quoted(group[0])} looks like one number: leave out its separators")
    return [int(word) for word in words]


class RowNumbers:
    """For a bare matrix, whose tokens have no names."""

    def encode(self, text: str) -> list[int]:
        return listed_rows(
            text, "these embeddings have no tokenizer: give one, or give tokens as row numbers"
        )

    def decode(self, tokens: Sequence[int]) -> str:
        return " ".join(map(str, tokens))


class WordList:
    """One word a row. A repeated word means its first row."""

    def __init__(self, words: Sequence[str]) -> None:
        self._words = words

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {self._words[row]: row for row in reversed(range(len(self._words)))}

    def encode(self, text: str) -> list[int]:
        """Words are tried as typed, then in lower case, then apart from their punctuation."""
        tokens = []
        for word in text.split():
            for part in [word] if self._find(word) is not None else _WORD.findall(word):
                if (row := self._find(part)) is None:
                    raise InputError(f"the token {quoted(part)} is outside the vocabulary")
                tokens.append(row)
        return tokens

    def decode(self, tokens: Sequence[int]) -> str:
        return " ".join(self._words[token] for token in tokens)

    def _find(self, word: str) -> int | None:
        return self._rows.get(word, self._rows.get(word.lower()))


def tokenizer_size(path: Path) -> int:
    """One more than the largest id in a tokenizer.json. It needs no optional library."""
    text = read_text(path)
    try:
        settings = json.loads(text)
        known = settings["model"]["vocab"]
        ids = [token["id"] for token in settings.get("added_tokens") or ()]
        ids += known.values() if isinstance(known, dict) else [len(known) - 1]
        return 1 + int(max(ids, default=-1))
    except (ValueError, TypeError, KeyError, RecursionError, OverflowError) as error:
        raise InputError(f"{path} is not a tokenizer.json") from error


class TokenizerFile:
    """A Hugging Face tokenizer.json, used with no special tokens, padding or truncation."""

    def __init__(self, path: Path) -> None:
        require_extra("hub", "tokenizers")
        import tokenizers

        text = read_text(path)
        try:
            settings = json.loads(text) | {"truncation": None, "padding": None}
            tokenizer: Any = tokenizers.Tokenizer.from_str(json.dumps(settings))
            # From tokenizers 1.0, a tokenizer is compiled before use.
            self._tokenizer = tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
        except Exception as error:  # tokenizers raises plain Exception
            raise InputError(f"{path} is not a tokenizer.json: {quoted(error, 100)}") from error
        name, number = map(settings["model"].get, ("unk_token", "unk_id"))
        self._unknown = self._tokenizer.token_to_id(name) if name else number

    def encode(self, text: str) -> list[int]:
        tokens = self._encode(text)
        if self._unknown in tokens:
            words = (word for word in text.split() if self._unknown in self._encode(word))
            raise InputError(f"the token {quoted(next(words, text))} is outside the vocabulary")
        return tokens

    def decode(self, tokens: Sequence[int]) -> str:
        # Some matrices are padded with rows that the tokenizer has no name for.
        runs = groupby(tokens, lambda token: self._tokenizer.id_to_token(token) is not None)
        return "".join(
            self._decode([*run]) if is_named else "".join(f"<{token}>" for token in run)
            for is_named, run in runs
        )

    def _decode(self, tokens: list[int]) -> str:
        return str(self._tokenizer.decode(tokens, skip_special_tokens=False))

    def _encode(self, text: str) -> list[int]:
        try:
            return list(self._tokenizer.encode(text, add_special_tokens=False).ids)
        except Exception as error:
            raise InputError(f"cannot split the text into tokens: {quoted(error, 100)}") from error


Lexicon = RowNumbers | WordList | TokenizerFile
