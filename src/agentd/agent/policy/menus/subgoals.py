"""Reads a goal as a row of subgoals."""

import re
from dataclasses import dataclass
from enum import StrEnum

from agentd.config.intents import Intent, Verb, parse_intent
from agentd.perception.words import words


class GoalKind(StrEnum):
    SWITCH = "switch"
    """Turn a setting on or off."""
    CHOOSE = "choose"
    """Give a setting a value."""
    SEE = "see"
    """Reach a screen, and leave it open."""
    DO = "do"
    """Start something, and confirm it."""
    STEP = "step"
    """An intent that was written out."""


@dataclass(frozen=True)
class Subgoal:
    text: str
    aim: GoalKind
    subject: str
    """The words that should be on the control."""
    value: str = ""
    """What to choose or type; `on` or `off` for a switch, or empty to flip it."""
    intent: Intent | None = None

    @property
    def changes_setting(self) -> bool:
        return self.aim in (GoalKind.SWITCH, GoalKind.CHOOSE)


_OUTSIDE_QUOTES = r'(?=(?:[^"]*"[^"]*")*[^"]*$)'
_THEN = re.compile(rf"\s*(?:;|,?\s+and then\s|,?\s+then\s)\s*{_OUTSIDE_QUOTES}", re.IGNORECASE)
# "and" parts two clauses only before a verb: "Save and Quit" may be one label, so the verb is in lower case.
_AND = re.compile(
    r",?\s+and\s+(?=(?:turn|switch|set|change|enable|disable|mute|open|show|start|play|choose|select|save"
    rf"|load|quit|exit|close|go|make|apply|return|click|press)\b){_OUTSIDE_QUOTES}"
)
_POLITE = re.compile(
    r"^(?:(?:please|(?:can|could) you|i (?:want|would like) to|try to)\s+)+|,?\s+please[.!?]?$|[.!?]$",
    re.IGNORECASE,
)
_QUOTED = re.compile(r'"[^"]*"|“[^”]*”')
_NEGATION = re.compile(
    r"\b(?:(?:do|does|must|should|can|wo)n['’]?t|(?:do |can)?not|no|never|neither|nor|nothing|without"
    r"|except|unless|avoid|refrain|instead of|rather than|other than|anything but"
    r"|nicht|niet|geen|kein\w*|niemals|ohne|ne|pas|jamais|sans|nunca|non|não|senza|nie|не|без)\b(?!-)|不要|别",
    re.IGNORECASE,
)
_WHERE = re.compile(
    r"\s+(?:in|from|under|via) the (?:\S+ ){0,2}(?:menu|options|settings|preferences|tab|dialog)$", re.I
)
_OFF = r"disable|deactivate|uncheck|untick|mute|silence|hide|no more|stop(?! playing| (?:the )?game)"
_SETTING = r"difficulty|language|resolution|theme|size|speed|quality|layout"
_SWITCH, _CHOOSE = GoalKind.SWITCH, GoalKind.CHOOSE
_FORMS = (
    (_SWITCH, r"(?:turn|switch|toggle|put) (?P<value>on|off) (?P<subject>.+)"),
    (_SWITCH, r"(?:turn|switch|toggle|set|put) (?P<subject>.+?) (?:to |back )?(?P<value>on|off)"),
    (_SWITCH, r"(?P<on>enable|activate|tick|unmute|allow) (?P<subject>.+)"),
    (_SWITCH, rf"(?P<off>{_OFF}) (?P<subject>.+)"),
    (_SWITCH, r"toggle (?P<subject>.+)"),
    (_CHOOSE, r"(?:set|change|switch|rename|adjust|put) (?P<subject>.+?)(?: from .+)? to (?P<value>.+)"),
    (_CHOOSE, r"(?:use|choose|select|pick) (?P<value>.+?) (?:as|for) (?P<subject>.+)"),
    (_SWITCH, r"(?P<subject>(?!go |log |play |carry )\w+(?: \w+)?) (?P<value>on|off)"),
    (_SWITCH, r"(?:make (?:it|the game)|go|(?:switch|change) to|play in|use) "
              r"(?P<on>)(?P<subject>full ?screen)(?: mode)?"),
    (_CHOOSE, rf"(?:set|make) (?P<subject>(?:the )?{_SETTING}) (?P<value>.+)"),
    (_CHOOSE, rf"(?:use|choose|select|pick|switch to) (?:the )?(?P<value>.+) (?P<subject>{_SETTING})"),
    (_CHOOSE, r"(?:switch to|change to|use) (?P<value>.+)"),
    (GoalKind.DO, r"(?P<subject>save\b.*?) (?:as|under the name) (?P<value>.+)"),
    (GoalKind.SEE, r"(?:open|show|view|see|display|read|find|visit|check|bring up|look at"
                   r"|(?:go|get|navigate) to)(?: me)? (?P<subject>.+)"),
)  # fmt: skip


def negation(goal: str) -> str | None:
    """The words with which a goal says what must not happen. A label or a value may have such words."""
    for subgoal in subgoals(goal):
        said = _QUOTED.sub("", subgoal.subject if subgoal.changes_setting else subgoal.text)
        for found in () if subgoal.intent else _NEGATION.finditer(said):
            is_label = found[0].istitle() or found[0][:2] in ("Do", "No")
            if not (is_label and (found.start() > 0 or subgoal.changes_setting)):
                return said[found.start() :].strip()
    return None


def wishes(notes: str) -> str:
    """The notes without the sentences that say what not to do."""
    return " ".join(part for part in re.split(r"(?<=[.;!?\n])\s*", notes) if not _NEGATION.search(part))


def clauses(goal: str) -> list[str]:
    return [part.strip() for clause in _THEN.split(goal) for part in _AND.split(clause) if words(part)]


def written_steps(goal: str) -> list[str] | None:
    """The goal's clauses, if each is an intent."""
    parts = [part for part in _THEN.split(goal) if part.strip()]
    return parts if all(_as_intent(part) for part in parts) and len(parts) == len(clauses(goal)) else None


def subgoals(goal: str) -> list[Subgoal]:
    return [_read(" ".join(_POLITE.sub("", clause).split()) or clause) for clause in clauses(goal)]


def _read(clause: str) -> Subgoal:
    if intent := _as_intent(clause):
        return Subgoal(clause, GoalKind.STEP, clause, intent=intent)
    clause = "mute the sound" if clause.casefold() == "mute" else clause
    for aim, pattern in _FORMS:
        said = clause if aim in (GoalKind.SEE, GoalKind.DO) else _WHERE.sub("", clause)
        if found := re.fullmatch(pattern, said, re.IGNORECASE):
            parts = {name: part for name, part in found.groupdict().items() if part is not None}
            value = next((state for state in ("on", "off") if state in parts), parts.get("value", ""))
            value = value.casefold() if aim is GoalKind.SWITCH else value.strip("\"'")
            return Subgoal(clause, aim, parts.get("subject", ""), value)
    return Subgoal(clause, GoalKind.DO, clause)


def _as_intent(clause: str) -> Intent | None:
    """As a goal, `set A to B` has its setting searched for."""
    try:
        intent = parse_intent(clause)
    except ValueError:
        return None
    return None if intent.verb is Verb.SET else intent
