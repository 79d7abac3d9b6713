"""One tick of steering: from the things and the orders to the controls."""

import math
from collections.abc import Sequence
from itertools import chain

import numpy as np

from agentd.config.intents import Manoeuvre
from agentd.perception.capture import RATE
from agentd.perception.things.thing import Thing
from agentd.perception.things.tracker import ThingTracker
from agentd.steering.controls import FIRE, Command
from agentd.steering.costs import Outlook
from agentd.steering.forecast import Forecast
from agentd.steering.obstacles import Obstacles
from agentd.steering.plans import Plans
from agentd.steering.player import Player
from agentd.steering.response import Floats, Leap
from agentd.steering.shooting import Gun
from agentd.steering.targets import Target

_HEADINGS = {"left": (0, -1.0), "right": (0, 1.0), "up": (1, -1.0), "down": (1, 1.0)}
_TAP_S = 0.1
_SERVE_AFTER_S, _SERVE_EVERY_S = 0.6, 1.0
_START_AFTER_S = 4.0
"""If no control has moved anything by then, the game may be waiting for `fire`."""
_OUT_OF_REACH_S, _SHUN_S = 3.0, 12.0
_FIRST_SIDE_S = 1.0
_BESIDE = 0.3
"""Of the window."""
_MOST_WATCHED = 3
_FADED_S, _STIR_S, _SHOWING = 0.06, 8.0, 2.0
_FIDGET = 0.04
"""The cost of changing the controls."""


class Pilot:
    """What it has learned of the game lasts from one steering step to the next, and ends with the run."""

    def __init__(self, world: ThingTracker, player: Player) -> None:
        self.world, self.player = world, player
        self.obstacles, self._forecast, self._gun = Obstacles(world, player), Forecast(world), Gun(world)
        self.targets: list[Target] = []
        self.has_arrived = False
        self._plans: Plans | None = None
        self._shunned: dict[int, float] = {}
        self._fired_at = self._leapt_at = self._faded_at = -math.inf
        self.steering_since = 0.0
        """Since when the player has been in hand."""
        self._ground = 0.0

    def begin(self, targets: Sequence[Target]) -> None:
        self.targets, self.has_arrived = sorted(targets, key=lambda target: target.precedence), False
        fears_movers = any(target.words.is_general and not target.is_sought for target in targets)
        for target in targets:
            target.is_contested = fears_movers and target.order.manoeuvre is not Manoeuvre.SHOOT
        self.rest()

    def rest(self) -> None:
        """Call it after a pause, or before steering goes on."""
        self.steering_since = self.world.time
        self.player.rest()
        self.obstacles.give_up()

    def steer(self) -> Command:
        """Call it once for each frame that the tracker has seen."""
        player, now = self.player, self.world.time
        if (setting := player.see()) is None:
            setting, fires = self._look_ahead()
        else:
            self.steering_since = now
            is_late = now - (player.trying_since or now) > _START_AFTER_S
            fires = self._serves() and (is_late or player.response is not None)
        player.note(setting)
        if fires and now - self._fired_at > 2 * _TAP_S:
            self._fired_at = now
        command = player.device.command(setting)
        return command._replace(keys=command.keys | {FIRE}) if now - self._fired_at < _TAP_S else command

    def _serves(self) -> bool:
        now = self.world.time
        catches = [target for target in self.targets if target.order.manoeuvre is Manoeuvre.CATCH]
        is_idle = all(now - target.seen_at > _SERVE_AFTER_S and not target.rivals for target in catches)
        return bool(catches) and is_idle and now - self._fired_at > _SERVE_EVERY_S

    def _look_ahead(self) -> tuple[Floats, bool]:
        player, me, response = self.player, self.player.thing, self.player.response
        assert me and response
        if self._plans is None or self._plans.response is not response:
            self._plans = Plans(response, player.device.choices(response))
        plans, pending, line = self._plans, player.pending, None if response.leap else response.line
        me.agility = float(plans.speeds[0]), float(plans.speeds[1])
        self._forecast.carry = self.world.view.vx * (line == 1), self.world.view.vy * (line == 0)
        self._assign(me, line)
        sought = [t.things for t in self.targets if t.is_sought and len(t.things) <= _MOST_WATCHED]
        self.world.watched = [me, *chain.from_iterable(sought)]
        ground = self._landing(me, response.leap) if response.leap else None
        paths = plans.paths(np.array([me.x, me.y]), player.velocity, pending, ground)
        outlook = Outlook(paths, me, plans.speeds, line, player.range, self._forecast)
        costs, fires = self._judge(outlook)
        costs = costs + _FIDGET * (plans.first != pending[-1]).any(1) + _FIDGET / 2 * plans.first.any(1)
        if line is not None and self._must_stir(me, pending):
            pushed = pending.sum(0)  # to and fro, or it would push against a wall
            costs += _SHOWING * (~plans.first.any(1) | (plans.first @ pushed > 0))
        setting = plans.first[costs.argmin()].copy()
        if self.world.time - self.obstacles.bumped_at < _TAP_S:  # after a lost life, a held key may be deaf
            setting[:] = 0
        if response.leap:
            setting[response.leap.control] = self._leaps(
                response.leap, bool(setting[response.leap.control]), ground
            )
        self.obstacles.note(setting, plans.speeds)
        return setting, fires or self._serves()

    def _must_stir(self, me: Thing, pending: Floats) -> bool:
        """A player that has faded from sight while it rested is kept moving for a while."""
        now = self.world.time
        if now - me.seen_at > _FADED_S and not pending.any():
            self._faded_at = now
        return now - self._faded_at < _STIR_S and not pending[-2:].any()

    def _assign(self, me: Thing, line: int | None) -> None:
        now = self.world.time
        self._shunned = {number: until for number, until in self._shunned.items() if until > now}
        others = [thing for thing in self.world.things if thing is not me]
        for target in self.targets:
            if target.side and not target.place:  # where it is on the screen as the step begins
                across, down = (
                    at if to is None else corner + to
                    for at, corner, to in zip((me.x, me.y), self.world.camera, target.side, strict=True)
                )
                target.place = across, down
            if target.order.manoeuvre is Manoeuvre.HEAD or target.place:
                target.seen_at = now
                continue
            is_hostile = target.order.manoeuvre in (Manoeuvre.AVOID, Manoeuvre.SHOOT)
            offered = [
                t
                for t in others
                if not (self._gun.is_own(t, me) if is_hostile else t.number in self._shunned)
            ]
            target.choose(self.world, offered, me, line)
            self._forecast.watch(target.things)
            if target.order.manoeuvre is not Manoeuvre.SHOOT:  # what is shot at may be avoided too
                others = [thing for thing in others if thing.kind not in target.kinds]

    def _judge(self, outlook: Outlook) -> tuple[Floats, bool]:
        wishes, dangers, fires = [], [], False
        for target in self.targets:
            if target.order.manoeuvre is Manoeuvre.AVOID:
                dangers += target.things
            elif target.order.manoeuvre is Manoeuvre.SHOOT and target.things:
                costs, would_hit = self._gun.aim(outlook, target.things)
                wishes.append(costs)
                fires |= would_hit
            elif (wish := self._wish(outlook, target)) is not None:
                wishes.append(wish)
        assert self.player.response
        if wishes and self.player.response.line is None and (way := self.obstacles.detour()):
            wishes = [outlook.head(*way)]
        if not wishes and any(self.world.camera) and any(t.is_sought and not t.rivals for t in self.targets):
            wishes = [outlook.head(*self._search_heading())]
        if not wishes:  # the middle leaves room on all sides
            middle = self.player.range.mean(0) if not any(self.world.camera) else outlook.place
            wishes = [0.3 * outlook.stay_at(middle)]
        return sum(wishes, outlook.avoid(dangers, self.obstacles.room()) if dangers else 0 * wishes[0]), fires

    def _search_heading(self) -> tuple[int, float]:
        """What is not in sight may lie beyond it, so the player goes round in a growing square."""
        unseen_s = self.world.time - max(
            self.steering_since, *(t.seen_at for t in self.targets if t.is_sought)
        )
        side = int(math.sqrt(2 * max(0.0, unseen_s) / _FIRST_SIDE_S))
        return side % 2, -1.0 if side % 4 > 1 else 1.0

    def _wish(self, outlook: Outlook, target: Target) -> Floats | None:
        manoeuvre, me = target.order.manoeuvre, outlook.player
        if manoeuvre is Manoeuvre.HEAD:
            return outlook.head(*_HEADINGS[target.order.target])
        if target.place:
            # A player that moves on a line may stop under a sign, but not across the screen from it.
            gaps = np.abs(np.subtract(target.place, outlook.place)) / self.world.size
            is_near = bool(gaps.max() < _BESIDE)
            self.has_arrived |= is_near and self._touches(me, target.place, (0, 0), outlook.line)
            return outlook.stay_at(np.array(target.place))
        if not target.things:
            return None
        nearest = min(target.things, key=lambda thing: math.dist((thing.x, thing.y), (me.x, me.y)))
        if manoeuvre is Manoeuvre.CATCH and outlook.line is not None:
            return outlook.intercept(target.things, self.world.time)
        if manoeuvre is Manoeuvre.CATCH:
            costs, prize = outlook.chase(target.things)
            self._shun_if_vain(prize, me)
            return costs
        if manoeuvre is Manoeuvre.WALK_TO:
            self.has_arrived |= self._touches(me, (nearest.x, nearest.y), nearest.look.size, outlook.line)
        return outlook.follow(nearest)

    def _touches(self, me: Thing, place: Sequence[float], size: Sequence[float], line: int | None) -> bool:
        """Well onto it, or against it where it is solid."""
        share = 0.5 if self.obstacles.stuck else 0.35
        gaps = np.abs(np.subtract((me.x, me.y), place)) - share * np.add(me.look.size, size)
        return bool((gaps if line is None else gaps[line]).max() <= 3 * self.world.grain)

    def _shun_if_vain(self, prize: Thing, me: Thing) -> None:
        """A prize behind a wall, or one that stays when it is touched, would hold the player up for ever."""
        now, stuck = self.world.time, self.obstacles.stuck
        is_walled = stuck is not None and now - stuck.time > _OUT_OF_REACH_S
        has_stayed = not prize.has_moved and math.dist(me.ago(1.0)[1:], (prize.x, prize.y)) < me.look.side
        if is_walled or (has_stayed and self._touches(me, (prize.x, prize.y), prize.look.size, None)):
            self._shunned[prize.number] = now + _SHUN_S
            self.obstacles.give_up()

    def _landing(self, me: Thing, leap: Leap) -> float | None:
        """None while the player stands on the ground."""
        now, height = self.world.time, (me.x, me.y)[leap.axis]
        is_rising = (now - self._leapt_at) * RATE < leap.delay + leap.rise + 3
        if not is_rising and abs(me.ago(0.09)[1 + leap.axis] - height) <= 1.5 * self.world.grain:
            self._ground = height
            return None
        if (now - self._leapt_at) * RATE <= leap.delay + 1:
            self.player.velocity[leap.axis] = 2 * leap.height / leap.rise
        return self._ground

    def _leaps(self, leap: Leap, is_wanted: bool, ground: float | None) -> bool:
        """The key stays down up to the top, for a whole jump, and comes up before the next."""
        now = self.world.time
        ticks, to_the_top = (now - self._leapt_at) * RATE, leap.delay + leap.rise
        if ground is None and ticks > to_the_top + 3 and (is_wanted or self.obstacles.detour()):
            self._leapt_at, ticks = now, 0
        return ticks < to_the_top + 1
