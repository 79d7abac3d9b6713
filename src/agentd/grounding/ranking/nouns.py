"""Tells words for a thing, "wooden bridge", from a label without its capitals or a purpose."""

import numpy as np

from agentd.inference.embeddings import Embedder
from agentd.perception.words import words

# Examples. Any other word goes with the group that has the nearest ones in meaning.
_THINGS = words(
    "tree river rock house tower bridge gate table lamp barrel chest coin sword soldier monster bird horse "
    "ship truck ball flower fruit card block sign machine pawn animal"
)
_QUALITIES = words("red green white dark wooden stone metal small tall round old broken striped flying")
_LABELS = words(
    "options start quit save continue cancel help back next scores multiplayer difficulty volume language "
    "inventory details name easy yes statistics play mode"
)
_DEEDS = words(
    "buy sell build open use show move take choose go give feed change turn stop attack eat make read send"
)
NEAREST = 3
MARGIN_IN_A_WORLD, MARGIN_AMONG_LABELS = 0.01, 0.06


def names_a_thing(phrase: str, in_a_world: bool, embedder: Embedder) -> bool:
    """`phrase` has no article."""

    def nearness(text: str, examples: list[str], count: int) -> float:
        return float(np.sort(embedder.embed(examples) @ embedder.embed([text])[0])[-count:].mean())

    said, looks = words(phrase), _THINGS + _QUALITIES
    if not said or (len(said) > 1 and nearness(said[0], _DEEDS, 1) > nearness(said[0], looks, 1)):
        return False
    margin = nearness(phrase, looks, NEAREST) - nearness(phrase, _LABELS, NEAREST)
    return margin > (MARGIN_IN_A_WORLD if in_a_world else MARGIN_AMONG_LABELS)
