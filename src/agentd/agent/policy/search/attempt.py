"""The work on one subgoal: it seeks, and then finishes a deed or keeps a setting."""

from collections import deque
from dataclasses import dataclass, replace

from agentd.agent.policy.asking import Asker
from agentd.agent.policy.menus.coverage import Coverage
from agentd.agent.policy.menus.graph import Place, ScreenGraph
from agentd.agent.policy.menus.labels import Places
from agentd.agent.policy.menus.relevance import Relevance
from agentd.agent.policy.menus.subgoals import GoalKind, Subgoal
from agentd.agent.policy.moves import Describer, Move, Purpose
from agentd.agent.policy.search.asides import Asides
from agentd.agent.policy.search.caution import Caution
from agentd.agent.policy.search.changes import Changes, SettingChange
from agentd.agent.policy.search.exploring import Explorer
from agentd.agent.policy.search.finishing import Finisher
from agentd.agent.policy.search.keeping import Keeper, KeepingStage
from agentd.agent.policy.search.scoring import Scorer
from agentd.agent.policy.search.search import Forbids, Search
from agentd.agent.policy.search.settings import Setter
from agentd.config.intents import Verb
from agentd.perception.rows.lookup import checkboxes_named, rows_named
from agentd.run.outcome import Finding


@dataclass(frozen=True)
class Means:
    """What all subgoals share."""

    graph: ScreenGraph
    changes: Changes
    relevance: Relevance
    places: Places
    describer: Describer
    asker: Asker
    forbids: Forbids
    controls: list[str]
    game: list[str]
    """The words of the game's name."""


class Attempt:
    def __init__(self, subgoal: Subgoal, means: Means, may_guess: bool) -> None:
        graph, relevance = self._graph, self._relevance = means.graph, means.relevance
        self.subgoal, self._changes = subgoal, means.changes
        coverage = self.coverage = Coverage(subgoal, relevance)
        caution = Caution(coverage, graph, relevance, means.places, means.game)
        back = "back" if "back" in means.controls else "escape"
        search = self.search = Search(graph, means.describer, caution, means.forbids, back)
        self._scorer = Scorer(coverage, caution, relevance)
        setter = Setter(coverage, graph, search, relevance, means.changes, may_guess)
        self.setter = setter if subgoal.changes_setting else None
        self.explorer = Explorer(graph, search, self._scorer, self.setter, means.asker, means.controls)
        self.asides = Asides(coverage, graph, search, means.changes)
        self.finisher: Finisher | Keeper | None = None
        """None while it seeks."""
        self.queue: deque[Move] = deque()
        self.insists = False
        """Leaving has discarded the change once, so some button must keep it."""
        self._refuted: set[Place] = set()
        self._done_at: Place | None = None
        """Where the deciding click was made."""
        if subgoal.intent:
            self.queue.append(Move(subgoal.intent, Purpose.CONFIRM, "the goal says so", is_given=True))
            self.finish()

    @property
    def keeper(self) -> Keeper | None:
        return self.finisher if isinstance(self.finisher, Keeper) else None

    @property
    def has_lost_sight(self) -> bool:
        """The setting's screen has gone since the change."""
        return self.keeper is not None and self.keeper.stage in (KeepingStage.RETURNING, KeepingStage.UNSEEN)

    def shows_done(self) -> bool:
        """Whether the screen itself shows it: the setting's value, or the heading of the page."""
        if self.setter:
            return self.setter.is_set() is True
        return self.subgoal.aim is GoalKind.SEE and self.coverage.is_named_by(self._graph.title)

    def needs_no_click(self) -> bool:
        """Whether the screen shows that no deciding click is needed any more."""
        coverage, here = self.coverage, self._graph.here
        if here in self._refuted and not self.setter:
            return False
        if coverage.plays:
            return bool(coverage.chosen) and not coverage.needed(here) and here is not self._graph.root
        if self.setter or self.subgoal.aim is GoalKind.SEE:
            return self.shows_done()
        prompt = self.search.prompt()
        return prompt is not None and prompt.warns and not coverage.needed(None, str(prompt))

    def switch_met(self) -> str | None:
        """The name of a switch that does it all: Grid for "show the grid", Four colours for that number."""
        subgoal, seen = self.subgoal, self._graph.seen
        if self.finisher or (self.setter and self.setter.change):
            return None
        if subgoal.may_be_a_switch:
            is_met = any(row.state or row.switch for row in rows_named(subgoal.subject, seen))
            return subgoal.subject if is_met else None
        is_a_choice = subgoal.aim is GoalKind.CHOOSE and subgoal.subject
        name = f"{subgoal.value} {subgoal.subject}" if is_a_choice else subgoal.text
        return name if (is_a_choice or subgoal.may_be_a_checkbox) and checkboxes_named(name, seen) else None

    def is_still_to_do(self, move: Move | None) -> bool:
        """Whether that next move is plainly a part of it."""
        if self.queue or self.setter:
            return bool(self.queue) or self.finisher is None
        if move is None or self.finisher:
            return move is not None and self.search.prompt() is not None
        control = move.control if move.purpose is Purpose.EXPLORE else None
        return control is not None and (self._scorer.advances(control) or self._scorer.completes(control))

    def dropped_words(self) -> str:
        """Those about which nothing has been done, whatever the screen shows."""
        if self.setter or self.subgoal.aim is GoalKind.STEP:
            return ""
        coverage, here = self.coverage, self._done_at or self._graph.here
        shown = (coverage.dropped(here, mark.text) for mark in self._graph.seen.labels)
        return coverage.quote(coverage.dropped(here)) if coverage.dropped(here) and all(shown) else ""

    def finish(self, move: Move | None = None) -> None:
        change = self.setter.change if self.setter else None
        if change and (change.stands or change.clicks):
            change.is_kept, change.is_a_guess = True, not (self.setter and self.setter.literal)
            self.finisher = self.keeper_of(change)
        else:
            self.finisher = Finisher(self.coverage, self._graph, self.search, move.mark if move else None)

    def keeper_of(self, change: SettingChange) -> Keeper:
        return Keeper(change, self._graph, self.search, self._relevance, self.insists)

    def take_back(self) -> None:
        """Its last choice was wrong."""
        self.finisher = self._done_at = None
        self.coverage.chosen.clear()
        self._refuted.add(self._graph.here)

    def after_exploring(self, move: Move, finding: Finding, stayed: bool) -> bool:
        """Whether the click has done a part of the subgoal."""
        control = move.control
        assert control
        completes = not self.setter and self._scorer.completes(control)
        counts = completes or (stayed and self._scorer.selects(control))
        if counts:
            self.coverage.chosen += self.search.caution.names(control)
        elif stayed and finding.specific and not self._graph.fresh and move.mark in self.search.at_hand():
            why = "that changed a setting which the goal does not mention"
            self.queue.append(replace(move, purpose=Purpose.UNDO, why=why, control=None))
        if completes:
            self._done_at = control.place
            self.finish(move)
        return counts

    def after_setting(self, move: Move, worked: bool, is_new: bool) -> bool:
        """Whether it was a setting, and no link to a page."""
        setter = self.setter
        assert setter and setter.change
        if not worked and move.intent.verb is Verb.SET:
            self._changes.doubt(setter.change, self.search.at_hand())
            if setter.has_another_way():
                return False
        if not worked or (is_new and setter.opened_a_page(move)):
            setter.give_up(move.mark)
            return False
        setter.change.note(move.mark)
        if setter.is_set() is not False:
            self.finish()
        elif setter.change.clicks > 1:  # a switch with more than two states
            setter.give_up(move.mark)
        return True
