"""Reads what a screen asks, so that the search agrees only to the very thing that the goal says."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from agentd.actuation.hazards import QUITTING, is_hazard
from agentd.agent.policy.menus import ways
from agentd.agent.policy.menus.coverage import Coverage
from agentd.agent.policy.menus.labels import is_deed
from agentd.agent.policy.menus.rows import is_a_value, shows_a_value
from agentd.perception.observation import Mark
from agentd.perception.words import words

# The words with which a question is put, and with which it says that the answer is final.
_ASKING = frozenset(
    re.split(
        " ",
        "are you sure certain really do want wish would like please confirm confirmation continue proceed "
        "warning caution attention question ready it its that is be will would action cannot can not "
        "undone reversed recovered irreversible permanent permanently final forever for good "
        "there no way back undo going about shall we",
    )
)
_KEEPING = re.compile(
    r"\b(keep|save|apply|use|unsaved|have|these|them|new|changes|settings|options|display|video)\b"
)
_COUNTDOWN = re.compile(r"\b(revert\w*|restor\w+)( \w+){0,3} in \d+ ?s\w*")
_LEAVING = frozenset(("and", "return", "desktop", "system", "windows", "linux", "unix", "program", "playing"))
_CONTENTS = frozenset(("all", "progress", "data", "contents", "everything"))
_LOSS = re.compile(
    r"\b(lose|lost|ends?|(eras|delet|remov|wip|overwrit|replac)\w+|(discard|destroy|reset)\w*)\b"
)
_WARNING = re.compile(r"\b(will|you|your|unsaved|undone|permanently|costs?|agree|allow)\b")
_ADDRESSED = re.compile(r"\b(sure|really|you (want|wish|like))\b")
_SENTENCE_END = re.compile(r"(?<=[.?!])\s+")
_SENTENCE_WORDS = 4
_PROMPT_LABELS = 7
_DIALOG_LABELS = 12


@dataclass(frozen=True)
class Prompt:
    """A screen's words, apart from its answers."""

    lines: Sequence[str]
    warns: bool
    """It asks, or tells of a consequence. If not, it only stands beside a yes and a no."""
    tells_of_loss: bool
    is_dialog: bool
    """It can be refused, unlike a tip on a menu."""

    def __str__(self) -> str:
        return " ".join(self.lines)

    def bars(self, label: str) -> bool:
        """Whether a click there would agree. A description beside Play and Back is no question."""
        if ways.agrees(label) or ways.keeps(label):
            return self.warns or ways.agrees(label)
        is_answer = ways.is_way_on(label) or is_deed(label)
        return self.is_dialog and (self.warns if is_answer else self.tells_of_loss)

    def says_only(self, coverage: Coverage, known: Sequence[str]) -> bool:
        """Whether it asks about the subgoal and nothing else. `known` are further harmless words."""
        subgoal, allowed = coverage.subgoal, {*_ASKING, *known, *coverage.sorts}
        allowed |= _LEAVING if QUITTING.search(subgoal.text.casefold()) else set()
        allowed |= {"gone", "lost"} if _LOSS.search(subgoal.text.casefold()) else set()
        for sentence in _SENTENCE_END.split(str(self).casefold()):
            found = words(sentence)
            if "?" in sentence and {"not", "no"} & {*found} - {*words(subgoal.text)}:
                return False  # yes would mean the opposite
            said = _KEEPING.sub("", _COUNTDOWN.sub("", sentence)) if subgoal.changes_setting else sentence
            is_about_it = any(word == "its" or word.isdigit() for word in found)  # "all data in slot 2"
            if coverage.extra(said, allowed | _CONTENTS if is_about_it else allowed):
                return False
        return True


def prompt_of(marks: Sequence[Mark]) -> Prompt | None:
    labels = sorted((mark for mark in marks if words(mark.text)), key=lambda m: (m.box.y0, m.box.x0))
    answers = [m for m in labels if _is_answer(m) and not is_a_value(m, labels)]
    others = [mark for mark in labels if mark not in answers]
    sentences = [m for m in others if len(words(m.text)) >= _SENTENCE_WORDS or "?" in m.text]
    names = [mark for mark in others if mark not in sentences]
    is_small = len(labels) <= _DIALOG_LABELS
    # A form has controls of its own, where a prompt has at most a title or an answer in unknown words.
    is_bare = len(labels) <= _PROMPT_LABELS and len(names) <= 1 and not any(map(shows_a_value, others))
    is_choice = is_bare and bool(answers) and len(answers) + sum(m.is_outlined for m in names) > 1
    lines = [m.text for m in others if m in sentences or (m.is_plain and is_bare)] or [m.text for m in names]
    said = " ".join(words(" ".join(lines if is_bare else [mark.text for mark in sentences])))
    has_yes = any(words(m.text) == ["yes"] and (is_small or not m.is_plain) for m in answers)
    asks = has_yes or any(
        "?" in m.text and (is_small or _ADDRESSED.search(m.text.lower())) for m in sentences
    )
    loss = is_small and bool(_LOSS.search(said))
    is_grave = is_hazard(said) or any(map(is_deed, said.split())) or bool(_WARNING.search(said))
    warns = (
        asks or loss or (is_choice and is_grave) or (is_bare and (is_hazard(said) or "will" in said.split()))
    )
    if not lines or not (warns or is_choice):
        return None
    return Prompt(lines, warns, loss, is_bare or has_yes or any(map(ways.is_way_out, answers)))


def _is_answer(mark: Mark) -> bool:
    return ways.is_way_out(mark) or ways.is_way_on(mark.text) or ways.keeps(mark.text)
