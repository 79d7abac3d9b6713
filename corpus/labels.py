"""The labels, and the signatures that tell whether a frame still fits them."""

import json
from pathlib import Path
from typing import Literal

import cv2
import numpy as np

from agentd.perception.geometry import Box, Image
from agentd.tomlfile import Table

FOLDER = Path(__file__).parent
SIGNATURES_FORMAT = 1
THUMBNAIL_SIDE = 32
HASH_SIDE = 8
HASH_DIGITS = HASH_SIDE * HASH_SIDE // 4
MAX_CHANGED_BITS = 10
MAX_COLOUR_SHIFT = 20
# Plain panels have coefficients near zero, whose signs are noise.
MIN_COEFFICIENT = 4.0

Scene = Literal["menu", "dialog", "hud", "world", "loading"]
Kind = Literal["text", "paraphrase", "icon", "position", "absent"]


class Label(Table):
    image: str
    game: str
    scene: Scene
    target: str
    kind: Kind
    box: Box | None
    signed: bool = True
    """False for a thing that may be animated. The frame's other targets vouch for it."""

    @property
    def shot(self) -> str:
        return Path(self.image).stem

    @property
    def key(self) -> str:
        """Names the signature. Rewording a target keeps it; moving the box does not."""
        return f"{self.shot}: box {' '.join(map(str, self.box or ()))}"


def load_labels(folder: Path = FOLDER) -> list[Label]:
    lines = (folder / "labels.jsonl").read_text(encoding="utf-8").splitlines()
    return [Label.model_validate_json(line) for line in lines]


def load_signatures(game: str, folder: Path = FOLDER) -> dict[str, str]:
    path = folder / "signatures" / f"{game}.json"
    return dict(json.loads(path.read_text(encoding="utf-8"))["signatures"]) if path.exists() else {}


def save_signatures(game: str, signatures: dict[str, str], folder: Path = FOLDER) -> None:
    path = folder / "signatures" / f"{game}.json"
    path.parent.mkdir(exist_ok=True)
    content = {"format": SIGNATURES_FORMAT, "signatures": signatures}
    path.write_text(json.dumps(content, indent=1, sort_keys=True) + "\n", encoding="utf-8")


def signature(frame: Image, box: Box) -> str:
    """A 64-bit perceptual hash and the mean colour, in hex: 11 bytes, too few to rebuild any art."""
    patch = frame[box.y0 : box.y1, box.x0 : box.x1]
    grey = cv2.cvtColor(patch, cv2.COLOR_BGR2GRAY).astype(np.float32)
    thumbnail = cv2.resize(grey, (THUMBNAIL_SIDE, THUMBNAIL_SIDE), interpolation=cv2.INTER_AREA)
    bits = np.packbits(cv2.dct(thumbnail)[:HASH_SIDE, :HASH_SIDE] > MIN_COEFFICIENT)
    colour = patch.mean(axis=(0, 1)).round().astype(np.uint8)
    return (bytes(bits.tolist()) + bytes(colour.tolist())).hex()


def fits(frame: Image, box: Box, expected: str | None) -> bool:
    if expected is None or box.intersect(Box.of(frame)) != box:
        return False
    found = signature(frame, box)
    changed = int(found[:HASH_DIGITS], 16) ^ int(expected[:HASH_DIGITS], 16)
    colours = zip(bytes.fromhex(found[HASH_DIGITS:]), bytes.fromhex(expected[HASH_DIGITS:]), strict=True)
    return changed.bit_count() <= MAX_CHANGED_BITS and all(abs(a - b) <= MAX_COLOUR_SHIFT for a, b in colours)


def misfits(frame: Image, labels: list[Label], signatures: dict[str, str]) -> list[Label]:
    """An absent target has no pixels of its own; the other targets vouch for its frame."""
    return [
        label
        for label in labels
        if label.box and label.signed and not fits(frame, label.box, signatures.get(label.key))
    ]
