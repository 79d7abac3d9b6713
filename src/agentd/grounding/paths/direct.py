"""The direct path: the model gives coordinates, in the convention that its preset names."""

import re
from collections.abc import Sequence

from agentd.grounding.grammar import NONE, plain
from agentd.grounding.paths.path import at_point, track_record
from agentd.grounding.paths.questions import MAX_DESCRIPTION_CHARACTERS
from agentd.grounding.result import Grounding
from agentd.inference.model import Model, Question, ask_what_fits
from agentd.perception.geometry import Box, Image, Point
from agentd.perception.observation import Observation

MAX_TOKENS = len("(0.123, 0.123)") + 1
_FRACTION = '"0." [0-9] [0-9]? [0-9]? | "1.0"'
_PAIR = re.compile(r"\((\d+(?:\.\d+)?), ?(\d+(?:\.\d+)?)\)")


class DirectPath:
    name = "direct"

    def __init__(self, model: Model) -> None:
        self._model = model
        scale, self._order = model.preset.coordinates.scale, model.preset.coordinates.order
        self._in_pixels = scale == "pixels"
        self._largest = model.preset.image_size - 1 if scale == "pixels" else scale
        self.confidence = track_record(model.preset, self.name)

    @property
    def grammar(self) -> str:
        number = _FRACTION if self._largest == 1 else _up_to(self._largest)
        return f'root ::= "(" number "," " "? number ")" | "{NONE}"\nnumber ::= {number}\n'

    def locate(self, description: str, observation: Observation, avoid: Sequence[Box]) -> Grounding:
        point = self.point(description, observation.frame.pixels)
        if point is None:
            return Grounding(path=self.name, reason="the model gave no coordinates")
        return at_point(point, observation, avoid, self.name, self.confidence)

    def point(self, description: str, image: Image) -> Point | None:
        """On the image."""
        question = Question(self._prompt(description), self.grammar, image, max_tokens=MAX_TOKENS)
        pair = _PAIR.fullmatch(ask_what_fits(self._model, [question]).text)
        if pair is None:
            return None
        x, y = pair.groups() if self._order == "xy" else reversed(pair.groups())
        return Point(self._pixel(float(x), image.shape[1]), self._pixel(float(y), image.shape[0]))

    def _pixel(self, value: float, length: int) -> int:
        share = (value + 0.5) / (self._largest + 1) if self._in_pixels else value / self._largest
        return min(length - 1, int(share * length))

    def _prompt(self, description: str) -> str:
        # The target comes last, so that questions about one picture share all the rest.
        return (
            f"This is a game's screen. Give the centre of the target as ({', '.join(self._order)}), "
            f"each from 0 to {self._largest}, counted from the top left. "
            f"Answer {NONE} if it is not there.\n"
            f'Target: "{plain(description, MAX_DESCRIPTION_CHARACTERS)}"'
        )


def _up_to(largest: int) -> str:
    """GBNF for the whole numbers from 0 to `largest`, without leading zeros."""
    digits = str(largest)
    choices = ["[0-9]", *("[1-9]" + " [0-9]" * more for more in range(1, len(digits) - 1))]
    for place, digit in enumerate(digits):
        least = 0 if place else 1
        if int(digit) > least:
            same = "".join(f'"{before}" ' for before in digits[:place])
            choices.append(f"{same}[{least}-{int(digit) - 1}]" + " [0-9]" * (len(digits) - place - 1))
    return " | ".join([*choices, f'"{digits}"'])
