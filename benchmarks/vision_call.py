"""Times our model calls beside the stock llama-cpp-python chat path, with the same weights and threads.

python benchmarks/vision_call.py [--repeats N]
"""

import argparse
import base64
import contextlib
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import gguf
import numpy as np
from llama_cpp import Llama, LlamaGrammar
from llama_cpp.llama_chat_format import MTMDChatHandler
from numpy.typing import NDArray

from agentd.inference.local import open_model
from agentd.inference.model import Question
from agentd.inference.weights import Weights, provide_weights
from agentd.networks import worker_threads

LABELS = ("New Game", "Load Game", "Options", "Help", "Quit")
TARGETS = ("change the settings", "leave", "start playing", "continue a saved game", "read the manual")
GRAMMAR = "root ::= " + " | ".join(f'"{label}"' for label in LABELS)
PUBLISHED_IMAGE_SIZE = 2048  # what llama.cpp's own converter writes into the projector
TEXT_REPEATS = 15

Image = NDArray[np.uint8]
Ask = Callable[[str, Image | None], object]


def prompt(turn: int) -> str:
    """The labels change places, so that no two prompts in a row share much."""
    shift = turn % len(LABELS)
    listing = "".join(f"- {label}\n" for label in LABELS[shift:] + LABELS[:shift])
    return f"The buttons are:\n{listing}Which one do I press to {TARGETS[turn % len(TARGETS)]}?"


def menu(turn: int) -> Image:
    image = np.full((720, 1280, 3), 40 + turn % 100, np.uint8)
    for row, label in enumerate(LABELS):
        cv2.putText(image, label, (480, 160 + 100 * row), cv2.FONT_HERSHEY_SIMPLEX, 2, (255, 255, 255), 4)
    return image


def stock_vision(weights: Weights, scratch: Path) -> Ask:
    projector = shutil.copy(str(weights.projector), scratch)
    reader = gguf.GGUFReader(projector, "r+")
    field = reader.fields[gguf.Keys.ClipVision.PREPROC_IMAGE_SIZE]
    field.parts[field.data[0]][0] = PUBLISHED_IMAGE_SIZE
    reader.data.flush()
    return stock_chat(weights, MTMDChatHandler(clip_model_path=projector, verbose=False))


def stock_chat(weights: Weights, handler: MTMDChatHandler | None) -> Ask:
    threads = worker_threads()
    llama = Llama(
        str(weights.model),
        chat_handler=handler,
        n_ctx=4096,
        n_threads=threads,
        n_threads_batch=threads,
        verbose=False,
    )

    def ask(text: str, image: Image | None) -> object:
        content: Any = text
        if image is not None:
            url = (
                "data:image/png;base64," + base64.b64encode(cv2.imencode(".png", image)[1].tobytes()).decode()
            )
            content = [{"type": "image_url", "image_url": {"url": url}}, {"type": "text", "text": text}]
        grammar = LlamaGrammar.from_string(GRAMMAR)
        return llama.create_chat_completion(
            [{"role": "user", "content": content}], grammar=grammar, temperature=0
        )

    return ask


def race(contenders: dict[str, Ask], turns: int, *, pictures: bool) -> dict[str, float]:
    """Median seconds. They take turns, so that other load falls on all alike."""
    seconds: dict[str, list[float]] = {name: [] for name in contenders}
    for turn in range(turns):
        image = menu(turn) if pictures else None
        for place, (name, ask) in enumerate(contenders.items()):
            start = time.perf_counter()
            ask(prompt(turn * len(contenders) + place), image)
            seconds[name].append(time.perf_counter() - start)
    return {name: statistics.median(times) for name, times in seconds.items()}


def report(title: str, ours: float, baseline_name: str, baseline: float) -> None:
    print(f"{title:<32}{ours:7.3f} s   {baseline_name:<15}{baseline:7.3f} s   speed-up {baseline / ours:.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3, help="of each vision call")
    repeats = parser.parse_args().repeats
    with contextlib.closing(open_model("tiny")) as model, tempfile.TemporaryDirectory() as scratch:
        weights = provide_weights(model.preset)

        def ours(text: str, image: Image | None) -> object:
            return model.ask(Question(text, GRAMMAR, image))

        def scored(text: str, image: Image | None) -> object:
            return model.ask(Question(text, GRAMMAR, image, LABELS))

        text = race(
            {"ours": ours, "scored": scored, "stock": stock_chat(weights, None)}, TEXT_REPEATS, pictures=False
        )
        stock = stock_vision(weights, Path(scratch))
        vision = race({"first": ours, "second": ours, "stock": stock}, repeats, pictures=True)
    report("text call", text["ours"], "stock chat", text["stock"])
    report("text call, 5 options scored too", text["scored"], "stock chat", text["stock"])
    report("vision call", vision["first"], "stock chat", vision["stock"])
    report("second question on the image", vision["second"], "first question", vision["first"])


if __name__ == "__main__":
    main()
