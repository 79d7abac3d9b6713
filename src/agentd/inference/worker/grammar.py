"""Picks the likeliest token that a GBNF grammar allows."""

import ctypes
from functools import cached_property
from typing import Any

import llama_cpp
import numpy as np
from numpy.typing import NDArray

from agentd.errors import ModelError
from agentd.inference.gbnf import invalid
from agentd.inference.language import Language
from agentd.inference.worker.native import NativeLog
from agentd.inference.worker.vocabulary import Vocabulary

ROOT = "agentd-answer"
CANDIDATE = np.dtype([("id", np.int32), ("logit", np.float32), ("p", np.float32)])
# Checking a whole vocabulary costs half as much as the model does, so the likeliest tokens go first.
ROUNDS = (1, 64, 2048)
# The share by which unchecked tokens may distort the probability of a choice.
TOLERANCE = 0.01
MAX_LISTED_SENTENCES = 100


class Grammar:
    def __init__(self, vocabulary: Vocabulary, rules: str, lead: str, log: NativeLog) -> None:
        if "\0" in rules:
            raise ModelError("The grammar is invalid: it holds a NUL character. Write that as \\x00.")
        text = f'{ROOT} ::= "{lead}" root\n{rules}\n'.encode(errors="replace")
        self._vocabulary, self._rules, self._lead = vocabulary, rules, lead
        self._written = b""
        self._sampler: Any = llama_cpp.llama_sampler_init_grammar(vocabulary.handle, text, ROOT.encode())
        if not self._sampler:
            raise invalid(log.cause(), rules)

    def choose(self, log_probabilities: NDArray[np.float32]) -> tuple[int | None, float]:
        """The token, or None to end the answer, and its probability among the allowed ones."""
        vocabulary = self._vocabulary
        usable = vocabulary.writable | vocabulary.ends if self.complete() else vocabulary.writable
        weights = np.exp(log_probabilities, dtype=np.float64) * usable
        for count in (*ROUNDS, vocabulary.size):
            checked = _largest(weights, count) if count < vocabulary.size else self._possible()
            allowed = self._allowed(checked[usable[checked]])
            mass = weights[allowed].sum()
            if mass > 0 and weights.sum() - weights[checked].sum() <= TOLERANCE * mass:
                break
        if mass == 0:
            return None, 0.0
        best = int(allowed[weights[allowed].argmax()])
        return None if vocabulary.ends[best] else best, float(weights[best] / mass)

    def accept(self, token: int) -> None:
        llama_cpp.llama_sampler_accept(self._sampler, token)
        self._written += self._vocabulary.piece(token)

    def complete(self) -> bool:
        """The answer may end here."""
        return bool(self._allowed(np.flatnonzero(self._vocabulary.ends)).size)

    def close(self) -> None:
        llama_cpp.llama_sampler_free(self._sampler)

    @cached_property
    def _sentences(self) -> list[bytes] | None:
        listed = Language(self._rules).sentences(MAX_LISTED_SENTENCES)
        return None if listed is None else [(self._lead + text).encode(errors="replace") for text in listed]

    def _possible(self) -> NDArray[np.intp]:
        """Every allowed token is among these. Where the answers can be listed, they are few."""
        if self._sentences is None:
            return np.arange(self._vocabulary.size)
        rests = (
            text.removeprefix(self._written) for text in self._sentences if text.startswith(self._written)
        )
        return self._vocabulary.beginning(rests)

    def _allowed(self, tokens: NDArray[np.intp]) -> NDArray[np.intp]:
        candidates = np.zeros(len(tokens), CANDIDATE)
        candidates["id"] = tokens
        data = candidates.ctypes.data_as(llama_cpp.llama_token_data_p)
        array = llama_cpp.llama_token_data_array(data, len(tokens), -1, False)
        llama_cpp.llama_sampler_apply(self._sampler, ctypes.pointer(array))
        return np.extract(np.isfinite(candidates["logit"]), tokens)


def _largest(values: NDArray[np.float64], count: int) -> NDArray[np.intp]:
    if count == 1:
        return np.array([values.argmax()])
    return np.argpartition(values, -count)[-count:]
