"""Reads what a screen asks, so that the search agrees only to the very thing that the goal says."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from agentd.agent.policy.menus import ways
from agentd.agent.policy.menus.coverage import Coverage
from agentd.agent.policy.menus.labels import QUITTING, is_deed, is_hazard
from agentd.agent.policy.menus.rows import is_a_value, shows_a_value
from agentd.perception.observation import Mark
from agentd.perception.words import words

# The words with which a question is put, and with which it says that the answer is final.
_ASKING = frozenset(
    re.split(
        " ",
        "are you sure certain really do want wish would like please confirm confirmation continue proceed "
        "warning caution attention question ready it its that is be will would action cannot can not "
        "undone reversed recovered irreversible permanent permanently final forever for good gone lost "
        "there no way back undo going about shall we",
    )
)
_KEEPING = frozenset(("keep", "save", "apply", "use", "these", "new", "changes", "settings", "options"))
_LEAVING = frozenset(("and", "return", "desktop", "system", "windows", "linux", "unix", "program", "playing"))
_CONTENTS = frozenset(("all", "progress", "data", "contents", "everything"))
_WARNING = re.compile(r"\b(will|lose|lost|unsaved|undone|permanently|costs?|agree|allow)\b")
_ADDRESSED = re.compile(r"\b(sure|really|you (want|wish|like))\b")
_SENTENCE_END = re.compile(r"(?<=[.?!])\s+")
_SENTENCE_WORDS, _PROMPT_LABELS, _DIALOG_LABELS = 4, 7, 12


@dataclass(frozen=True)
class Prompt:
    """A screen's words, apart from its answers."""

    lines: Sequence[str]
    warns: bool
    """It asks, or tells of a loss. If not, it only stands beside a yes and a no."""

    def __str__(self) -> str:
        return " ".join(self.lines)

    def bars(self, label: str) -> bool:
        """A description beside Play and Back is no question, but any text beside OK and Cancel is."""
        return self.warns or ways.agrees(label)

    def says_only(self, coverage: Coverage, known: Sequence[str]) -> bool:
        """Whether it asks about the subgoal and nothing else. `known` are further harmless words."""
        subgoal = coverage.subgoal
        allowed = {*_ASKING, *known, *(_KEEPING if subgoal.changes_setting else ())}
        allowed |= _LEAVING if QUITTING.search(subgoal.text.casefold()) else set()
        for sentence in _SENTENCE_END.split(str(self)):
            found = words(sentence)
            is_about_it = any(word in ("it", "its") or word.isdigit() for word in found)
            if coverage.extra(sentence, allowed | _CONTENTS if is_about_it else allowed):
                return False
            if "?" in sentence and {"not", "no"} & {*found} - {*words(subgoal.text)}:
                return False  # yes would mean the opposite
        return True


def prompt_of(marks: Sequence[Mark]) -> Prompt | None:
    labels = [mark for mark in marks if words(mark.text)]
    values = [mark for mark in labels if is_a_value(mark, labels)]
    answers = [m for m in labels if ways.is_way_out(m) or ways.is_way_on(m.text) or ways.keeps(m.text)]
    answers = [mark for mark in answers if mark not in values]
    others = sorted((m for m in labels if m not in answers), key=lambda m: (m.box.y0, m.box.x0))
    sentences = [m for m in others if len(words(m.text)) >= _SENTENCE_WORDS or "?" in m.text]
    names = [mark for mark in others if mark not in sentences]
    is_small = len(labels) <= _DIALOG_LABELS
    asks = any("?" in m.text and (is_small or _ADDRESSED.search(m.text.casefold())) for m in sentences)
    asks = asks or any(words(mark.text) == ["yes"] and not mark.is_plain for mark in answers[:_PROMPT_LABELS])
    # A form has controls of its own, where a prompt has at most a title.
    is_bare = len(labels) <= _PROMPT_LABELS and len(names) <= 1 and not any(map(shows_a_value, others))
    texts = [" ".join(words(mark.text)) for mark in (others if is_bare else sentences)]
    warns = is_bare and any(_WARNING.search(text) or is_hazard(text) for text in texts)
    is_choice = is_bare and bool(others) and any(map(ways.is_way_out, answers))
    said = [word for mark in sentences for word in words(mark.text)]
    warns = warns or (is_choice and any(word in ("you", "your") or is_deed(word) for word in said))
    if not (asks and (is_small or sentences)) and not warns and not is_choice:
        return None
    lines = [m.text for m in others if m in sentences or (m.is_plain and is_small) or is_bare]
    return Prompt(lines, asks or warns)
