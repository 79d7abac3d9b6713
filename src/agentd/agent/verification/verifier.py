"""Watches the frames after an action, and answers confirmed, refuted or inconclusive."""

import asyncio
import time
from collections import deque
from dataclasses import dataclass, field, replace
from functools import partial

from agentd.agent.conditions.evaluator import ConditionEvaluator
from agentd.agent.observer import Deadline, Observer
from agentd.agent.verification.evidence import Baseline, Change
from agentd.config.conditions import Condition
from agentd.game.lifecycle import GameClosedError
from agentd.grounding.result import Grounding
from agentd.perception.grids import cells_of
from agentd.perception.motion import Envelope
from agentd.perception.observation import Frame, Observation, Scene
from agentd.perception.screens import is_other_screen, screen_key, settled
from agentd.perception.words import resembles_phrase
from agentd.run.outcome import Cause, Finding, Verdict

# How long a change must stay. The longer time outlasts the tick of a clock and the blink of a caret.
_STRONG_S = 0.15
_WEAK_S = 1.2
# How long to watch when no answer may ever come: after a hover, or a key in a moving world.
_GLANCE_S = 1.0
_KEPT_APART_S = 0.1
_ANIMATION_S = 0.7
_LONG_WAIT_S = 3.0
_LONGEST_REST_S = 10.0
_GLIMPSE_S = 0.1
_WORDLESS_REST = 4
_KNOWN_SCREENS = 256
_DOZE_S = 0.5
"""The longest sleep on a still picture. It is short, because a file may be written meanwhile."""


@dataclass(frozen=True)
class Expectation:
    """What an action is meant to have done."""

    baseline: Baseline
    grounding: Grounding | None
    expect: Condition | None
    expect_held_before: bool
    goal: Condition | None
    """A check or `done_when` that comes next, and did not hold before the action."""
    optional: bool
    """The action need not change anything."""
    repeated: bool = False
    """It is part of a round, so an `expect` that held before may be left from the round before."""


@dataclass
class _Trail:
    """The observations of the last moments."""

    seen: list[Observation] = field(default_factory=list)
    newest: Frame | None = None
    stood_s: float = 0.0
    """From when the last observation's picture came up, or was grabbed, to the newest frame."""
    is_final: bool = False
    """It has come to rest, in a game whose pictures then stay."""
    is_known: bool = False
    """It shows a screen that an input has gone to before, and so no passing one."""
    promising: bool = False
    """There is a small change, which counts only if it stays a little longer."""
    lapsed: bool = False
    """The step's `expect` has been seen not to hold."""

    def add(self, now: Observation, observer: Observer) -> None:
        self.newest, since = observer.frame or now.frame, observer.still_since(now.frame)
        # A button looks pressed for a moment after its release too.
        self.stood_s = self.newest.time - max(since or now.frame.time, observer.tempo.sent_at + _GLIMPSE_S)
        self.is_final = (
            bool(since) and observer.tempo.is_prompt and observer.tempo.has_settled(self.newest.time)
        )
        if not self.seen or now.frame.time - self.seen[-1].frame.time >= _KEPT_APART_S:
            self.seen.append(now)
        while len(self.seen) > 1 and now.frame.time - self.seen[1].frame.time >= _WEAK_S:
            del self.seen[0]

    def before(self, now: Observation, seconds: float) -> Observation | None:
        return next((old for old in reversed(self.seen) if now.frame.time - old.frame.time >= seconds), None)


class Verifier:
    def __init__(self, observer: Observer, evaluator: ConditionEvaluator) -> None:
        self._observer, self._evaluator = observer, evaluator
        self._screens: deque[int] = deque(maxlen=_KNOWN_SCREENS)

    async def claim(
        self,
        baseline: Baseline,
        grounding: Grounding | None,
        expect: Condition | None,
        goal: Condition | None,
        optional: bool,
        repeated: bool = False,
    ) -> Expectation:
        """Notes what holds before the action, since a condition that holds already cannot prove it."""
        if (key := screen_key(baseline.unhovered)) not in self._screens:
            self._screens.append(key)
        views = [baseline.unhovered, baseline.hovered]
        worded = [self._evaluator.worded_areas(condition) for condition in (expect, goal) if condition]
        if any(baseline.hovered.is_skimmed(box) for areas in worded for box in areas(baseline.hovered.frame)):
            views.append(await self._observer.look(*worded))

        def held(condition: Condition | None) -> bool:
            return condition is not None and any(self._evaluator.seems(condition, view) for view in views)

        if expect and expect.is_relative:
            before = partial(self._evaluator.reading, seen=baseline.hovered)
            expect = await self._observer.run(partial(expect.pinned, before))
        expect_held, goal_held = await self._observer.run(lambda: (held(expect), held(goal)))
        return Expectation(
            baseline, grounding, expect, expect_held, None if goal_held else goal, optional, repeated
        )

    async def verify(self, claim: Expectation, seconds: float, since: Envelope | None = None) -> Finding:
        """`since` holds the frames from the start of the action on, for effects that do not last."""
        deadline, trail = self._observer.deadline(seconds), _Trail()
        moving_world = claim.baseline.target is None and await self._observer.run(
            lambda: claim.baseline.animated
        )
        in_the_dark = claim.baseline.hovered.scene is Scene.LOADING
        glance = claim.expect is None and (claim.optional or moving_world or in_the_dark)
        patience = seconds if claim.repeated and not claim.optional else _GLANCE_S
        try:
            if claim.expect is None and await self._observer.run(lambda: _will_rest(claim.baseline)):
                await self._observer.come_to_rest(_ANIMATION_S)
            elif self._observer.tempo.is_prompt:
                await self._observer.come_to_rest(_GLIMPSE_S)
            while True:
                if claim.expect:
                    await self.rest(
                        self._observer.observation or claim.baseline.hovered, deadline, claim.expect
                    )
                now = await (self._observer.look() if trail.seen else self._observer.glance())
                trail.add(now, self._observer)
                trail.is_known = screen_key(now) in self._screens
                finding = await self._confirm(claim, trail, now, deadline.elapsed < patience)
                # A pop-up is a change too, and it hides words.
                if not (finding and finding.specific and claim.expect and not claim.expect.is_of_absence):
                    await self._observer.check_interrupts(now)
                if not claim.expect and self._saw_a_reflex(claim):
                    if finding or deadline.elapsed >= min(_GLANCE_S, seconds):
                        return Finding(Verdict.INCONCLUSIVE, "a reflex fired meanwhile")
                    continue
                if finding:
                    return finding
                if since and not moving_world and not claim.expect and claim.baseline.stirred(since):
                    return Finding(Verdict.CONFIRMED, "the picture changed")
                if glance and deadline.elapsed >= min(_GLANCE_S, seconds):
                    return Finding(Verdict.INCONCLUSIVE, "nothing on the screen shows whether it worked")
                overtime = trail.promising and deadline.elapsed < seconds + 2 * _WEAK_S
                if deadline.passed(now) and not overtime:
                    return await self._observer.run(partial(self._timed_out, claim, trail, now))
        except GameClosedError:
            if claim.expect and not self._evaluator.holds(claim.expect, None):
                raise
            return Finding(Verdict.CONFIRMED, "the game closed")

    async def shows(self, condition: Condition, seen: Observation) -> bool:
        return bool(await self._observer.run(partial(self._evaluator.holds, condition, seen)))

    async def await_condition(self, condition: Condition, seconds: float) -> Finding:
        """Verifies a wait. No input was sent, so only the condition can confirm it."""
        deadline = self._observer.deadline(seconds)
        try:
            while not await self._observer.run(
                partial(self._evaluator.holds, condition, now := await self._observer.look())
            ):
                await self._observer.check_interrupts(now)
                if deadline.passed(now):
                    unmet = await self._observer.run(partial(self._evaluator.unmet, condition, now))
                    return Finding(Verdict.REFUTED, unmet, Cause.GAME)
                await self.rest(now, deadline, condition)
            if condition.is_of_absence:
                await self._observer.check_interrupts(now)
        except GameClosedError:
            if not self._evaluator.holds(condition, None):
                raise
        return Finding(Verdict.CONFIRMED, f"{condition} holds")

    async def rest(self, seen: Observation, deadline: Deadline, condition: Condition | None = None) -> None:
        """Pauses between readings in a long wait, to spare the processor. A sensor can end the pause."""
        if await self._observer.doze(min(_DOZE_S, deadline.left), seen.frame):
            return
        wordless = condition and all(leaf.sensor or leaf.file for leaf in condition.leaves())
        if not wordless and deadline.elapsed < _LONG_WAIT_S:
            return
        share = _WORDLESS_REST if wordless else 1
        end = time.perf_counter() + min(seen.seconds * share, _LONGEST_REST_S, deadline.left)
        while time.perf_counter() < end:
            now = replace(seen, frame=await self._observer.next_frame())
            if (
                condition
                and wordless
                and await self._observer.run(partial(self._evaluator.holds, condition, now))
            ):
                return
            await asyncio.sleep(_GLIMPSE_S)

    def _saw_a_reflex(self, claim: Expectation) -> bool:
        return self._observer.reflex_at >= claim.baseline.unhovered.frame.time

    async def _confirm(
        self, claim: Expectation, trail: _Trail, now: Observation, early: bool
    ) -> Finding | None:
        def look_for_proof() -> Finding | None:
            if claim.expect:
                if not self._evaluator.holds(claim.expect, now):
                    trail.lapsed = True
                    return None
                # What held already says nothing yet about this action: give the game a moment to react.
                if claim.expect_held_before and early and not (trail.lapsed or _change(claim, trail, now)):
                    return None
                return Finding(
                    Verdict.CONFIRMED, f"{claim.expect} holds", specific=not claim.expect_held_before
                )
            if claim.goal and self._evaluator.holds(claim.goal, now):
                return Finding(Verdict.CONFIRMED, f"{claim.goal} holds", specific=True)
            if change := _change(claim, trail, now):
                return Finding(
                    Verdict.CONFIRMED, change.reason, specific=_is_specific(change, claim.grounding)
                )
            return None

        return await self._observer.run(look_for_proof)

    def _timed_out(self, claim: Expectation, trail: _Trail, now: Observation) -> Finding:
        earlier = trail.before(now, _WEAK_S) or trail.seen[0]
        steady = settled(earlier, now) and not self._saw_a_reflex(claim)
        guessed = claim.grounding is not None and not claim.grounding.literal
        # Plain text may be no control at all. If it ignores a click, the step is to blame, and not the game.
        is_text = bool(claim.grounding and claim.grounding.mark and claim.grounding.mark.is_plain)
        if claim.expect:
            if self._evaluator.holds(claim.expect, now):
                return Finding(Verdict.CONFIRMED, f"{claim.expect} holds, as it did before")
            unmet = self._evaluator.unmet(claim.expect, now)
            if now.scene is Scene.LOADING:
                return Finding(Verdict.INCONCLUSIVE, f"the game is still loading, and {unmet}", Cause.GAME)
            is_wrong_step = is_text or _change(claim, trail, now)
            cause = Cause.GROUNDING if guessed else Cause.PLAN if is_wrong_step else Cause.GAME
            return Finding(Verdict.REFUTED if steady else Verdict.INCONCLUSIVE, unmet, cause)
        if not steady:
            return Finding(Verdict.INCONCLUSIVE, "the screen did not settle")
        if claim.baseline.target and not claim.baseline.target_unchanged(now):
            return Finding(Verdict.INCONCLUSIVE, "the target keeps changing by itself")
        if is_text and not guessed:
            return Finding(Verdict.REFUTED, "it had no effect, and the label may be only text", Cause.PLAN)
        return Finding(Verdict.REFUTED, "it had no effect", Cause.GROUNDING if guessed else Cause.GAME)


def _will_rest(baseline: Baseline) -> bool:
    """Whether it is a still menu or board. Reading that in the middle of an animation would be wasted."""
    seen = baseline.hovered
    return (seen.scene in (Scene.MENU, Scene.DIALOG) or bool(cells_of(seen))) and not baseline.animated


def _change(claim: Expectation, trail: _Trail, now: Observation) -> Change | None:
    baseline, lately, long_ago = claim.baseline, trail.before(now, _STRONG_S), trail.before(now, _WEAK_S)
    change = baseline.lasting_change(now, lately.frame, lately.labels) if lately else None
    # Reading a new screen takes a while, and by then a newer frame shows whether it has stayed.
    has_stayed = trail.stood_s >= _STRONG_S or (trail.is_final and _is_more_than_pressed(claim, trail, now))
    if change is None and trail.newest and has_stayed:
        change = baseline.lasting_change(now, trail.newest)
    trail.promising = change is not None
    if change is None or change.strong:
        return change
    return baseline.lasting_change(now, long_ago.frame, long_ago.labels) if long_ago else None


def _is_more_than_pressed(claim: Expectation, trail: _Trail, now: Observation) -> bool:
    """Whether it is a change that no button shows merely for being down."""
    cell = claim.grounding.mark if claim.grounding else None
    shows_more = cell and any(m.id == cell.id and m.state not in (None, cell.state) for m in cells_of(now))
    return bool(shows_more) or (trail.is_known and is_other_screen(claim.baseline.hovered, now))


def _is_specific(change: Change, grounding: Grounding | None) -> bool:
    if grounding is None or grounding.mark is None or not grounding.literal:
        return False
    label = grounding.mark.text
    return change.local or (bool(label) and any(resembles_phrase(text, label) for text in change.new_labels))
