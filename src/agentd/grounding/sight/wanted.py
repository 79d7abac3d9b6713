"""Parts a description into what the thing looks like, which a model judges, and where it is."""

import re
from dataclasses import dataclass

from agentd.grounding.ranking import vocabulary
from agentd.grounding.ranking.description import MAX_CHARACTERS, Place
from agentd.grounding.ranking.vocabulary import Relation

_SIDE = (
    r"(?:top|bottom|upper|lower|left|right|middle|cent(?:er|re|ral)|highest|lowest"
    r"|(?:north|south)?(?:west|east)(?:ern)?|(?:north|south)(?:ern)?)(?:-?most|-hand)?"
)
_SIDES = rf"(?:very |far )?(?P<side>{_SIDE}(?:[- ]{_SIDE})?)"
_WHOLE = r"the (?:screen|window|map|board|picture|level|world|grid)"
_COUNT = r"(?:two|three|four|five|six)"
_IN_FRONT = re.compile(rf"{_SIDES} (?!arrow|click)(?:(?:one )?of the (?:{_COUNT} )?)?", re.IGNORECASE)
_BEHIND = re.compile(
    r",? (?:that is |which is )?(?:(?:in|at|on|to|near|by|from)|(?:f[ua]rthest|nearest|closest)(?: to)?)"
    rf"(?: the)? {_SIDES}(?: (?:corner|side|edge|half|part|end|row))?(?: of {_WHOLE})?$",
    re.IGNORECASE,
)
_ANYWHERE = re.compile(rf" (?:on|in) {_WHOLE}$", re.IGNORECASE)
_NEIGHBOURS = {
    Relation.RIGHT: r"(?:(?:to|on|at) the )?(?:right|east) of",
    Relation.LEFT: r"(?:(?:to|on|at) the )?(?:left|west) of",
    Relation.ABOVE: r"above|(?:to the )?north of|on top of",
    Relation.BELOW: r"under(?:neath)?|below|beneath|(?:to the )?south of",
    Relation.BESIDE: r"next to|beside|near|adjacent to|between|(?:nearest|closest|close)(?: to)?",
}
_NEIGHBOUR = re.compile(
    rf" (?:just |directly |immediately )?(?:{'|'.join(f'(?P<{n}>{p})' for n, p in _NEIGHBOURS.items())}) ",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Wanted:
    look: str
    """Without its article."""
    place: Place | None = None
    ordinal: int | None = None
    """Counted from `place`, or else in reading order."""
    relation: Relation | None = None
    anchor: str = ""


def wanted(description: str) -> Wanted:
    text = " ".join(description[:MAX_CHARACTERS].split()).rstrip(".")
    text = _without(vocabulary.ARTICLE, _without(vocabulary.VERB, text))
    place = ordinal = relation = None
    anchor = ""
    behind = _BEHIND.search(text)
    if (found := _NEIGHBOUR.search(text)) and not (behind and behind.start() <= found.start()):
        text, relation, anchor = text[: found.start()], Relation(found.lastgroup or ""), text[found.end() :]
    text = _ANYWHERE.sub("", text)
    if found := _BEHIND.search(text):
        text, place = text[: found.start()], _place(found["side"])
    if found := vocabulary.ORDINAL.match(text):
        text, ordinal = text[found.end() :], vocabulary.ORDINALS[found[0].strip().lower()]
    if found := _IN_FRONT.match(text):
        text, place = text[found.end() :], _place(found["side"])
    return Wanted(text, place, ordinal, relation, anchor)


def _without(start: re.Pattern[str], text: str) -> str:
    return text[found.end() :] if (found := start.match(text)) else text


def _place(words: str) -> Place:
    def says(pattern: str) -> bool:
        return bool(re.search(pattern, words, re.IGNORECASE))

    middle = 0.5 if says("cent|middle") else None
    x = 0.0 if says(r"left|(?<!lo)west") else 1.0 if says("right|east") else middle
    y = 0.0 if says("top|upper|high|north") else 1.0 if says("bottom|low|south") else middle
    return x, y
