"""Sets the values that a goal names on its way into play, as in "start a game with 4 players"."""

import re
from dataclasses import dataclass, field

from agentd.agent.policy.menus.coverage import Coverage
from agentd.agent.policy.menus.graph import ScreenGraph
from agentd.agent.policy.moves import Move, Purpose
from agentd.agent.policy.search.changes import Changes
from agentd.agent.policy.search.search import Search
from agentd.perception.rows.lookup import rows_named
from agentd.perception.rows.wording import split
from agentd.perception.screens import is_among

_NAME = r"(?P<name>[^\W\d]+(?: (?!and |on |with )[^\W\d]+)?)"
_FORMS = (
    rf"(?P<value>\d+) {_NAME}",
    rf"(?:with|and|,) (?:an? |the )?{_NAME}(?: set to| of| at| to)? (?P<value>\d+|on|off)\b",
    rf"(?:with|and|,) (?:an? |the )?{_NAME} set to (?P<value>\w+)",
    rf"(?:\b(?:with|and|on|at|in)|,) (?:an? |the )?(?P<value>(?P<adjective>[^\W\d]+)) {_NAME}",
    r"(?:on|at) (?P<value>easy|normal|medium|hard)\b",
)


@dataclass
class Asides:
    coverage: Coverage
    graph: ScreenGraph
    search: Search
    changes: Changes
    _tried: set[str] = field(default_factory=set)

    def move(self) -> Move | None:
        """None where the screen has no such setting, or shows the value already."""
        coverage = self.coverage
        if not coverage.plays:
            return None
        self._note_shown_values()
        for found in (x for form in _FORMS for x in re.finditer(form, coverage.subgoal.text, re.IGNORECASE)):
            name, value = found.groupdict().get("name", "difficulty"), found["value"]
            # Level 1 is a button that starts that level, unlike Level: 1.
            rows = [
                r
                for r in rows_named(name, self.graph.seen)
                if r.controls or r.switch or ":" in r.caption.text
            ]
            if len(rows) != 1 or not is_among(rows[0].caption, self.search.at_hand()):
                continue
            if "adjective" in found.groupdict() and rows[0].field:
                continue  # "with the same name" gives nothing to type
            if rows[0].shows(value):
                coverage.chosen += {f"{name} {value}"} - {*coverage.chosen}
            elif name not in self._tried:
                self._tried.add(name)
                if move := self.search.set(rows[0], value, Purpose.CONFIRM, "the goal gives this value"):
                    self.changes.touch(rows[0], rows[0].caption, is_switch=False).by_intent = True
                    return move
        return None

    def _note_shown_values(self) -> None:
        """With "Players: 4" on the screen, a game with 4 players needs no click for that."""
        coverage = self.coverage
        marks = (m for m in self.search.at_hand() if m.text and coverage.has_all_of(split(m.text)[0]))
        for row in map(self.search.row, marks):
            said = row.name + ("" if row.state == "on" else f" {row.value}")
            if row.value and row.state != "off" and coverage.has_all_of(said) and said not in coverage.chosen:
                coverage.chosen.append(said)
