"""Perception over recorded play and of new screens, beside stock RapidOCR on the same frames."""

import re
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path

from rapidfuzz import fuzz

from agentd.bench.drawn.play import draw_play
from agentd.bench.speed.contender import Contender
from agentd.bench.speed.figures import Figure, Findings, Settings, Timing
from agentd.bench.speed.readers import Ours, Stock
from agentd.bench.speed.recordings import FRAME_S, SIZES, PlayKind, Recording, load_recordings
from agentd.perception.observation import Mark
from agentd.run.narrator import say

_OURS, _STOCK = "agentd", "stock RapidOCR"
_TARGETS = {PlayKind.STILL: 20, PlayKind.ANIMATED: 5, PlayKind.SCROLLING: 3}
_SAMPLES = 4
"""Frames of each recording that are also read from nothing. That takes the same time whatever came before."""
_SPIN_S = 0.2
"""RapidOCR's threads spin for a while after it has answered."""
_SMALL_TEXT = 16
_SAME_WORDS = 80


@dataclass
class _Result:
    recording: Recording
    ours: Timing
    stock: Timing
    anew: Timing
    agreed: list[bool] = field(default_factory=list)
    """For each label of a reading from nothing: whether the running reading had it too."""
    current: list[bool] = field(default_factory=list)
    """The reverse."""
    matched: list[bool] = field(default_factory=list)
    """For each label that RapidOCR read: whether a reading from nothing had it too."""


def measure(settings: Settings) -> Findings:
    with tempfile.TemporaryDirectory(dir=settings.out) as scratch:
        recordings = load_recordings(settings.recordings or draw_play(Path(scratch)))
        by_size = {size: [item for item in recordings if item.size == size] for size in SIZES}
        results = [result for group in by_size.values() if group for result in _race(group)]
        small_text = _small_text(by_size["720p"])
    timings = [timing for result in results for timing in (result.ours, result.stock, result.anew)]
    findings = Findings(timings, [*_new_screens(results), *_play(results), *_against_1080p(results)])
    if small_text:
        words = f"Labels under {_SMALL_TEXT} px that are still read on a 4K screen"
        findings.figures.append(Figure("small_text_4k", words, _percent(small_text), "%", at_least=90))
    names = {f"{result.recording.kind} play" for result in results} | {r.recording.size for r in results}
    if missing := [name for name in (*(f"{kind} play" for kind in PlayKind), *SIZES) if name not in names]:
        findings.skipped.append(f"Perception of {', '.join(missing)}: there is no such recording. Add one.")
    return findings


def _race(recordings: Sequence[Recording]) -> list[_Result]:
    """New processes for each size of picture, so that each size has its own peak of memory."""
    with ExitStack() as stack:
        entrants = (_OURS, Ours), (_OURS, Ours), (_STOCK, Stock)
        ours, anew, stock = (stack.enter_context(closing(Contender(*entrant))) for entrant in entrants)
        for contender in (stock, ours, anew):  # a network's first run is slow
            contender.call("load", recordings[0].frames[0])
            contender.call("read")
        return [_replay(recording, ours, anew, stock) for recording in recordings]


def _replay(recording: Recording, ours: Contender, anew: Contender, stock: Contender) -> _Result:
    name, count = recording.name, len(recording.frames)
    say(f"Perceiving {name}", sys.stderr)
    result = _Result(recording, Timing(name, _OURS), Timing(name, _STOCK), Timing(name, f"{_OURS}, as new"))
    sampled = {(2 * sample + 1) * count // (2 * _SAMPLES) for sample in range(_SAMPLES)}
    ours.call("forget")
    for number, path in enumerate(recording.frames):
        ours.call("load", path)
        labels = ours.call("read", number * FRAME_S, timing=result.ours)
        if number in sampled:
            anew.call("forget")
            anew.call("load", path)
            fresh = anew.call("read", timing=result.anew)
            result.agreed += _found(fresh, labels)
            result.current += _found(labels, fresh)
            stock.call("load", path)
            result.matched += _found(stock.call("read", timing=result.stock), fresh)
            time.sleep(_SPIN_S)
    return result


def _small_text(recordings: Sequence[Recording]) -> list[bool]:
    found: list[bool] = []
    with closing(Contender(_OURS, Ours)) as reader:
        for recording in recordings:
            readings = []
            for load in ("load", "load_into_4k"):
                reader.call("forget")
                reader.call(load, recording.frames[-1])
                readings.append(reader.call("read"))
            small = [mark for mark in readings[0] if mark.is_plain and mark.box.height < _SMALL_TEXT]
            found += _found(small, readings[1])
    return found


def _found(wanted: Iterable[Mark], labels: Sequence[Mark]) -> list[bool]:
    """Two readings may split a line in other places. One or two letters are as often a misread icon."""

    def written_on(mark: Mark) -> str:
        return " ".join(
            label.text for label in sorted(labels, key=lambda m: m.box) if label.box.shared(mark.box)
        )

    def alike(text: str, other: str) -> bool:
        likeness = (fuzz.partial_ratio if len(other) > len(text) else fuzz.ratio)(text, other)
        return likeness >= _SAME_WORDS and all(number in other for number in re.findall(r"\d\d+", text))

    return [alike(mark.text, written_on(mark)) for mark in wanted if len(mark.text) > 2]


def _new_screens(results: Sequence[_Result]) -> Iterable[Figure]:
    for size in SIZES:
        if own := [result for result in results if result.recording.size == size]:
            ratio = sum(result.stock.mean for result in own) / sum(result.anew.mean for result in own)
            words, target = f"A new {size} screen, against {_STOCK}", 1.5 if size == "720p" else None
            yield Figure(f"new_screen_{size}", words, ratio, "times", target)
            if matched := [found for result in own for found in result.matched]:
                words = f"Of the labels that {_STOCK} reads there, those that agentd reads"
                yield Figure(f"stock_labels_{size}", words, _percent(matched), "%", target and 100)


def _play(results: Sequence[_Result]) -> Iterable[Figure]:
    """By total time: most frames of a still menu are unchanged, so its median would say little."""
    for kind, target in _TARGETS.items():
        for size in SIZES:
            if own := [r for r in results if (r.recording.kind, r.recording.size) == (kind, size)]:
                ratio = sum(result.stock.mean for result in own) / sum(result.ours.mean for result in own)
                words = f"{kind.capitalize()} play at {size}, against {_STOCK}"
                yield Figure(f"play_{kind}_{size}", words, ratio, "times", target)
        own = [result for result in results if result.recording.kind == kind]
        for key, words, found in (
            ("kept_up", "a fresh reading's labels that play has", [f for r in own for f in r.agreed]),
            ("current", "its labels that a fresh reading has", [f for r in own for f in r.current]),
        ):
            if found:
                words = f"{kind.capitalize()} play: {words}"
                yield Figure(f"labels_{key}_{kind}", words, _percent(found), "%", at_least=90)


def _against_1080p(results: Sequence[_Result]) -> Iterable[Figure]:
    large, usual = ([r for r in results if r.recording.size == size] for size in ("4k", "1080p"))
    if large and usual:
        for key, words, part in (("play", "Play", "ours"), ("new_screen", "A new screen", "anew")):
            times = [sum(getattr(r, part).mean for r in group) / len(group) for group in (large, usual)]
            ratio = times[0] / times[1]
            yield Figure(f"{key}_4k_to_1080p", f"{words} at 4K, against 1080p", ratio, "times", at_most=4)


def _percent(found: Sequence[bool]) -> float:
    return 100 * sum(found) / len(found)
