"""Finding things by their look: a first description of a world, and further ones of the same frame."""

import logging
import sys
import time
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import TemporaryDirectory

import structlog

from agentd.bench.drawn.play import draw_play
from agentd.bench.speed.contender import Contender
from agentd.bench.speed.figures import Figure, Findings, Settings, Timing
from agentd.bench.speed.readers import Stock
from agentd.bench.speed.recordings import PlayKind, load_recordings
from agentd.grounding.localizer import Localizer
from agentd.grounding.sight.sight import Sight
from agentd.inference.embeddings import Embedder
from agentd.inference.local import open_model
from agentd.perception.images import read_image
from agentd.perception.observation import Frame
from agentd.perception.perceiver import FreshReader

_OURS, _STOCK = "agentd", "stock RapidOCR"
_THINGS = ("tree", "bridge", "house", "red car", "leftmost tower", "river", "treasure chest", "soldier")
_SPIN_S = 0.25


class Looker:
    def __init__(self, model: str) -> None:
        structlog.configure(
            logger_factory=structlog.PrintLoggerFactory(sys.stderr)
        )  # for a download's notice
        self._model, self._embedder, self._sight = open_model(model), Embedder(), Sight()

    def is_ready(self) -> bool:
        return self._sight.is_ready()

    def load(self, path: Path) -> None:
        structlog.configure(wrapper_class=structlog.make_filtering_bound_logger(logging.WARNING))
        self._seen = FreshReader()(Frame.of(read_image(path)))
        self._localizer = Localizer(self._model, self._embedder, sight=self._sight)

    def find(self, thing: str) -> None:
        self._localizer.locate(f"the {thing}", self._seen)


def measure(settings: Settings) -> Findings:
    first, further = Timing("first look at a world", _OURS), Timing("further description", _OURS)
    theirs = Timing("reading that frame", _STOCK)
    with ExitStack() as stack:
        ours = stack.enter_context(closing(Contender(_OURS, Looker, settings.model)))
        if not ours.call("is_ready"):
            return Findings(skipped=["Finding things: its model is switched off, or could not be fetched."])
        scratch = Path(stack.enter_context(TemporaryDirectory(dir=settings.out)))
        recordings = load_recordings(settings.recordings or draw_play(scratch))
        worlds = [r.frames[0] for r in recordings if (r.kind, r.size) == (PlayKind.SCROLLING, "720p")]
        if not worlds:
            return Findings(skipped=["Finding things: there is no scrolling recording at 720p. Add one."])
        stock = stack.enter_context(closing(Contender(_STOCK, Stock)))
        for world in worlds:
            ours.call("load", world)
            stock.call("load", world)
            for timing in (None, theirs):  # a network's first run is slow
                stock.call("read", timing=timing)
            time.sleep(_SPIN_S)
            for number, thing in enumerate(_THINGS):
                ours.call("find", thing, timing=further if number else first)
    ratios = first.median / theirs.median, further.median / theirs.median
    figures = [
        Figure("first_look", "A first look at a world, in RapidOCR's times", ratios[0], "times", at_most=3),
        Figure("further_description", "A further description, likewise", ratios[1], "times", at_most=0.25),
    ]
    return Findings([first, further, theirs], figures)
