"""Makes the game keep a changed setting, and looks at it again afterwards."""

import re
from dataclasses import replace
from enum import Enum, auto

from agentd.actuation.hazards import is_hazard
from agentd.agent.policy.menus import ways
from agentd.agent.policy.menus.graph import ScreenGraph
from agentd.agent.policy.menus.labels import is_deed
from agentd.agent.policy.menus.relevance import Relevance
from agentd.agent.policy.menus.rows import is_setting
from agentd.agent.policy.moves import Move, Purpose
from agentd.agent.policy.search.changes import SettingChange, is_in_list
from agentd.agent.policy.search.search import Search, WayBack
from agentd.perception.observation import Mark
from agentd.perception.rows.layout import find_again
from agentd.perception.screens import is_among
from agentd.perception.words import words

_MOST_CLICKS = 3
_KEEPING = ("apply these settings", "keep the changes", "confirm my choice", "looks good", "yes, do it")
_LOSING = ("reset to defaults", "discard the changes", "delete everything", "buy", "go online", "start over")
_NEAR_KEEPING = 0.3
_REFUSAL = re.compile(
    r"\b(error|fail\w*|unable|invalid|denied|refused|rejected|unsupported|read only|problem|wrong|nothing"
    r"|(could|can|was|were|is|are|did)( ?not|n? t)|not (saved|applied|written|stored|supported|allowed))\b"
)
_REASSURING = re.compile(r"\b(saved|applied|kept|stored|updated|success\w*|restart\w*|effect)\b")


class KeepingStage(Enum):
    CONFIRMING = auto()
    RETURNING = auto()
    """The setting's screen has gone, and leaving it may have discarded the change."""
    SEEN = auto()
    UNSEEN = auto()


class Keeper:
    def __init__(
        self, change: SettingChange, graph: ScreenGraph, search: Search, relevance: Relevance, insist: bool
    ) -> None:
        """With `insist`, leaving has discarded the change before, so some button must keep it."""
        self.change, self._graph, self._search, self._relevance = change, graph, search, relevance
        self._insist, self._way_back = insist, WayBack(change.place, graph, search)
        self._clicked: list[Mark] = []
        self._left = self._has_been_away = self._has_reopened = False
        self._doubt: str | None = None
        """Words that came with Apply, and do not plainly say that all is well."""
        self._before = search.at_hand()
        self.stage = KeepingStage.CONFIRMING
        self.refusal: str | None = None
        """Why the change cannot have been kept."""

    @property
    def has_confirmed(self) -> bool:
        return bool(self._clicked)

    @property
    def has_failed(self) -> bool:
        """The game has refused the change, or shows the old value again."""
        return bool(self.refusal) or (
            self.stage is KeepingStage.SEEN and self.change.was_seen and not self.change.stands
        )

    def move(self) -> Move | None:
        """None once the setting has been seen again, or cannot be."""
        marks = self._search.at_hand()
        caption = find_again(self.change.caption, marks)
        shows = caption is not None
        if caption and self.change.is_a_page and not (self._search.row(caption).value or self._has_reopened):
            self._has_reopened = True
            return self._search.click(caption, Purpose.TRAVEL, "its page has to be opened again")
        for news in (m.text for m in marks if self._clicked and not is_among(m, self._before)):
            said = " ".join(words(news))
            self.refusal = self.refusal or (f"it said '{news}'" if _REFUSAL.search(said) else None)
            if shows and not self._left and len(said.split()) > 1 and not _REASSURING.search(said):
                self._doubt = self._doubt or f"it said '{news}'"
        if self.stage is KeepingStage.CONFIRMING and (
            move := self._confirm(marks) or self._leave(shows or is_in_list(self._graph))
        ):
            self._before += marks
            return move
        if self._doubt and shows and not self._has_been_away:  # only a second look could have settled it
            self.refusal = self.refusal or self._doubt
        self._has_been_away |= not shows
        move = None if shows else self._way_back.move("leaving may have discarded the change")
        self.stage = KeepingStage.RETURNING if move else KeepingStage.SEEN if shows else KeepingStage.UNSEEN
        return move

    def _confirm(self, marks: list[Mark]) -> Move | None:
        """After leaving, only a question such as "Save the changes?" is answered."""
        if len(self._clicked) >= _MOST_CLICKS or self.refusal or (self._left and not self._search.prompt()):
            return None
        ranked = [(rank, m) for m in marks if (rank := ways.way_to_keep(m.text)) is not None]
        buttons = [mark for _, mark in sorted(ranked, key=lambda pair: (pair[1].is_plain, pair[0]))]
        for mark in buttons or ([] if self._clicked else self._guesses()):
            fresh = not is_among(mark, self._clicked)
            if fresh and (move := self._search.click(mark, Purpose.CONFIRM, "it keeps the change")):
                self._clicked.append(mark)
                self.change.applied = True
                return move
        if buttons and not self._clicked and not self._left and not buttons[0].is_plain:
            self.refusal = f"'{buttons[0].text}' may not be clicked"
        return None

    def _leave(self, shows: bool) -> Move | None:
        """Without a button to keep it, many games write a setting when its dialog closes."""
        is_settled = self.refusal or self._left or (self._clicked and not self._doubt)
        if is_settled or not shows or not (self._way_back.is_known or self._unknown_buttons()):
            return None
        self._left = True
        move = self._search.leave("the game may keep the change on leaving", keep=True)
        return move and replace(move, purpose=Purpose.CONFIRM)

    def _guesses(self) -> list[Mark]:
        def nearness(mark: Mark, phrases: tuple[str, ...]) -> float:
            return max(self._relevance.similarity(phrase, mark.text, False) for phrase in phrases)

        buttons = self._unknown_buttons() if self._insist else []
        likely = [m for m in buttons if nearness(m, _KEEPING) > max(_NEAR_KEEPING, nearness(m, _LOSING))]
        return likely if len(likely) == 1 else []

    def _unknown_buttons(self) -> list[Mark]:
        seen = self._graph.seen
        buttons = (m for m in self._search.at_hand() if m.is_outlined and not ways.is_way_out(m))
        plain = (m for m in buttons if not is_hazard(m.text) and not any(map(is_deed, words(m.text))))
        return [m for m in plain if not self._search.places.has(m.text) and not is_setting(m, seen)]
