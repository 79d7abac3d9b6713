"""What has to follow the deciding click of a deed for it to count: a name, Play, Yes."""

import re
from dataclasses import dataclass, field

from agentd.actuation.hazards import is_hazard
from agentd.agent.policy.menus import ways
from agentd.agent.policy.menus.coverage import Coverage
from agentd.agent.policy.menus.graph import ScreenGraph
from agentd.agent.policy.menus.labels import is_deed
from agentd.agent.policy.menus.subgoals import GoalKind
from agentd.agent.policy.moves import Move, Purpose
from agentd.agent.policy.search.search import Search
from agentd.config.intents import Intent, Verb
from agentd.perception.observation import Mark, Scene
from agentd.perception.words import words

_MOST_MOVES = 6
_STARTS, _LAST_RANK = ("start", "play", "begin"), 99
_BEGINS = re.compile(
    r"(new|(create|generate|start|begin)( an?)?( new)?) (game|world|map|match|campaign|adventure|story)"
)


@dataclass
class Finisher:
    coverage: Coverage
    graph: ScreenGraph
    search: Search
    deed: Mark | None = None
    """What the deciding click was on."""
    _made: list[tuple[int, str]] = field(default_factory=list)

    def move(self) -> Move | None:
        """None once there is nothing more to confirm."""
        here = self.graph.here
        does_something = self.coverage.subgoal.aim is GoalKind.DO
        if not does_something or here is self.graph.root or len(self._made) >= _MOST_MOVES:
            return None
        if move := self._name() or self._go_on():
            self._made.append((here.number, str(move.intent)))
        return move

    def _name(self) -> Move | None:
        name = self.coverage.subgoal.value
        if not name or self._made or self.search.shows_forbidden():
            return None
        return Move(Intent(Verb.TYPE, text=name), Purpose.CONFIRM, "the goal gives this name")

    def _go_on(self) -> Move | None:
        ranked = [(rank, mark) for mark in self.search.at_hand() if (rank := self._rank(mark)) is not None]
        for _, mark in sorted(ranked, key=lambda pair: (pair[1].is_plain, pair[0])):
            move = self.search.click(mark, Purpose.CONFIRM, "it carries the choice out")
            if move and (self.graph.here.number, str(move.intent)) not in self._made:
                return move
        return None

    def _rank(self, mark: Mark) -> int | None:
        coverage, here, asks = self.coverage, self.graph.here, self.search.prompt() is not None
        # The verb again, on a dialog that the click has opened. On the same screen it would be a second deed.
        is_new = self.deed is None or self.graph.control_at(self.deed) not in here.controls
        has_verb = self.deed is not None and coverage.verb in words(self.deed.text)
        if words(mark.text) == [coverage.verb] and not mark.is_plain:
            return -1 if not has_verb or (is_new and (asks or here.covers)) else None
        if here.is_among_settings and not asks:
            return None
        is_answer = ways.agrees(mark.text) and (asks or words(mark.text)[0].startswith("ok"))
        if (rank := ways.way_on(mark.text)) is not None:
            return rank if coverage.plays or is_answer else None
        if coverage.plays and self._leads_on(mark):
            return -1
        return _LAST_RANK if coverage.plays and self._starts_something(mark) else None

    def _starts_something(self, mark: Mark) -> bool:
        """Start Original Set, on a screen of the way in, for a goal that does not say what to start."""
        first, *rest = words(mark.text) or [""]
        control, coverage = self.graph.control_at(mark), self.coverage
        if (
            first not in _STARTS
            or control not in self.graph.here.controls
            or control is None
            or control.setting
        ):
            return False
        is_on_the_way = not self._made and any(map(ways.is_way_out, self.search.at_hand()))
        is_harmless = not is_hazard(mark.text) and not any(map(is_deed, rest))
        return is_on_the_way and is_harmless and "game" in words(coverage.subgoal.text)

    def _leads_on(self, mark: Mark) -> bool:
        """New Game after Play, or Create World after that, for a goal that asks for a new game."""
        control, fresh = self.graph.control_at(mark), self.graph.here.controls
        if control not in fresh or control is None or control.setting or mark == self.graph.heading():
            return False
        if not any(map(ways.is_way_out, self.search.at_hand())) and self.graph.seen.scene is not Scene.MENU:
            return False  # play has begun, and New Game would end it
        has_begun = self.deed is not None and words(self.deed.text)[:1] == ["new"]
        has_begun |= any(_BEGINS.fullmatch(" ".join(words(intent)[1:])) for _, intent in self._made)
        said = " ".join(words(mark.text))
        is_first = not has_begun or not said.startswith("new")
        return self.search.caution.asks_for_new() and is_first and bool(_BEGINS.fullmatch(said))
