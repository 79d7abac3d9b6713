"""Judges `never_confirm` on every view of the game, leaning towards "it holds"."""

import asyncio
import contextlib
import math
import re
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from itertools import takewhile
from typing import NoReturn

import numpy as np
import structlog

from agentd.actuation.confirming import Sighting
from agentd.actuation.executor import Executor
from agentd.actuation.guard import RefusedError
from agentd.agent.conditions.evaluator import ConditionEvaluator
from agentd.agent.conditions.sensors import INNER
from agentd.agent.observer import Observer
from agentd.config.conditions import Condition
from agentd.game.lifecycle import GameClosedError
from agentd.perception.geometry import Box
from agentd.perception.marks import MAX_MARKS
from agentd.perception.motion import BOLD, Mask, difference
from agentd.perception.observation import Frame, Mark, Observation, Scene
from agentd.perception.windows import Desktop
from agentd.perception.words import has_phrase, resembles_phrase

log = structlog.get_logger()

BLINK_S = 1.5
"""An entry that has gone for less than this may only be blinking, or under the pointer."""
_MOTION_S = 0.15
_REFRESH_S = 0.15
_NEWS_PIXELS = 24
_REMEMBERED_READINGS = 8192
_LOOK_ALIKES = str.maketrans("0l159qc", "oiisgge")
_JOINED_WORDS = re.compile(r"(?<=[a-z])(?=[A-Z])")


class ScreenLookout:
    def __init__(
        self,
        entries: Sequence[Condition],
        observer: Observer,
        evaluator: ConditionEvaluator,
        desktop: Desktop,
    ) -> None:
        self._entries, self._observer, self._evaluator, self._desktop = entries, observer, evaluator, desktop
        self._leaves = [leaf for entry in entries for leaf in entry.leaves()]
        self._needs_marks = any(
            evaluator.pixel_sensors.preconditions(leaf.sensor)
            if leaf.sensor
            else not (leaf.image or leaf.file)
            for leaf in self._leaves
        )
        self._held, self._held_at = "", -math.inf
        self.latest: Sighting | None = None

    def see(self, seen: Observation) -> None:
        """Judges the rule on a new reading. Call it on the perception thread."""
        entry = next((str(entry) for entry in self._entries if may_hold(entry, seen, self._evaluator)), None)
        just_held = seen.frame.time - self._held_at < BLINK_S
        if entry:
            if not (self.latest and self.latest.entry):
                log.info("never_confirm", when=entry)
            self._held, self._held_at = entry, max(self._held_at, seen.frame.time)
        doubt = f"{self._held} held a moment ago" if just_held else self._unseen(seen)
        self.latest = Sighting(seen, entry, doubt)

    async def look(self, with_marks: bool) -> Sighting:
        """Judges the rule on a fresh frame, and once more if something appeared while that was read."""
        try:
            frame = self._observer.frame or await self._observer.next_frame()
            moving = self._observer.activity.since(frame.time - _MOTION_S, frame)
            sighting = await self._read(with_marks)
            if sighting.entry or not _has_news(sighting.seen.frame, self._observer.frame or frame, moving):
                return sighting
            return await self._read(with_marks)
        except GameClosedError as error:
            raise RefusedError("the game has closed") from error

    async def watch_held_keys(self, executor: Executor) -> NoReturn:
        """Keeps `latest` fresh while a key is down, with at most half of the perception thread."""
        while True:
            began = time.perf_counter()
            if executor.holding:
                with contextlib.suppress(GameClosedError):
                    await self._read(with_marks=False)
            await asyncio.sleep(min(max(_REFRESH_S, time.perf_counter() - began), BLINK_S / 2))

    async def _read(self, with_marks: bool) -> Sighting:
        if with_marks or self._needs_marks:
            seen = await self._observer.look()
        else:
            seen = Observation(await self._observer.next_frame(), (), Scene.WORLD)
            await self._observer.run(partial(self.see, seen))
        assert self.latest
        return replace(self.latest, seen=seen)

    def _unseen(self, seen: Observation) -> str | None:
        frame = seen.frame
        if self._needs_marks and len(seen.labels) >= MAX_MARKS:
            return "the screen has more text than is read"
        if not frame.pixels[::4, ::4].any():
            return "the picture is black"
        screen = self._desktop.screen().shift(-frame.origin.x, -frame.origin.y)
        for area in (self._area(leaf, frame) for leaf in self._leaves if not leaf.file):
            if area.intersect(screen) != area:
                return "part of the game is off the screen"
            if any(box.intersect(area).area for box in frame.covered):
                return "another window covers part of the game"
        return None

    def _area(self, leaf: Condition, frame: Frame) -> Box:
        measured = self._evaluator.pixel_sensors.area(leaf.sensor, frame) if leaf.sensor else None
        return measured or frame.window.part(leaf.region or INNER)


def may_hold(condition: Condition, seen: Observation, evaluator: ConditionEvaluator) -> bool:
    """Whether the entry holds or might. Misread words count; an unseen sensor or checkbox does not."""
    if parts := condition.all or condition.any:
        return (all if condition.all else any)(may_hold(part, seen, evaluator) for part in parts)
    seen = replace(seen, scene=Scene.WORLD)  # a loading screen can carry an offer
    if condition.no_text:
        return evaluator.holds(condition, seen) is not False
    if not condition.text:
        return bool(evaluator.holds(condition, seen))
    area = seen.frame.window.part(condition.region) if condition.region else Box.of(seen.frame.pixels)
    labels = [mark for mark in seen.labels if mark.box.intersect(area).area]
    texts = [*evaluator.lines(condition, seen), *(mark.text for mark in labels), *_wrapped(labels)]
    return any(_could_read(text, condition.text) for text in set(texts))


def _wrapped(labels: Sequence[Mark]) -> Iterator[str]:
    """Each line with the one below it: a phrase may be broken between them."""
    rows = sorted(labels, key=lambda mark: mark.box.y0)
    for number, upper in enumerate(rows, 1):
        box = upper.box
        for lower in takewhile(lambda mark: mark.box.y0 < box.y1 + box.height, rows[number:]):  # noqa: B023
            if lower.box.x0 < box.x1 and box.x0 < lower.box.x1:
                yield f"{upper.text} {lower.text}"


@lru_cache(_REMEMBERED_READINGS)
def _could_read(text: str, phrase: str) -> bool:
    parted = _JOINED_WORDS.sub(" ", text)
    return (
        resembles_phrase(text, phrase)
        or (parted != text and resembles_phrase(parted, phrase))
        or (phrase[:1].isalpha() and has_phrase(_by_shape(text), _by_shape(phrase)))
    )


def _by_shape(text: str) -> str:
    return text.casefold().replace("rn", "m").replace("vv", "w").translate(_LOOK_ALIKES)


def _has_news(read: Frame, now: Frame, moving: Mask) -> bool:
    if not read.pixels.shape[:2] == now.pixels.shape[:2] == moving.shape:
        return True
    return bool(np.count_nonzero((difference(read.pixels, now.pixels) > BOLD) & ~moving) >= _NEWS_PIXELS)
