"""What to do, in words. An intent can hold neither a place on the screen nor a claim to be done."""

import os
import re
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

from agentd.errors import UsageError
from agentd.tomlfile import suggestion

HIDDEN = "<typed text>"
"""Stands for typed text in all that a run prints or stores."""
SECRET = "AGENTD_SECRET"
"""How a variable's name must begin for a step to type it, so that no config or model can type just any."""
MAX_SECONDS = 86_400
MAX_LOOK = 100_000
MAX_CHARACTERS = 5_000


class Verb(StrEnum):
    CLICK = "click"
    RIGHT_CLICK = "right-click"
    DOUBLE_CLICK = "double-click"
    HOVER = "hover"
    DRAG = "drag"
    SCROLL = "scroll"
    PRESS = "press"
    HOLD = "hold"
    TYPE = "type"
    SET = "set"
    LOOK = "look"
    WAIT = "wait"
    WAIT_FOR = "wait for"
    STEER = "steer"
    """Nobody writes this one. It stands for one or more of `Manoeuvre`."""


class Manoeuvre(StrEnum):
    CATCH = "catch"
    FOLLOW = "follow"
    WALK_TO = "walk to"
    HEAD = "head"
    AVOID = "avoid"
    SHOOT = "shoot"


class Order(NamedTuple):
    """One part of a steering intent."""

    manoeuvre: Manoeuvre
    target: str
    """A description, or the direction to head in."""

    def __str__(self) -> str:
        return f"{self.manoeuvre} {self.target}"


CLICKS = frozenset({Verb.CLICK, Verb.RIGHT_CLICK, Verb.DOUBLE_CLICK})
WAITS = frozenset({Verb.WAIT, Verb.WAIT_FOR})


@dataclass(frozen=True)
class Intent:
    verb: Verb
    targets: tuple[str, ...] = ()
    text: str = ""
    """A key, a control's name, what to type, a setting's value, or the direction of a scroll."""
    seconds: float = 0.0
    motion: tuple[int, int] = (0, 0)
    variable: str = ""
    """The environment variable that holds what to type."""
    orders: tuple[Order, ...] = ()

    @property
    def typed(self) -> str:
        """What a `type` sends."""
        if self.variable and not os.environ.get(self.variable):
            raise UsageError(
                f"A step types the environment variable {self.variable}, which is not set. "
                "Set it to the text, and run again."
            )
        return os.environ[self.variable] if self.variable else self.text

    @property
    def is_long_press(self) -> bool:
        return self.verb is Verb.CLICK and self.seconds > 0

    def __str__(self) -> str:
        match self.verb:
            case Verb.CLICK if self.is_long_press:
                return f"hold {self.targets[0]} for {self.seconds:.10g} s"
            case Verb.DRAG:
                return f"drag {self.targets[0]} to {self.targets[1]}"
            case Verb.SCROLL:
                return f"scroll {self.text}" + "".join(f" on {target}" for target in self.targets)
            case Verb.PRESS:
                return f"press {self.text}"
            case Verb.HOLD:
                return f"hold {self.text} for {self.seconds:.10g} s"
            case Verb.TYPE:
                return f"type ${self.variable}" if self.variable else f'type "{self.text}"'
            case Verb.SET:
                value = f'"{self.text}"' if "to" in self.text.casefold().split() else self.text
                return f"set {self.targets[0]} to {value}"
            case Verb.LOOK:
                time = f" over {self.seconds:.10g} s" if self.seconds else ""
                return f"look {self.motion[0]}, {self.motion[1]}{time}"
            case Verb.WAIT:
                return f"wait {self.seconds:.10g} s"
            case Verb.STEER:
                time = f" for {self.seconds:.10g} s" if self.seconds else ""
                return " and ".join(map(str, self.orders)) + time
            case _:
                return f"{self.verb} {self.targets[0]}"


_TIME = r"(?P<amount>\d+(?:\.\d+)?|\.\d+)\s*(?P<unit>ms|s|secs?|seconds?|mins?|minutes?)"
_QUOTED_OR_PLAIN = r'(?:[^"]|"[^"]*")+'
# Each verb's pattern, and its form for error messages. Timed waits come before `wait for`.
# Spaces are taken possessively, or a long run of them would take cubic time.
_FORMS = {
    Verb.RIGHT_CLICK: (r"right[- ]?click\s++(?:on\s++(?=the\s))?(?P<a>.+)", "right-click TARGET"),
    Verb.DOUBLE_CLICK: (r"double[- ]?click\s++(?:on\s++(?=the\s))?(?P<a>.+)", "double-click TARGET"),
    Verb.CLICK: (r"click\s++(?:on\s++(?=the\s))?(?P<a>.+)", "click TARGET"),
    Verb.HOVER: (r"hover\s++(?:(?-i:over)\s++)?(?P<a>.+)", "hover TARGET"),
    Verb.DRAG: (
        rf"drag\s++(?P<a>{_QUOTED_OR_PLAIN})\s++(?:on)?to\s++(?P<b>{_QUOTED_OR_PLAIN})",
        "drag A to B",
    ),
    Verb.SCROLL: (
        r"scroll\s++(?P<way>up|down|left|right)(?:\s++(?:on|in|over)\s++(?P<a>.+))?",
        "scroll up|down|left|right [on A]",
    ),
    Verb.PRESS: (r"press\s++(?P<text>.+)", "press KEY"),
    Verb.HOLD: (rf"hold\s++(?P<text>.+?)\s++for\s++{_TIME}", "hold KEY for N s, or hold TARGET for N s"),
    Verb.TYPE: (
        rf"type\s++(?:(?P<quote>[\"'])(?P<text>.+)(?P=quote)|\$(?P<variable>(?-i:{SECRET})\w*))",
        f'type "text" or type ${SECRET}_NAME',
    ),
    Verb.SET: (
        rf'set\s++(?P<a>{_QUOTED_OR_PLAIN})(?<=\S)\s++to\s++(?P<quote>"?)(?P<text>[^"]+)(?P=quote)',
        "set SETTING to VALUE",
    ),
    Verb.LOOK: (
        rf"look\s++(?P<dx>[-+]?\d{{1,9}})\s*,\s*(?P<dy>[-+]?\d{{1,9}})(?:\s++over\s++{_TIME})?",
        "look DX, DY [over N s]",
    ),
    Verb.WAIT: (rf"wait\s++(?:for\s++)?{_TIME}", "wait N s"),
    Verb.WAIT_FOR: (r"wait\s++for\s++(?P<a>.+)", "wait for TARGET"),
}
_MANOEUVRE = "|".join(Manoeuvre).replace(" ", r"\s++")
_ORDER = re.compile(
    rf"(?P<verb>{_MANOEUVRE})\s++(?:(?<=shoot )at\s++)?(?P<target>.+)", re.IGNORECASE | re.DOTALL
)
_NEXT_ORDER = re.compile(rf"(?:,\s*+(?:and\s++)?|(?<=\S)\s++and\s++)(?=(?:{_MANOEUVRE})\s)", re.IGNORECASE)
_DURATION = re.compile(rf"(?<=\S)\s++for\s++{_TIME}$", re.IGNORECASE)
_WAYS = ("left", "right", "up", "down")
_MOST_ORDERS = 8
_COORDINATES = re.compile(
    r"(at\s+)?\(\s*\d+\s*,\s*\d+\s*\)|(at\s+)?\d+\s*,\s+\d+|at\s+\d+,\d+", re.IGNORECASE
)


def parse_intent(words: str) -> Intent:
    """Raises ValueError with the form that was expected."""
    words = words.strip()
    if len(words) > MAX_CHARACTERS:
        raise ValueError(f"an intent has at most {MAX_CHARACTERS:,} characters. Split it into several.")
    for verb, (pattern, _) in _FORMS.items():
        if found := re.fullmatch(pattern, words, re.IGNORECASE | re.DOTALL):
            return _build(verb, {name: part for name, part in found.groupdict().items() if part is not None})
    if _ORDER.fullmatch(words):
        return _steering(words.rstrip(".!"))
    first = words.split()[0].casefold() if words else ""
    forms = [form for verb, (_, form) in _FORMS.items() if verb.split()[0] == first]
    if forms:
        quotes = ", with straight quotes for the curly ones" if re.search("[“”‘’„]", words) else ""
        raise ValueError(f"cannot understand '{words}'. Write it as: {' or '.join(forms)}{quotes}.")
    verbs = [str(verb) for verb in (*Verb, *Manoeuvre) if verb is not Verb.STEER]
    if incomplete := next((verb for verb in Manoeuvre if verb.split()[0] == first), None):
        raise ValueError(f"cannot understand '{words}'. Write it as: {incomplete} TARGET [for N s].")
    hint = suggestion(first, verbs) or f" Begin with one of: {', '.join(verbs)}."
    raise ValueError(f"'{words}' does not begin with a verb that agentd knows.{hint}")


def _build(verb: Verb, parts: dict[str, str]) -> Intent:
    targets = tuple(parts[name].strip() for name in "ab" if name in parts)
    for target in targets:
        if not target or _COORDINATES.fullmatch(target):
            raise ValueError(f"'{target}' is no description. Say in words what to {verb}, not where.")
    if verb in (Verb.TYPE, Verb.SET) and HIDDEN in parts.get("text", ""):
        raise ValueError(f"a run does not print what it typed. Put your text in place of {HIDDEN}.")
    motion = int(parts.get("dx", 0)), int(parts.get("dy", 0))
    if max(map(abs, motion)) > MAX_LOOK:
        raise ValueError(f"a look moves by at most {MAX_LOOK:,} counts. Split it into several.")
    text = parts.get("text", parts.get("way", "").lower())
    return Intent(verb, targets, text, _seconds(parts), motion, parts.get("variable", ""))


def _steering(words: str) -> Intent:
    time = _DURATION.search(words)
    orders = tuple(_order(part) for part in _NEXT_ORDER.split(words[: time.start()] if time else words))
    if len(orders) > _MOST_ORDERS:
        raise ValueError(f"at most {_MOST_ORDERS} steering verbs can be joined. Leave some out.")
    if time and not _seconds(time.groupdict()):
        raise ValueError("steering cannot last 0 s. Give it a time, or leave that out.")
    return Intent(Verb.STEER, seconds=_seconds(time.groupdict()) if time else 0.0, orders=orders)


def _order(words: str) -> Order:
    if not (found := _ORDER.fullmatch(words)):
        raise ValueError(f"'{words}' has no target. Say in words what to {words}.")
    manoeuvre, target = Manoeuvre(" ".join(found["verb"].lower().split())), " ".join(found["target"].split())
    if _COORDINATES.fullmatch(target):
        raise ValueError(f"'{target}' is no description. Say in words what to {manoeuvre}, not where.")
    if manoeuvre is Manoeuvre.HEAD and (target := target.lower()) not in _WAYS:
        raise ValueError(f"cannot understand '{words}'. Write it as: head {'|'.join(_WAYS)}.")
    return Order(manoeuvre, target)


def _seconds(parts: dict[str, str]) -> float:
    unit = parts.get("unit", "s").lower()
    scale = 0.001 if unit == "ms" else 60 if unit.startswith("m") else 1
    seconds = round(float(parts.get("amount", 0)) * scale, 3)
    if seconds > MAX_SECONDS:
        raise ValueError(f"a step lasts at most {MAX_SECONDS:,} s. Shorten it.")
    return seconds
