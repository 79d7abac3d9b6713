"""Steering on the tick: every frame goes to the tracker and the pilot, and the answer to the executor."""

import contextlib
import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import structlog

from agentd.actuation import actions
from agentd.actuation.guard import RefusedError
from agentd.agent.observer import Observer
from agentd.agent.tick.pace import Pace
from agentd.agent.tick.reflexes import BackgroundActions
from agentd.agent.tick.sightings import PLAYER, marks_of, noteworthy
from agentd.agent.tick.stopping import StopMonitor
from agentd.config.game import GameConfig
from agentd.grounding.things import ThingWords
from agentd.perception.observation import Frame, Observation
from agentd.perception.things.thing import Thing
from agentd.perception.things.tracker import ThingTracker
from agentd.run.state import RunState
from agentd.steering.controls import DIRECTIONS, FIRE, Command, Device, Keys, Pointer
from agentd.steering.pilot import Pilot
from agentd.steering.player import Player
from agentd.steering.targets import Target

log = structlog.get_logger()

_DEFAULT_KEYS = {**{name: name for name in DIRECTIONS}, FIRE: "space"}
_CLEAR_S = 3.0
_LIVELY_S = 0.35
_GAP_S = 0.5
_CREEP = 5
"""In grains of the tracker a second."""
_MENU_SHARE = 0.002
"""Of the window. So much must turn up and stand still, before it may be a menu."""
_STANDING_S = 0.25


class Helm:
    def __init__(
        self,
        config: GameConfig,
        me: ThingWords | None,
        background: BackgroundActions,
        observer: Observer,
        state: RunState,
        stop: StopMonitor | None,
        refusal: Callable[[], RefusedError | None],
    ) -> None:
        """`refusal` tells whether `never_confirm` bars the keys."""
        self._config, self._background, self._observer = config, background, observer
        self._state, self._stop, self.me, self.refusal = state, stop, me, refusal
        named = {name: name for name in _DEFAULT_KEYS if name in config.controls}
        self._chords = {name: config.chord(key) for name, key in (named or _DEFAULT_KEYS).items()}
        self.world = ThingTracker()
        self._pilot: Pilot | None = None
        self._pace = Pace()
        self.is_steering = False
        self.is_watching = False
        """Things are followed between steering steps too."""
        self._read_at, self._is_clear = -math.inf, False
        self._heard_at = -math.inf
        """When that reading was done. On a busy computer, that is seconds after its frame."""
        self._stirred_at = -math.inf
        """When something last turned up that may be a menu."""
        self.needs_a_look = False
        """`fire` is held back until the screen has been read, since in a menu it would choose an entry."""
        self._was_held_back = False

    @property
    def directions(self) -> list[str]:
        """The keys that it tries."""
        return [name for name in self._chords if name != FIRE and self._config.input.steer != "mouse"]

    @property
    def may_point(self) -> bool:
        return self._config.input.steer != "keys"

    @property
    def may_fire(self) -> bool:
        return FIRE in self._chords

    @property
    def player(self) -> Thing | None:
        return self._pilot.player.thing if self._pilot else None

    def view(self) -> Observation | None:
        """The last reading, or while steering the newest frame with its things. Any thread may ask."""
        seen, frame, pilot = self._observer.observation, self._observer.frame, self._pilot
        if not (seen and frame and pilot and self.is_steering):
            return seen
        player = [thing for thing in self.world.things if thing is self.player]
        orders = sorted(pilot.targets, key=lambda target: not target.is_sought)
        parts = [(PLAYER, player), *((str(target.order), target.things) for target in orders)]
        return replace(
            seen, frame=frame, things=marks_of(self.world, noteworthy(self.world, seen.labels), parts)
        )

    def see(self, frame: Frame) -> None:
        if frame.time > self.world.time:
            self.world.see(frame)

    def note_reading(self, frame_time: float, is_clear: bool) -> None:
        """`is_clear` says that the screen offers no choice."""
        self._read_at, self._is_clear, self.needs_a_look = frame_time, is_clear, False
        self._heard_at = time.perf_counter()

    @contextlib.contextmanager
    def steering(self, targets: Sequence[Target], frame: Frame) -> Iterator[Pilot]:
        """However the block ends, the keys come up."""
        self.see(frame)
        pilot = self._pilot = self._pilot or self._new_pilot()
        pilot.begin(targets)
        self.is_steering = True
        try:
            yield pilot
        finally:
            self.is_steering = self.needs_a_look = False
            self._send(Command(), frame)
            log.info("steered", pace=self._pace.take())

    def tick(self, frame: Frame) -> None:
        if not (self.is_steering or self.is_watching) or frame.time <= self.world.time:
            return
        began = time.perf_counter()
        self._was_held_back |= frame.time - self.world.time > _GAP_S
        self.world.see(frame)
        if not (self.is_steering and self._pilot):
            return
        is_barred = self.refusal() is not None
        self.needs_a_look |= is_barred or (self._has_news and self._is_frozen)
        if is_barred or not self._state.running or (self._stop and self._stop.holds_back):
            self._was_held_back = True
            self._send(Command(), frame)
            return
        if self._was_held_back:
            self._was_held_back = False
            self._pilot.rest()
        command, is_arriving = self._pilot.steer(), self._watch_arrivals()
        if FIRE in command.keys and self.may_fire:
            is_unread = not self._is_surely_in_play()
            self.needs_a_look |= is_unread
            command = command._replace(keys=command.keys - {FIRE}) if is_unread or is_arriving else command
        self._observer.has_acted = True
        self._send(command, frame)
        self._pace.note(frame.time, began)

    @property
    def is_lively(self) -> bool:
        """Whether a target is moving. If none is, the tick has nothing to be quick for."""
        return self.world.time - self._moved_at < _LIVELY_S

    @property
    def _moved_at(self) -> float:
        return max((t.moved_at for t in self._pilot.targets), default=-math.inf) if self._pilot else -math.inf

    @property
    def _has_news(self) -> bool:
        return self._read_at < max(self.world.upheaval_at, self._stirred_at)

    @property
    def _is_frozen(self) -> bool:
        world = self.world
        return not any(t.speed > _CREEP * world.grain for t in world.things if t.seen_at == world.time)

    def _is_surely_in_play(self) -> bool:
        """Either the things are moving, or the screen has been read since they stopped."""
        is_fresh = self._read_at > self._moved_at and self.world.time - self._heard_at < _CLEAR_S
        return self._is_clear and not self._has_news and (is_fresh or self.is_lively)

    def _watch_arrivals(self) -> bool:
        """Whether much has turned up since the last reading and has not moved yet, as a menu's entries do."""
        world = self.world
        new = [t for t in world.things if t.born_at > self._read_at and t.is_fresh and not t.has_moved]
        least = _MENU_SHARE * math.prod(world.size)
        if sum(math.prod(t.look.size) for t in new if t.seen_at - t.born_at > _STANDING_S) > least:
            self._stirred_at = max(thing.born_at for thing in new)
        return sum(math.prod(thing.look.size) for thing in new) > least

    def _new_pilot(self) -> Pilot:
        devices: list[Device] = [Keys(self.directions)] if self.directions else []
        devices += [Pointer(max(self.world.size))] if self.may_point else []
        return Pilot(self.world, Player(self.world, devices, self._may_be_me if self.me else None))

    def _may_be_me(self, thing: Thing) -> bool:
        assert self.me
        return thing.kind in self.me.meant([kind for kind in self.world.kinds if kind.moves])

    def _send(self, command: Command, frame: Frame) -> None:
        background = self._background
        for name, chord in self._chords.items():
            if name not in command.keys:
                background.end((self, name))
            elif not background.is_running((self, name)):
                background.start((self, name), actions.Hold(chord, math.inf), frame)
        if any(command.motion) and not background.is_running(self):
            background.start(self, actions.Nudge(*command.motion), frame)
