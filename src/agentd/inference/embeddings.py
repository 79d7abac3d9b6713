"""Turns short texts into vectors that are close when the meanings are."""

import functools
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from agentd.errors import ModelError
from agentd.inference.hub import fetch, repository_folder
from agentd.networks import Network

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
FILES = ("onnx/model_quantized.onnx", "tokenizer.json")
LICENCE = "Apache-2.0"
SIZE_MB = 24
DIMENSIONS = 384
MAX_TOKENS = 128
MAX_CHARACTERS = 1024
CACHED_TEXTS = 4096


def is_here() -> bool:
    return all((repository_folder(REPOSITORY) / name).is_file() for name in FILES)


class Embedder:
    def __init__(self) -> None:
        network, tokenizer = fetch(REPOSITORY, FILES, LICENCE)
        try:
            self._network = Network(network)
            self._tokenizer = Tokenizer.from_buffer(tokenizer.read_bytes())
        except Exception as error:  # Neither library has a narrower base class.
            folder = repository_folder(REPOSITORY)
            raise ModelError(
                f"The files in {folder} are damaged. Run `agentd models pull` to repair them."
            ) from error
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MAX_TOKENS)
        self._tokenizer.encode_special_tokens = True  # "[SEP]" on a screen is text
        self._vector = functools.lru_cache(CACHED_TEXTS)(self._compute)

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """One row of unit length for each text."""
        rows = [self._vector(text[:MAX_CHARACTERS]) for text in texts]
        return np.array(rows, np.float32).reshape(-1, DIMENSIONS)

    def _compute(self, text: str) -> NDArray[np.float32]:
        # One text a run: the network quantises over its whole input, so batch mates would shift the vector.
        ids = np.array([self._tokenizer.encode(text.encode(errors="replace").decode()).ids], np.int64)
        tokens = self._network.run(
            input_ids=ids, attention_mask=np.ones_like(ids), token_type_ids=np.zeros_like(ids)
        )
        mean: NDArray[np.float32] = tokens[0].mean(axis=0)
        mean /= np.linalg.norm(mean)
        return mean
