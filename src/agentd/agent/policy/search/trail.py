"""Enters each move on the map, and in the list from which the shortest route is drawn."""

from dataclasses import dataclass, field

from agentd.agent.policy.menus.graph import ScreenGraph
from agentd.agent.policy.moves import Move, Purpose
from agentd.agent.policy.search.route import Leg
from agentd.config.intents import Intent
from agentd.perception.observation import Observation

_INWARDS = frozenset({Purpose.EXPLORE, Purpose.OPEN, Purpose.SET})
_ESSENTIAL = frozenset({Purpose.SET, Purpose.CONFIRM})


@dataclass
class Trail:
    graph: ScreenGraph
    legs: list[Leg] = field(default_factory=list)
    _dismissals: set[Intent] = field(default_factory=set)
    _first_leg: int = 0
    """That of the subgoal at hand."""

    def begin(self) -> None:
        self._first_leg = len(self.legs)

    def note(self, move: Move, seen: Observation, worked: bool, dismisses: bool) -> bool:
        """Whether it has led to a new place. A move that `dismisses` a notice stays in any route."""
        graph, origin = self.graph, self.graph.here
        control = move.control if move.purpose is Purpose.EXPLORE else graph.control_at(move.mark)
        is_inwards = move.purpose in _INWARDS
        is_new = graph.see(seen, move.intent if worked else None, control, is_inwards or control is not None)
        moved = graph.here is not origin
        still_inside = move.purpose is Purpose.LEAVE and origin in graph.here.lineage()
        if still_inside or (move.purpose is Purpose.WAIT and not moved):
            origin.done.add(str(move.intent))
        if dismisses:
            self._dismissals.add(move.intent)
        if worked:
            essential = (
                dismisses or move.purpose in _ESSENTIAL or (move.purpose is Purpose.OPEN and not is_new)
            )
            self.legs.append(Leg(move.intent, control.place if control else origin, graph.here, essential))
        if control and is_inwards:
            control.tried, control.score = True, max(move.score, float(move.purpose is not Purpose.EXPLORE))
            control.leads_to = graph.here if moved else None
        return is_new

    def note_closing(self, move: Move) -> None:
        place = move.control.place if move.control else self.graph.here
        self.legs.append(Leg(move.intent, place, place, True))

    def take_back(self) -> None:
        """What was done for the subgoal has not reached it."""
        for leg in self.legs[self._first_leg :]:
            leg.essential = leg.essential and leg.intent in self._dismissals
