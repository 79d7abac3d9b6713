"""Steering on the tick: every frame goes to the tracker and the pilot, and the answer to the executor."""

import contextlib
import math
from collections.abc import Iterator, Sequence

from agentd.actuation import actions
from agentd.agent.observer import Observer
from agentd.agent.tick.reflexes import BackgroundActions
from agentd.agent.tick.stopping import StopMonitor
from agentd.config.game import GameConfig
from agentd.grounding.things import ThingWords
from agentd.perception.observation import Frame
from agentd.perception.things.thing import Thing
from agentd.perception.things.tracker import ThingTracker
from agentd.run.state import RunState
from agentd.steering.controls import DIRECTIONS, FIRE, Command, Device, Keys, Pointer
from agentd.steering.pilot import Pilot
from agentd.steering.player import Player
from agentd.steering.targets import Target

_DEFAULT_KEYS = {**{name: name for name in DIRECTIONS}, FIRE: "space"}
_CLEAR_S = 3.0
_LIVELY_S = 0.7


class Helm:
    def __init__(
        self,
        config: GameConfig,
        me: ThingWords | None,
        background: BackgroundActions,
        observer: Observer,
        state: RunState,
        stop: StopMonitor | None,
    ) -> None:
        self._config, self._background, self._observer = config, background, observer
        self._state, self._stop, self.me = state, stop, me
        named = {name: name for name in _DEFAULT_KEYS if name in config.controls}
        self._chords = {name: config.chord(key) for name, key in (named or _DEFAULT_KEYS).items()}
        self.world = ThingTracker()
        self._pilot: Pilot | None = None
        self.is_steering = False
        self.is_watching = False
        """Things are followed between steering steps too."""
        self.cleared_at = -math.inf
        """The time of the last frame that was read and showed no menu."""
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

    @contextlib.contextmanager
    def steering(self, targets: Sequence[Target], frame: Frame) -> Iterator[Pilot]:
        """However the block ends, the keys come up."""
        self.world.see(frame)
        pilot = self._pilot = self._pilot or self._new_pilot()
        pilot.begin(targets)
        self.is_steering = True
        try:
            yield pilot
        finally:
            self.is_steering = self.needs_a_look = False
            self._send(Command(), frame)

    def tick(self, frame: Frame) -> None:
        if not (self.is_steering or self.is_watching) or frame.time <= self.world.time:
            return
        self.world.see(frame)
        if not (self.is_steering and self._pilot):
            return
        if not self._state.running or (self._stop and self._stop.holds_back):
            self._was_held_back = True
            self._send(Command(), frame)
            return
        if self._was_held_back:
            self._was_held_back = False
            self._pilot.rest()
        command = self._pilot.steer()
        if FIRE in command.keys and not self._is_surely_in_play(self._pilot):
            self.needs_a_look, command = True, command._replace(keys=command.keys - {FIRE})
        self._observer.has_acted = True
        self._send(command, frame)

    def _is_surely_in_play(self, pilot: Pilot) -> bool:
        """Either the things are moving, or the screen has been read since they stopped."""
        world, now = self.world, self.world.time
        moved_at = max((target.moved_at for target in pilot.targets), default=-math.inf)
        is_fresh = self.cleared_at > max(moved_at, now - _CLEAR_S)
        return self.cleared_at >= world.upheaval_at and (is_fresh or now - moved_at < _LIVELY_S / 2)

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
