"""Measures how often perception puts a mark on a labelled target, with how many marks, and how fast."""

import statistics
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

from agentd.bench.corpus import LabelledPicture, LabelledTarget, read_corpus
from agentd.bench.drawn.screens import SCREENS, draw_corpus
from agentd.bench.grounding.summary import Figures
from agentd.networks import worker_threads
from agentd.perception.change import changed_tiles
from agentd.perception.controls.elements import Element
from agentd.perception.controls.merging import merge
from agentd.perception.geometry import Box, Image
from agentd.perception.images import read_image
from agentd.perception.marks import Numbering
from agentd.perception.observation import Kind
from agentd.perception.perceiver import Perceiver
from agentd.perception.text.search import detection_scale
from agentd.run.progress import progress_bar
from agentd.texttable import text_table

FORMAT = 1
METHODS = {"ocr": "OCR alone", "contours": "+ contours", "detector": "+ detector", "both": "+ both (default)"}
_Result = TypeVar("_Result")


class _Reading(NamedTuple):
    picture: LabelledPicture
    boxes: dict[str, list[Box]]
    seconds: dict[str, float]
    """By method, and for the detector and OCR's detection network by themselves."""


def measure_marking(corpus: Path | None, frames: int | None) -> Figures:
    with tempfile.TemporaryDirectory() as folder:
        pictures = read_corpus(corpus or draw_corpus(Path(folder), frames or SCREENS), frames)
        perceiver, readings = Perceiver(), []
        _read(perceiver, pictures[0])  # a network's first run is slow
        with progress_bar("perception", 0, len(pictures)) as advance:
            for picture in pictures:
                readings.append(_read(perceiver, picture))
                advance()
    ratios = [reading.seconds["networks"] / reading.seconds["ocr_detection"] for reading in readings]
    return {
        "format": FORMAT,
        "corpus": {"source": str(corpus or "drawn screens"), "frames": len(pictures)},
        "threads": worker_threads(),
        "methods": {method: _figures(method, readings) for method in METHODS},
        "detector_seconds": statistics.median(reading.seconds["networks"] for reading in readings),
        "ocr_detection_seconds": statistics.median(reading.seconds["ocr_detection"] for reading in readings),
        "detector_to_ocr_detection": statistics.median(ratios),
    }


def _read(perceiver: Perceiver, picture: LabelledPicture) -> _Reading:
    image = read_image(picture.path)
    perceiver.reset()
    labels, reading = _timed(lambda: perceiver.text.read(image, None, changed_tiles(image[:0], image), ()))
    plain = [Element(label.box, label.text, Kind.TEXT, label.confidence, label.box) for label in labels]
    layout, outlining = _timed(lambda: perceiver.outline(image, labels))
    found, finding = _timed(lambda: perceiver.finder.find(image))
    elements = {"ocr": plain, "contours": layout.elements}
    seconds = {"ocr": reading, "contours": reading + outlining}
    for method, base in (("detector", "ocr"), ("both", "contours")):
        perceiver.namer.forget()
        describe = partial(perceiver.namer.looks, image)
        elements[method], merging = _timed(partial(merge, elements[base], found, describe))
        seconds[method] = seconds[base] + finding + merging
    seconds["networks"] = seconds["both"] - seconds["contours"]
    seconds["ocr_detection"] = _ocr_detection_seconds(perceiver, image)
    boxes = {method: [mark.box for mark in Numbering().assign(items)] for method, items in elements.items()}
    return _Reading(picture, boxes, seconds)


def _ocr_detection_seconds(perceiver: Perceiver, image: Image) -> float:
    scale = detection_scale(Box.of(image).area)
    return _timed(lambda: perceiver.text.detector.heat(image, scale))[1]


def _timed(work: Callable[[], _Result]) -> tuple[_Result, float]:
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def _figures(method: str, readings: Sequence[_Reading]) -> Figures:
    by_kind: dict[str, list[bool]] = defaultdict(list)
    by_game: dict[str, dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
    for reading in readings:
        for label in (label for label in reading.picture.labels if label.box):
            marked = is_marked(label, reading.boxes[method])
            by_kind[label.kind].append(marked)
            by_game[label.game][label.kind].append(marked)
    return {
        "by_kind": _counts(by_kind),
        "by_game": {game: _counts(kinds) for game, kinds in sorted(by_game.items())},
        "median_marks": statistics.median(len(reading.boxes[method]) for reading in readings),
        "median_seconds": statistics.median(reading.seconds[method] for reading in readings),
    }


def is_marked(label: LabelledTarget, boxes: Sequence[Box]) -> bool:
    return any(label.box and label.box.contains(box.centre) for box in boxes)


def _counts(outcomes: dict[str, list[bool]]) -> Figures:
    return {kind: {"marked": sum(hits), "total": len(hits)} for kind, hits in sorted(outcomes.items())}


def tabulate_marking(results: Figures) -> str:
    methods = list(results["methods"].values())
    rows = [["a mark's centre on the target", *METHODS.values()]]
    rows += [[kind, *(_share(m["by_kind"][kind]) for m in methods)] for kind in methods[0]["by_kind"]]
    rows += [
        [f"{game}: {kind}", *(_share(m["by_game"][game][kind]) for m in methods)]
        for game, kinds in methods[0]["by_game"].items()
        for kind in kinds
    ]
    rows.append(["marks a frame (median)", *(f"{m['median_marks']:g}" for m in methods)])
    rows.append(["seconds a frame (median)", *(f"{m['median_seconds']:.3f}" for m in methods)])
    corpus = results["corpus"]
    return (
        f"Perception on {corpus['frames']} frames of {corpus['source']} (threads: {results['threads']})\n\n"
        f"{text_table(rows)}\n\n"
        f"The detector took {results['detector_seconds']:.3f} s and OCR's detection network "
        f"{results['ocr_detection_seconds']:.3f} s: {results['detector_to_ocr_detection']:.2f} of it."
    )


def _share(count: Figures) -> str:
    return f"{count['marked']}/{count['total']} {count['marked'] / count['total']:>4.0%}"
