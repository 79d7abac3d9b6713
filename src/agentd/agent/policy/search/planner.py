"""The planning Policy: from a goal and the screen to one intent. It can never end a run."""

from collections import deque
from dataclasses import replace

import structlog

from agentd.actuation.hazards import QUITTING
from agentd.agent.policy.asking import Asker, Briefing
from agentd.agent.policy.menus.graph import ScreenGraph
from agentd.agent.policy.menus.icons import with_words
from agentd.agent.policy.menus.labels import Places
from agentd.agent.policy.menus.relevance import Relevance
from agentd.agent.policy.menus.subgoals import GoalKind, subgoals
from agentd.agent.policy.moves import Describer, Move, Purpose
from agentd.agent.policy.search.attempt import Attempt, Means
from agentd.agent.policy.search.changes import Changes, Restorer, SettingChange
from agentd.agent.policy.search.finishing import Finisher
from agentd.agent.policy.search.keeping import Keeper
from agentd.agent.policy.search.search import Forbids
from agentd.agent.policy.search.trail import Trail
from agentd.grounding.ranking.ranker import Ranker
from agentd.inference.embeddings import Embedder
from agentd.inference.model import Model
from agentd.perception.observation import Observation
from agentd.perception.screens import same_screen
from agentd.perception.words import words
from agentd.run.outcome import Finding, Verdict

log = structlog.get_logger()

_LISTED = 12


class Planner:
    """Takes the subgoals in turn, and puts back what a wrong choice has changed. After the last it rests."""

    def __init__(
        self,
        briefing: Briefing,
        model: Model,
        embedder: Embedder,
        forbids: Forbids,
        first: Observation,
        game: str = "",
        may_guess: bool = True,
    ) -> None:
        """It `may_guess` at a setting only where the Validator could bear the guess out."""
        self._briefing, self._may_guess = briefing, may_guess
        self.graph = ScreenGraph(with_words(first))
        self.changes, self.trail = Changes(self.graph), Trail(self.graph)
        readers = Relevance(embedder), Places(embedder), Describer(Ranker(embedder)), Asker(model, briefing)
        self._means = Means(self.graph, self.changes, *readers, forbids, [*briefing.controls], words(game))
        self._subgoals = deque(subgoals(briefing.goal))
        self._has_parts = len(self._subgoals) > 1
        self._restorers: deque[Restorer | Keeper] = deque()
        self._abandoned = False
        self.setback: str | None = None
        """Why it has given up by itself."""
        self.resting = False
        """It has done what it takes the goal to mean. That ends nothing: the Validator may disagree."""
        self._begin()

    @property
    def is_keeping(self) -> bool:
        """A setting is changed, and has yet to be seen again."""
        return self.attempt.keeper is not None and not self.resting

    @property
    def is_finishing(self) -> bool:
        return isinstance(self.attempt.finisher, Finisher)

    @property
    def is_settling(self) -> bool:
        """It is putting a setting back, which no budget of actions cuts short."""
        return bool(self._restorers)

    @property
    def aim(self) -> str:
        return f"'{self.attempt.subgoal.subject or self.attempt.subgoal.text}'"

    @property
    def may_quit(self) -> bool:
        return not self._subgoals and bool(QUITTING.search(self.attempt.subgoal.text.casefold()))

    def is_midway(self, move: Move | None) -> bool:
        """Whether a part of the goal is plainly still to do, so that nothing on the screen can prove it."""
        is_seeking_a_part = self._has_parts and self.attempt.finisher is None
        is_busy = bool(self._subgoals or self._restorers or self._abandoned or is_seeking_a_part)
        return is_busy or self.attempt.is_still_to_do(move)

    def left_undone(self) -> str | None:
        """What of the goal has not been carried out, whatever the screen shows."""
        dropped = self.attempt.dropped_words()
        parts = [f"the words '{dropped}'"] * bool(dropped) + [f"'{part.text}'" for part in self._subgoals]
        return f"nothing was done about {' and '.join(parts)}" if parts else None

    def refusal(self) -> str:
        refused = self.attempt.search.refused
        return f"It did not agree to '{refused}', since the goal does not ask for that. " if refused else ""

    def obstacles(self) -> str:
        """For the user, where the search has failed."""
        attempt = self.attempt
        unset = (
            attempt.setter.trouble() if attempt.setter and not (attempt.finisher or self.setback) else None
        )
        stage = f"it had got as far as '{attempt.subgoal.text}'" if self._has_parts else None
        parts = filter(None, (stage, unset, self.left_undone()))
        text = "".join(f"{part[0].upper()}{part[1:]}. " for part in parts) + self.refusal()
        if (doubtful := attempt.search.doubtful()[:_LISTED]) and not self.setback:
            text += f"It cannot tell what these do, and left them alone: {', '.join(map(repr, doubtful))}. "
            text += "To have one clicked, say so in the goal: 'click NAME, then ...'."
        return text

    def has_a_lead(self) -> bool:
        return bool(self.attempt.queue) or self.attempt.explorer.has_a_lead()

    def note_closing(self, move: Move) -> None:
        self.trail.note_closing(move)
        self.attempt.coverage.chosen += [move.mark.text] if move.mark else []

    def propose(self, seen: Observation) -> Move | None:
        """None while it rests, or when nothing is left to try."""
        self.graph.see(with_words(seen), None, None, False)
        self.changes.read(self.attempt.search.at_hand())
        while not self.resting:
            if self.attempt.queue:
                return self.attempt.queue.popleft()
            if (move := self._restore()) or self._abandoned:
                return move
            if name := self.attempt.switch_met():
                switch = replace(self.attempt.subgoal, aim=GoalKind.SWITCH, subject=name, value="on")
                self._subgoals.appendleft(switch)
                self._begin()
            attempt = self.attempt
            if move := attempt.asides.move():
                return move
            if attempt.finisher is None and attempt.needs_no_click():
                attempt.finish()
            if attempt.finisher is None:
                if (move := self._seek()) or not self._restorers:
                    return move
            elif move := attempt.finisher.move():
                return move
            else:
                self._conclude()
        return None

    def hear(self, move: Move, finding: Finding, acted: bool, seen: Observation) -> None:
        """What came of a move, and the screen after it."""
        attempt, before, origin, seen = self.attempt, self.graph.seen, self.graph.here, with_words(seen)
        self._briefing.remember(f"{move.intent}: {finding.verdict}, {finding.reason}")
        attempt.explorer.note(move)
        if move.purpose in (Purpose.SEEK, Purpose.REVEAL):
            origin.done.add(move.purpose)
            self.graph.extend(seen)
            return
        worked = acted and (finding.verdict is not Verdict.REFUTED or not same_screen(before, seen))
        if move.purpose is Purpose.EXPLORE and worked and move.mark:
            self.changes.touch_if_a_setting(move.mark)
        is_seeking, is_unasked = attempt.finisher is None and not self._restorers, move.control is None
        is_unasked |= origin is self.graph.root
        dismisses = worked and is_seeking and is_unasked and move.purpose is Purpose.LEAVE
        if dismisses:
            attempt.search.revive()
        is_new = self.trail.note(move, seen, worked, dismisses)
        self.changes.read(attempt.search.at_hand())
        if move.purpose is Purpose.EXPLORE and worked:
            stayed = self.graph.here is origin and not is_new
            self.trail.legs[-1].essential |= attempt.after_exploring(move, finding, stayed)
        elif move.purpose is Purpose.SET:
            if not attempt.after_setting(move, worked, is_new) and worked:
                self.trail.legs[-1].essential = False
        elif move.purpose is Purpose.UNDO and worked and self._restorers:
            self._restorers[0].change.clicks += 1
        elif move.purpose is Purpose.CONFIRM and not acted and (self.is_keeping or move.mark is None):
            self.setback = f"{move.intent} failed: {finding.reason}"
            self.abandon()

    def replan(self, why: str) -> None:
        """The Validator does not see the goal reached, so the last choice was wrong."""
        self._briefing.remember(f"The goal is not reached: {why}")
        self._drop_setting()
        self.resting = False
        self.attempt.take_back()
        self.trail.take_back()

    def abandon(self) -> None:
        """From now on it only puts settings back."""
        self.resting, self._abandoned, self.attempt.finisher = False, True, None
        self.attempt.queue.clear()
        for change in reversed(self.changes.standing):
            self._put_back(change)

    def _begin(self) -> None:
        """Only the last part of a goal is judged, so a wrong guess in another would stay."""
        subgoal = self._subgoals.popleft()
        self.attempt = Attempt(subgoal, self._means, self._may_guess and not self._subgoals)
        self.trail.begin()

    def _conclude(self) -> None:
        """The subgoal is done, unless the game has refused or discarded the setting."""
        attempt = self.attempt
        if (keeper := attempt.keeper) and attempt.setter and keeper.has_failed:
            said = f": {keeper.refusal}" if keeper.refusal else ""
            self.setback = f"the game did not keep the change to '{keeper.change.name}'{said}"
            if attempt.insists or keeper.has_confirmed or keeper.refusal:
                self.abandon()
            attempt.finisher, attempt.insists = None, True
            attempt.setter.begin_again()
        elif self._subgoals and not (attempt.search.refused and attempt.search.prompt()):
            self._begin()
            log.info("plan", text=f"next: {self.attempt.subgoal.text}")
        else:
            self.resting = True

    def _seek(self) -> Move | None:
        if setter := self.attempt.setter:
            if move := setter.move():
                return move
            if setter.caption is None and setter.change and setter.change.stands:
                self._drop_setting()
                return None
        return self.attempt.explorer.move()

    def _drop_setting(self) -> None:
        """It was the wrong one, or it does not have the wanted value."""
        if setter := self.attempt.setter:
            setter.give_up(setter.showing())
            if setter.change and setter.change.stands:
                self._put_back(setter.change)
            setter.change = None

    def _put_back(self, change: SettingChange) -> None:
        change.is_kept = False
        if all(restorer.change is not change for restorer in self._restorers):
            self._restorers.append(Restorer(change, self.graph, self.attempt.search))

    def _restore(self) -> Move | None:
        while self._restorers:
            if move := self._restorers[0].move():
                return move
            change = (done := self._restorers.popleft()).change
            if isinstance(done, Restorer) and change.applied and done.has_clicked:
                self._restorers.appendleft(self.attempt.keeper_of(change))
        return None
