"""Finds the setting that a subgoal names, and says how to change it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from agentd.agent.policy.menus.coverage import Coverage
from agentd.agent.policy.menus.graph import Place, ScreenGraph
from agentd.agent.policy.menus.labels import is_deed
from agentd.agent.policy.menus.relevance import Relevance, leads_to_settings, terms, topics_behind
from agentd.agent.policy.menus.rows import Dial, is_setting, opens_choices
from agentd.agent.policy.menus.subgoals import GoalKind
from agentd.agent.policy.moves import Move, Purpose
from agentd.agent.policy.search import weights
from agentd.agent.policy.search.changes import Changes, SettingChange, is_in_list
from agentd.agent.policy.search.search import Search
from agentd.perception.observation import Kind, Mark
from agentd.perception.rows import wording
from agentd.perception.rows.layout import find_again
from agentd.perception.rows.lookup import row_in_place_of, rows_meant
from agentd.perception.rows.row import Row
from agentd.perception.rows.wording import DIRECTIONS, STATES, SWITCH_WORDS, number_of, split
from agentd.perception.screens import is_among, same_place
from agentd.perception.words import has_phrase, same_text

_NEGATED = re.compile(r"^(mute|disable|hide|stop|no|never|don t|do not)\b")
_COMMAND = re.compile(r"(enable|activate|use|allow|play|start|disable|mute|unmute)\b")
_SHOWING = frozenset(("display", "counter", "indicator"))
_BRACKETS = re.compile(r"\(.*?\)")
_SUREST = 9.0
_MAX_TURNS = 12
_NOTCH = 20
"""By how much "louder" changes a value that goes up to 100."""
_LONGEST_CAPTION = 9


@dataclass
class Setter:
    coverage: Coverage
    graph: ScreenGraph
    search: Search
    relevance: Relevance
    changes: Changes
    may_guess: bool
    caption: Mark | None = None
    """The setting that is being worked on."""
    change: SettingChange | None = None
    """What has been done to it."""
    literal: bool = True
    """Its label has the subgoal's words and no others, so it is no guess."""
    loose: bool = False
    """Nothing better is left, so a label that is only near in meaning will do."""
    nearest: str = ""
    """The first label that came near the subject."""
    _was_set: bool = False
    """The intent `set` has been tried on it."""
    _wrong: list[Mark] = field(default_factory=list)
    _opened_on: list[Mark] | None = None
    """The marks before the click that may have opened its list. The map may miss a short list."""
    _dial: Dial = field(default_factory=lambda: Dial(_MAX_TURNS))

    def __post_init__(self) -> None:
        self._subgoal, self._found = self.coverage.subgoal, ""

    def move(self) -> Move | None:
        """None where this screen has nothing more to offer, or a setting has to be put back first."""
        if move := self._set() or (self._subgoal.aim is GoalKind.CHOOSE and self._pick()):
            return move
        for caption, literal in self._captions():
            self._take_up(caption, literal)
            row = self._row(caption)
            if move := self._switch(row) if self._subgoal.aim is GoalKind.SWITCH else self._open(row):
                assert move.mark
                self.change = self.changes.touch(row, move.mark, self._subgoal.aim is GoalKind.SWITCH)
                return move
            if is_in_list(self.graph):
                return None  # the value may be further down
            self.give_up()
            if self.change and self.change.stands:
                return None
        return None

    def is_set(self) -> bool | None:
        """Whether the screen shows the wanted value. None where it does not tell."""
        if self._subgoal.value in DIRECTIONS:
            return None
        if self._has_stepped_there():
            return True
        caption = self.showing()
        if caption is None or (is_in_list(self.graph) and not split(caption.text)[1] and not caption.state):
            return None
        row = self._row(caption)
        if self._subgoal.value and (row.track or number_of(row.value) is not None):
            return row.shows(self._wanted_state(caption)) or None
        if self._subgoal.aim is GoalKind.CHOOSE:
            return self._is_value(row.value or caption.text) or None  # as in "Shadows Low"
        return row.state == self._wanted_state(caption) if row.state and self._subgoal.value else None

    def showing(self) -> Mark | None:
        if self.caption:
            return find_again(self.caption, self._labels()) or self._renamed()
        return next((mark for mark, literal in self._captions() if literal), None)

    def opened_a_page(self, move: Move) -> bool:
        """After a click that brought up new labels: whether it was a link, and not the switch itself."""
        gone = move.mark is not None and not is_among(move.mark, self.graph.seen.marks)
        return (
            self._subgoal.aim is GoalKind.SWITCH
            and (gone or self.graph.here.covers)
            and self.is_set() is None
        )

    def loosen(self) -> list[Place]:
        """The places that have a label which will do now."""
        self.loose = True
        controls = (c for c in self.graph.controls if self._subgoal.subject and not self._is_wrong(c.mark))
        return [control.place for control in controls if self._is_near(control.label)]

    def give_up(self, mark: Mark | None = None) -> None:
        self._wrong += filter(None, [mark, self.caption])
        self.caption = self._opened_on = None

    def trouble(self) -> str:
        """For the user, where the setting could not be made."""
        subject, value = self._subgoal.subject, self._subgoal.value
        if self._found:
            return f"'{self._found}' was found, but did not come to show '{value or 'a change'}'"
        return f"no setting called '{subject or value}' was found" + (
            f" (the nearest is '{self.nearest}')" if self.nearest else ""
        )

    def begin_again(self) -> None:
        """The game has put the old value back."""
        self._dial, self._was_set = Dial(_MAX_TURNS), False
        if self.change:
            self.change.clicks = 0

    def has_another_way(self) -> bool:
        """Where `set` has failed. It goes by spelling, so it misses Euro in a list for "euros"."""
        return (caption := self.showing()) is not None and self._row(caption).has_list

    def _set(self) -> Move | None:
        """A setting whose control or value shows is left to the intent `set`."""
        found = None if is_in_list(self.graph) else next(self._captions(), None)
        if found is None or not self._subgoal.value:
            return None
        row, is_switch = self._row(found[0]), self._subgoal.aim is GoalKind.SWITCH
        now = number_of(row.value)
        if self._subgoal.value in DIRECTIONS and now is not None:
            self._subgoal = replace(self._subgoal, value=_stepped(now, self._subgoal.value, row))
        value = self._wanted_state(row.caption)
        is_offered = any(wording.is_value(value, mark.text) for mark in row.choices)
        is_turned = row.state is not None if is_switch else bool(row.value) and not row.choices
        if not (row.is_operable or is_offered or is_turned or now is not None) or row.shows(value):
            return None
        if row.track and number_of(value) is None and row.share_for(value) is None and not is_switch:
            return None  # a frame's line may pass for a track, and no slider goes to "German"
        # On is no amount, and off is no text to type.
        if (row.switch and not row.state) or (is_switch and (row.field if now is None else value == "on")):
            return None
        self._take_up(*found)
        if self._was_set:
            return None
        if move := self.search.set(row, value, Purpose.SET, f"'{row.name}' is the setting"):
            self._was_set, self.change = True, self.changes.touch(row, row.caption, is_switch)
            self.change.by_intent = True
        return move

    def _has_stepped_there(self) -> bool:
        """A value between arrows is the setting's own, even where the map takes the screen for a new one."""
        seen = self.graph.seen.marks
        caption = self.caption and find_again(self.caption, seen)
        value = Row.of(caption, seen).value if caption else ""
        if self.change and value.startswith(("<", "(")) and self._is_value(value):
            self.change.now = value
            return True
        return False

    def _renamed(self) -> Mark | None:
        row = self.change and row_in_place_of(self.change.caption, self._subgoal.value, self.graph.seen)
        if self.change and row:
            self.caption = self.change.caption = row.caption
            self.change.now = row.value
        return row.caption if row else None

    def _take_up(self, caption: Mark, literal: bool) -> None:
        if self.caption is None or not find_again(self.caption, [caption]):
            self._dial, self.change, self._was_set = Dial(_MAX_TURNS), None, False
        self.caption, self.literal = caption, literal
        self._found = split(caption.text)[0] if literal else self._found

    def _captions(self) -> Iterator[tuple[Mark, bool]]:
        """The labels on this screen that may name the setting, best first, and whether they surely do."""
        subject, scored = self._subgoal.subject, []
        rows = rows_meant(subject, self._subgoal.value, self.graph.seen, self._subgoal.whole)
        meant = [row.caption.box for row in rows]
        for mark in self._labels() if subject else ():
            name = split(mark.text)[0]
            if mark.box in meant and (self._row(mark).is_operable or not self._is_page(mark)):
                scored.append((_SUREST + self._row(mark).is_operable, True, mark))
                continue
            match = self.relevance.match(subject, name)
            meaning = self.relevance.similarity(subject, name, False)
            near = meaning >= weights.SAME_MEANING or (self.loose and self._is_near(name))
            if (match < weights.NAMED and not near) or self._is_page(mark):
                continue
            lacking = {*self.coverage.needed(self.graph.here, name, self.graph.title)} - _SHOWING
            literal = match > 0 and not lacking and not self.coverage.extra(name, SWITCH_WORDS)
            # Once the very setting has been found, no other will do.
            # Autosave is another setting than "autosave reminders". A guess must be one that can be undone.
            is_another = bool(lacking) and (match > 0 or any(word.isdigit() for word in lacking))
            sure = is_setting(mark, self.graph.seen) or bool(self._row(mark).value) or opens_choices(name)
            self.nearest = self.nearest or name
            if literal or (sure and not is_another and self.may_guess and not self._found):
                scored.append(
                    (literal + match + meaning + 0.1 * sure + self._kind_bonus(mark), literal, mark)
                )
        for _, literal, mark in sorted(scored, key=lambda entry: -entry[0]):
            yield mark, literal

    def _is_near(self, label: str) -> bool:
        subject = self._subgoal.subject
        return (
            min(self.relevance.match(subject, label), self.relevance.similarity(subject, label, False))
            >= weights.PARTLY
        )

    def _labels(self) -> list[Mark]:
        marks = [m for m in self.search.at_hand() if m.text and len(m.text.split()) <= _LONGEST_CAPTION]
        return [mark for mark in marks if not self._is_wrong(mark)]

    def _is_wrong(self, mark: Mark) -> bool:
        """It may show another value by now."""
        name = split(mark.text)[0]
        return any(same_place(wrong, mark) and same_text(split(wrong.text)[0], name) for wrong in self._wrong)

    def _kind_bonus(self, mark: Mark) -> float:
        return 0.3 * (self._subgoal.aim is GoalKind.SWITCH and mark.kind is Kind.CHECKBOX)

    def _is_page(self, mark: Mark) -> bool:
        """Sound is a tab more often than a switch, and the search will try it."""
        if leads_to_settings(mark.text):
            return True
        if (via := self.graph.here.via) and not self.graph.here.choices and is_among(mark, [via.mark]):
            return not self._row(mark).value
        is_signpost = bool(topics_behind(mark.text)) and len(terms(mark.text)) == 1
        is_bare = not is_setting(mark, self.graph.seen) and not self._row(mark).state
        return self._subgoal.aim is GoalKind.SWITCH and is_signpost and is_bare

    def _switch(self, row: Row) -> Move | None:
        caption, wanted = row.caption, self._wanted_state(row.caption)
        if row.state == wanted:
            return None  # it is a guess, and a click would only make it wrong
        is_a_command = caption.is_outlined and not row.value and _COMMAND.match(caption.text.casefold())
        if is_a_command and bool(_NEGATED.match(caption.text.casefold())) == (self._subgoal.value == "on"):
            return None  # the button Enable Permadeath turns nothing off
        self.literal = self.literal and not (row.value and row.state is None)  # a value in unknown words
        buttons = [mark for mark in row.values if mark.text.casefold() in STATES["on"] | STATES["off"]]
        named = [mark for mark in buttons if mark.text.casefold() in STATES.get(wanted, ())]
        zero = [mark for mark in row.values if mark.text == "0" and len(row.controls) > 2 and wanted == "off"]
        target = next(iter(named or buttons or zero), caption)
        if target is caption and (caption.kind is Kind.SLIDER or number_of(row.value) is not None):
            return None
        return self.search.click(target, Purpose.SET, f"'{split(caption.text)[0]}' is the setting")

    def _pick(self) -> Move | None:
        """The wanted value, where it is on offer."""
        here, found = self.graph.here, []
        rows = [self._row(mark) for mark, _ in self._captions()]
        is_ours = self.change is not None and here is not self.change.place
        opened = here.via is not None and (is_ours or self._names_subject(here.via.label))
        for mark in self._labels():
            row = next((row for row in rows if mark in row.controls), None)
            is_new = self._opened_on is not None and not is_among(mark, self._opened_on)
            offered = row or opened or is_new or (not rows and self._stands_alone(mark))
            if offered and self._is_value(mark.text) and not self._names_subject(mark.text):
                found.append((bool(row) + self.relevance.match(self._subgoal.value, mark.text), mark, row))
        for _, mark, row in sorted(found, key=lambda entry: -entry[0]):
            if move := self.search.click(mark, Purpose.SET, f"'{mark.text}' is the value"):
                self.change = self.change or self.changes.touch(row or Row(mark, ()), mark, is_switch=False)
                return move
        return None

    def _open(self, row: Row) -> Move | None:
        """A click opens its list, or turns it to the next value."""
        control = None if is_in_list(self.graph) else self._dial.next_control(row)
        if control is None:
            return None
        why = f"'{split(row.caption.text)[0]}' is the setting"
        self._opened_on = list(self.graph.seen.marks)
        return self.search.click(control, Purpose.OPEN, why, None if control is row.caption else row.caption)

    def _row(self, caption: Mark) -> Row:
        return self.search.row(caption)

    def _is_value(self, label: str) -> bool:
        """Very Low is not Low, but Euro (EUR) is Euro."""
        value = self._subgoal.value
        if re.fullmatch(r"[-−+]?[\d.,]+", value) and not has_phrase(label, value):
            return False  # 5 is not -5
        if wording.is_value(value, label) or wording.is_struck_out(label):
            return wording.is_value(value, label)
        for shown in (label, _BRACKETS.sub("", label), *_BRACKETS.findall(label)):
            # "Euros" of "the Euros currency", where the goal gives no subject of its own
            is_whole = self.relevance.match(value, shown) >= weights.NAMED or not self._subgoal.subject
            if is_whole and self.relevance.shared(terms(value), shown) and not self.coverage.extra(shown):
                return True
        return False

    def _stands_alone(self, value: Mark) -> bool:
        """With its setting out of sight, High is not another setting's value."""
        subject = self._subgoal.subject
        is_telling = opens_choices(subject) and not wording.is_a_grade(value.text)
        is_its_own = is_telling or wording.goes_without_saying(subject, value.text)
        if subject and (is_deed(value.text) or not (is_its_own or self._names_subject(self.graph.title))):
            return False
        return not subject or not any(
            m.box.x1 <= value.box.x0 and m.box.same_row(value.box) for m in self._labels()
        )

    def _names_subject(self, label: str) -> bool:
        return self.relevance.match(self._subgoal.subject, label) >= weights.NAMED

    def _wanted_state(self, caption: Mark) -> str:
        return wording.as_labelled(self._subgoal.value, self._subgoal.subject, caption.text)


def _stepped(now: float, direction: str, row: Row) -> str:
    """A clear step up or down."""
    is_a_share = "%" in row.value
    notch = _NOTCH if is_a_share or (_NOTCH <= now <= 100 and now % 10 == 0) else 1
    number = max(0, now + notch * DIRECTIONS[direction])
    return f"{min(number, 100):g}%" if is_a_share else f"{number:g}"
