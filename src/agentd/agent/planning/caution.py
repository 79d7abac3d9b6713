"""What a search keeps away from, unless the goal asks for it."""

import re
from collections.abc import Iterable

from agentd.agent.planning.subgoals import Subgoal
from agentd.grounding import layout
from agentd.grounding.vocabulary import NEGATIONS
from agentd.perception.observation import Kind, Mark, Observation
from agentd.perception.words import words

# For each hazard: the labels that have it, and other words with which a goal asks for it.
_HAZARDS = {
    "quit": (
        r"quit|exit|leave|abandon|abort|resign|surrender|forfeit|retire|give up|log ?(out|off)|shut ?down"
        r"|to desktop|(close|end) (the )?(game|program|application)",
        r"stop playing",
    ),
    "delete": (
        r"delete|erase|remove|wipe|clear|reset|restore|defaults|discard|uninstall|destroy|demolish|disband"
        r"|restart|trash|revert|solve|start over",
        r"get rid|start again",
    ),
    "overwrite": (r"overwrite|replace|already exists", r"overwriting"),
    "save": (r"^(quick ?)?save(?! (settings|changes|options))|export|print", r"store"),
    "buy": (
        r"buy|purchase|pay|spend|sell|donat\w+|subscribe|checkout|premium|order now|top up|borrow"
        r"|shop|store$",
        r"buying",
    ),
    "online": (
        r"multi ?player|online|network|internet|lan|servers?|connect|join|host|lobby|log ?in|sign (in|up)"
        r"|add ?ons?|download|upload|updates?|content|web ?site|homepage|https?|www|forums?|discord|wiki"
        r"|workshop|share|feedback|survey|bugs?|report|facebook|twitter|youtube|get (more|help)|contribute",
        r"mods|other people",
    ),
}
_RISKY = {name: re.compile(rf"\b(?:{labels})\b") for name, (labels, _) in _HAZARDS.items()}
_ASKING = {name: re.compile(rf"\b(?:{labels}|{asks})\b") for name, (labels, asks) in _HAZARDS.items()}
_LOSS = re.compile(r"\b(be lost|lose (all|any|your)|unsaved|(cannot|can t) be undone|permanently)\b")
_AGREEING = frozenset(("yes", "ok", "okay", "continue", "confirm", "accept"))
_SWITCHING = re.compile(
    r"^(enable|disable|show|hide|use|allow|auto\w*|always|invert|mute|toggle|full ?screen|windowed|v ?sync)\b"
    r"|^(easy|normal|medium|hard|low|high|ultra)$|\b(on|off|enabled|disabled)$"
)
_VALUED = re.compile(r":\s*\S|^<.*>$|\d\s?%|\d{3} ?[x×] ?\d{3}")
_CHOICES = re.compile(
    r"\b(language|locale|resolution|difficulty|theme|skin|colou?r|quality|size|type|profile|currency|font)s?$"
)
_SETTING_KINDS = frozenset({Kind.CHECKBOX, Kind.SLIDER, Kind.DROPDOWN, Kind.FIELD})
_NEAR_LINES = 3
_QUESTION_WORDS, _PROMPT_LABELS = 4, 7


class Caution:
    def __init__(self) -> None:
        self._barred, self._words = list(_HAZARDS), set[str]()

    def permit(self, subgoal: Subgoal) -> None:
        """Lifts the hazards that this subgoal asks for, and no others. A setting asks for none."""
        plain = " ".join(words(subgoal.text))
        asks = not subgoal.changes_setting and NEGATIONS.isdisjoint(words(plain))
        self._barred = [name for name, asking in _ASKING.items() if not (asks and asking.search(plain))]
        self._words = {*words(plain)} if subgoal.changes_setting else set()

    def hazard(self, label: str) -> str | None:
        """The goal's own words are harmless in the name of a setting, such as "Confirm on exit"."""
        found = words(label)
        plain = " ".join(word for word in found if word not in self._words or len(found) == 1)
        return next((name for name in self._barred if _RISKY[name].search(plain)), None)

    def warning(self, texts: Iterable[str]) -> str | None:
        """The hazard that a screen asks about. Saying yes there is as bad as the button that raised it."""
        lines = [" ".join(words(text)) + "?" * ("?" in text) for text in texts if words(text)]
        is_prompt = len(lines) <= _PROMPT_LABELS and not _AGREEING.isdisjoint(lines)
        if not is_prompt and not any("?" in line or "sure" in line.split() for line in lines):
            return None
        sentences = [line for line in lines if len(line.split()) >= _QUESTION_WORDS or "?" in line]
        if len(self._barred) == len(_HAZARDS) and any(map(_LOSS.search, sentences)):
            return "delete"
        return next(filter(None, map(self.hazard, lines if is_prompt and sentences else sentences)), None)


def is_setting(mark: Mark, seen: Observation) -> bool:
    """Whether a click on it may change a setting rather than open a screen."""
    if mark.kind in _SETTING_KINDS or mark.state is not None:
        return True
    if _SWITCHING.search(" ".join(words(mark.text))) or _VALUED.search(mark.text):
        return True
    if not mark.is_plain:
        return any(layout.control_of(caption, seen.marks) == mark for caption in _captions(mark, seen))
    return mark.text.endswith(":") or layout.control_of(mark, seen.marks) is not None


def opens_choices(label: str) -> bool:
    """Whether the screen behind it is a list in which every entry changes a setting."""
    return bool(_CHOICES.search(" ".join(words(label))))


def _captions(control: Mark, seen: Observation) -> list[Mark]:
    near = control.box.grow(layout.FIELD_WIDTHS * control.box.width, _NEAR_LINES * control.box.height)
    return [mark for mark in seen.labels if mark.is_plain and mark.box.intersect(near).area]
