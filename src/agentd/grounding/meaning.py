"""How close in meaning a description is to each label."""

import re
from collections.abc import Sequence
from importlib import resources

import numpy as np
from numpy.typing import NDArray

from agentd.grounding.grammar import plain
from agentd.grounding.spelling import key
from agentd.inference.embeddings import Embedder

MAX_CHARACTERS = 120
GLOSS_WEIGHT = 0.85


class Meaning:
    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder
        self._glossary = read_glossary()

    def similarities(self, description: str, labels: Sequence[str]) -> list[float]:
        """At most 1. A common label is also compared by what the glossary says that it does."""
        glosses = [self._glosses(label) for label in labels]
        texts = list(dict.fromkeys((description, *labels, *(g for group in glosses for g in group))))
        vectors: NDArray[np.float32] = self._embedder.embed([plain(text, MAX_CHARACTERS) for text in texts])
        close = dict(zip(texts, (vectors @ vectors[0]).tolist(), strict=True))
        return [
            max([close[label], *(GLOSS_WEIGHT * close[gloss] for gloss in group)])
            for label, group in zip(labels, glosses, strict=True)
        ]

    def _glosses(self, label: str) -> tuple[str, ...]:
        return self._glossary.get(key(label), ())


def read_glossary() -> dict[str, tuple[str, ...]]:
    """By a label's key: its synonyms, and what it does."""
    glossary: dict[str, tuple[str, ...]] = {}
    for line in resources.files(__package__).joinpath("glossary.txt").read_text("utf-8").splitlines():
        if line and not line.startswith("#"):
            labels, uses = (re.split(r"\s*,\s*", side.strip()) for side in line.split("="))
            for label in labels:
                glossary[key(label)] = (*glossary.get(key(label), ()), *labels, *uses)
    return glossary
