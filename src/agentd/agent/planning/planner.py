"""The planning Policy: from a goal and the screen to one intent. It can never end a run."""

from collections import deque
from dataclasses import replace

import structlog

from agentd.agent.config.intents import Intent, Verb
from agentd.agent.outcome import Finding, Verdict
from agentd.agent.planning.asking import Asker, Briefing
from agentd.agent.planning.atlas import Atlas, Place
from agentd.agent.planning.caution import Caution
from agentd.agent.planning.finishing import Finisher
from agentd.agent.planning.icons import with_words
from agentd.agent.planning.moves import Move, Namer, Purpose
from agentd.agent.planning.promise import Promise
from agentd.agent.planning.relevance import Relevance
from agentd.agent.planning.route import Leg
from agentd.agent.planning.search import Forbids, Search
from agentd.agent.planning.settings import Setter
from agentd.agent.planning.subgoals import Aim, subgoals
from agentd.agent.screens import same_screen
from agentd.grounding.ranking import Ranker
from agentd.inference.embeddings import Embedder
from agentd.inference.model import Model
from agentd.perception.observation import Observation

log = structlog.get_logger()

_INWARDS = frozenset({Purpose.EXPLORE, Purpose.OPEN, Purpose.SET})
_ESSENTIAL = frozenset({Purpose.SET, Purpose.CONFIRM})
_LEAD, _WEAK = 0.35, 0.2
_NUDGES = ("space", "return")
"""For a title screen that has nothing to click."""


class Planner:
    def __init__(
        self, briefing: Briefing, model: Model, embedder: Embedder, forbids: Forbids, first: Observation
    ) -> None:
        self._briefing, self._asker, self._relevance = briefing, Asker(model, briefing), Relevance(embedder)
        self.atlas = Atlas(with_words(first))
        back = "back" if "back" in briefing.controls else "escape"
        self._caution = Caution()
        self._search = Search(self.atlas, Namer(Ranker(embedder)), self._caution, forbids, back)
        self._subgoals = deque(subgoals(briefing.goal))
        self._queue: deque[Move] = deque()
        self._finisher: Finisher | None = None
        self._last_set: Move | None = None
        self._touched = False
        """A setting has been clicked."""
        self._heading: Move | None = None
        """The last move, if it was on the way somewhere: a change of mind halfway could go on for ever."""
        self._dismissals: set[Intent] = set()
        self.legs: list[Leg] = []
        self.resting = False
        """It has done what it takes the goal to mean. That ends nothing: the Validator may disagree."""
        self._begin()

    @property
    def is_keeping(self) -> bool:
        """A setting is changed, and what is left is to make the game keep it."""
        return self._finisher is not None and self._finisher.keeps and not self.resting

    @property
    def may_quit(self) -> bool:
        return self._caution.hazard("quit") is None

    def is_decisive(self, move: Move) -> bool:
        explores = move.purpose is Purpose.EXPLORE and not self._setter
        return move.purpose is Purpose.SET or bool(
            explores and move.control and self._promise.completes(move.control)
        )

    def has_a_lead(self) -> bool:
        moves = self._search.moves(self._promise, 1)
        return bool(self._queue or (self._setter and self._setter.showing())) or any(
            m.score > _LEAD for m in moves
        )

    def wrap_up(self) -> None:
        """The goal shows. If it was a setting that did it, Apply may still be wanted."""
        if self._setter and self._finisher is None and not self.resting and self._touched:
            self._queue.clear()
            self._finish()

    def note_closing(self, move: Move) -> None:
        place = move.control.place if move.control else self.atlas.here
        self.legs.append(Leg(move.intent, place, place, True))

    def propose(self, seen: Observation) -> Move | None:
        """None while it rests, or when nothing is left to try."""
        self.atlas.see(with_words(seen), None, None, False)
        while not self.resting:
            if self._queue:
                return self._queue.popleft()
            if self._finisher is None and self._setter and self._setter.is_set():
                self._finish()
            if self._finisher is None:
                return self._seek()
            if move := self._finisher.move():
                return move
            self._next_subgoal()
        return None

    def hear(self, move: Move, finding: Finding, acted: bool, seen: Observation) -> None:
        """What came of a move, and the screen after it."""
        self._briefing.remember(f"{move.intent}: {finding.verdict}, {finding.reason}")
        self._search.note(move)
        self._heading = move if move.purpose in (Purpose.TRAVEL, Purpose.LEAVE) else None
        before, origin, seen = self.atlas.seen, self.atlas.here, with_words(seen)
        control = move.control if move.purpose is Purpose.EXPLORE else self.atlas.control_at(move.mark)
        if move.purpose in (Purpose.SEEK, Purpose.REVEAL):
            origin.done.add(move.purpose)
            self.atlas.extend(seen)
            return
        worked = acted and finding.verdict is not Verdict.REFUTED
        entry = move.intent if worked or (acted and not same_screen(before, seen)) else None
        is_new = self.atlas.see(seen, entry, control, move.purpose in _INWARDS or control is not None)
        moved = self.atlas.here is not origin
        still_inside = move.purpose is Purpose.LEAVE and origin in self.atlas.here.lineage()
        if still_inside or (move.purpose is Purpose.WAIT and not moved):
            origin.done.add(str(move.intent))
        dismissed = move.purpose is Purpose.LEAVE and move.control is None and entry is not None
        if dismissed:
            self._search.revive()
            self._dismissals.add(move.intent)
        if entry:
            essential = (
                dismissed or move.purpose in _ESSENTIAL or (move.purpose is Purpose.OPEN and not moved)
            )
            self.legs.append(Leg(entry, control.place if control else origin, self.atlas.here, essential))
        if control and move.purpose in _INWARDS:
            control.tried, control.score = True, max(move.score, float(move.purpose is not Purpose.EXPLORE))
            control.leads_to = self.atlas.here if moved else None
        if move.purpose is Purpose.EXPLORE and entry:
            self._after_exploring(move, finding, origin, is_new)
        elif move.purpose in (Purpose.SET, Purpose.OPEN):
            self._after_setting(move, entry is not None, is_new)

    def replan(self, why: str) -> None:
        """The Validator does not see the goal reached, so the last choice was wrong."""
        self._briefing.remember(f"The goal is not reached: {why}")
        self.resting, self._finisher = False, None
        if self._setter and (wrong := self._last_set):
            self._setter.give_up(wrong.mark)
            self._setter.give_up()
            self._undo(wrong, "it was the wrong setting" if not self._setter.literal else None)
        elif self._setter:
            self._setter.give_up(self._setter.showing())
        for leg in self.legs[self._first_leg :]:
            leg.essential = leg.essential and leg.intent in self._dismissals
        self._last_set = None

    def _begin(self) -> None:
        subgoal = self._subgoal = self._subgoals.popleft()
        self._promise, self._first_leg = Promise(subgoal, self._relevance), len(self.legs)
        self._setter = (
            Setter(subgoal, self.atlas, self._search, self._relevance) if subgoal.changes_setting else None
        )
        self._finisher = None
        self._caution.permit(subgoal)
        self._search.restart()
        if subgoal.intent:
            self._queue.append(Move(subgoal.intent, Purpose.CONFIRM, "the goal says so"))
            self._finish()

    def _next_subgoal(self) -> None:
        if self._subgoals:
            self._begin()
            log.info("plan", text=f"next: {self._subgoal.text}")
        else:
            self.resting = True

    def _finish(self, among_settings: bool = False) -> None:
        self._finisher = Finisher(self._subgoal, self.atlas, self._search, among_settings)

    def _seek(self) -> Move | None:
        if self._setter and (move := self._setter.move()):
            return move
        if self._heading and (move := self._search.continue_to(self._heading)):
            return move
        moves = self._search.moves(self._promise, self._asker.width)
        if self._setter and not self._setter.loose and not any(move.score > _WEAK for move in moves):
            self._search.reopen(self._setter.loosen())
            return self._seek()
        at_start = self.atlas.here is self.atlas.root
        if (
            at_start
            and not any(m.score > _LEAD for m in moves)
            and (move := self._search.leave("it may be a notice"))
        ):
            return move
        moves += self._keys(everything=self._asker.decides, stuck=not moves)
        return self._asker.choose(moves, self._subgoal.text, self.atlas.seen) if moves else None

    def _keys(self, everything: bool, stuck: bool) -> list[Move]:
        """A capable model may use the game's controls. Otherwise keys only get past a dead end."""
        here = self.atlas.here
        harmless = (name for name in self._briefing.controls if not self._caution.hazard(name))
        keys = [name for name in harmless if name != "back"] if everything else []
        if stuck and not any(control.leads_to for control in here.controls):
            keys += _NUDGES if here is self.atlas.root or not here.controls else ()
        moves = [Move(Intent(Verb.PRESS, text=key), Purpose.WAIT, "a key may lead on") for key in keys]
        moves = [move for move in moves if everything or str(move.intent) not in here.done]
        return [] if self._search.warning() else moves[: None if everything else 1]

    def _after_exploring(self, move: Move, finding: Finding, origin: Place, is_new: bool) -> None:
        control = move.control
        assert control
        if not self._setter and self._promise.completes(control):
            self.legs[-1].essential = True
            self._finish(self._subgoal.aim is Aim.DO and control.place.is_among_settings)
        elif self.atlas.here is origin and not is_new and self._promise.selects(control):
            self.legs[-1].essential = True
        elif self.atlas.here is origin and finding.specific and not self.atlas.fresh:
            self._undo(move, "that changed a setting which the goal does not mention")

    def _after_setting(self, move: Move, worked: bool, is_new: bool) -> None:
        setter = self._setter
        assert setter
        self._touched |= worked
        if not worked and move.purpose is Purpose.SET:
            setter.give_up(move.mark)
        elif move.purpose is Purpose.OPEN:
            return
        elif is_new and setter.opened_a_page(move):
            self.legs[-1].essential = False
            setter.give_up(move.mark)
        elif setter.is_set() is False and self._last_set is None:
            self._last_set = move  # it stood the right way before, so it gets a second click
        else:
            self._last_set = move
            self._queue.extend(setter.typing(move))
            self._finish()

    def _undo(self, move: Move, why: str | None) -> None:
        """A second click puts a switch back."""
        if why and move.mark and any(mark.text == move.mark.text for mark in self._search.at_hand()):
            self._queue.append(replace(move, purpose=Purpose.UNDO, why=why, control=None))
