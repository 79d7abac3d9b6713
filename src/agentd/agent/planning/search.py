"""Best-first search over the map: which control to try next, and how to get to it."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from agentd.agent.config.intents import Intent, Verb
from agentd.agent.planning import ways
from agentd.agent.planning.atlas import Atlas, Control, Place
from agentd.agent.planning.caution import Caution
from agentd.agent.planning.moves import Move, Namer, Purpose
from agentd.agent.planning.promise import Promise
from agentd.agent.planning.subgoals import Aim
from agentd.agent.revealing.lists import find_lists
from agentd.agent.revealing.tooltips import likely_controls
from agentd.agent.screens import is_among, same_place
from agentd.grounding import layout
from agentd.perception.observation import Mark

Forbids = Callable[[Mark], bool]

_TRAVEL_COST = 0.04
_MAX_TRAVEL = 6
"""Moves that one control may cost before it is given up."""
_LEAST_PROMISE = 0.1
_SEEK_SCORE, _REVEAL_SCORE = 0.22, 0.2
_LONG_LIST_SHARE, _FEWEST_ICONS = 0.45, 3


class Search:
    def __init__(self, atlas: Atlas, namer: Namer, caution: Caution, forbids: Forbids, back: str) -> None:
        self._atlas, self._namer, self._caution, self._back = atlas, namer, caution, back
        self._forbids = forbids
        self._travelled: Counter[Control] = Counter()

    def moves(self, promise: Promise, count: int) -> list[Move]:
        """The best few, best first. A control is tried once, so the search cannot circle."""
        atlas, moves = self._atlas, list(self._uncoverings(promise))
        untried = [control for control in atlas.controls if not control.tried]
        open_ = [c for c in untried if self._travelled[c] < _MAX_TRAVEL or atlas.mark_of(c)]
        likely = [(score, control) for control in open_ if (score := promise.of(control)) >= _LEAST_PROMISE]
        scored = [(score - _TRAVEL_COST * atlas.distance(control), control) for score, control in likely]
        for score, control in sorted(scored, key=lambda pair: -pair[0]):
            if len(moves) >= count + 2:
                break
            move = None if self._caution.hazard(control.label) else self.towards(control)
            if move and all(move.intent != other.intent for other in moves):
                moves.append(replace(move, score=score))
        return sorted(moves, key=lambda move: -move.score)[:count]

    def towards(self, control: Control) -> Move | None:
        """The click on it, or else the next move on the way there."""
        atlas, why = self._atlas, f"'{control.label}' is the most promising control"
        if mark := atlas.mark_of(control):
            move = self.click(mark, Purpose.EXPLORE, why)
            control.tried = control.tried or move is None
            return move and replace(move, control=control)
        why = f"on the way to '{control.label}'"
        gate = atlas.gateway(control)
        if gate and gate.via and (mark := atlas.mark_of(gate.via)):
            move = self.click(mark, Purpose.TRAVEL, why)
        elif gate and gate.entry:
            move = Move(gate.entry, Purpose.TRAVEL, why)
        elif control.place is atlas.here:  # it was scenery, or a tooltip
            move, self._travelled[control] = None, _MAX_TRAVEL
        else:
            move = self.leave(why)
        return move and replace(move, control=control)

    def continue_to(self, earlier: Move) -> Move | None:
        control = earlier.control
        move = self.towards(control) if control and self._travelled[control] < _MAX_TRAVEL else None
        return move and replace(move, score=earlier.score)

    def reopen(self, places: Iterable[Place]) -> None:
        """Makes the way to those places worth taking again."""
        for step in (step for place in places for step in place.lineage() if step.via):
            assert step.via
            step.via.tried, self._travelled[step.via] = False, 0

    def revive(self) -> None:
        """A notice has gone, and what seemed dead may only have been behind it."""
        for control in self._atlas.controls:
            control.tried = control.tried and control.leads_to is not None

    def note(self, move: Move) -> None:
        if move.control and move.purpose in (Purpose.TRAVEL, Purpose.LEAVE):
            self._travelled[move.control] += 1

    def restart(self) -> None:
        """For another subgoal, to which the same controls may lead."""
        self._travelled.clear()
        for control in self._atlas.controls:
            control.tried = False
        for place in self._atlas.places:
            place.done.clear()

    def click(self, mark: Mark, purpose: Purpose, why: str, caption: Mark | None = None) -> Move | None:
        keeps = purpose is Purpose.CONFIRM and ways.way_to_keep(mark.text) is not None
        hazard = self._caution.hazard(mark.text)
        if self._forbids(mark) or (hazard and not (keeps and self._atlas.here.is_among_settings)):
            return None
        if (keeps or ways.is_way_on(mark.text)) and self.warning():
            return None
        intent = self._namer.click(mark, self._atlas.seen, caption)
        return Move(intent, purpose, why, mark=mark) if intent else None

    def warning(self) -> str | None:
        return self._caution.warning(mark.text for mark in self.at_hand())

    def leave(self, why: str, keep: bool = False) -> Move | None:
        """A way out that has not failed here. With `keep`, none that discards changes."""
        here = self._atlas.here
        marks = [m for m in self.at_hand() if not (keep and ways.discards(m))]
        marks = [mark for mark in marks if not self._closes_game(mark)]
        ranked = sorted(
            ((rank, m) for m in marks if (rank := ways.way_out(m)) is not None), key=lambda p: p[0]
        )
        clicks = (self.click(mark, Purpose.LEAVE, why) for _, mark in ranked)
        keys = (
            []
            if here is self._atlas.root
            else [Move(Intent(Verb.PRESS, text=self._back), Purpose.LEAVE, why)]
        )
        # A notice has no other button.
        oks = (self.click(m, Purpose.LEAVE, why) for m in marks if m.text.casefold() in ("ok", "done"))
        for group in (clicks, keys, oks):
            for move in group:
                if move and str(move.intent) not in here.done:
                    return move
        return None

    def at_hand(self) -> list[Mark]:
        """The marks of the topmost dialog or screen, without those that show behind it."""
        atlas, layer = self._atlas, list[Place]()
        for place in atlas.here.lineage():
            layer.append(place)
            if place.covers:
                break
        else:
            return list(atlas.seen.marks)
        behind = [mark for place in atlas.here.lineage() if place not in layer for mark in place.marks]
        own = [mark for place in layer for mark in place.marks]
        replaced = not any(is_among(m, behind) for m in atlas.seen.labels if not ways.is_way_out(m))
        return [m for m in atlas.seen.marks if replaced or is_among(m, own) or not is_among(m, behind)]

    def _closes_game(self, mark: Mark) -> bool:
        """A corner's X that came with a later screen belongs to that screen."""
        atlas = self._atlas
        is_new = layout.is_cross(mark) and not any(
            same_place(mark, m) for m in atlas.root.marks if layout.is_cross(m)
        )
        return ways.closes_game(mark, atlas.seen) and not is_new

    def _uncoverings(self, promise: Promise) -> Iterator[Move]:
        """What may bring more controls into view on this screen."""
        here, seen, subgoal = self._atlas.here, self._atlas.seen, promise.subgoal
        wanted = (
            subgoal.value if here.choices and subgoal.aim is Aim.CHOOSE else subgoal.subject or subgoal.value
        )
        lists = find_lists(replace(seen, marks=tuple(self.at_hand())))
        is_long = bool(lists) and lists[0][0].height >= _LONG_LIST_SHARE * seen.frame.window.height
        if (
            Purpose.SEEK not in here.done
            and here.via
            and lists
            and (promise.is_on_track(here) if here.choices else is_long and not here.is_document)
            and not seen.frame.popups
        ):
            score = _SEEK_SCORE + promise.inherited(here) * (3 if promise.is_on_track(here) else 1)
            intent = Intent(Verb.SCROLL, (wanted,), "down")
            yield Move(intent, Purpose.SEEK, f"'{wanted}' may be further down the list", score=score)
        icons = [icon for icon in likely_controls(seen) if not icon.text and icon in self.at_hand()]
        if Purpose.REVEAL not in here.done and len(icons) >= max(_FEWEST_ICONS, len(here.controls) / 2):
            intent = Intent(Verb.HOVER, (wanted,))
            yield Move(intent, Purpose.REVEAL, "the icons may have tooltips", score=_REVEAL_SCORE)
