"""Reads a goal as a row of subgoals."""

import re
from dataclasses import dataclass
from enum import StrEnum

from agentd.actuation.hazards import is_hazard
from agentd.agent.validator.readback import Wish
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

    @property
    def may_be_a_switch(self) -> bool:
        """As "show the grid" does, unlike "open the map"."""
        return self.aim is GoalKind.SEE and bool(
            re.match(r"(show|see|display) (?!me )", self.text.casefold())
        )


_OUTSIDE_QUOTES = r'(?=(?:[^"]*"[^"]*")*[^"]*$)'
_THEN = re.compile(rf"\s*(?:;|,?\s+and then\s|,?\s+then\s)\s*{_OUTSIDE_QUOTES}", re.IGNORECASE)
# "and" parts two clauses only before a verb: "Save and Quit" may be one label, so the verb is in lower case.
_AND = re.compile(
    r",?\s+and\s+(?=(?:turn|switch|set|change|enable|disable|mute|open|show|start|play|choose|select|save"
    rf"|load|quit|exit|close|go|make|apply|return|click|press)\b){_OUTSIDE_QUOTES}"
)
_WANT = r"i(?: want| need| would like|['’]d like| prefer)"
_POLITE = re.compile(
    rf"^(?:(?:please,?|(?:can|could|would) (?:you|i|we)|{_WANT}(?: you)? to|try to|let['’]?s|just)\s+)+"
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
_SETTING = r"difficulty|language|resolution|theme|size|speed|quality|layout|type|skin|currency|font"
_MORE = "louder|faster|bigger|larger|brighter|higher"
_LESS = "quieter|softer|slower|smaller|darker|lower"
# How people put a goal, and how it is put in the forms below.
_SAYINGS = (
    (r"(?P<verb>mute|unmute|silence)(?: it| the game| everything| all)?", r"\g<verb> the sound"),
    # Who does not want the music off, muted or to stop has not asked for silence.
    (r"(?:i (?:don['’]?t|do not) (?:want|need|like)(?: to (?:see|hear))?(?: any)?"
     r"(?!.* too? |.* (?:on|off|\w+[^e]ed)$)|get rid of)"
     r" (?!to |an? )(.+)", r"turn off \1"),
    (rf"(?:{_WANT}|give me) (?:an?|another) ((?:\w+ )*game\b.*)", r"start a \1"),
    (rf"{_WANT} (.+?)(?: to be| turned| switched)* (on|off)", r"turn \2 \1"),
    (rf"{_WANT} (.+?)(?: to be)? (en|dis)abled", r"\2able \1"),
    (r"(.+) should be (.+)", r"set \1 to \2"),
    (rf"{_WANT} (.+?) (?:to be set to|set to|to be|at) (.+)", r"set \1 to \2"),
    (rf"(?:{_WANT}|give me|use) (\d+%?) ([^\W\d].+)", r"set \2 to \1"),
    (rf"{_WANT} (.+ (?:{_SETTING}))", r"use \1"),
    (rf"{_WANT} (it .+|.+ (?:{_MORE}|{_LESS}))", r"make \1"),
    (rf"{_WANT} no (.+)", r"turn off \1"),
    (rf"{_WANT} (?!to |an? )(.+)", r"turn on \1"),
    (r"(?:make (?:it|the game)|switch to|use) windowed(?: mode)?", "turn off fullscreen"),
    (r"make (?:it|the game) ((?:very )?(?:easy|normal|medium|hard))", r"set the difficulty to \1"),
    (r"make (?:it|the game) (louder|quieter)", r"make the volume \1"),
    (r"(?:turn|bring) (?:up |down )?(.+?)(?: up| down)? to (.+)", r"set \1 to \2"),
    (r"(?:raise|increase|lower|decrease|reduce) (.+?)(?: from .+)? to (.+)", r"set \1 to \2"),
    (r"turn (.+) all the way up|max out (.+)", r"set \1\2 to max"),
    (r"turn (.+) all the way down", r"set \1 to min"),
    (rf"turn up (.+)|turn (.+) up|(?:raise|increase) (.+)|make (?!it )(.+) (?:{_MORE})",
     r"set \1\2\3\4 to more"),
    (rf"turn down (.+)|turn (.+) down|(?:lower|decrease|reduce) (.+)|make (?!it )(.+) (?:{_LESS})",
     r"set \1\2\3\4 to less"),
    (r"make ((?:the|my) (?!game ).+) (\S+)", r"set \1 to \2"),
)  # fmt: skip
_FEAT = re.compile(
    r"(?:win|beat|defeat|survive|kill|(?:score|earn|get|reach|collect)\b\D*\d|get .*high ?score"
    r"|(?:finish|complete|clear) (?:the |this |a )?(?:\w+ )?(?:level|game|race|board|puzzle)\b)(?![^\W\d]).*"
    r"|(?:play|keep|go on)\b.*\b(?:until|for \d+ (?:sec|min|hour)).*",
    re.IGNORECASE,
)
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
    (_CHOOSE, rf"(?:use|choose|select|pick|switch to) (?:the )?(?P<value>.+?) "
              rf"(?P<subject>(?:game )?(?:{_SETTING}))"),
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
    if not all(
        part.subject and (part.aim is GoalKind.SEE or (part.changes_setting and part.value)) for part in ends
    ):
        return []
    return [Wish(p.subject, "on" if p.may_be_a_switch else p.value, p.aim is GoalKind.SEE) for p in ends]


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
    for pattern, plainly in _SAYINGS:
        # "I don't want my save deleted" must not become a search for Delete save.
        if (found := re.fullmatch(pattern, clause, re.IGNORECASE)) and not _names_a_deed(found, plainly):
            clause = found.expand(plainly)
    for aim, pattern in _FORMS:
        said = clause if aim in (GoalKind.SEE, GoalKind.DO) else _WHERE.sub("", clause)
        if found := re.fullmatch(pattern, said, re.IGNORECASE):
            parts = {name: part for name, part in found.groupdict().items() if part is not None}
            value = next((state for state in ("on", "off") if state in parts), parts.get("value", ""))
            value = value.casefold() if aim is GoalKind.SWITCH else value.strip("\"'")
            return Subgoal(clause, aim, parts.get("subject", ""), value)
    return Subgoal(clause, GoalKind.DO, clause)


def _names_a_deed(found: re.Match[str], plainly: str) -> bool:
    said = words(" ".join(found.groups("")))
    return plainly.startswith("turn") and any(
        is_hazard(re.sub(ending, "", word)) for ending in ("$", "d$", "ed$") for word in said
    )


def _as_intent(clause: str) -> Intent | None:
    """As a goal, `set A to B` has its setting searched for."""
    try:
        intent = parse_intent(clause)
    except ValueError:
        return None
    return None if intent.verb is Verb.SET else intent
