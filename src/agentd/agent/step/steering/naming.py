"""Turns the words of a steering intent into targets, and asks the Localizer where they do not suffice."""

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NoReturn

import structlog

from agentd.agent.models.thread import ModelThread
from agentd.agent.observer import Observer
from agentd.agent.step.aiming import Aimer, LocateOptions
from agentd.agent.tick.helm import Helm
from agentd.config.intents import Manoeuvre, Order
from agentd.config.things import NamedThing, thing_named
from agentd.grounding.sight.sight import Sight
from agentd.grounding.things import ThingWords, place_named
from agentd.perception.geometry import Image
from agentd.perception.observation import Observation
from agentd.perception.templates import Template
from agentd.perception.things.thing import ThingKind
from agentd.perception.words import has_phrase
from agentd.steering.pilot import Pilot
from agentd.steering.targets import Target

log = structlog.get_logger()

_TRIES_FOR_A_KIND = 4
_EVERY_S, _DOUBT_S, _PATIENCE_S = 0.4, 1.0, 1.5
_PICTURE_MARGIN, _MODEL_MARGIN = 0.6, 0.2
"""Around a thing, of its size."""


def words_for(description: str, things: Mapping[str, NamedThing]) -> ThingWords:
    thing = thing_named(description, things, plural=True)
    return ThingWords(thing.words or description, thing.image) if thing else ThingWords(description)


@dataclass
class Namer:
    _things: Mapping[str, NamedThing]
    _helm: Helm
    _observer: Observer
    _aimer: Aimer
    _model_thread: ModelThread
    _template: Callable[[str], Template]
    _sight: Sight | None
    _words: dict[str, ThingWords] = field(default_factory=dict)
    _tries: dict[tuple[ThingWords, int], int] = field(default_factory=dict)

    async def targets(self, orders: Sequence[Order], seen: Observation) -> list[Target]:
        targets = []
        for order in orders:
            words = self._words.setdefault(order.target, words_for(order.target, self._things))
            targets.append(target := Target(order, words))
            if order.manoeuvre is not Manoeuvre.WALK_TO or words.pictures:
                continue
            target.side = place_named(words.text, seen.frame.window)
            # A label goes first, or any lone thing would be taken for the name.
            if not target.side and any(
                len(mark.text) > 1 and has_phrase(words.text, mark.text) for mark in seen.labels
            ):
                self._helm.see(seen.frame)
                await self._locate(target, seen)
        return targets

    async def keep_naming(self, pilot: Pilot) -> NoReturn:
        """Models are asked here, so that neither the tick nor the step's watch waits for them."""
        asked: dict[Target, float] = {}
        for target in pilot.targets:
            target.is_ambiguous = False
        while True:
            now = (await self._observer.frame_since(time.perf_counter() + _EVERY_S)).time
            await self._match_pictures([*(t.words for t in pilot.targets), *filter(None, [self._helm.me])])
            for target in pilot.targets if pilot.player.trying_since is None else ():
                is_errand = target.order.manoeuvre is Manoeuvre.WALK_TO
                if target.was_seen or not (
                    target.rivals or (is_errand and now - pilot.steering_since > _DOUBT_S)
                ):
                    continue
                await self._recognise(target)
                is_named = any(map(target.words.recognised.get, target.rivals))
                if target not in asked and is_errand and not (is_named or target.words.pictures):
                    await self._locate(target, await self._observer.look())
                waited_s = time.perf_counter() - asked.setdefault(target, time.perf_counter())
                target.is_ambiguous = bool(target.rivals) and not is_named and waited_s > _PATIENCE_S

    async def _match_pictures(self, every: Iterable[ThingWords]) -> None:
        """Compares the example pictures with the kinds that have not matched yet, a few times for each."""
        for words in (words for words in every if words.pictures):
            for kind, crop in self._crops(_PICTURE_MARGIN).items():
                tries = self._tries.get((words, kind.number), 0)
                if tries < _TRIES_FOR_A_KIND and not words.recognised.get(kind):
                    self._tries[words, kind.number] = tries + 1
                    words.recognised[kind] = await self._observer.run(partial(self._shows, words, crop))

    async def _recognise(self, target: Target) -> None:
        """Shows the rival kinds to the model, all together, as it judges by comparing them."""
        words, crops = target.words, self._crops(_MODEL_MARGIN)
        kinds = [kind for kind in target.rivals if kind in crops]
        if self._sight and any(kind not in words.recognised for kind in kinds):
            if not words.recognised:
                log.info(
                    "plan",
                    text=f"several kinds may be '{words.text}', so they are compared by look",
                    purpose="steer",
                )
            ask = partial(self._sight.fitting, words.text, [crops[kind] for kind in kinds])
            fit = await self._model_thread.run(ask)
            words.recognised |= {kind: index in (fit or ()) for index, kind in enumerate(kinds)}

    async def _locate(self, target: Target, seen: Observation) -> None:
        across, down = self._helm.world.camera_at(seen.frame.time)
        if point := (await self._aimer.locate(target.order.target, seen, LocateOptions())).point:
            target.place, target.rivals = (point.x + across, point.y + down), []

    def _crops(self, margin: float) -> dict[ThingKind, Image]:
        """One for each kind that has a member in plain sight, the one furthest from the edge."""
        world, frame = self._helm.world, self._observer.frame
        assert frame
        boxes = [
            (thing.kind, thing.box(world.camera).grow(world.grain + round(margin * thing.look.side)))
            for thing in world.things
            if thing.kind and thing.alone_at == world.time
        ]
        boxes.sort(key=lambda pair: -pair[1].centre.distance(frame.window.centre))
        return {kind: box.crop(frame.pixels) for kind, box in boxes if box.intersect(frame.window).area}

    def _shows(self, words: ThingWords, crop: Image) -> bool:
        return any(self._template(path).search(crop) for path in words.pictures)
