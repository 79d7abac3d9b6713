"""Runs the language model, and keeps what it has read for the next prompt that begins alike."""

import ctypes
import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import llama_cpp
import numpy as np
from numpy.typing import NDArray

from agentd.errors import ModelError
from agentd.inference.model import CallCancelledError, DoesNotFitError
from agentd.inference.worker.calls import Calls
from agentd.inference.worker.native import NativeLog
from agentd.inference.worker.vision import Tile
from agentd.networks import worker_threads

BATCH = 512
PROMPT = 0  # the sequence that holds the prompt; options branch off it
BRANCHES = 16
EVERYTHING = -1
ABORTED = 2  # a status of llama_decode
LONG_BATCH = 32  # tokens; to ask after every operation whether to abort would slow a shorter one
SMALL_MODEL = 300_000_000  # parameters; on a short batch, waking a second thread costs more than it saves

Part = int | Tile
LogProbabilities = NDArray[np.float32]


class BatchEntry(NamedTuple):
    token: int
    position: int
    sequence: int
    predict: bool


def token_count(parts: Sequence[Part]) -> int:
    return sum(part.tokens if isinstance(part, Tile) else 1 for part in parts)


class Context:
    def __init__(self, model: Any, size: int, vocabulary_size: int, log: NativeLog, calls: Calls) -> None:
        settings = llama_cpp.llama_context_default_params()
        settings.n_ctx = size
        settings.n_batch = settings.n_ubatch = BATCH
        settings.n_seq_max = 1 + BRANCHES
        settings.kv_unified = True  # branches share the prompt's cells
        self._threads = settings.n_threads = settings.n_threads_batch = worker_threads()
        self._is_light = self._threads <= 2 and llama_cpp.llama_model_n_params(model) < SMALL_MODEL
        self._handle: Any = llama_cpp.llama_init_from_model(model, settings)
        if not self._handle:
            raise DoesNotFitError(
                f"The model does not fit in memory ({log.cause()}). "
                "Lower `context` or `gpu_layers` in its preset."
            )
        self._memory: Any = llama_cpp.llama_get_memory(self._handle)
        self._batch = llama_cpp.llama_batch_init(BATCH, 0, 1)
        self._size = size
        self._vocabulary_size = vocabulary_size
        self._log = log
        self._calls = calls
        self._abort: Any = llama_cpp.ggml_abort_callback(lambda _: calls.cancelled())
        self._read: list[Part] = []

    def predict(self, parts: Sequence[Part]) -> LogProbabilities:
        """What follows these parts, of which the last is a token."""
        # The last token is always read again, for its prediction.
        pairs = zip(self._read, parts[:-1], strict=False)
        self._keep(sum(1 for _ in itertools.takewhile(lambda pair: pair[0] == pair[1], pairs)))
        tokens: list[int] = []
        for part in parts[len(self._read) :]:
            if isinstance(part, Tile):
                self._append(tokens, predict=False)
                tokens = []
                self._prepare(part.tokens)
                self._check(part.decode(self._handle, self._position(), BATCH))
                self._read.append(part)
            else:
                tokens.append(part)
        return self._append(tokens, predict=True)[0]

    def score(self, first: LogProbabilities, options: Sequence[Sequence[int]]) -> list[float]:
        """Each option's log-likelihood after what has been read, given the prediction made there."""
        scores = [float(first[option[0]]) if option else 0.0 for option in options]
        # An option's last token need not be read, so options that differ only there share a branch.
        stems: dict[tuple[int, ...], list[int]] = {}
        for index, option in enumerate(options):
            if len(option) > 1:
                stems.setdefault(tuple(option[:-1]), []).append(index)
        for group in self._groups(list(stems)):
            for stem, offset, prediction in self._branch(group):
                for index in stems[stem]:
                    scores[index] += float(prediction[options[index][offset + 1]])
        return scores

    def _groups(self, stems: list[tuple[int, ...]]) -> Iterator[list[tuple[int, ...]]]:
        """As many stems at a time as there are branches and free cells for."""
        room = self._size - token_count(self._read)
        group: list[tuple[int, ...]] = []
        for stem in stems:
            if len(group) == BRANCHES or sum(map(len, group)) + len(stem) > room:
                yield group
                group = []
            group.append(stem)
        yield group

    def _branch(
        self, stems: list[tuple[int, ...]]
    ) -> Iterator[tuple[tuple[int, ...], int, LogProbabilities]]:
        start = self._position()
        branches = dict(enumerate(stems, PROMPT + 1))
        entries = []
        for sequence, stem in branches.items():
            llama_cpp.llama_memory_seq_cp(self._memory, PROMPT, sequence, EVERYTHING, EVERYTHING)
            entries += [
                BatchEntry(token, start + offset, sequence, True) for offset, token in enumerate(stem)
            ]
        for entry, prediction in zip(entries, self._decode(entries), strict=True):
            yield branches[entry.sequence], entry.position - start, prediction
        for sequence in branches:
            llama_cpp.llama_memory_seq_rm(self._memory, sequence, EVERYTHING, EVERYTHING)

    def _position(self) -> int:
        return sum(part.positions if isinstance(part, Tile) else 1 for part in self._read)

    def _keep(self, count: int) -> None:
        del self._read[count:]
        if not llama_cpp.llama_memory_seq_rm(self._memory, PROMPT, self._position(), EVERYTHING):
            self._forget()  # a recurrent model cannot step back

    def _forget(self) -> None:
        llama_cpp.llama_memory_clear(self._memory, False)
        self._read.clear()

    def _append(self, tokens: list[int], *, predict: bool) -> list[LogProbabilities]:
        start, last = self._position(), len(tokens) - 1
        entries = [
            BatchEntry(token, start + i, PROMPT, predict and i == last) for i, token in enumerate(tokens)
        ]
        predictions = list(self._decode(entries))
        self._read += tokens
        return predictions

    def _decode(self, entries: list[BatchEntry]) -> Iterator[LogProbabilities]:
        batch = self._batch
        for start in range(0, len(entries), BATCH):
            some = entries[start : start + BATCH]
            batch.n_tokens = len(some)
            for row, entry in enumerate(some):
                batch.token[row], batch.pos[row], batch.seq_id[row][0], batch.logits[row] = entry
                batch.n_seq_id[row] = 1
            self._prepare(len(some))
            self._check(llama_cpp.llama_decode(self._handle, batch))
            yield from (self._prediction(row) for row, entry in enumerate(some) if entry.predict)

    def _prediction(self, row: int) -> LogProbabilities:
        output: Any = llama_cpp.llama_get_logits_ith(self._handle, row)
        logits = np.ctypeslib.as_array(output, (self._vocabulary_size,))
        shifted: LogProbabilities = logits - logits.max()
        shifted -= np.log(np.exp(shifted).sum())
        return shifted

    def _prepare(self, tokens: int) -> None:
        """Picks the next batch's threads, and lets a cancellation stop it, before it begins or within it."""
        threads = 1 if self._is_light and tokens < LONG_BATCH else self._threads
        llama_cpp.llama_set_n_threads(self._handle, threads, threads)
        self._check(ABORTED if self._calls.cancelled() else 0)
        abort = self._abort if tokens >= LONG_BATCH else llama_cpp.ggml_abort_callback()
        llama_cpp.llama_set_abort_callback(self._handle, abort, ctypes.c_void_p())

    def _check(self, status: int) -> None:
        if status == ABORTED:  # what was read before stays for the next prompt
            for sequence in range(PROMPT + 1, PROMPT + 1 + BRANCHES):
                llama_cpp.llama_memory_seq_rm(self._memory, sequence, EVERYTHING, EVERYTHING)
            self._keep(len(self._read))
            raise CallCancelledError
        if status:
            self._forget()
            raise ModelError(
                f"The model cannot read the prompt (status {status}: {self._log.cause()}). "
                "Check `context` and `gpu_layers` in its preset."
            )
