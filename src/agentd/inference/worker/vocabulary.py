"""Text to tokens and back, keeping data apart from control."""

import ctypes
from collections.abc import Iterable
from functools import cached_property
from typing import Any

import llama_cpp
import numpy as np
from numpy.typing import NDArray

PIECE_BYTES = 512
SPARE_TOKENS = 8


class Vocabulary:
    def __init__(self, model: Any) -> None:
        self.handle: Any = llama_cpp.llama_model_get_vocab(model)
        self.size = llama_cpp.llama_vocab_n_tokens(self.handle)
        self.start = llama_cpp.llama_vocab_bos(self.handle)
        self.end = llama_cpp.llama_vocab_eos(self.handle)

    # These tables are made at the first question, since a run's start waits for the load.

    @cached_property
    def ends(self) -> NDArray[np.bool_]:
        return np.array([llama_cpp.llama_vocab_is_eog(self.handle, token) for token in range(self.size)])

    @cached_property
    def writable(self) -> NDArray[np.bool_]:
        control = llama_cpp.LLAMA_TOKEN_ATTR_CONTROL | llama_cpp.LLAMA_TOKEN_ATTR_UNKNOWN
        return np.asarray(((self._kinds & control) == 0) & ~self.ends)

    @cached_property
    def _kinds(self) -> NDArray[np.int_]:
        return np.array([llama_cpp.llama_vocab_get_attr(self.handle, token) for token in range(self.size)])

    @cached_property
    def _by_piece(self) -> dict[bytes, list[int]]:
        tokens: dict[bytes, list[int]] = {}
        for token in np.flatnonzero(self.writable).tolist():
            tokens.setdefault(self.piece(token), []).append(token)
        return tokens

    def framing(self, text: str, *, first: bool = False) -> list[int]:
        """Tokens of text that we wrote, in which control tokens count."""
        tokens = self._tokenise(text.encode(), special=True)
        if first and llama_cpp.llama_vocab_get_add_bos(self.handle) and tokens[:1] != [self.start]:
            return [self.start, *tokens]
        return tokens

    def data(self, text: str) -> list[int]:
        """Tokens of text from anywhere."""
        tokens = self._tokenise(text.encode(errors="replace"), special=False)
        return [part for token in tokens for part in self._defuse(token)]

    def piece(self, token: int) -> bytes:
        buffer = ctypes.create_string_buffer(PIECE_BYTES)
        length = llama_cpp.llama_token_to_piece(self.handle, token, buffer, PIECE_BYTES, 0, True)
        return buffer.raw[:length]

    def beginning(self, texts: Iterable[bytes]) -> NDArray[np.intp]:
        """The tokens that one of these texts starts with, and those that end an answer."""
        starts = {text[: length + 1] for text in texts for length in range(min(len(text), PIECE_BYTES))}
        tokens = [token for start in starts for token in self._by_piece.get(start, ())]
        return np.union1d(np.array(tokens, np.intp), np.flatnonzero(self.ends))

    def _defuse(self, token: int) -> list[int]:
        """llama.cpp matches added tokens such as <think> even with special tokens off."""
        if self._kinds[token] & llama_cpp.LLAMA_TOKEN_ATTR_USER_DEFINED:
            text = self.piece(token).decode(errors="replace")
            if text.strip():
                return [part for letter in text for part in self._tokenise(letter.encode(), special=False)]
        return [token]

    def _tokenise(self, text: bytes, *, special: bool) -> list[int]:
        room = 3 * len(text) + SPARE_TOKENS  # some vocabularies spell a space with three bytes
        tokens = (llama_cpp.llama_token * room)()
        count = llama_cpp.llama_tokenize(self.handle, text, len(text), tokens, room, False, special)
        return list(tokens[:count])
