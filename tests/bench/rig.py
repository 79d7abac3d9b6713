"""A small corpus, and a model that points at red."""

import json

import cv2
import numpy as np

from agentd.inference.model import Answer, ModelCallError
from agentd.inference.presets import load_preset
from agentd.perception.images import write_image

RED = [250, 20, 280, 50]
PLAY, QUIT, BLANK = [20, 20, 120, 60], [20, 110, 120, 150], [200, 130, 240, 170]


def line(target, box, kind="text", image="a.png"):
    kind = kind if box else "absent"
    return {"image": image, "game": "demo", "scene": "menu", "target": target, "kind": kind, "box": box}


def write_corpus(folder, lines, shade=40):
    folder.mkdir(exist_ok=True)
    pixels = np.full((180, 320, 3), shade, np.uint8)
    for word, box in (("Play", PLAY), ("Quit", QUIT)):
        cv2.putText(pixels, word, (box[0] + 15, box[3] - 12), cv2.FONT_HERSHEY_SIMPLEX, 0.9, (255,) * 3, 2)
    pixels[RED[1] : RED[3], RED[0] : RED[2]] = (0, 0, 255)
    write_image(folder / "a.png", pixels)
    (folder / "labels.jsonl").write_text("".join(json.dumps(item) + "\n" for item in lines))
    return folder


def reds(count):
    return [line(f"red thing {number}", RED, "position") for number in range(count)]


class Pointer:
    """Gives the coordinates of what is red, or says none when `blind`. `faults` maps a call to its error."""

    def __init__(self, name="tiny", faults=None, blind=False):
        self.preset, self.calls, self.closed = load_preset(name), 0, False
        self._faults, self._blind = faults or {}, blind

    def ask(self, question):
        self.calls += 1
        if fault := self._faults.get(self.calls):
            raise fault
        if self._blind:
            return Answer("none", 1.0)
        height, width = question.image.shape[:2]
        y, x = np.argwhere((question.image == (0, 0, 255)).all(axis=2)).mean(axis=0)
        return Answer(f"({1000 * x / width:.0f}, {1000 * y / height:.0f})", 1.0)

    def close(self):
        self.closed = True


def lost(*calls):
    return {call: ModelCallError("The model's process died.") for call in calls}
