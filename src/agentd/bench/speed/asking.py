"""Model calls: a description to a point, and questions about the marked frame."""

import itertools
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil

from agentd.bench.drawn.screens import ENTRIES, ORDERS, draw_screen
from agentd.bench.speed.arena import UnmeasurableError
from agentd.bench.speed.contender import Contender
from agentd.bench.speed.figures import Figure, Findings, Settings, Timing
from agentd.bench.speed.recordings import SIZES, load_recordings
from agentd.bench.speed.rivals import LlamaServer, StockChat
from agentd.bench.speed.usage import cpu_seconds, peak_mb
from agentd.errors import AgentdError, UsageError
from agentd.grounding.grammar import MarkGrammar, plain
from agentd.grounding.localizer import Localizer
from agentd.inference.embeddings import Embedder
from agentd.inference.local import LocalModel, open_model
from agentd.inference.model import Answer, Model, Question, Retuned
from agentd.inference.presets import Preset
from agentd.inference.weights import provide_weights
from agentd.perception.drawing import draw_marks
from agentd.perception.geometry import Image
from agentd.perception.images import read_image
from agentd.perception.observation import Frame, Observation
from agentd.perception.perceiver import FreshReader

_SCREENS = 6
_QUOTED = 6
_PARAPHRASED = 4
_PURPOSES = (*ENTRIES.values(), *ORDERS.values())
_FORMS = ("the {} button", "{}", "the label {}")
_POINT, _FIRST, _SECOND = "description to point", "vision call", "second question on the image"
_OURS, _STOCK = "agentd", "stock llama-cpp-python"
_WARM_UP = Question("Is the sky blue?", 'root ::= "yes" | "no"')
_SPIN_S = 0.25
"""A rival's threads may spin for this long after its answer."""


@dataclass
class _Overheard(Retuned):
    """A model, and the last question that it was asked."""

    last: Question = _WARM_UP

    def ask(self, question: Question) -> Answer:
        self.last = question
        return super().ask(question)


def measure(settings: Settings) -> Findings:
    findings = Findings()
    with closing(open_model(settings.model)) as model:
        screens = _perceived(settings)
        _time_points(model, screens, settings, findings)
        if model.preset.vision:
            _time_vision(model, screens, settings, findings)
        else:
            findings.skipped.append(f"Vision calls: '{model.preset.name}' cannot see. Name a model that can.")
    return findings


def _time_points(
    model: Model, screens: Sequence[Observation], settings: Settings, findings: Findings
) -> None:
    """A rival gets one request a description, and neither ranks the marks nor scores the options."""
    heard, ours, calls = _Overheard(model, model.preset), Timing(_POINT, _OURS), 0
    localizer, purposes = Localizer(heard, Embedder()), itertools.cycle(_PURPOSES)
    with ExitStack() as stack:
        rivals = _text_rivals(model.preset, settings, stack, findings)
        model.ask(_WARM_UP)
        for _, ask in rivals.values():
            ask(_WARM_UP, timing=Timing("", ""))
        for seen in screens:
            time.sleep(_SPIN_S)
            asked = []
            for description in (*_quoted(seen), *itertools.islice(purposes, _PARAPHRASED)):
                before, sample = model.calls, Timing("", "")
                _timed(model, partial(localizer.locate, description, seen), sample)
                if model.calls > before:
                    calls += model.calls - before
                    ours.add(sample.seconds[0], sample.cpu_seconds, sample.peak_mb)
                    asked.append(heard.last)
            for timing, ask in rivals.values():
                time.sleep(_SPIN_S)
                for question in asked:
                    ask(question, timing=timing)
    if not ours.seconds:
        raise AgentdError("No description led to a model call. Check that the recordings show text.")
    findings.timings += [ours, *(timing for timing, _ in rivals.values())]
    findings.figures += [
        Figure("points_per_second", "Description to point, model asked", 1 / ours.mean, "a second", 5),
        Figure("model_calls_per_point", "Model calls for each of those", calls / len(ours.seconds), "calls"),
    ]
    for key, (timing, _) in rivals.items():
        words, target = f"Description to point, against {timing.who}", 1 if key == "llama_server" else None
        findings.figures.append(Figure(f"point_vs_{key}", words, timing.mean / ours.mean, "times", target))


def _text_rivals(
    preset: Preset, settings: Settings, stack: ExitStack, findings: Findings
) -> dict[str, tuple[Timing, Callable[..., object]]]:
    if preset.server:
        findings.skipped.append("The baselines for model calls need the model's files. Name a local preset.")
        return {}
    weights, rivals = provide_weights(preset), dict[str, tuple[Timing, Callable[..., object]]]()
    if not preset.marked_image:  # or each of its calls could take a minute
        stock = stack.enter_context(closing(Contender(_STOCK, StockChat, preset, weights, None)))
        rivals["stock_chat"] = Timing(_POINT, _STOCK), partial(stock.call, "ask")
    try:
        server = stack.enter_context(closing(LlamaServer(preset, weights, settings.out)))
        rivals["llama_server"] = Timing(_POINT, server.name), server.ask
    except UnmeasurableError as error:
        findings.skipped.append(f"The comparison with llama-server: {error}")
    return rivals


def _time_vision(
    model: Model, screens: Sequence[Observation], settings: Settings, findings: Findings
) -> None:
    preset, first, second = model.preset, Timing(_FIRST, _OURS), Timing(_SECOND, _OURS)
    theirs = Timing(_FIRST, _STOCK)
    with ExitStack() as stack:
        stock = None
        if not preset.server:
            scratch = stack.enter_context(TemporaryDirectory(dir=settings.out, ignore_cleanup_errors=True))
            parts = preset, provide_weights(preset), Path(scratch)
            stock = stack.enter_context(closing(Contender(_STOCK, StockChat, *parts)))
        # The first picture also loads the vision encoder, which would flatter the second question.
        model.ask(_about_the_picture(screens[0], -1)[0])
        for turn in range(settings.repeats):
            time.sleep(_SPIN_S)
            one, other = _about_the_picture(screens[turn % len(screens)], turn // len(screens))
            _timed(model, partial(model.ask, one), first)
            _timed(model, partial(model.ask, other), second)
            if stock:
                stock.call("ask", one, timing=theirs)
    findings.timings += [first, second, *([theirs] if stock else [])]
    if stock:
        words = "A vision call, against the stock chat path"
        findings.figures.append(
            Figure("vision_vs_stock_chat", words, theirs.median / first.median, "times", 10)
        )
    words = "A second question on the image, against the first"
    findings.figures.append(Figure("second_question", words, first.median / second.median, "times", 5))


def _timed(model: Model, work: Callable[[], object], timing: Timing) -> None:
    """Our processor time and the model's together. The memory is that of the model's process."""
    worker = psutil.Process(model.pid) if isinstance(model, LocalModel) else None

    def used() -> float:
        return time.process_time() + (cpu_seconds(worker) if worker else 0)

    before, began = used(), time.perf_counter()
    work()
    timing.add(time.perf_counter() - began, used() - before, peak_mb(worker) if worker else None)


def _perceived(settings: Settings) -> list[Observation]:
    screens = list(map(FreshReader(), map(Frame.of, _pictures(settings))))
    if not (screens := [seen for seen in screens if seen.labels]):
        raise UsageError(
            f"The smallest recordings in {settings.recordings} begin without text. Record a menu."
        )
    return screens


def _pictures(settings: Settings) -> Iterator[Image]:
    if settings.recordings:
        recordings = load_recordings(settings.recordings)
        smallest = min((item.size for item in recordings), key=SIZES.__getitem__)
        yield from (read_image(item.frames[0]) for item in recordings if item.size == smallest)
    else:
        for number in range(_SCREENS):
            yield np.ascontiguousarray(np.asarray(draw_screen(number)[1].image, np.uint8)[:, :, ::-1])


def _quoted(seen: Observation) -> list[str]:
    """Labels from all over the screen."""
    labels = list(dict.fromkeys(plain(mark.text) for mark in seen.labels))
    spread = labels[:: max(1, len(labels) // _QUOTED)][:_QUOTED]
    return [form.format(label) for form, label in zip(itertools.cycle(_FORMS), spread)]


def _about_the_picture(seen: Observation, shade: int) -> list[Question]:
    """Two questions. A screen that comes again has another shade, so that it is not found encoded."""
    picture, grammar = draw_marks(seen.frame.pixels, seen.marks), MarkGrammar.by_number(seen.marks)
    picture ^= np.uint8(shade % 256)
    prompts = (
        f'Which numbered mark on this screen is "{target}"? Answer with its number.'
        for target in (plain(seen.labels[0].text), "the way back")
    )
    return [Question(prompt, grammar.gbnf, picture, max_tokens=grammar.max_tokens) for prompt in prompts]
