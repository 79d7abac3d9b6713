"""Whether a label names a setting, and whether it shows a value. It goes by spelling, never by meaning."""

import re
from collections.abc import Sequence

from agentd.perception.words import is_misreading, joined, key, tokenize, words

STATES = {
    "on": {"on", "yes", "enabled", "true", "an", "ein", "ja", "oui", "sí", "sim", "activé", "activado"},
    "off": {
        "off",
        "no",
        "disabled",
        "false",
        "none",
        "aus",
        "nein",
        "non",
        "não",
        "désactivé",
        "desactivado",
    },
}
_NO_STATE = frozenset(("turn", "switch", "toggle", "set", "not", "never"))
SWITCH_WORDS = frozenset(
    (
        "show",
        "enable",
        "use",
        "allow",
        "display",
        "mute",
        "disable",
        "hide",
        "stop",
        "play",
        "choose",
        "select",
    )
)
"""They may stand before a setting's name without making it another setting."""
DIRECTIONS = {"more": 1, "less": -1}
"""As values, they count from what the setting is now."""
COUNTS = words("zero one two three four five six seven eight nine ten eleven twelve")
_FILLER = frozenset(("the", "a", "an", "my", "of", "number", "mode", "game", "master", "main", "overall"))
_GRADES = frozenset(
    ("low", "medium", "normal", "high", "ultra", "slow", "fast", "small", "large", "auto", "default")
)
_NEGATED = re.compile(r"(mute|disable|hide|stop|no(?! of)|never|don t|do not)\b")
_NAME_AND_VALUE = re.compile(
    r"(.*?[^\W\d].*?)(?::|<|\s(?=[\d.,x×:% ]+\W*$|(?:on|off|yes|no|enabled|disabled)\W*$))(.*)", re.IGNORECASE
)
_NUMBER = re.compile(r"[<(‹« ]*([-−+]?\d+(?:[.,]\d+)?) ?(%|[^\W\d]*)[^\w%]*")
_BRACKETS = re.compile(r"(?<=\S) ?\((.*?)\)")
_SAME_SHAPE = "cijklmopsuvwxyz"
"""A reading does not tell these letters from their capitals."""
_OTHER_NAMES = (
    ("sound", "audio"),
    ("sound effects", "sfx", "sound fx"),
    ("music", "background music", "bgm"),
    ("vsync", "vertical sync"),
    ("theme", "appearance"),
)
_SCALES = {
    "size": {"tiny", "small", "large", "big", "huge"},
    "difficulty": {"easy", "hard", "beginner", "expert"},
    "speed": {"slow", "fast"},
}
_THE_GAME = frozenset(("game", "board", "map", "level", "grid", "field"))
_ANY_SCREEN = frozenset(("game", "setup", "options", "settings", "preferences", "menu"))
_ENDING = re.compile(r"(?<=...)(?:ing|ed|es|e|s)$")
_SHARES = {
    **dict.fromkeys(("off", "min", "minimum", "lowest", "zero", "0"), 0.0),
    **dict.fromkeys(("half", "halfway", "middle"), 0.5),
    **dict.fromkeys(("max", "maximum", "highest", "full"), 1.0),
}


def split(label: str) -> tuple[str, str]:
    """A label's name and the value that it shows, as in "Music: On" or "Volume 60%"."""
    found = _NAME_AND_VALUE.fullmatch(label)
    if found is None or found[1].count("(") > found[1].count(")"):  # as in "Large (20 x 15)"
        return label.rstrip("; "), ""
    return found[1].strip(), found[2].strip(" <>:")


def state_of(value: str) -> str | None:
    """Neither "Turn off" nor "Not enabled" stands for the state that it ends with."""
    shown = words(value)
    if not _NO_STATE.isdisjoint(shown[:-1]):
        return None
    return next((state for state, names in STATES.items() if names.intersection(shown[-1:])), None)


def number_of(value: str) -> float | None:
    """For a number by itself, with at most a unit."""
    if value.casefold() in COUNTS:
        return float(COUNTS.index(value.casefold()))
    found = _NUMBER.fullmatch(value)
    digits = re.sub(r",(?=\d{3}$)", "", found[1]) if found else None
    return float(digits.replace(",", ".").replace("−", "-")) if digits else None


def share_of(value: str) -> float | None:
    """How far along a slider that value lies, where it says so."""
    number = number_of(value)
    if number is not None and ("%" in value or "percent" in value.casefold()):
        return number / 100
    return _SHARES.get(" ".join(_telling(value)))


def is_value(wanted: str, shown: str) -> bool:
    """Euro (EUR) is Euro. Very Low is not Low, nor is High (off) High."""
    if key(wanted) == key(shown) and number_of(wanted) == number_of(shown):
        return True
    if is_struck_out(shown):
        return False
    return any(_is_just(wanted, part) for part in (_BRACKETS.sub("", shown), *_BRACKETS.findall(shown)))


def is_in_another_case(typed: str, shown: str) -> bool:
    """Plainly so. Some fonts have only capitals, and a game may give each word one."""
    said, read = ("".join(text.split()) for text in (typed, shown))
    if said.lower() != read.lower() or len(said) != len(read) or read.isupper():
        return False
    if said.islower() and (shown.istitle() or shown == shown.capitalize()):
        return False
    return any(a != b and a.lower() not in _SAME_SHAPE for a, b in zip(said, read, strict=True))


def is_struck_out(shown: str) -> bool:
    return any(
        state_of(x) == "off" or _NEGATED.match(x) or x[:2] == "un" for x in _BRACKETS.findall(shown.lower())
    )


def names(subject: str, label: str, heading: str = "") -> bool:
    """Whether the label has the subject's words and no others. Its heading may lend it some."""
    wanted, shown = _name(subject), _name(_BRACKETS.sub(_unless_a_unit, label))
    lacking = [w for w in wanted if not any(_alike([w], [word]) for word in shown)]
    lent = [word for word in _name(heading) if any(_alike([w], [word]) for w in lacking)]
    return bool(wanted and shown) and any(_alike(wanted, said) for said in (shown, lent + shown))


def is_part_of(subject: str, label: str) -> bool:
    """Whether the subject has all of the label's words, so that a heading could lend it the rest."""
    wanted = _name(subject)
    return all(any(_alike([word], [other]) for other in wanted) for word in _name(label))


def is_nameless(label: str) -> bool:
    """A switch with such a label goes by its heading."""
    return label.strip(": ").casefold() in ("enable", "enabled", "active", "activated")


def other_names(subject: str) -> list[str]:
    """What games also call the commonest settings, with or without their "volume"."""
    name = [word for word in _name(subject) if word != "volume"]
    group = next((names for names in _OTHER_NAMES if any(_alike(name, x.split()) for x in names)), ())
    return [other + " volume" * ("volume" in words(subject)) for other in group]


def ends_with(subject: str, label: str) -> bool:
    """Whether the label narrows the subject down by one word, as Image theme does with "theme"."""
    return len(shown := _name(label)) > 1 and _alike(_name(subject), shown[1:])


def is_a_grade(value: str) -> bool:
    """Many settings have such a value."""
    return not _GRADES.isdisjoint(words(value))


def goes_without_saying(subject: str, value: str) -> bool:
    """Whether the value needs no heading: Large by itself is the size of the game, and not of its font."""
    scale = scale_of(value)
    return scale is not None and {*_name(subject)} <= {scale, *_THE_GAME}


def scale_of(value: str) -> str | None:
    """Large is a size, and so is 5x5."""
    if re.fullmatch(r"\d+ ?[x×] ?\d+", value):
        return "size"
    return next((name for name, grades in _SCALES.items() if not grades.isdisjoint(words(value))), None)


def is_any_screen(label: str) -> bool:
    """It names a screen, and says nothing of what is on it."""
    return {*words(label)} <= _ANY_SCREEN


def is_specific(subject: str) -> bool:
    return len(_name(subject)) > 1


def as_labelled(value: str, subject: str, label: str) -> str:
    """To turn the music off, Mute music goes on. For "the fancy piece style", Piece style goes to fancy."""
    rest, _, last = value.rpartition(" ")
    if rest and names(f"{last} {subject}", label):
        value = rest
    is_reversed = is_negated(label) != is_negated(subject)
    return {"on": "off", "off": "on"}.get(state_of(value) or "", value) if is_reversed else value


def is_negated(label: str) -> bool:
    return bool(_NEGATED.match(" ".join(words(label))))


def _is_just(wanted: str, shown: str) -> bool:
    if (number := number_of(wanted)) is not None:
        figures = (text if text.casefold() not in COUNTS else "" for text in (wanted, shown))
        units = [_name(re.sub(r"[\d.,]|percent", "", text)) for text in figures]
        return number == number_of(shown) and (not all(units) or units[0][0][0] == units[1][0][0])
    if len(words(wanted)) == len(words(shown)) == 1 and state_of(wanted):
        return state_of(wanted) == state_of(shown)
    return bool(_telling(wanted)) and joined(_telling(wanted)) == joined(_telling(shown))


def _unless_a_unit(remark: re.Match[str]) -> str:
    return "" if len(key(remark[1])) <= 3 and not remark[1].isdigit() else remark[0]


def _telling(text: str) -> list[str]:
    found = tokenize(text)
    return [_ENDING.sub("", w) if len(w) > 4 and w[-1] == "s" else w for w in found[found[:1] == ["the"] :]]


def _name(text: str) -> list[str]:
    found = tokenize(text.replace("olour", "olor"))
    found = found[1:] if len(found) > 1 and (found[0] in SWITCH_WORDS or found[0] == "no") else found
    return [w for w in found if w not in _FILLER or (len(w) == 1 and w == found[-1])] or found


def _alike(wanted: Sequence[str], shown: Sequence[str]) -> bool:
    """In any order and number, and with look-alike letters mistaken for each other."""
    stems = [[_ENDING.sub("", word) for word in side] for side in (wanted, shown)]
    if joined(list(wanted)) == joined(list(shown)) or sorted(map(key, stems[0])) == sorted(
        map(key, stems[1])
    ):
        return True
    return is_misspelt(" ".join(wanted), " ".join(shown))


def is_misspelt(said: str, read: str) -> bool:
    """A reading of as many letters, with one that looks like the right one."""
    return len(key(said)) == len(key(read)) and is_misreading(tokenize(said), tokenize(read), doubted=False)
