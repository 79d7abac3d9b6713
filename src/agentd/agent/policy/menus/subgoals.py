"""Reads a goal as a row of subgoals."""

import re
from dataclasses import dataclass, replace
from enum import StrEnum

from agentd.actuation.hazards import is_hazard
from agentd.agent.policy.menus.labels import is_deed
from agentd.agent.policy.menus.relevance import starts_play
from agentd.agent.policy.menus.sayings import SETTING, WANT, plainly
from agentd.agent.validator.readback import Wish
from agentd.config.intents import Intent, Verb, parse_intent
from agentd.perception.rows.wording import is_specific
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
    whole: str = ""
    """The list that the subject is from. That may be one label after all, as Drag and drop is."""

    @property
    def changes_setting(self) -> bool:
        return self.aim in (GoalKind.SWITCH, GoalKind.CHOOSE)

    @property
    def may_be_a_switch(self) -> bool:
        """As "show the grid" does, unlike "open the map"."""
        return self.aim is GoalKind.SEE and bool(
            re.match(r"(show|see|display) (?!me )", self.text.casefold())
        )

    @property
    def may_be_a_checkbox(self) -> bool:
        """Many a checkbox is worded as a command, such as Animate water. End turn is done only once."""
        verb = next(iter(words(self.text)), "")
        is_done_once = is_deed(verb) or starts_play(verb) or is_hazard(self.text)
        return self.aim is GoalKind.DO and is_specific(self.text) and not is_done_once


_OUTSIDE_QUOTES = r'(?=(?:[^"]*"[^"]*")*[^"]*$)'
_THEN = re.compile(rf"\s*(?:;|,?\s+and then\s|,?\s+then\s)\s*{_OUTSIDE_QUOTES}", re.IGNORECASE)
# "and" parts two clauses only before a verb: "Save and Quit" may be one label, so the verb is in lower case.
_AND = re.compile(
    r",?\s+and\s+(?=(?:turn|switch|set|change|enable|disable|mute|open|show|start|play|choose|select|save"
    rf"|load|quit|exit|close|go|make|apply|return|click|press)\b){_OUTSIDE_QUOTES}"
)
_LISTED = re.compile(rf"(?:,? and|,) (?:also )?{_OUTSIDE_QUOTES}", re.IGNORECASE)
# The verb of "set the music to 20% and the sound to 50%" serves both.
_ONE_VERB = re.compile(
    rf"((?:please )?(?:set|change|turn|switch|{WANT})) (.+? (?:to \S.*?|on|off))"
    r"(?:,? and|,) (.+ (?:to \S.*|on|off)\.?)",
    re.IGNORECASE,
)
_POLITE = re.compile(
    rf"^(?:(?:please,?|(?:can|could|would) (?:you|i|we)|{WANT}(?: you)? to|try to|let['’]?s|just)\s+)+"
    r"|^let me\s+|,?\s+(?:please|for me)[.!?]?$|[.!?]$",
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
_FEAT = re.compile(
    r"(?:win|beat|defeat|survive|kill|(?:score|earn|get|reach|collect)\b\D*\d|get .*high ?score"
    r"|(?:finish|complete|clear) (?:the |this |a )?(?:\w+ )?(?:level|game|race|board|puzzle)\b)(?![^\W\d]).*"
    r"|(?:play|keep|go on)\b.*\b(?:until|for \d+ (?:sec|min|hour)).*",
    re.IGNORECASE,
)
_SWITCH, _CHOOSE = GoalKind.SWITCH, GoalKind.CHOOSE
_FORMS = (
    (_SWITCH, r"(?:turn|switch|toggle|put|shut) (?P<value>on|off) (?P<subject>.+)"),
    (_SWITCH, r"(?:turn|switch|toggle|set|put|shut) (?P<subject>.+?) (?:to |back )?(?P<value>on|off)"),
    (_SWITCH, r"(?P<on>enable|activate|tick|unmute|allow) (?P<subject>.+)"),
    (_SWITCH, rf"(?P<off>{_OFF}) (?P<subject>.+)"),
    (_SWITCH, r"toggle (?P<subject>.+)"),
    (_CHOOSE, r"(?:set|change|switch|rename|adjust|put) (?P<subject>.+?)(?: from .+)? to (?P<value>.+)"),
    (_CHOOSE, r"(?:use|choose|select|pick) (?P<value>.+?) (?:as|for) (?P<subject>.+)"),
    (_SWITCH, r"(?P<subject>(?!go |log |play |carry )\w+(?: \w+)?) (?P<value>on|off)"),
    (_SWITCH, r"(?:make (?:it|the game)|go|(?:switch|change) to|play in|use) "
              r"(?P<on>)(?P<subject>full ?screen)(?: mode)?"),
    (_CHOOSE, rf"(?:set|make) (?P<subject>(?:the )?{SETTING}) (?P<value>.+)"),
    (_CHOOSE, rf"(?:use|choose|select|pick|switch to) (?:the )?(?P<value>.+?) "
              rf"(?P<subject>(?:game )?(?:{SETTING}))"),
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


def feat(goal: str) -> str | None:
    """A part of the goal that takes playing, which no menu can do."""
    deeds = (part.text for part in subgoals(goal) if part.aim is GoalKind.DO)
    return next((text for text in deeds if _FEAT.fullmatch(_QUOTED.sub("", text))), None)


def outcomes(goal: str) -> list[Wish]:
    """What the screen can show of the goal. Empty if any part of it leaves nothing to read back."""
    parts = subgoals(goal)
    means = (GoalKind.STEP, GoalKind.SEE)  # they only lead to the next part
    ends = [part for part in parts[:-1] if part.aim not in means or part.may_be_a_switch] + parts[-1:]
    found = [*filter(None, map(_outcome, ends))]
    return found if len(found) == len(ends) else []


def _outcome(part: Subgoal) -> Wish | None:
    if part.may_be_a_checkbox:
        return Wish(part.text, "on", is_a_command=True)
    if part.subject and part.aim is GoalKind.SEE:
        return Wish(part.subject, "on" if part.may_be_a_switch else part.value, True, part.whole)
    is_readable = part.subject and part.changes_setting and part.value
    return Wish(part.subject, part.value, whole=part.whole) if is_readable else None


def wishes(notes: str) -> str:
    """The notes without the sentences that say what not to do."""
    return " ".join(part for part in re.split(r"(?<=[.;!?\n])\s*", notes) if not _NEGATION.search(part))


def clauses(goal: str) -> list[str]:
    parts = (part.strip() for clause in _THEN.split(goal) for part in _AND.split(clause) if words(part))
    return [clause for part in parts for clause in _with_their_verb(part)]


def written_steps(goal: str) -> list[str] | None:
    """The goal's clauses, if each is an intent."""
    parts = [part for part in _THEN.split(goal) if part.strip()]
    return parts if all(_as_intent(part) for part in parts) and len(parts) == len(clauses(goal)) else None


def subgoals(goal: str) -> list[Subgoal]:
    read = (_read(" ".join(_POLITE.sub("", clause).split()) or clause) for clause in clauses(goal))
    return [part for subgoal in read for part in _each(subgoal)]


def _read(clause: str) -> Subgoal:
    if intent := _as_intent(clause):
        return Subgoal(clause, GoalKind.STEP, clause, intent=intent)
    clause = plainly(clause)
    for aim, pattern in _FORMS:
        said = clause if aim in (GoalKind.SEE, GoalKind.DO) else _WHERE.sub("", clause)
        if found := re.fullmatch(pattern, said, re.IGNORECASE):
            parts = {name: part for name, part in found.groupdict().items() if part is not None}
            value = next((state for state in ("on", "off") if state in parts), parts.get("value", ""))
            value = value.casefold() if aim is GoalKind.SWITCH else value.strip("\"'")
            return Subgoal(clause, aim, parts.get("subject", ""), value)
    return Subgoal(clause, GoalKind.DO, clause)


def _each(subgoal: Subgoal) -> list[Subgoal]:
    """One for each setting that it lists, as "turn off the music and hints" does."""
    names = _LISTED.split(subgoal.subject) if subgoal.changes_setting or subgoal.may_be_a_switch else []
    if len(names) < 2 or not all(words(name) and not is_hazard(words(name)[0]) for name in names):
        return [subgoal]
    whole = subgoal.subject
    return [replace(subgoal, text=subgoal.text.replace(whole, x), subject=x, whole=whole) for x in names]


def _with_their_verb(clause: str) -> list[str]:
    found = None if '"' in clause else _ONE_VERB.fullmatch(clause)
    return [f"{found[1]} {found[2]}", *_with_their_verb(f"{found[1]} {found[3]}")] if found else [clause]


def _as_intent(clause: str) -> Intent | None:
    """As a goal, `set A to B` has its setting searched for."""
    try:
        intent = parse_intent(clause)
    except ValueError:
        return None
    return None if intent.verb is Verb.SET else intent
