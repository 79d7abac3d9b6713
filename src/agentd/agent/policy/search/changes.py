"""Remembers the settings that a search has changed, and puts them back."""

from dataclasses import dataclass, field

from agentd.agent.policy.menus.graph import Place, ScreenGraph
from agentd.agent.policy.menus.rows import Dial, is_setting
from agentd.agent.policy.moves import Move, Purpose
from agentd.agent.policy.search.search import Search, WayBack
from agentd.perception.observation import Mark, Observation
from agentd.perception.rows.layout import find_again
from agentd.perception.rows.row import Row
from agentd.perception.rows.wording import split
from agentd.perception.screens import same_place
from agentd.perception.words import key

_MOST_TURNS = 30
_MOST_MOVES = 60


@dataclass(eq=False)
class SettingChange:
    caption: Mark
    place: Place
    control: Mark
    """What was clicked first."""
    is_switch: bool
    was: str
    """Empty where the screen did not tell."""
    now: str
    clicks: int = 0
    """Those that have flipped a switch, or picked a value."""
    was_seen: bool = False
    """The screen has shown a new value, so it can be trusted to show the old one."""
    by_intent: bool = False
    """`set` has made it, and so can put it back."""
    applied: bool = False
    """Apply or the like has followed, so the old value needs that too."""
    is_a_page: bool = False
    """Its caption is a tab, so its value shows only after a click on that."""
    is_kept: bool = False
    """It is what the goal asks for."""
    is_a_guess: bool = False
    """Its label is not quite what the goal says."""

    @property
    def stands(self) -> bool:
        if self.was and self.now:
            return key(self.was) != key(self.now)
        return bool(self.clicks % 2 if self.is_switch else self.clicks)

    @property
    def name(self) -> str:
        return split(self.caption.text)[0]

    def note(self, clicked: Mark | None) -> None:
        """A click has flipped the switch, or picked that value. The screen's own word on it comes first."""
        self.clicks += 1
        if clicked and not self.is_switch and not self.stands and not same_place(clicked, self.control):
            self.now = clicked.text

    def __str__(self) -> str:
        values = [f"{when} '{value}'" for when, value in (("was", self.was), ("is", self.now)) if value]
        return f"'{self.name}'" + (f" ({', '.join(values)})" if values else "")


@dataclass
class Changes:
    graph: ScreenGraph
    all: list[SettingChange] = field(default_factory=list)

    @property
    def standing(self) -> list[SettingChange]:
        return [change for change in self.all if change.stands]

    @property
    def has_a_guess(self) -> bool:
        return any(change.is_a_guess and change.is_kept for change in self.standing)

    def lost(self, seen: Observation) -> str:
        """The settings that show their old value again, as when a game takes a moment to refuse one."""
        self.read(list(seen.marks))
        return ", ".join(repr(c.name) for c in self.all if c.is_kept and c.was_seen and not c.stands)

    def touch_if_a_setting(self, mark: Mark) -> None:
        """For a click that was meant to lead somewhere."""
        seen = self.graph.seen
        if (row := Row.of(mark, seen.marks, seen.frame.pixels)).value and is_setting(mark, seen):
            self.touch(row, mark, row.state is not None)

    def touch(self, row: Row, control: Mark, is_switch: bool) -> SettingChange:
        """Call it before the click, which may hide the old value."""
        caption, here = row.caption, self.graph.here
        known = (c for c in self.all if c.place in here.lineage() and find_again(c.caption, [caption]))
        if (change := next(known, None)) is None:
            self.all.append(change := SettingChange(caption, here, control, is_switch, row.value, row.value))
        elif not (change.was or change.clicks):  # that click has only opened the setting's page
            change.was = change.now = row.value
            change.is_a_page = bool(row.value)
        return change

    def doubt(self, change: SettingChange, marks: list[Mark]) -> None:
        """After a `set` that has failed. Unless its value shows, it counts as changed until it does."""
        caption = find_again(change.caption, marks)
        if change.was and not (caption and Row.of(caption, marks, self.graph.seen.frame.pixels).value):
            change.now, change.clicks = "", 1

    def read(self, marks: list[Mark]) -> None:
        """An open list lies over the values."""
        for change in () if is_in_list(self.graph) else self.all:
            if change.was and (caption := find_again(change.caption, marks)):
                change.now = Row.of(caption, marks, self.graph.seen.frame.pixels).value or change.now
                change.was_seen |= change.stands


class Restorer:
    """Gives one setting its old value."""

    def __init__(self, change: SettingChange, graph: ScreenGraph, search: Search) -> None:
        self.change, self._graph, self._search = change, graph, search
        self._dial, self._way_back = Dial(_MOST_TURNS), WayBack(change.place, graph, search)
        self._moves = self._flips = 0
        self.has_clicked = False
        self._why = f"'{change.name}' is to be put back"

    def move(self) -> Move | None:
        """None once it is back, or cannot be brought back."""
        change, marks = self.change, self._search.at_hand()
        self._moves += 1
        if not change.stands or self._moves > _MOST_MOVES or not (change.was or change.is_switch):
            return None
        if is_in_list(self._graph) and not change.is_switch:
            entry = next((mark for mark in marks if key(mark.text) == key(change.was)), None)
            return self._click(entry) if entry else self._search.leave(self._why)
        if (caption := find_again(change.caption, marks)) is None:
            return self._way_back.move(self._why)
        row = self._search.row(caption)
        if change.is_a_page and not row.value and not self._flips:
            self._flips += 1
            return self._search.click(caption, Purpose.TRAVEL, self._why)
        if change.by_intent:
            is_first, self.has_clicked = not self.has_clicked, True
            return (
                self._search.set(row, change.was, Purpose.UNDO, self._why)
                if is_first and change.was
                else None
            )
        if not change.is_switch:
            control = self._dial.next_control(row)
            return self._click(control, None if control is caption else caption) if control else None
        self._flips += 1
        switch = next((mark for mark in row.controls if same_place(mark, change.control)), caption)
        is_one_of_two = len([mark for mark in row.values if mark.text]) > 1 and not change.was
        return None if self._flips > 1 or is_one_of_two else self._click(switch)

    def _click(self, mark: Mark, caption: Mark | None = None) -> Move | None:
        self.has_clicked = True
        return self._search.click(mark, Purpose.UNDO, self._why, caption)


def is_in_list(graph: ScreenGraph) -> bool:
    return graph.here.choices and graph.here.via is not None
