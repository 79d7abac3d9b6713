"""Runs the prepared networks: pictures and words become vectors that are close when they go together."""

import functools
import json
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numpy.typing import NDArray

from agentd.inference.imagetext import graphs
from agentd.inference.imagetext.vocabulary import Vocabulary
from agentd.networks import Network, has_card

Floats = NDArray[np.float32]

PATCH = 16
"""The side, in pixels, of the square that makes one token."""
TILE = 224
"""The only size of picture that the model knows. With its positions rescaled, it sees far worse."""
CACHED_TEXTS = 1024
MAX_CHARACTERS = 400
_POSITIONS, _WORDS = "embeddings.position_embedding.weight", "embeddings.token_embedding.weight"


class TextTower:
    def __init__(self, weights: Path, tokens: Path) -> None:
        with np.load(weights) as stored:
            self._network = _opened(graphs.text_tower(stored), on_card=False)
            self._positions, self._words = stored[_POSITIONS], stored[_WORDS]
            self._scales = stored[f"{_WORDS}.scale"]
        self._vocabulary = Vocabulary(json.loads(tokens.read_bytes()))
        self.embed = functools.lru_cache(CACHED_TEXTS)(self._embed)

    def _embed(self, text: str) -> Floats:
        ids = self._vocabulary.encode(text[:MAX_CHARACTERS], len(self._positions))
        tokens = self._words[ids] * self._scales[ids, None]
        return _unit(self._network.run(x=(tokens + self._positions)[None])[0, 0])


class PictureTower:
    def __init__(self, weights: Path) -> None:
        with np.load(weights) as stored:
            self._network = _opened(graphs.picture_tower(stored, has_card()), on_card=True)
            self._head = _opened(graphs.pooling_head(stored, has_card()), on_card=True)
            self._offsets = stored[_POSITIONS] + stored["embeddings.patch_embedding.bias"]
            self._patch = stored["embeddings.patch_embedding.weight"].reshape(self._offsets.shape[1], -1).T

    def look(self, tile: NDArray[np.uint8]) -> Floats:
        """For a BGR square of TILE pixels: the values that each patch offers the pooling head."""
        side = TILE // PATCH
        pixels = tile[..., ::-1].astype(np.float32) / 127.5 - 1
        patches = pixels.reshape(side, PATCH, side, PATCH, 3).transpose(0, 2, 4, 1, 3).reshape(side**2, -1)
        return self._network.run(x=(patches @ self._patch + self._offsets)[None]).reshape(side, side, -1)

    def embed(self, values: Floats) -> Floats:
        """An embedding for each row of values, which may be one patch's or a mean of several."""
        return _unit(self._head.run(x=values.reshape(1, -1, values.shape[-1]))).reshape(values.shape)


def _opened(graph: graphs.Pieces, on_card: bool) -> Network:
    """From a file, because onnxruntime would keep the bytes for as long as the network."""
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        with (file := Path(folder, "graph.onnx")).open("wb") as stream:
            stream.writelines(graph)
        graph.clear()
        return Network(file, whole_frames=on_card)


def _unit(vectors: NDArray[Any]) -> Floats:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True), np.float32)
