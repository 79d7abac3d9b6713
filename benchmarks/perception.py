"""Times perception beside stock RapidOCR on the same pictures.

Usage: python benchmarks/perception.py IMAGE_OR_FOLDER...
"""

import argparse
import os
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2

from agentd.errors import AgentdError
from agentd.networks import worker_threads
from agentd.perception.change import changed_tiles
from agentd.perception.elements import find_elements
from agentd.perception.geometry import Box, Image
from agentd.perception.images import read_image
from agentd.perception.observation import Frame
from agentd.perception.perceiver import Perceiver
from agentd.perception.text_labels import Label

SUFFIXES = {".png", ".jpg", ".jpeg", ".webp"}
BASELINE = "stock RapidOCR"


def stock_reader() -> Callable[[Image], object]:
    """With as many threads as ours, and without the angle classifier, which we do not run either."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    from rapidocr import RapidOCR

    threads = {"EngineConfig.onnxruntime.intra_op_num_threads": worker_threads()}
    return RapidOCR(params={"Global.use_cls": False, "Global.log_level": "error", **threads})


def with_counter(image: Image) -> Image:
    """A small change that has to be read."""
    changed = image.copy()
    x, y = Box.of(image).centre
    cv2.rectangle(changed, (x, y), (x + 110, y + 28), (30, 30, 30), cv2.FILLED)
    cv2.putText(changed, "Score 120", (x + 8, y + 20), cv2.FONT_HERSHEY_SIMPLEX, 0.6, (255, 255, 255))
    return changed


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def measure(image: Image, perceiver: Perceiver, stock: Callable[[Image], object]) -> dict[str, float]:
    perceiver.reset()
    baseline = seconds(partial(stock, image))
    first = perceiver.observe(Frame.of(image))
    labels = [Label(mark.box, mark.text, mark.confidence) for mark in first.labels]
    changed = with_counter(image)
    return {
        BASELINE: baseline,
        "new screen": first.seconds,
        "unchanged": perceiver.observe(Frame.of(image.copy())).seconds,
        "small change": perceiver.observe(Frame.of(changed)).seconds,
        "controls alone": seconds(partial(find_elements, image, labels)),
        "change map alone": seconds(partial(changed_tiles, image, changed)),
    }


def report(rows: list[dict[str, float]]) -> None:
    print(
        f"{len(rows)} pictures, {worker_threads()} threads. Medians; each ratio is taken picture by picture."
    )
    for name in rows[0]:
        milliseconds = 1000 * statistics.median(row[name] for row in rows)
        ratio = statistics.median(row[name] / row[BASELINE] for row in rows)
        print(f"{name:18} {milliseconds:8.1f} ms {ratio:8.4f} of stock")


def main() -> None:
    parser = argparse.ArgumentParser(description="Times perception beside stock RapidOCR.")
    parser.add_argument("paths", nargs="+", type=Path, metavar="IMAGE_OR_FOLDER")
    files = [
        file
        for path in parser.parse_args().paths
        for file in (
            sorted(f for f in path.rglob("*") if f.suffix.lower() in SUFFIXES) if path.is_dir() else [path]
        )
    ]
    if not files:
        parser.error("those folders hold no pictures")
    perceiver, stock = Perceiver(), stock_reader()
    try:
        measure(read_image(files[0]), perceiver, stock)  # warms both up
        report([measure(read_image(file), perceiver, stock) for file in files])
    except AgentdError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
