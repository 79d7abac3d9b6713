"""Labelled frames: a labels.jsonl with one described target a line, and the pictures that it names."""

import hashlib
import json
import random
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    model_validator,
)

from agentd.errors import UsageError
from agentd.perception.geometry import Box
from agentd.perception.images import read_image
from agentd.tomlfile import problems, read_lines

LABELS = "labels.jsonl"
MAX_LABELS_BYTES = 20_000_000
SEED = 1
Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1000)]


def _fold(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()


_Keyword = Annotated[Words, AfterValidator(_fold)]


class LabelledTarget(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    image: Words
    game: Words
    scene: _Keyword
    target: Words
    kind: _Keyword
    corners: tuple[int, int, int, int] | None = Field(alias="box")

    @property
    def box(self) -> Box | None:
        """None for a target that is absent."""
        return Box(*self.corners) if self.corners else None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if "\0" in self.image:
            raise ValueError("image: a file name cannot hold a NUL character. Remove it.")
        if self.box and not self.box.area:
            raise ValueError("box: it is empty. Write [x0, y0, x1, y1], with x0 < x1 and y0 < y1.")
        if (self.kind == "absent") != (self.box is None):
            raise ValueError("box: it is null for the kind 'absent', and only then. Correct one of them.")
        return self


@dataclass(frozen=True)
class LabelledPicture:
    path: Path
    digest: str
    """Of the pixels."""
    bounds: Box
    labels: tuple[LabelledTarget, ...]


def read_corpus(source: Path, frames: int | None = None) -> list[LabelledPicture]:
    """The pictures in a seeded order that mixes the games; `frames` keeps the first few."""
    path = source / LABELS if source.is_dir() else source
    lines: dict[Path, dict[LabelledTarget, str]] = {}
    games: dict[str, str] = {}  # results are grouped by game, under the first spelling of each
    for place, line in read_lines(path, MAX_LABELS_BYTES):
        label = _parse(line, place)
        label = label.model_copy(update={"game": games.setdefault(_fold(label.game), label.game)})
        lines.setdefault(path.parent / label.image.replace("\\", "/"), {}).setdefault(label, place)
    if not lines:
        raise UsageError(f"{path} has no targets. Add some, or name no corpus to use drawn screens.")
    images = sorted(lines, key=lambda image: _lot(next(iter(lines[image])).image))[:frames]
    if missing := [image for image in images if not image.is_file()]:
        raise UsageError(
            f"{path}: {len(missing)} of {len(images)} frames are missing, such as {missing[0]}. Capture "
            "agentd's own corpus with `make corpus`, or name no corpus to use drawn screens."
        )
    return [_picture(image, lines[image]) for image in images]


def sample(labels: Sequence[LabelledTarget], count: int | None) -> list[LabelledTarget]:
    """Seeded. A larger count keeps the targets of a smaller one, so their answers still serve."""
    return sorted(labels, key=lambda label: _lot(label.image, label.target))[:count]


def _lot(*names: str) -> float:
    return random.Random(json.dumps([SEED, *names])).random()


def _parse(line: str, place: str) -> LabelledTarget:
    try:
        fields = json.loads(line)
    except (ValueError, RecursionError) as error:
        cause = error.msg if isinstance(error, json.JSONDecodeError) else "too large or too deep"
        raise UsageError(f"{place}: this is not JSON ({cause}). Write one object a line.") from error
    if not isinstance(fields, dict):
        raise UsageError(f"{place}: write an object with image, game, scene, target, kind and box.")
    try:
        return LabelledTarget.model_validate(fields)
    except ValidationError as error:
        raise UsageError("\n".join(f"{place}: {problem}" for problem in problems(error))) from error


def _picture(path: Path, places: dict[LabelledTarget, str]) -> LabelledPicture:
    pixels = read_image(path)
    bounds = Box.of(pixels)
    for label, place in places.items():
        if label.box and not label.box.intersect(bounds).area:
            raise UsageError(
                f"{place}: the box lies outside the frame, which is {bounds.width}x{bounds.height}. "
                "Correct the box, or capture the frame at the size it was labelled at."
            )
    digest = hashlib.sha256(repr(pixels.shape).encode() + pixels.tobytes()).hexdigest()
    return LabelledPicture(path, digest, bounds, tuple(places))
