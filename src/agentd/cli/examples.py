"""Example pictures of the kinds of things that `agentd look` has seen."""

import itertools
import os
from pathlib import Path

import cv2
import numpy as np

from agentd.agent.tick.sightings import KindInSight
from agentd.errors import UsageError
from agentd.perception.geometry import Image
from agentd.perception.templates import Template
from agentd.perception.things.tracker import ThingTracker

_MEMBERS = 6
_STANDS_OUT = 48


def best_example(each: KindInSight, world: ThingTracker, pixels: Image) -> Image:
    """The cut-out that finds most of the kind. The tracker's own may hold a neighbour or some scenery."""
    boxes = [thing.box(world.camera) for thing in each.things[:_MEMBERS]]
    crops = [crop for box in boxes if (crop := box.grow(2 * world.grain).crop(pixels)).size]
    wholes = [each.kind.picture, *map(_cut_out, crops)]
    cuts = [cut for whole in wholes for cut in (_without_rim(whole), whole) if cut[..., 3].any()]

    def found(cut: Image) -> int:
        template = Template(cut[..., :3].copy(), cut[..., 3].copy())
        return sum(template.find(box.grow(max(cut.shape)).crop(pixels)) is not None for box in boxes)

    return max(cuts, key=found)


def save_example(folder: Path, words: str, picture: Image) -> Path:
    """Under a name that is not taken."""
    stem = "-".join(words.split()[1:])
    paths = (folder / f"{stem}{f'-{number}' * (number > 1)}.png" for number in itertools.count(1))
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with (path := next(path for path in paths if not os.path.lexists(path))).open("xb") as file:
            file.write(cv2.imencode(".png", picture)[1].tobytes())
    except OSError as error:
        raise UsageError(
            f"Cannot save a picture in {folder}: {error.strerror}. Name another folder."
        ) from error
    return path


def _cut_out(crop: Image) -> Image:
    """What has the colour of the crop's border is made clear."""
    border = np.median(np.concatenate([crop[0], crop[-1], crop[:, 0], crop[:, -1]]), axis=0)
    return np.dstack([crop, (np.abs(crop - border).max(2) > _STANDS_OUT).astype(np.uint8) * 255])


def _without_rim(picture: Image) -> Image:
    return np.dstack(
        [picture[..., :3], cv2.erode(picture[..., 3], np.ones((3, 3), np.uint8), borderValue=(0,))]
    )
