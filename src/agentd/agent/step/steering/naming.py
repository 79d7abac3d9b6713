"""Turns the words of a steering intent into targets, and asks the Localizer where they do not suffice."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial

from agentd.agent.observer import Observer
from agentd.agent.step.aiming import Aimer, LocateOptions
from agentd.config.intents import Manoeuvre, Order
from agentd.config.things import Thing, thing_named
from agentd.grounding.things import ThingWords, place_named
from agentd.perception.geometry import Box, Image
from agentd.perception.observation import Frame
from agentd.perception.templates import Template
from agentd.perception.things.tracker import ThingTracker
from agentd.steering.targets import Target

_TRIES_FOR_A_KIND = 4
_MARGIN = 0.4
"""Around a thing, of its size."""


def words_for(description: str, things: Mapping[str, Thing]) -> ThingWords:
    thing = thing_named(description, things, plural=True)
    return ThingWords(thing.words or description, thing.image) if thing else ThingWords(description)


class Namer:
    def __init__(
        self,
        things: Mapping[str, Thing],
        world: ThingTracker,
        observer: Observer,
        aimer: Aimer,
        template: Callable[[str], Template],
    ) -> None:
        self._things, self._world, self._observer = things, world, observer
        self._aimer, self._template = aimer, template
        self._words: dict[str, ThingWords] = {}
        self._tries: dict[tuple[ThingWords, int], int] = {}

    def targets(self, orders: Sequence[Order], frame: Frame) -> list[Target]:
        targets = []
        for order in orders:
            words = self._words.setdefault(order.target, words_for(order.target, self._things))
            targets.append(target := Target(order, words))
            if order.manoeuvre is Manoeuvre.WALK_TO:
                target.side = place_named(words.text, frame.window)
        return targets

    async def match_pictures(self, every: Iterable[ThingWords]) -> None:
        """Compares the example pictures with the kinds that have not matched yet, a few times for each."""
        world, frame = self._world, self._observer.frame
        shown = {t.kind: t for t in world.things if t.kind and t.alone_at == world.time}
        crops = {kind: _around(thing.box(world.camera), frame) for kind, thing in shown.items() if frame}
        for words in (words for words in every if words.pictures):
            for kind, crop in crops.items():
                tries = self._tries.get((words, kind.number), 0)
                if tries < _TRIES_FOR_A_KIND and not words.recognised.get(kind):
                    self._tries[words, kind.number] = tries + 1
                    words.recognised[kind] = await self._observer.run(partial(self._shows, words, crop))

    async def settle(self, target: Target) -> None:
        """For words that fit several kinds, or none."""
        target.words.recognised |= dict.fromkeys(target.rivals, False)
        if target.order.manoeuvre is Manoeuvre.WALK_TO and not target.words.pictures:
            seen = await self._observer.look()
            across, down = self._world.camera_at(seen.frame.time)
            if point := (await self._aimer.locate(target.order.target, seen, LocateOptions())).point:
                target.place, target.rivals = (point.x + across, point.y + down), []

    def _shows(self, words: ThingWords, crop: Image) -> bool:
        return any(self._template(path).search(crop) for path in words.pictures)


def _around(box: Box, frame: Frame) -> Image:
    return box.grow(8 + round(_MARGIN * max(box.width, box.height))).crop(frame.pixels)
