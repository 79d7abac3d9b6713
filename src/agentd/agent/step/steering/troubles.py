"""Why steering cannot go on, in words for a player."""

from collections.abc import Collection, Sequence

from agentd.agent.tick.helm import Helm
from agentd.config.intents import Manoeuvre
from agentd.grounding.things import describe
from agentd.perception.observation import Observation, Scene
from agentd.perception.things.thing import ThingKind
from agentd.perception.words import words
from agentd.run.outcome import Cause, Finding, Verdict
from agentd.steering.pilot import Pilot
from agentd.steering.targets import Target

_NO_PLAYER_S, _DEAF_S, _LOST_S, _STUCK_S = 14.0, 9.0, 12.0, 14.0
_LISTED = 8
_FEWEST_ENTRIES = 2
_WAYS = {(0, -1): "left", (0, 1): "right", (1, -1): "up", (1, 1): "down"}


def wording(seen: Observation) -> set[str]:
    """The labels that are words, and no scores."""
    return {
        " ".join(words(m.text))
        for m in seen.labels
        if sum(map(str.isalpha, m.text)) > 0.8 * len(m.text) >= 1.6
    }


def menu_on(seen: Observation, in_play: Collection[str] | None) -> Finding | None:
    """`in_play` has the words that were there while the player answered. Until it has, that is None."""
    entries = wording(seen).difference(in_play or ())
    numbers = sum(any(map(str.isdigit, mark.text)) for mark in seen.labels)
    # A panel of scores is a column of words too.
    is_menu = seen.scene is Scene.MENU and (in_play is not None or 2 * numbers < len(entries))
    if not (is_menu or seen.scene is Scene.DIALOG) or len(entries) < _FEWEST_ENTRIES:
        return None
    return Finding(
        Verdict.REFUTED,
        f"a {seen.scene} is open ({_quoted(seen, entries)}), and steering needs the game itself",
        Cause.GAME,
    )


def trouble(helm: Helm, pilot: Pilot, is_over: bool, news: str) -> Finding | None:
    """With `is_over` the step's time is up, and what has never been found counts as missing."""
    player, now = pilot.player, helm.world.time
    tried_s = 0.0 if player.trying_since is None else now - player.trying_since
    if not player.response:
        return _no_player(helm, news) if is_over or tried_s > _NO_PLAYER_S else None
    if tried_s > _DEAF_S:
        return Finding(Verdict.REFUTED, f"the player no longer answers the controls{news}", Cause.GAME)
    for target in pilot.targets if player.trying_since is None else ():
        if finding := _target_trouble(target, helm, now - pilot.steering_since, is_over):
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


def news_on(seen: Observation, in_play: Collection[str] | None) -> str:
    """Such as "Game over", to go with a reason."""
    entries = wording(seen).difference(in_play or ())
    return f" (the screen says {_quoted(seen, entries)})" if entries else ""


def _no_player(helm: Helm, news: str) -> Finding:
    tried = " or ".join(filter(None, (", ".join(helm.directions), "the pointer" * helm.may_point)))
    what = f"nothing that fits '{helm.me.text}'" if helm.me else "nothing on the screen"
    remedy = "Start the game's play first, and name its keys under [controls] as left, right, up and down"
    return Finding(Verdict.REFUTED, f"{what} moved with {tried}{news}. {remedy}", Cause.INPUT)


def _target_trouble(target: Target, helm: Helm, steered_s: float, is_over: bool) -> Finding | None:
    name, world = target.order.target, helm.world
    if target.is_ambiguous or (is_over and target.rivals and not target.kinds):
        reason = f"several kinds of thing fit it. Name one of: {_listed(target.rivals, world.kinds)}"
        return Finding(Verdict.REFUTED, f"'{name}' was not found: {reason}", Cause.GROUNDING)
    is_gone = min(steered_s, world.time - target.seen_at) > _LOST_S
    if target.order.manoeuvre is Manoeuvre.AVOID or not (is_gone or (is_over and not target.was_seen)):
        return None
    if target.was_seen:
        return Finding(Verdict.REFUTED, f"'{name}' has been out of sight for {_LOST_S:g} s", Cause.GAME)
    shown = {thing.kind for thing in world.things if thing.kind and thing.sightings > 15}
    others = f". In sight: {_listed(list(shown), world.kinds)}" if shown else ""
    return Finding(
        Verdict.REFUTED, f"'{name}' was not found: nothing within reach fits it{others}", Cause.GROUNDING
    )


def _listed(kinds: Sequence[ThingKind], among: Sequence[ThingKind]) -> str:
    ordered = sorted(kinds, key=lambda kind: (-kind.seen_moving, -kind.seen_still))
    return ", ".join(
        list(dict.fromkeys(f"'{describe(kind, [*{*kinds, *among}])}'" for kind in ordered))[:_LISTED]
    )


def _quoted(seen: Observation, entries: Collection[str]) -> str:
    return ", ".join([f'"{m.text}"' for m in seen.labels if " ".join(words(m.text)) in entries][:3])
