"""Sets of examples on disk, one for each seed."""

import random
from itertools import chain, islice, repeat
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from training.captions import captioned
from training.crops import crops
from training.glyphs import Art
from training.screens import screen
from training.targets import KINDS
from training.widgets import Control

_MOST_CONTROLS = 250


def generate(folder: Path, network: str, count: int, seed: int) -> None:
    art = Art(folder)
    random.seed(f"{network} {seed}")
    if network == "finder":
        screens = (screen(art) for _ in range(count))
        made: list[tuple[Any, Any]] = [
            (np.asarray(image)[..., ::-1], _rows(controls)) for image, controls in screens
        ]
    elif network == "spotter":
        made = [captioned(art) for _ in range(count)]
    else:
        made = list(islice(chain.from_iterable(map(crops, repeat(art))), count))
    images, answers = zip(*made, strict=True)
    np.savez(folder / f"{network}-{seed}.npz", format=1, images=images, answers=answers)


def _rows(controls: list[Control]) -> NDArray[Any]:
    rows = np.full((_MOST_CONTROLS, 5), -1, np.int16)
    for row, control in zip(rows, controls, strict=False):
        row[:] = KINDS.index(control.kind), *control.box
    return rows


def load(folder: Path, network: str) -> tuple[NDArray[Any], NDArray[Any]]:
    sets = [np.load(path) for path in sorted(folder.glob(f"{network}-*.npz"))]
    if not sets:
        raise SystemExit(f"{folder} has no examples for the {network}. Run `python -m training generate`.")
    return np.concatenate([item["images"] for item in sets]), np.concatenate(
        [item["answers"] for item in sets]
    )
