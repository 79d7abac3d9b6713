"""The model's tokens, for the lower-case Latin script in which things are described.

The `tokenizers` library needs a second to load this vocabulary, and would stall the tick for as long.
"""

import json
from collections.abc import Sequence
from itertools import pairwise

PADDING, END, UNKNOWN = "<pad>", "<eos>", "<unk>"
_LAST_LATIN = "\u017f"
_SPACE = "\u2581"


def latin_tokens(tokenizer: bytes) -> dict[str, int]:
    """Of a tokenizer.json: each with its number, in their order."""
    numbers: dict[str, int] = json.loads(tokenizer)["model"]["vocab"]
    kept = (t for t in numbers if t == t.lower() and max(t.replace(_SPACE, " ")) <= _LAST_LATIN)
    return {token: numbers[token] for token in sorted(kept, key=numbers.__getitem__)}


class Vocabulary:
    def __init__(self, tokens: Sequence[str]) -> None:
        self._numbers = {token: number for number, token in enumerate(tokens)}

    def encode(self, text: str, length: int) -> list[int]:
        """Byte-pair encoding: of all neighbours that make a token, the earliest token is joined first."""
        numbers, pieces = self._numbers, [*_SPACE.join(text.lower().replace("’", "'").split())]
        while joins := [
            (numbers[a + b], at) for at, (a, b) in enumerate(pairwise(pieces)) if a + b in numbers
        ]:
            at = min(joins)[1]
            pieces[at : at + 2] = [pieces[at] + pieces[at + 1]]
        tokens = [*pieces[: length - 1], END, *[PADDING] * length][:length]
        return [numbers.get(token, numbers[UNKNOWN]) for token in tokens]
