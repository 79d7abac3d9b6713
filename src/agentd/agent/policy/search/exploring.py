"""Chooses where to look next, while the screen offers nothing that would finish the subgoal."""

from collections.abc import Sequence
from dataclasses import dataclass

from agentd.agent.policy.asking import Asker
from agentd.agent.policy.menus.graph import ScreenGraph
from agentd.agent.policy.menus.icons import is_worded
from agentd.agent.policy.menus.keys import keys_to_try
from agentd.agent.policy.moves import Move, Purpose
from agentd.agent.policy.search import weights
from agentd.agent.policy.search.scoring import Scorer
from agentd.agent.policy.search.search import Search
from agentd.agent.policy.search.settings import Setter


@dataclass
class Explorer:
    graph: ScreenGraph
    search: Search
    scorer: Scorer
    setter: Setter | None
    asker: Asker
    controls: Sequence[str]
    _heading: Move | None = None
    """The last move, if it was on the way somewhere: a change of mind halfway could go on for ever."""

    def note(self, move: Move) -> None:
        self.search.note(move)
        self._heading = move if move.purpose in (Purpose.TRAVEL, Purpose.LEAVE) else None

    def has_a_lead(self) -> bool:
        is_at_hand = (self.setter and self.setter.showing()) or self._keys(stuck=True)
        return bool(is_at_hand) or any(
            move.score > weights.LEAD or (move.mark and is_worded(move.mark))  # a splash has no menu icon
            for move in self.search.moves(self.scorer, 1)
        )

    def move(self) -> Move | None:
        """None when nothing is left to try."""
        search, setter = self.search, self.setter
        if self._heading and (move := search.continue_to(self._heading)):
            return move
        moves = search.moves(self.scorer, self.asker.width)
        if setter and not setter.loose and not any(move.score > weights.WEAK for move in moves):
            search.reopen(setter.loosen())
            return setter.move() or self.move()
        has_lead = any(move.score > weights.LEAD for move in moves)
        if (
            self.graph.here is self.graph.root
            and not has_lead
            and (move := search.leave("it may be a notice"))
        ):
            return move
        moves += self._keys(stuck=not moves)
        if not moves and search.prompt():
            return search.leave("the goal does not ask for that")
        if not moves and self.graph.here.via and search.has_icons_behind():
            return search.leave("an earlier screen has icons that may have tooltips")
        return self.asker.choose(moves, self.scorer.subgoal.text, self.graph.seen) if moves else None

    def _keys(self, stuck: bool) -> list[Move]:
        """A capable model may use the game's controls. Otherwise keys only get past a dead end."""
        if self.search.shows_forbidden() or not (stuck or self.asker.decides):
            return []
        controls = self.controls if self.asker.decides else ()
        moves = keys_to_try(self.graph.seen, controls, self.search.places)
        return [move for move in moves if controls or str(move.intent) not in self.graph.here.done]
