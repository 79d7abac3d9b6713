"""What has to follow the deciding click for it to count: Apply, Play, Yes."""

from dataclasses import dataclass, field, replace

from agentd.agent.config.intents import Intent, Verb
from agentd.agent.planning import ways
from agentd.agent.planning.atlas import Atlas
from agentd.agent.planning.moves import Move, Purpose
from agentd.agent.planning.search import Search
from agentd.agent.planning.subgoals import Aim, Subgoal
from agentd.perception.observation import Mark
from agentd.perception.words import words

_MOST_MOVES = 4


@dataclass
class Finisher:
    subgoal: Subgoal
    atlas: Atlas
    search: Search
    among_settings: bool = False
    """Where the deciding click was made."""
    _made: list[tuple[int, str]] = field(default_factory=list)
    _left: bool = False

    @property
    def keeps(self) -> bool:
        """A setting has been changed, as opposed to something begun."""
        return self.subgoal.changes_setting or self.among_settings

    def move(self) -> Move | None:
        """None once there is nothing more to confirm."""
        if self.subgoal.aim in (Aim.SEE, Aim.STEP) or len(self._made) >= _MOST_MOVES:
            return None
        move = self._keep() if self.keeps else self._name() or self._go_on()
        if move:
            self._made.append((self.atlas.here.number, str(move.intent)))
        return move

    def _keep(self) -> Move | None:
        """Many games write a setting only when its dialog closes."""
        if self.atlas.here is self.atlas.root:
            return None
        ranked = [(rank, m) for m in self.search.at_hand() if (rank := ways.way_to_keep(m.text)) is not None]
        if move := self._first(ranked, "it keeps the change"):
            return move
        move = None if self._left else self.search.leave("the game may keep the change on leaving", keep=True)
        self._left = True
        # Escape and the X discard a change wherever there was a button to keep it.
        move = None if self._made and move and (move.mark is None or not move.mark.text) else move
        return move and replace(move, purpose=Purpose.CONFIRM)

    def _name(self) -> Move | None:
        if not self.subgoal.value or self._made or self.atlas.here is self.atlas.root:
            return None
        return Move(Intent(Verb.TYPE, text=self.subgoal.value), Purpose.CONFIRM, "the goal gives this name")

    def _go_on(self) -> Move | None:
        if self.atlas.here is self.atlas.root or self.atlas.here.is_among_settings:
            return None
        verb, ranked = words(self.subgoal.text)[:1], []
        for mark in self.search.at_hand():
            repeats = words(mark.text) == verb and not mark.is_plain
            if (rank := -1 if repeats else ways.way_on(mark.text)) is not None:
                ranked.append((rank, mark))
        return self._first(ranked, "it carries the choice out")

    def _first(self, ranked: list[tuple[int, Mark]], why: str) -> Move | None:
        for _, mark in sorted(ranked, key=lambda pair: (pair[1].is_plain, pair[0])):
            move = self.search.click(mark, Purpose.CONFIRM, why)
            if move and (self.atlas.here.number, str(move.intent)) not in self._made:
                return move
        return None
