"""Turns an image into what the language model reads, and remembers the last ones."""

import ctypes
import itertools
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import llama_cpp
import numpy as np
from llama_cpp import mtmd_cpp
from numpy.typing import NDArray

from agentd.errors import ModelError
from agentd.inference.model import DoesNotFitError
from agentd.inference.pictures import picture_budget
from agentd.inference.presets import Preset
from agentd.inference.worker.calls import Calls
from agentd.inference.worker.native import NativeLog
from agentd.inference.worker.vocabulary import Vocabulary
from agentd.networks import worker_threads

FIRST_SLICE = "<row_1_col_1>"
SLICE_AND_OVERVIEW = 5  # chunks: text, slice, text, overview, text
KEPT_IMAGES = 2  # a frame is asked about with its marks and without
OPERATIONS_BETWEEN_CHECKS = 16


@dataclass(frozen=True, eq=False)
class Tile:
    """An encoded image, or part of one. Equal only to itself."""

    projector: Any
    chunk: Any
    embedding: NDArray[np.float32]
    tokens: int
    positions: int
    """Fewer than `tokens` in models that place an image on two axes."""

    def decode(self, context: Any, position: int, batch_size: int) -> int:
        """Adds the tile to sequence 0. Returns llama.cpp's status."""
        embedding = self.embedding.ctypes.data_as(ctypes.POINTER(ctypes.c_float))
        end = ctypes.pointer(llama_cpp.llama_pos())
        no_callback = mtmd_cpp.mtmd_helper_post_decode_callback()
        status: int = mtmd_cpp.mtmd_helper_decode_image_chunk(
            self.projector, context, self.chunk, embedding, position, 0, batch_size, end, no_callback, None
        )
        return status


class Encoded(NamedTuple):
    image: NDArray[np.uint8]
    chunks: Any
    parts: list[int | Tile]


class Vision:
    def __init__(
        self, path: Path, model: Any, vocabulary: Vocabulary, preset: Preset, log: NativeLog, calls: Calls
    ) -> None:
        settings = mtmd_cpp.mtmd_context_params_default()
        settings.use_gpu = llama_cpp.llama_supports_gpu_offload() and preset.gpu_layers != 0
        if budget := picture_budget(preset):
            settings.image_min_tokens, settings.image_max_tokens = budget.least, budget.most
        self._calls, self._operations = calls, itertools.count()
        self._watcher = llama_cpp.ggml_backend_sched_eval_callback(self._watch)  # must outlive every call
        if not settings.use_gpu:  # a GPU is done soon enough, and would wait for each check
            settings.cb_eval = self._watcher
        settings.n_threads = worker_threads()
        settings.print_timings = False
        settings.warmup = False
        self._projector: Any = mtmd_cpp.mtmd_init_from_file(str(path).encode(), model, settings)
        if not self._projector:
            raise log.load_failure(path, "this model's projector")
        self._log = log
        self._vocabulary = vocabulary
        self._width = llama_cpp.llama_model_n_embd_inp(model)
        self._kept: list[Encoded] = []
        if settings.use_gpu:
            self.reserve(path, math.isqrt(budget.most) * budget.side if budget else preset.image_size)

    def reserve(self, path: Path, side: int) -> None:
        """llama.cpp takes memory for a picture when it comes. Only now can a run still change its model."""
        try:
            self.read(np.zeros((side, side, 3), np.uint8))
        except ModelError as error:
            raise DoesNotFitError(f"{path.name} has no room on the card for a picture. {error}") from error

    def read(self, image: NDArray[np.uint8]) -> list[int | Tile]:
        """The tiles of a BGR image, among the tokens that the model expects around them."""
        found = next((kept for kept in self._kept if np.array_equal(kept.image, image)), None)
        found = found or self._read_anew(image)
        self._kept = [found, *(kept for kept in self._kept if kept is not found)]
        if len(self._kept) > KEPT_IMAGES:
            mtmd_cpp.mtmd_input_chunks_free(self._kept.pop().chunks)
        return found.parts

    def _read_anew(self, image: NDArray[np.uint8]) -> Encoded:
        chunks: Any = mtmd_cpp.mtmd_input_chunks_init()
        try:
            self._split(np.ascontiguousarray(image[:, :, ::-1]), chunks)
            count = mtmd_cpp.mtmd_input_chunks_size(chunks)
            parts = self._parts([mtmd_cpp.mtmd_input_chunks_get(chunks, index) for index in range(count)])
        except ModelError:
            mtmd_cpp.mtmd_input_chunks_free(chunks)
            raise
        return Encoded(image, chunks, parts)

    def _watch(self, _tensor: int, asking: bool, _data: int) -> bool:
        """llama.cpp asks of each operation whether to pause after it, and at a pause whether to go on."""
        if asking:
            return next(self._operations) % OPERATIONS_BETWEEN_CHECKS == 0
        return not self._calls.cancelled()

    def _parts(self, chunks: list[Any]) -> list[int | Tile]:
        if len(chunks) == SLICE_AND_OVERVIEW and _text(chunks[0])[-1:] == self._vocabulary.framing(
            FIRST_SLICE
        ):
            # llama.cpp gives SmolVLM a one-tile image twice. The model was trained on the overview alone.
            _, _, opening, overview, closing = chunks
            tags = [token for token in _text(opening) if self._vocabulary.piece(token).strip()]
            return [*tags, self._encode(overview), *_text(closing)]
        parts: list[int | Tile] = []
        for chunk in chunks:
            is_text = mtmd_cpp.mtmd_input_chunk_get_type(chunk) == mtmd_cpp.MTMD_INPUT_CHUNK_TYPE_TEXT
            parts += _text(chunk) if is_text else [self._encode(chunk)]
        return parts

    def _split(self, rgb: NDArray[np.uint8], chunks: Any) -> None:
        pixels: Any = rgb.ctypes.data_as(ctypes.POINTER(ctypes.c_uint8))
        bitmap: Any = mtmd_cpp.mtmd_bitmap_init(rgb.shape[1], rgb.shape[0], pixels)
        marker = mtmd_cpp.mtmd_default_marker()
        text = mtmd_cpp.mtmd_input_text(
            text=marker, text_len=len(marker), add_special=False, parse_special=True
        )
        bitmaps = (mtmd_cpp.mtmd_bitmap_p_ctypes * 1)(bitmap)
        status = mtmd_cpp.mtmd_tokenize(self._projector, chunks, ctypes.pointer(text), bitmaps, 1)
        mtmd_cpp.mtmd_bitmap_free(bitmap)
        self._check(status)

    def _encode(self, chunk: Any) -> Tile:
        self._check(mtmd_cpp.mtmd_encode_chunk(self._projector, chunk))
        self._calls.check()  # an encoding that was cut short still reports success
        tokens = mtmd_cpp.mtmd_input_chunk_get_n_tokens(chunk)
        output: Any = mtmd_cpp.mtmd_get_output_embd(self._projector)
        embedding = np.ctypeslib.as_array(output, (tokens, self._width)).copy()
        return Tile(self._projector, chunk, embedding, tokens, mtmd_cpp.mtmd_input_chunk_get_n_pos(chunk))

    def _check(self, status: int) -> None:
        if status:
            raise ModelError(
                f"Cannot encode the image ({self._log.cause()}). "
                "Lower `image_size` or `image_tokens` in the preset."
            )


def _text(chunk: Any) -> list[int]:
    length = ctypes.c_size_t()
    tokens: Any = mtmd_cpp.mtmd_input_chunk_get_tokens_text(chunk, ctypes.pointer(length))
    return list(tokens[: length.value]) if length.value else []
