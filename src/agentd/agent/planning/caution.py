"""What a search keeps away from, unless the goal asks for it."""

import re
from collections.abc import Iterable

from agentd.grounding import layout
from agentd.perception.observation import Kind, Mark, Observation
from agentd.perception.words import words

# For each hazard: the labels that have it, and the goals that ask for it.
_HAZARDS = {
    "quit": (
        r"quit|exit|leave|abandon|abort|resign|surrender|forfeit|retire|give up|log ?(out|off)|shut ?down"
        r"|desktop|close (the )?(game|program|application)",
        r"leave|stop playing|end the game",
    ),
    "delete": (
        r"delete|erase|remove|wipe|clear|reset|defaults?|discard|uninstall|destroy|demolish|disband|restart"
        r"|trash|revert",
        r"get rid|start (over|again)",
    ),
    "overwrite": (r"overwrite|replace|already exists", r"overwrit"),
    "save": (r"(quick ?)?save( game| as| to \w+)?$|export|print", r"save|store"),
    "buy": (
        r"buy|purchase|pay|spend|sell|donat\w+|subscribe|checkout|premium|order now|top up|borrow",
        "buy",
    ),
    "online": (
        r"multi ?player|online|network|internet|lan|servers?|connect|join|host|lobby|log ?in|sign (in|up)"
        r"|add ?ons?|download|upload|updates?|content|web ?site|homepage|https?|www|forums?|discord|wiki"
        r"|workshop|share|feedback|survey|bugs?|facebook|twitter|youtube|get more",
        r"mods|other people",
    ),
}
_RISKY = {name: re.compile(rf"\b(?:{labels})\b") for name, (labels, _) in _HAZARDS.items()}
_ASKING = {name: re.compile(rf"\b(?:{labels}|{asks})") for name, (labels, asks) in _HAZARDS.items()}
_SWITCHING = re.compile(
    r"^(enable|disable|show|hide|use|allow|auto\w*|always|invert|mute|toggle)\b|\b(on|off|enabled|disabled)$"
)
_VALUED = re.compile(r":\s*\S|^<.*>$|\d\s?%|\d{3} ?[x×] ?\d{3}")
_CHOICES = re.compile(
    r"\b(language|locale|resolution|difficulty|theme|skin|colou?r|quality|size|type|profile|currency|font)s?$"
)
_SETTING_KINDS = frozenset({"checkbox", "slider", "dropdown", "field"})
_NEAR_LINES = 3
_QUESTION_WORDS = 3


class Caution:
    def __init__(self, goal: str) -> None:
        plain = " ".join(words(goal))
        self._barred = [name for name, asking in _ASKING.items() if not asking.search(plain)]

    def hazard(self, label: str) -> str | None:
        plain = " ".join(words(label))
        return next((name for name in self._barred if _RISKY[name].search(plain)), None)

    def warning(self, texts: Iterable[str]) -> str | None:
        """The hazard that a screen asks about. Saying yes there is as bad as the button that raised it."""
        lines = [text for text in texts if len(text.split()) >= _QUESTION_WORDS or text.endswith("?")]
        asks = any("?" in line or "sure" in words(line) for line in lines)
        return next(filter(None, map(self.hazard, lines)), None) if asks else None


def is_setting(mark: Mark, seen: Observation) -> bool:
    """Whether a click on it may change a setting rather than open a screen."""
    if mark.kind.value in _SETTING_KINDS or mark.state is not None:
        return True
    if _SWITCHING.search(" ".join(words(mark.text))) or _VALUED.search(mark.text):
        return True
    if mark.kind is not Kind.TEXT:
        return any(layout.control_of(caption, seen.marks) == mark for caption in _captions(mark, seen))
    return mark.text.endswith(":") or layout.control_of(mark, seen.marks) is not None


def opens_choices(label: str) -> bool:
    """Whether the screen behind it is a list in which every entry changes a setting."""
    return bool(_CHOICES.search(" ".join(words(label))))


def _captions(control: Mark, seen: Observation) -> list[Mark]:
    near = control.box.grow(layout.FIELD_WIDTHS * control.box.width, _NEAR_LINES * control.box.height)
    return [mark for mark in seen.labels if mark.kind is Kind.TEXT and mark.box.intersect(near).area]
