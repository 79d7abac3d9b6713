"""Why steering cannot go on, in words for a player."""

import math
from collections.abc import Sequence

from agentd.agent.tick.helm import Helm
from agentd.agent.tick.sightings import noteworthy
from agentd.config.intents import Intent, Manoeuvre
from agentd.grounding.things import describe
from agentd.perception.things.thing import ThingKind
from agentd.run.outcome import Cause, Finding, Verdict
from agentd.steering.pilot import Pilot
from agentd.steering.targets import Target

_NO_PLAYER_S, _DEAF_S, _LOST_S, _STUCK_S = 14.0, 9.0, 12.0, 14.0
SIGHTING_S = 1.5
"""Once the player is in hand, a target has this long to show before it can count as missing."""
_LISTED = 8
_WAYS = {(0, -1): "left", (0, 1): "right", (1, -1): "up", (1, 1): "down"}


def lacking_control(helm: Helm, intent: Intent) -> Finding | None:
    if helm.may_fire or all(order.manoeuvre is not Manoeuvre.SHOOT for order in intent.orders):
        return None
    reason = 'there is no key to shoot with. Name it under [controls], as in fire = "space"'
    return Finding(Verdict.REFUTED, reason, Cause.INPUT)


def trouble(helm: Helm, pilot: Pilot, is_over: bool, news: str) -> Finding | None:
    """With `is_over` the step's time is up, and what has never been found counts as missing."""
    player, now = pilot.player, helm.world.time
    tried_s = 0.0 if player.trying_since is None else now - player.trying_since
    if not player.response:
        is_hasty = tried_s <= _NO_PLAYER_S
        return _no_player(helm, news, is_hasty) if is_over or not is_hasty else None
    if tried_s > _DEAF_S:
        return Finding(Verdict.REFUTED, f"the player no longer answers the controls{news}", Cause.GAME)
    for target in pilot.targets if player.trying_since is None else ():
        if finding := _target_trouble(target, helm, now - pilot.steering_since, is_over, news):
            return finding
    is_going = any(t.order.manoeuvre in (Manoeuvre.WALK_TO, Manoeuvre.HEAD) for t in pilot.targets)
    if is_going and (wall := pilot.obstacles.stuck) and now - wall.time > _STUCK_S:
        way = _WAYS[wall.axis, int(wall.sign)]
        return Finding(
            Verdict.REFUTED,
            f"the player is stuck at a wall on its way {way}, and found no way round",
            Cause.PLAN,
        )
    return None


def is_in_play(pilot: Pilot) -> bool:
    """Whether the player is in hand, with all that it seeks in sight."""
    is_in_sight = all(target.seen_at >= pilot.world.time for target in pilot.targets if target.is_sought)
    return is_in_sight and pilot.player.response is not None and pilot.player.trying_since is None


def has_recovered(pilot: Pilot, since: float) -> bool:
    """Whether the player has moved since that time, with all that it seeks in sight."""
    if (thing := pilot.player.thing) is None or pilot.player.trying_since is not None:
        return False
    strays = (math.dist(place, (thing.x, thing.y)) for time, *place in thing.track if time >= since)
    is_in_sight = all(target.seen_at >= since for target in pilot.targets if target.is_sought)
    return is_in_sight and max(strays, default=0) > 2 * pilot.world.grain


def _no_player(helm: Helm, news: str, is_hasty: bool) -> Finding:
    tried = " or ".join(filter(None, (", ".join(helm.directions), "the pointer" * helm.may_point)))
    what = f"nothing that fits '{helm.me.text}'" if helm.me else "nothing on the screen"
    remedy = "Start the game's play first, and name its keys under [controls] as left, right, up and down"
    if is_hasty:
        remedy = f"Finding the player takes up to {_NO_PLAYER_S:g} s, so give the step more time"
    return Finding(Verdict.REFUTED, f"{what} moved with {tried}{news}. {remedy}", Cause.INPUT)


def _target_trouble(target: Target, helm: Helm, steered_s: float, is_over: bool, news: str) -> Finding | None:
    name, world, is_over = target.order.target, helm.world, is_over and steered_s >= SIGHTING_S
    if target.is_ambiguous or (is_over and target.rivals and not target.kinds):
        reason = f"several kinds of thing fit it. Name one of: {_listed(target.rivals, world.kinds)}"
        return Finding(Verdict.REFUTED, f"'{name}' was not found: {reason}", Cause.GROUNDING)
    if target.rivals and not target.was_seen:  # the model is still being asked, or fetched
        return None
    is_gone = min(steered_s, world.time - target.seen_at) > _LOST_S
    if target.order.manoeuvre is Manoeuvre.AVOID or not (is_gone or (is_over and not target.was_seen)):
        return None
    if target.was_seen:
        return Finding(Verdict.REFUTED, f"'{name}' has been out of sight for {_LOST_S:g} s{news}", Cause.GAME)
    shown = {thing.kind for thing in noteworthy(world) if thing.kind and thing is not helm.player}
    others = f". In sight: {_listed(list(shown), world.kinds)}" if shown else ""
    return Finding(
        Verdict.REFUTED, f"'{name}' was not found: nothing within reach fits it{others}", Cause.GROUNDING
    )


def _listed(kinds: Sequence[ThingKind], among: Sequence[ThingKind]) -> str:
    ordered = sorted(kinds, key=lambda kind: (-kind.seen_moving, -kind.seen_still, kind.number))
    return ", ".join(
        list(dict.fromkeys(f"'{describe(kind, [*{*kinds, *among}])}'" for kind in ordered))[:_LISTED]
    )
