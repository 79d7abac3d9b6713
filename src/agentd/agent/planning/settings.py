"""Finds the setting that a subgoal names, and says how to change it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from agentd.agent.config.intents import Intent, Verb
from agentd.agent.planning.atlas import Atlas, Place
from agentd.agent.planning.caution import is_setting
from agentd.agent.planning.moves import Move, Purpose
from agentd.agent.planning.promise import NAMED, SAME_MEANING
from agentd.agent.planning.relevance import Relevance, leads_to_settings, terms, topics_behind
from agentd.agent.planning.search import Search
from agentd.agent.planning.subgoals import Aim, Subgoal
from agentd.agent.screens import is_among, same_place
from agentd.grounding import layout
from agentd.perception.observation import Kind, Mark
from agentd.perception.words import words

_STATES = {"on": {"on", "yes", "enabled"}, "off": {"off", "no", "disabled", "none"}}
_NEGATED = re.compile(r"^(mute|disable|hide|no|never|don t|do not)\b")
_MAX_TURNS = 12
_ROW_REACH_LINES = 30
_LONGEST_CAPTION = 9
_PARTLY = 0.45


@dataclass
class Setter:
    subgoal: Subgoal
    atlas: Atlas
    search: Search
    relevance: Relevance
    caption: Mark | None = None
    """The setting that is being worked on."""
    literal: bool = True
    """Its label has the subgoal's words, so it is no guess."""
    loose: bool = False
    """Nothing better is left, so a label that has only some of the words will do."""
    _wrong: list[Mark] = field(default_factory=list)
    _shown: list[str] = field(default_factory=list)
    _way: int = 0

    def move(self) -> Move | None:
        """None where this screen has nothing to offer."""
        if self.subgoal.aim is Aim.CHOOSE and (move := self._pick()):
            return move
        for caption, literal in self._captions():
            if self.caption is None or not same_place(caption, self.caption):
                self._shown, self._way = [], 0
            self.caption, self.literal = caption, literal
            if move := self._switch(caption) if self.subgoal.aim is Aim.SWITCH else self._open(caption):
                return move
            self.give_up()
        return None

    def is_set(self) -> bool | None:
        """Whether the screen shows the wanted value. None where it does not tell."""
        if (caption := self.showing()) is None:
            return None
        if self.subgoal.aim is Aim.CHOOSE:
            row = [mark for mark in self._row(caption) if mark.text and not _is_arrow(mark)]
            shown = [caption, *row] if len(row) <= 1 else [mark for mark in row if mark.state == "on"]
            return any(self._is_value(mark.text, caption) for mark in shown) or None
        state = caption.state or self._state_in_words(caption)
        return state == self._wanted_state(caption) if state and self.subgoal.value else None

    def showing(self) -> Mark | None:
        return next((mark for mark, literal in self._captions() if literal or self.caption), None)

    def opened_a_page(self, move: Move) -> bool:
        """After a click that brought up new labels: whether it was a link, and not the switch itself."""
        gone = move.mark is not None and not is_among(move.mark, self.atlas.seen.marks)
        return self.subgoal.aim is Aim.SWITCH and (gone or self.atlas.here.covers) and self.is_set() is None

    def loosen(self) -> list[Place]:
        """The places that have a label which will do now."""
        self.loose = True
        controls = (
            c for c in self.atlas.controls if self.subgoal.subject and not is_among(c.mark, self._wrong)
        )
        return [control.place for control in controls if self._is_near(control.label)]

    def give_up(self, mark: Mark | None = None) -> None:
        self._wrong += filter(None, [mark or self.caption])
        self.caption = None

    def _captions(self) -> Iterator[tuple[Mark, bool]]:
        """The labels on this screen that name the setting, best first."""
        subject, scored = self.subgoal.subject, []
        for mark in self._labels() if subject else ():
            match = self.relevance.match(subject, mark.text)
            meaning = self.relevance.similarity(subject, mark.text, False)
            near = meaning >= SAME_MEANING or (self.loose and self._is_near(mark.text))
            sure = is_setting(mark, self.atlas.seen)
            if (match >= NAMED or (near and (sure or self.atlas.here.via))) and not self._is_page(mark):
                scored.append((match + meaning + 0.1 * sure + self._kind_bonus(mark), match >= NAMED, mark))
        for _, literal, mark in sorted(scored, key=lambda entry: -entry[0]):
            yield mark, literal

    def _is_near(self, label: str) -> bool:
        subject = self.subgoal.subject
        return (
            min(self.relevance.match(subject, label), self.relevance.similarity(subject, label, False))
            >= _PARTLY
        )

    def _labels(self) -> list[Mark]:
        marks = [m for m in self.search.at_hand() if m.text and len(m.text.split()) <= _LONGEST_CAPTION]
        return [mark for mark in marks if not is_among(mark, self._wrong)]

    def _kind_bonus(self, mark: Mark) -> float:
        return 0.3 * (self.subgoal.aim is Aim.SWITCH and mark.kind is Kind.CHECKBOX)

    def _is_page(self, mark: Mark) -> bool:
        """Sound is a tab more often than a switch, and the search will try it."""
        if leads_to_settings(mark.text):
            return True
        if (via := self.atlas.here.via) and not self.atlas.here.choices and is_among(mark, [via.mark]):
            return True
        is_signpost = bool(topics_behind(mark.text)) and len(terms(mark.text)) == 1
        return self.subgoal.aim is Aim.SWITCH and is_signpost and not is_setting(mark, self.atlas.seen)

    def _switch(self, caption: Mark) -> Move | None:
        wanted, row = self._wanted_state(caption), [] if caption.kind is Kind.CHECKBOX else self._row(caption)
        why = f"'{caption.text}' is the setting"
        buttons = [mark for mark in row if mark.text.casefold() in _STATES["on"] | _STATES["off"]]
        named = [mark for mark in buttons if mark.text.casefold() in _STATES.get(wanted, ())]
        zero = [mark for mark in row if mark.text == "0" and len(row) > 2 and wanted == "off"]
        target = next(iter(named or buttons or zero), caption)
        if target is caption and caption.kind is Kind.SLIDER:
            return None
        return self.search.click(target, Purpose.SET, why)

    def _pick(self) -> Move | None:
        """The wanted value, where it is on offer."""
        here, found = self.atlas.here, []
        captions = [mark for mark, _ in self._captions()]
        opened = here.via is not None and (self.caption is not None or self._names_subject(here.via.label))
        for mark in self._labels():
            in_row = any(mark in self._row(caption) for caption in captions)
            if self._is_value(mark.text) and (
                in_row or opened or (not captions and self._stands_alone(mark))
            ):
                found.append((in_row + self.relevance.match(self.subgoal.value, mark.text), mark))
        for _, mark in sorted(found, key=lambda pair: -pair[0]):
            if move := self.search.click(mark, Purpose.SET, f"'{mark.text}' is the value"):
                return move
        return None

    def _open(self, caption: Mark) -> Move | None:
        """A click opens its list, or turns it to the next value."""
        if self.atlas.here.choices and self.atlas.here.via:
            return None
        row = self._row(caption)
        values, arrows = [m for m in row if not _is_arrow(m)], [m for m in row if _is_arrow(m)]
        shown = " ".join(mark.text for mark in (caption, *values))
        # The value itself first. Once a value comes again, the last arrow, and then the first.
        control = layout.control_of(caption, self.atlas.seen.marks, expected=True)
        control = control if control and control not in arrows else next(iter(values), caption)
        ways = list(dict.fromkeys([control, *arrows[-1:], *arrows[:1]]))
        if shown in self._shown:
            self._way += 1
            self._shown.clear()
        if self._way >= len(ways) or len(self._shown) >= _MAX_TURNS:
            return None
        self._shown.append(shown)
        control = ways[self._way]
        why = f"'{caption.text}' is the setting"
        purpose = Purpose.SET if control.kind is Kind.FIELD else Purpose.OPEN
        return self.search.click(control, purpose, why, None if control is caption else caption)

    def typing(self, move: Move) -> list[Move]:
        """What has to follow a click into a text field."""
        if move.mark is None or move.mark.kind.value != "field" or self.subgoal.aim is not Aim.CHOOSE:
            return []
        intents = Intent(Verb.PRESS, text="ctrl+a"), Intent(Verb.TYPE, text=self.subgoal.value)
        return [Move(intent, Purpose.CONFIRM, "the setting is a text field") for intent in intents]

    def _row(self, caption: Mark) -> list[Mark]:
        """What follows the caption, up to the next caption."""
        reach = caption.box.x1 + _ROW_REACH_LINES * caption.box.height
        after = [m for m in self.search.at_hand() if caption.box.x1 <= m.box.centre.x <= reach]
        row = sorted((m for m in after if layout.same_row(m.box, caption.box)), key=lambda m: m.box.x0)
        if row or not caption.is_plain:
            return row
        return list(filter(None, [layout.control_of(caption, self.atlas.seen.marks, expected=True)]))

    def _is_value(self, label: str, caption: Mark | None = None) -> bool:
        value = self.subgoal.value
        if self.relevance.match(value, label) >= NAMED:
            return True
        # "Euros" of "the Euros currency", where the goal gives no subject of its own
        return not self.subgoal.subject and caption is None and self.relevance.match(label, value) >= NAMED

    def _stands_alone(self, value: Mark) -> bool:
        """With its setting out of sight, High is neither High Scores nor another setting's value."""
        if not self.subgoal.subject:
            return True
        captioned = any(
            m.box.x1 <= value.box.x0 and layout.same_row(m.box, value.box) for m in self._labels()
        )
        return not captioned and self.relevance.match(value.text, self.subgoal.value) >= NAMED

    def _names_subject(self, label: str) -> bool:
        return self.relevance.match(self.subgoal.subject, label) >= NAMED

    def _wanted_state(self, caption: Mark) -> str:
        """To turn the music off, Mute music goes on."""
        wanted = self.subgoal.value
        flipped = _NEGATED.match(" ".join(words(caption.text))) and not _NEGATED.match(
            self.subgoal.subject.lower()
        )
        return {"on": "off", "off": "on"}.get(wanted, wanted) if flipped else wanted

    def _state_in_words(self, caption: Mark) -> str | None:
        shown = [words(mark.text)[-1] for mark in (caption, *self._row(caption)) if words(mark.text)]
        states = [state for state, names in _STATES.items() for word in shown if word in names]
        return states[0] if len(states) == 1 else None


def _is_arrow(mark: Mark) -> bool:
    return not any(map(str.isalnum, mark.text)) and mark.box.width <= 2 * mark.box.height
