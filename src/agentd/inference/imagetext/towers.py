"""Runs the prepared networks: pictures and words become vectors that are close when they go together."""

import functools
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from agentd.inference.imagetext import graphs
from agentd.networks import Network, has_card

Floats = NDArray[np.float32]

PATCH = 16
"""The side, in pixels, of the square that makes one token."""
CACHED_TEXTS = 1024
MAX_CHARACTERS = 400
_POSITIONS, _WORDS = "embeddings.position_embedding.weight", "embeddings.token_embedding.weight"


class TextTower:
    def __init__(self, weights: Path, tokenizer: Path) -> None:
        with np.load(weights) as stored:
            self._network = Network(graphs.text_tower(stored))
            self._positions, self._words = stored[_POSITIONS], stored[_WORDS]
        self._tokenizer = Tokenizer.from_buffer(tokenizer.read_bytes())
        self._tokenizer.enable_truncation(len(self._positions))
        self._tokenizer.encode_special_tokens = True
        self.embed = functools.lru_cache(CACHED_TEXTS)(self._embed)

    def _embed(self, text: str) -> Floats:
        # The tokenizer drops a hyphen, and would join the words around it.
        text = text[:MAX_CHARACTERS].replace("-", " ").encode(errors="replace").decode()
        ids = self._tokenizer.encode(text).ids
        ids += ids[-1:] * (len(self._positions) - len(ids))  # it was trained on texts padded with their end
        return _unit(self._network.run(x=(self._words[ids] + self._positions)[None])[0, 0])


class PictureTower:
    def __init__(self, weights: Path) -> None:
        with np.load(weights) as stored:
            self._network = Network(graphs.picture_tower(stored, has_card()), whole_frames=True)
            self._head = Network(graphs.pooling_head(stored, has_card()), whole_frames=True)
            self._trained_positions = stored[_POSITIONS]
            self._patch_bias = stored["embeddings.patch_embedding.bias"]
            self._patch = stored["embeddings.patch_embedding.weight"].reshape(len(self._patch_bias), -1).T
        self._positions = functools.cache(self._resized_positions)

    def look(self, square: NDArray[np.uint8]) -> tuple[Floats, Floats]:
        """For a BGR square of whole patches: each patch's values, and its logits in the pooling head."""
        side, width = len(square) // PATCH, len(self._patch_bias)
        pixels = square[..., ::-1].astype(np.float32) / 127.5 - 1
        patches = pixels.reshape(side, PATCH, side, PATCH, 3).transpose(0, 2, 4, 1, 3).reshape(side**2, -1)
        tokens = self._network.run(x=(patches @ self._patch + self._positions(side))[None])
        tokens = tokens.reshape(side, side, -1)
        return tokens[..., :width], tokens[..., width:]

    def embed(self, values: Floats) -> Floats:
        """An embedding for each row of values, which may be one patch's or a mean of several."""
        return _unit(self._head.run(x=values.reshape(1, -1, values.shape[-1]))).reshape(values.shape)

    def embed_whole(self, values: Floats, logits: Floats) -> Floats:
        """Of a whole picture, as the model was trained to give it."""
        odds = np.exp(logits - logits.max(axis=(0, 1)))
        shares = np.repeat(odds / odds.sum(axis=(0, 1)), graphs.HEAD_SIZE, axis=2)
        return self.embed((values * shares).sum(axis=(0, 1)))

    def _resized_positions(self, side: int) -> Floats:
        trained = round(len(self._trained_positions) ** 0.5)
        planes = self._trained_positions.T.reshape(-1, trained, trained)
        resized = [cv2.resize(plane, (side, side), interpolation=cv2.INTER_CUBIC) for plane in planes]
        return np.asarray(np.reshape(resized, (-1, side**2)).T + self._patch_bias, np.float32)


def _unit(vectors: NDArray[Any]) -> Floats:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True), np.float32)
