"""The planning Policy: from a goal and the screen to one intent. It can never end a run."""

from collections import deque
from dataclasses import replace

import structlog

from agentd.actuation.hazards import QUITTING
from agentd.agent.policy.asking import Asker, Briefing
from agentd.agent.policy.menus.coverage import Coverage
from agentd.agent.policy.menus.graph import Place, ScreenGraph
from agentd.agent.policy.menus.icons import with_words
from agentd.agent.policy.menus.labels import Places
from agentd.agent.policy.menus.relevance import Relevance
from agentd.agent.policy.menus.rows import is_setting
from agentd.agent.policy.menus.subgoals import GoalKind, subgoals
from agentd.agent.policy.moves import Describer, Move, Purpose
from agentd.agent.policy.search.asides import Asides
from agentd.agent.policy.search.caution import Caution
from agentd.agent.policy.search.changes import Changes, Restorer, SettingChange
from agentd.agent.policy.search.exploring import Explorer
from agentd.agent.policy.search.finishing import Finisher
from agentd.agent.policy.search.keeping import Keeper, KeepingStage
from agentd.agent.policy.search.route import Leg
from agentd.agent.policy.search.scoring import Scorer
from agentd.agent.policy.search.search import Forbids, Search
from agentd.agent.policy.search.settings import Setter
from agentd.config.intents import Intent, Verb
from agentd.grounding.ranking.ranker import Ranker
from agentd.inference.embeddings import Embedder
from agentd.inference.model import Model
from agentd.perception.observation import Observation
from agentd.perception.rows.row import Row, rows_named
from agentd.perception.screens import same_screen
from agentd.perception.words import words
from agentd.run.outcome import Finding, Verdict

log = structlog.get_logger()

_INWARDS = frozenset({Purpose.EXPLORE, Purpose.OPEN, Purpose.SET})
_ESSENTIAL = frozenset({Purpose.SET, Purpose.CONFIRM})
_LISTED = 12


class Planner:
    """For each subgoal it seeks, then finishes a deed or keeps a setting. After the last one it rests."""

    def __init__(
        self,
        briefing: Briefing,
        model: Model,
        embedder: Embedder,
        forbids: Forbids,
        first: Observation,
        game: str = "",
    ) -> None:
        self._briefing, self._asker, self._relevance = briefing, Asker(model, briefing), Relevance(embedder)
        self._describer, self._places, self._forbids = Describer(Ranker(embedder)), Places(embedder), forbids
        self._game = words(game)
        self.graph = ScreenGraph(with_words(first))
        self.changes = Changes(self.graph)
        self._subgoals = deque(subgoals(briefing.goal))
        self._has_parts = len(self._subgoals) > 1
        self._queue: deque[Move] = deque()
        self._restorers: deque[Restorer | Keeper] = deque()
        self._finisher: Finisher | Keeper | None = None
        self._kept: set[SettingChange] = set()
        self._dismissals: set[Intent] = set()
        self._abandoned = False
        self._done_at: Place | None = None
        """Where the deciding click was made."""
        self._guessed = False
        """A setting was changed whose label is not quite what the goal says."""
        self.setback: str | None = None
        """Why it has given up by itself."""
        self.legs: list[Leg] = []
        self.resting = False
        """It has done what it takes the goal to mean. That ends nothing: the Validator may disagree."""
        self._begin()

    @property
    def is_keeping(self) -> bool:
        """A setting is changed, and has yet to be seen again."""
        return isinstance(self._finisher, Keeper) and not self.resting

    @property
    def is_finishing(self) -> bool:
        return isinstance(self._finisher, Finisher)

    @property
    def is_settling(self) -> bool:
        """It is putting a setting back, which no budget of actions cuts short."""
        return bool(self._restorers)

    @property
    def has_lost_sight(self) -> bool:
        """The setting's screen has gone since the change."""
        return isinstance(self._finisher, Keeper) and self._finisher.stage in (
            KeepingStage.RETURNING,
            KeepingStage.UNSEEN,
        )

    @property
    def has_guessed(self) -> bool:
        return self._guessed and bool(self.changes.standing)

    @property
    def aim(self) -> str:
        return f"'{self._subgoal.subject or self._subgoal.text}'"

    @property
    def may_quit(self) -> bool:
        return not self._subgoals and bool(QUITTING.search(self._subgoal.text.casefold()))

    def sees_it_done(self) -> bool:
        """Whether the screen itself shows the goal: the setting's value, or the heading of the page."""
        if self._setter:
            return self._setter.is_set() is True
        return self._subgoal.aim is GoalKind.SEE and self._coverage.is_named_by(self.graph.title)

    def is_midway(self, move: Move | None) -> bool:
        """Whether a part of the goal is plainly still to do, so that nothing on the screen can prove it."""
        if self._subgoals or self._queue or self._restorers or self._abandoned:
            return True
        if self._finisher is None and (self._setter or self._has_parts):
            return True
        if self._setter:
            return False
        if move is None or self._finisher:
            return move is not None and self._search.prompt() is not None
        control = move.control if move.purpose is Purpose.EXPLORE else None
        return control is not None and (self._scorer.advances(control) or self._scorer.completes(control))

    def left_undone(self) -> str | None:
        """What of the goal has not been carried out, whatever the screen shows."""
        parts = [f"'{part.text}'" for part in self._subgoals]
        if not self._setter and self._subgoal.aim is not GoalKind.STEP:
            coverage, here = self._coverage, self._done_at or self.graph.here
            shown = (coverage.dropped(here, mark.text) for mark in self.graph.seen.labels)
            if coverage.dropped(here) and all(shown):
                parts.insert(0, f"the words '{coverage.quote(coverage.dropped(here))}'")
        return f"nothing was done about {' and '.join(parts)}" if parts else None

    def lost_settings(self, seen: Observation) -> str:
        """Those that show their old value again, as when a game takes a moment to refuse one."""
        self.changes.read(list(seen.marks))
        return ", ".join(repr(change.name) for change in self._kept if change.was_seen and not change.stands)

    def refusal(self) -> str:
        refused = self._search.refused
        return f"It did not agree to '{refused}', since the goal does not ask for that. " if refused else ""

    def obstacles(self) -> str:
        """For the user, where the search has failed."""
        undone, doubtful = self.left_undone(), self._search.doubtful()[:_LISTED]
        unset = self._setter.trouble() if self._setter and not (self._finisher or self.setback) else None
        stage = f"it had got as far as '{self._subgoal.text}'" if self._has_parts else None
        text = (
            "".join(f"{part[0].upper()}{part[1:]}. " for part in (stage, unset, undone) if part)
            + self.refusal()
        )
        if doubtful and not self.setback:
            text += f"It cannot tell what these do, and left them alone: {', '.join(map(repr, doubtful))}. "
            text += "To have one clicked, say so in the goal: 'click NAME, then ...'."
        return text

    def has_a_lead(self) -> bool:
        return bool(self._queue) or self._explorer.has_a_lead()

    def note_closing(self, move: Move) -> None:
        place = move.control.place if move.control else self.graph.here
        self.legs.append(Leg(move.intent, place, place, True))
        self._coverage.chosen += [move.mark.text] if move.mark else []

    def propose(self, seen: Observation) -> Move | None:
        """None while it rests, or when nothing is left to try."""
        self.graph.see(with_words(seen), None, None, False)
        self.changes.read(self._search.at_hand())
        while not self.resting:
            if self._queue:
                return self._queue.popleft()
            if (move := self._restore()) or self._abandoned:
                return move
            if self._finisher is None and self._has_met_a_switch():
                self._subgoals.appendleft(replace(self._subgoal, aim=GoalKind.SWITCH, value="on"))
                self._begin()
            if move := self._asides.move():
                return move
            if self._finisher is None and self._is_done():
                self._finish()
            if self._finisher is None:
                if (move := self._seek()) or not self._restorers:
                    return move
            elif move := self._finisher.move():
                return move
            else:
                self._conclude()
        return None

    def hear(self, move: Move, finding: Finding, acted: bool, seen: Observation) -> None:
        """What came of a move, and the screen after it."""
        self._briefing.remember(f"{move.intent}: {finding.verdict}, {finding.reason}")
        self._explorer.note(move)
        before, origin, seen = self.graph.seen, self.graph.here, with_words(seen)
        control = move.control if move.purpose is Purpose.EXPLORE else self.graph.control_at(move.mark)
        if move.purpose in (Purpose.SEEK, Purpose.REVEAL):
            origin.done.add(move.purpose)
            self.graph.extend(seen)
            return
        worked = acted and finding.verdict is not Verdict.REFUTED
        entry = move.intent if worked or (acted and not same_screen(before, seen)) else None
        if move.purpose is Purpose.EXPLORE and entry and move.mark:
            self._note_if_a_setting(move, before)
        is_new = self.graph.see(seen, entry, control, move.purpose in _INWARDS or control is not None)
        self.changes.read(self._search.at_hand())
        moved = self.graph.here is not origin
        still_inside = move.purpose is Purpose.LEAVE and origin in self.graph.here.lineage()
        if still_inside or (move.purpose is Purpose.WAIT and not moved):
            origin.done.add(str(move.intent))
        is_seeking = self._finisher is None and not self._restorers
        is_unasked = move.control is None or origin is self.graph.root
        dismissed = is_seeking and move.purpose is Purpose.LEAVE and is_unasked and bool(entry)
        if dismissed:
            self._search.revive()
            self._dismissals.add(move.intent)
        if entry:
            essential = (
                dismissed or move.purpose in _ESSENTIAL or (move.purpose is Purpose.OPEN and not is_new)
            )
            self.legs.append(Leg(entry, control.place if control else origin, self.graph.here, essential))
        if control and move.purpose in _INWARDS:
            control.tried, control.score = True, max(move.score, float(move.purpose is not Purpose.EXPLORE))
            control.leads_to = self.graph.here if moved else None
        if move.purpose is Purpose.EXPLORE and entry:
            self._after_exploring(move, finding, origin, is_new)
        elif move.purpose in (Purpose.SET, Purpose.OPEN):
            self._after_setting(move, entry is not None, is_new)
        elif move.purpose is Purpose.UNDO and entry and self._restorers:
            self._restorers[0].change.clicks += 1
        elif move.purpose is Purpose.CONFIRM and not acted and (self.is_keeping or move.mark is None):
            self.setback = f"{move.intent} failed: {finding.reason}"
            self.abandon()

    def replan(self, why: str) -> None:
        """The Validator does not see the goal reached, so the last choice was wrong."""
        self._briefing.remember(f"The goal is not reached: {why}")
        if self._setter:
            self._drop_setting()
        self.resting, self._finisher, self._done_at = False, None, None
        self._coverage.chosen.clear()
        self._refuted.add(self.graph.here)
        for leg in self.legs[self._first_leg :]:
            leg.essential = leg.essential and leg.intent in self._dismissals

    def abandon(self) -> None:
        """From now on it only puts settings back."""
        self.resting, self._abandoned, self._finisher = False, True, None
        self._queue.clear()
        for change in reversed(self.changes.standing):
            self._put_back(change)

    def _begin(self) -> None:
        subgoal = self._subgoal = self._subgoals.popleft()
        graph, relevance = self.graph, self._relevance
        coverage = self._coverage = Coverage(subgoal, relevance)
        caution = Caution(coverage, graph, relevance, self._places, self._game)
        back = "back" if "back" in self._briefing.controls else "escape"
        search = self._search = Search(graph, self._describer, caution, self._forbids, back)
        self._scorer, self._first_leg = Scorer(coverage, caution, relevance), len(self.legs)
        setter = Setter(coverage, graph, search, relevance, self.changes, may_guess=not self._subgoals)
        self._setter = setter if subgoal.changes_setting else None
        self._explorer = Explorer(
            graph, search, self._scorer, self._setter, self._asker, self._briefing.controls
        )
        self._asides = Asides(coverage, graph, search, self.changes)
        self._refuted: set[Place] = set()
        self._finisher, self._done_at, self._insists = None, None, False
        if subgoal.intent:
            self._queue.append(Move(subgoal.intent, Purpose.CONFIRM, "the goal says so", is_given=True))
            self._finish()

    def _is_done(self) -> bool:
        """Whether the screen shows that no deciding click is needed any more."""
        if self._setter:
            return self._setter.is_set() is True
        coverage, here = self._coverage, self.graph.here
        if here in self._refuted:
            return False
        if coverage.plays:
            return bool(coverage.chosen) and not coverage.needed(here) and here is not self.graph.root
        if self._subgoal.aim is GoalKind.SEE:
            return self.sees_it_done()
        prompt = self._search.prompt()
        return prompt is not None and prompt.warns and not coverage.needed(None, str(prompt))

    def _has_met_a_switch(self) -> bool:
        """To show the grid is no screen to open, where a switch has that name."""
        rows = rows_named(self._subgoal.subject, self.graph.seen) if self._subgoal.may_be_a_switch else []
        return any(row.state for row in rows)

    def _finish(self, move: Move | None = None) -> None:
        change = self._setter.change if self._setter else None
        if change and (change.stands or change.clicks):
            self._guessed |= not (self._setter and self._setter.literal)
            self._kept.add(change)
            self._finisher = Keeper(change, self.graph, self._search, self._relevance, self._insists)
        else:
            self._finisher = Finisher(self._coverage, self.graph, self._search, move.mark if move else None)

    def _conclude(self) -> None:
        """The subgoal is done, unless the game has refused or discarded the setting."""
        keeper = self._finisher if isinstance(self._finisher, Keeper) else None
        if keeper and self._setter and keeper.has_failed:
            said = f": {keeper.refusal}" if keeper.refusal else ""
            self.setback = f"the game did not keep the change to '{keeper.change.name}'{said}"
            self._finisher = None
            if self._insists or keeper.has_confirmed or keeper.refusal:
                self.abandon()
            self._insists = True
            self._setter.begin_again()
        elif self._subgoals and not self._is_cut_short():
            self._begin()
            log.info("plan", text=f"next: {self._subgoal.text}")
        else:
            self.resting = True

    def _is_cut_short(self) -> bool:
        """A question that was refused has kept the deed from being done."""
        return bool(self._search.refused and self._search.prompt())

    def _seek(self) -> Move | None:
        if setter := self._setter:
            if move := setter.move():
                return move
            if setter.caption is None and setter.change and setter.change.stands:
                self._drop_setting()
                return None
        return self._explorer.move()

    def _note_if_a_setting(self, move: Move, before: Observation) -> None:
        assert move.mark
        row = Row.of(move.mark, before.marks, before.frame.pixels)
        if row.value and is_setting(move.mark, before):
            self.changes.touch(row, move.mark, row.state is not None)

    def _after_exploring(self, move: Move, finding: Finding, origin: Place, is_new: bool) -> None:
        control = move.control
        assert control
        stayed = self.graph.here is origin and not is_new
        completes = not self._setter and self._scorer.completes(control)
        if completes or (stayed and self._scorer.selects(control)):
            self.legs[-1].essential = True
            self._coverage.chosen += self._search.caution.names(control)
        elif stayed and finding.specific and not self.graph.fresh and move.mark in self._search.at_hand():
            why = "that changed a setting which the goal does not mention"
            self._queue.append(replace(move, purpose=Purpose.UNDO, why=why, control=None))
        if completes:
            self._done_at = control.place
            self._finish(move)

    def _after_setting(self, move: Move, worked: bool, is_new: bool) -> None:
        setter = self._setter
        assert setter and setter.change
        if move.purpose is Purpose.OPEN:
            return
        if not worked and move.intent.verb is Verb.SET:
            self.changes.doubt(setter.change, self._search.at_hand())
            if setter.has_another_way():
                return
        if not worked or (is_new and setter.opened_a_page(move)):
            if worked:
                self.legs[-1].essential = False
            setter.give_up(move.mark)
            return
        setter.change.note(move.mark)
        if setter.is_set() is False:
            if setter.change.clicks > 1:  # a switch with more than two states
                setter.give_up(move.mark)
            return
        self._finish()

    def _drop_setting(self) -> None:
        """It was the wrong one, or it does not have the wanted value."""
        assert self._setter
        self._setter.give_up(self._setter.showing())
        if (change := self._setter.change) and change.stands:
            self._put_back(change)
        self._setter.change, self._guessed = None, False

    def _put_back(self, change: SettingChange) -> None:
        self._kept.discard(change)
        if all(restorer.change is not change for restorer in self._restorers):
            self._restorers.append(Restorer(change, self.graph, self._search))

    def _restore(self) -> Move | None:
        while self._restorers:
            if move := self._restorers[0].move():
                return move
            change = (done := self._restorers.popleft()).change
            if isinstance(done, Restorer) and change.applied and done.has_clicked:
                self._restorers.appendleft(
                    Keeper(change, self.graph, self._search, self._relevance, self._insists)
                )
        return None
