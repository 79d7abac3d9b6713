"""Which thing is the player, and how it answers the controls."""

import math
from collections import deque
from collections.abc import Callable, Sequence

import numpy as np

from agentd.perception.capture import RATE
from agentd.perception.things.thing import HISTORY, Appearance, Thing, ThingKind
from agentd.perception.things.tracker import ThingTracker
from agentd.steering.controls import Device, trials
from agentd.steering.response import MOST_DELAY, Floats, Response, Samples, fit_of, learn, spans_of

_LIKELY, _PROMISING, _UNRELATED = 0.5, 0.25, 0.12
_SURE = (2.1, 4.5, 9.0), (0.9, 0.72, 0.55)
"""By the seconds of trial: the fit that a thing which moves by itself does not reach by chance."""
_FIRST_TRIAL_S = 2.1
_RECENT = 6 * RATE
_LEARN_EVERY_S = 1.0, 3.0
"""At first, and once the controls are well known. Learning takes a good part of a tick."""
_DEAF_S = 2.0
_GONE_S = 0.7
_OTHER_COLOUR = 50.0
_GOOD_FIT, _RETRY_S = 0.65, 5.0
_MOST_DOUBTS = 3
_MOST_CANDIDATES = 24


class Player:
    """Tries the controls until a thing answers them, and again whenever it stops."""

    def __init__(
        self, world: ThingTracker, devices: Sequence[Device], may_be: Callable[[Thing], bool] | None = None
    ) -> None:
        """`may_be` says which things fit the config's `me`."""
        self._world, self._devices, self._may_be = world, devices, may_be
        self.device = devices[0]
        self.thing: Thing | None = None
        self.response: Response | None = None
        self.velocity = np.zeros(2)
        """In pixels a tick."""
        self.range = np.array([[math.inf] * 2, [-math.inf] * 2])
        """The least and the greatest place where it has been."""
        self.trying_since: float | None = None
        """None while it answers."""
        self._trials = trials(devices, self._is_promising)
        self._log: deque[Sequence[float]] = deque(maxlen=HISTORY)
        self._track: deque[tuple[float, float, float]] = deque(maxlen=HISTORY)
        self._fits: dict[Thing, float] = {}
        self._waiting: list[Thing] = []
        self._learned_at = self._pushed_s = self._best_fit = 0.0
        self._look, self._usual = Appearance(1, 1, (0, 0, 0)), np.zeros(2)
        """How it looks, and where on the screen it has been of late."""
        self._spotted: tuple[ThingKind | None, float] = None, math.inf
        """As what, and when, it was last found by its sprite."""
        self._retry_at, self._retrials = math.inf, 0
        """A trial that has given only a rough idea is made again."""
        self._still_at, self._doubts = (0.0, 0.0), 0

    @property
    def pending(self) -> Floats:
        """The latest settings, whose effect may not show yet."""
        rows = [row[1:] for row in list(self._log)[-MOST_DELAY:]]
        return np.array([*[self.device.rest] * (MOST_DELAY - len(rows)), *rows])

    def see(self) -> Floats | None:
        """Takes in the newest frame. Gives the setting to try, or None once the player answers."""
        world = self._world
        if self.thing:
            self._follow(self.thing)
        if world.time > self._retry_at:
            self._doubts, self._retry_at = _MOST_DOUBTS, math.inf
        if self.trying_since is None and self._is_in_hand():
            return None
        if self.trying_since is None:
            self.trying_since, self._fits, self._waiting = world.time, {}, []
            self._trials = trials([self.device] if self.response else self._devices, self._is_promising)
        if self._is_in_hand() or self._identify():
            self.trying_since = None
            return None
        device, setting = next(self._trials)
        if device is not self.device:
            self.device, self._fits, self._waiting = device, {}, []
            self._log.clear()
        return setting

    def note(self, setting: Floats) -> None:
        """Hears what was sent after the newest frame."""
        if self._log and setting.any():
            self._pushed_s += min(self._world.time - self._log[-1][0], 0.1)
        self._log.append((self._world.time, *setting.tolist()))

    def rest(self) -> None:
        """Steering has paused, so the time until now counts for nothing."""
        self.trying_since, self._pushed_s = None, 0.0
        self._log.clear()

    def _is_in_hand(self) -> bool:
        is_seen = self.thing is not None and self._world.time - self.thing.seen_at < _GONE_S
        return is_seen and self._pushed_s < _DEAF_S and self._doubts < _MOST_DOUBTS

    def _is_promising(self) -> bool:
        return self._best_fit >= _PROMISING

    def _follow(self, thing: Thing) -> None:
        world = self._world
        is_changed = math.dist(thing.look.colour, self._look.colour) > _OTHER_COLOUR
        is_changed |= self._is_off_line(thing)
        is_missed = thing.seen_at < world.time - 0.05 or is_changed
        if successor := self._respotted(thing) or (self._successor(thing) if is_missed else None):
            if math.dist((thing.x, thing.y), (successor.x, successor.y)) > 3 * thing.look.side:
                self._track.clear()
            thing = self.thing = successor
        if thing.seen_at < world.time or not self.response:
            return
        if thing.spotted_at == world.time:
            self._spotted = thing.kind, world.time
        thing.has_moved = True  # or it would become scenery while it waits
        self._look = self._look.towards(thing.look, 0.003 if is_changed else 0.02)
        self._track.append(thing.track[-1])
        self._usual += (0.003 if is_changed else 0.05) * (
            np.subtract((thing.x, thing.y), world.camera) - self._usual
        )
        place = np.array([thing.x, thing.y])
        self.range = np.array([np.minimum(self.range[0], place), np.maximum(self.range[1], place)])
        if math.dist(self._still_at, (thing.x, thing.y)) > 2.5 * world.grain:
            self._still_at, self._pushed_s = (thing.x, thing.y), 0.0
        self._estimate_velocity(thing, self.response)
        is_settled = self.response.fit > _GOOD_FIT and len(self._track) == HISTORY and not self._doubts
        is_due = world.time - self._learned_at > _LEARN_EVERY_S[is_settled]
        if is_due and min(len(self._track), len(self._log)) > 2 * RATE:
            self._learned_at, samples = world.time, Samples.of(self._track, self._log)
            if self.trying_since is None and (
                response := learn(samples, world.grain, _LIKELY, self.response)
            ):
                if self._doubts or all(
                    a is b for a, b in zip(response.axes, self.response.axes, strict=True)
                ):
                    fit = fit_of(samples, world.grain)
                    self._doubts = self._doubts + 1 if fit is not None and fit < _UNRELATED else 0
                self.response = response

    def _estimate_velocity(self, thing: Thing, response: Response) -> None:
        """The frames alone are late and coarse, so what the controls should have done counts too."""
        then, *place = thing.ago(1.5 / RATE)
        ticks, pending = max(1.0, (thing.seen_at - then) * RATE), self.pending
        measured = (np.array([thing.x, thing.y]) - place) / ticks
        for index, axis in enumerate(response.axes):
            if axis is None:
                self.velocity[index] = measured[index]
                continue
            before = self.velocity[index]
            expected = (
                axis.keep * before + pending[-1 - min(axis.delay, MOST_DELAY - 1)] @ axis.gains + axis.drift
            )
            self.velocity[index] = expected + 0.5 * (measured[index] - (before + expected) / 2)

    def _is_off_line(self, thing: Thing) -> bool:
        """What falls past a paddle may look just like it."""
        if not self.response or self.response.leap or (line := self.response.line) is None:
            return False
        across = (thing.y, thing.x)[line] - self._world.camera[1 - line]
        return bool(
            abs(across - self._usual[1 - line]) > 0.2 * self._look.size[1 - line] + 2 * self._world.grain
        )

    def _respotted(self, old: Thing) -> Thing | None:
        """Its sprite has turned up anew, so whatever its blob has run into meanwhile is not the player."""
        (kind, since), now = self._spotted, self._world.time
        spotted = (
            t for t in self._world.things if t.spotted_at == now and t.kind is kind and t.born_at > since
        )
        return next(spotted, None) if old.spotted_at < now else None

    def _successor(self, old: Thing) -> Thing | None:
        """The thing that looks as the player did, and has turned up since or is where the player was."""
        world = self._world

        def unlikeness(thing: Thing) -> float:
            away = math.dist((thing.x, thing.y), (old.x, old.y)) / self._look.side
            shape, colour = (
                self._look.shape_apart(thing.look, world.grain),
                math.dist(thing.look.colour, self._look.colour),
            )
            is_bystander = (
                away > 1 and thing.born_at < old.seen_at - 0.3 and not (thing.has_moved and away < 4)
            )
            if (
                thing is old
                or self._is_off_line(thing)
                or is_bystander
                or shape > 1.3
                or colour > _OTHER_COLOUR
            ):
                return math.inf
            return 0.5 * shape + min(0.2 * away, 0.6) + colour / _OTHER_COLOUR + 0.5 * (not thing.is_fresh)

        best = min((t for t in world.things if t.seen_at == world.time), key=unlikeness, default=None)
        return best if best and unlikeness(best) < math.inf else None

    def _identify(self) -> bool:
        """Examines one candidate in each tick, and chooses when all have had their turn."""
        world = self._world
        if len(self._log) < _FIRST_TRIAL_S * RATE * 0.8 or world.time - self._log[0][0] < _FIRST_TRIAL_S:
            return False
        if not self._waiting:
            self._fits, self._waiting = {}, self._candidates()
        if self._waiting:
            thing = self._waiting.pop()
            fit = fit_of(self._samples(thing), world.grain)
            # Too little motion to tell, but there and back again, deserves another round.
            self._fits[thing] = _PROMISING * (_turns(thing) > 10 * world.grain) if fit is None else fit
        best = max(self._fits.values(), default=0.0)
        self._best_fit = self._best_fit if self._waiting else best
        tried_s = world.time - (self.trying_since or 0)
        if self._waiting or best < (_LIKELY if self._may_be else np.interp(tried_s, *_SURE)):
            return False
        thing = max((thing for thing, fit in self._fits.items() if fit > 0.85 * best), key=self._prominence)
        response, known = learn(self._samples(thing), world.grain, _LIKELY * 0.8), None
        is_same = self._doubts < _MOST_DOUBTS and self._look.apart(thing.look, world.grain) < 2
        if is_same and not (response and response.fit > _SURE[1][0] and self._covers(response)):
            known = self.response  # after a lost life, what was learned still holds
            response = learn(self._samples(thing), world.grain, _LIKELY * 0.8, known)
        # It must have been awake for a whole round, or some controls have not had their chance.
        first = thing.track[0][1:]
        woke = next((at for at, *place in thing.track if math.dist(place, first) > world.grain), world.time)
        is_tried = known or world.time - woke > 0.85 * _FIRST_TRIAL_S
        if not response or not is_tried or (self._has_gaps(thing, response) and tried_s < 3 * _FIRST_TRIAL_S):
            self._fits = {}
            return False
        self.thing, self.response, self._track = thing, response, thing.track.copy()
        places = np.array(thing.track)[:, 1:]
        self.range, self._learned_at = np.array([places.min(0), places.max(0)]), world.time
        self._pushed_s, self._doubts, self._look, self._spotted = 0.0, 0, thing.look, (None, math.inf)
        self._usual = np.subtract((thing.x, thing.y), world.camera)
        self._retrials += (
            is_rough := not response.leap and (response.fit < _GOOD_FIT or self._has_gaps(thing, response))
        )
        self._retry_at = world.time + _RETRY_S * self._retrials**2 if is_rough and not known else math.inf
        return True

    def _covers(self, response: Response) -> bool:
        """Whether it can do all that the player was known to."""
        known = self.response or response
        pairs = zip((*known.axes, known.leap), (*response.axes, response.leap), strict=True)
        return not response.is_one_sided and all(new or not old for old, new in pairs)

    def _has_gaps(self, thing: Thing, response: Response) -> bool:
        """Whether some control seems to have been overlooked."""
        spans = spans_of(np.array(thing.track)[:, 1:])
        leaps = response.leap.axis if response.leap else None
        strays = any(
            not axis and i != leaps and spans[i] > max(0.15 * spans.max(), thing.look.side)
            for i, axis in enumerate(response.axes)
        )
        return strays or response.is_one_sided

    def _samples(self, thing: Thing) -> Samples:
        return Samples.of(list(thing.track)[-_RECENT:], self._log)

    def _candidates(self) -> list[Thing]:
        world = self._world
        movers = [
            t for t in world.things if t.has_moved and len(t.track) > RATE and world.time - t.alone_at < 2
        ]
        if self._may_be:
            return [thing for thing in movers if self._may_be(thing)][:_MOST_CANDIDATES]
        # Under a camera that follows it, the player is the one that moves least on the screen.
        movers.sort(key=self._prominence if any(world.camera) else _turns, reverse=True)
        return movers[:_MOST_CANDIDATES] + [world.view] * any(world.camera)

    def _prominence(self, thing: Thing) -> float:
        """A score moves with the camera as the player does, and a shadow with the thing that casts it."""
        world, view = self._world, self._world.view
        if np.ptp(np.array(view.track)[:, 1:], axis=0).max() < 8 * world.grain:
            return thing.look.width * thing.look.height * (50 + max(thing.look.colour))
        return -0.33 * max(world.size) if thing is view else -math.dist((thing.x, thing.y), (view.x, view.y))


def _turns(thing: Thing) -> float:
    """How much of its way it has gone back again, as a thing under trial does."""
    places = np.array(thing.track)[-_RECENT::3, 1:]
    return float(np.abs(np.diff(places, axis=0)).sum() - np.abs(places[-1] - places[0]).sum())
