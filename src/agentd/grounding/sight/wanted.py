"""Parts a description into what the thing looks like, which a model judges, and where it is."""

import re
from dataclasses import dataclass

from agentd.grounding.ranking import vocabulary
from agentd.grounding.ranking.description import MAX_CHARACTERS, Place, parse
from agentd.grounding.ranking.vocabulary import Relation
from agentd.perception.words import words

_SIDE = (
    r"(?:top|bottom|upper|lower|left|right|middle|cent(?:er|re|ral)|highest|lowest"
    r"|(?:north|south)?(?:west|east)(?:ern)?|(?:north|south)(?:ern)?)(?:-?most|-hand)?"
)
_SIDES = rf"(?:very |far )?(?P<side>{_SIDE}(?:[- ]{_SIDE})?)"
_WHOLE = r"the (?:screen|window|map|board|picture|level|world|grid)"
_COUNT = r"(?:two|three|four|five|six)"
_IN_FRONT = re.compile(rf"{_SIDES} (?!arrow|click)(?:(?:one )?of the (?:{_COUNT} )?)?", re.IGNORECASE)
_BEHIND = re.compile(
    r",? (?:that is |which is )?(?:(?:in|at|on|to|near|by|from)"
    r"|(?P<most>f[ua]rthest|nearest|closest)(?: to)?)"
    rf"(?: the)? {_SIDES}(?: \w+)?(?: of {_WHOLE})?$",
    re.IGNORECASE,
)
_ANYWHERE = re.compile(rf" (?:on|in) {_WHOLE}$", re.IGNORECASE)
_ON_MAP = re.compile(r" (?:on|in|of) the (?:map|level|world)$", re.IGNORECASE)
_IDLE = re.compile(r" (?:that|which) .*| (?:button|tool|control)\b", re.IGNORECASE)
"""What a thing does is not in its picture, and every button looks like a button."""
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
_CLAUSE = re.compile(r" (?:in|on|at|for|with|to|from) .*", re.IGNORECASE)
_WORDED = re.compile(
    r"\b(?:(?:check|tick|combo|text|input|search) ?(?:box|field)|radio|toggle|slider|drop-?down|selector|tab"
    r"|menu|entry|item|options?|settings?|link|label|text|title|heading|dialog)\b",
    re.IGNORECASE,
)
_DETERMINER = re.compile(r"(?:my|your|our|this|that|any|some|another) ")
_OBJECT = re.compile(rf"\w+ (?:the |an? |{_DETERMINER.pattern})")
"""Its first word is a verb: "sell a gem"."""
MOST_RIVALS = 16
_SETS = {
    r" of (?:heart|spade|club|diamond)s\b": (
        words("ace two three four five six seven eight nine ten jack queen king"),
        words("hearts spades clubs diamonds"),
    ),
    r"\b(?:black|white) (?:pawn|rook|knight|bishop|queen|king)\b": (
        words("pawn rook knight bishop queen king"),
        words("black white"),
    ),
}
"""Things that come in sets of look-alikes, and the words that tell them apart."""


@dataclass(frozen=True)
class Wanted:
    look: str
    """Without its article."""
    place: Place | None = None
    ordinal: int | None = None
    """Counted from `place`, or else in reading order."""
    relation: Relation | None = None
    anchor: str = ""
    compares: bool = False
    """`place` only compares it with its like: the leftmost may stand on the right."""
    on_map: bool = False
    """It is said to be in the game's world, so its portrait in a panel will not do."""

    @property
    def is_plain(self) -> bool:
        """Nothing is said that would pick one of several."""
        placed = self.place or self.relation or self.compares or self.on_map
        return not (placed or self.rivals or _CLAUSE.search(self.look))

    @property
    def rivals(self) -> list[str]:
        """The look with one word changed for another of its set."""
        said = self.look.lower().split()
        return [
            " ".join([*said[:index], other, *said[index + 1 :]])
            for pattern, sets in _SETS.items()
            if re.search(pattern, self.look, re.IGNORECASE)
            for members in sets
            for index, word in enumerate(said)
            if word in members
            for other in members
            if other != word
        ][:MOST_RIVALS]


def is_about_looks(description: str) -> bool:
    """Whether it calls its target a thing, and neither quotes a label nor names a control that has one."""
    text = _without(vocabulary.VERB, " ".join(description.split()))
    if not vocabulary.ARTICLE.match(text) or parse(text).quotes_label:
        return False
    return not _WORDED.search(_CLAUSE.sub("", wanted(text).look))


def with_article(description: str) -> str | None:
    """How it would read if it were about a thing. None if it has an article, or cannot take one."""
    text = _without(vocabulary.VERB, " ".join(description.split()))
    if not text[:1].islower() or vocabulary.ARTICLE.match(text) or _OBJECT.match(text):
        return None
    return f"the {_without(_DETERMINER, text)}"


def wanted(description: str) -> Wanted:
    text = " ".join(description[:MAX_CHARACTERS].split()).rstrip(".")
    text = _without(vocabulary.ARTICLE, _without(vocabulary.VERB, text))
    place = ordinal = relation = None
    anchor, compares = "", False
    behind = _BEHIND.search(text)
    if (found := _NEIGHBOUR.search(text)) and not (behind and behind.start() <= found.start()):
        text, relation, anchor = text[: found.start()], Relation(found.lastgroup or ""), text[found.end() :]
    on_map, text = bool(_ON_MAP.search(text)), _ANYWHERE.sub("", text)
    if found := _BEHIND.search(text):
        text, place, compares = text[: found.start()], _place(found["side"]), bool(found["most"])
    if found := vocabulary.ORDINAL.match(text):
        text, ordinal = text[found.end() :], vocabulary.ORDINALS[found[0].strip().lower()]
    if found := _IN_FRONT.match(text):
        text, place, compares = text[found.end() :], _place(found["side"]), True
    look, compares = _IDLE.sub("", text) or text, compares or ordinal is not None
    return Wanted(look, place, ordinal, relation, anchor, compares, on_map)


def _without(start: re.Pattern[str], text: str) -> str:
    return text[found.end() :] if (found := start.match(text)) else text


def _place(words: str) -> Place:
    def says(pattern: str) -> bool:
        return bool(re.search(pattern, words, re.IGNORECASE))

    middle = 0.5 if says("cent|middle") else None
    x = 0.0 if says(r"left|(?<!lo)west") else 1.0 if says("right|east") else middle
    y = 0.0 if says("top|upper|high|north") else 1.0 if says("bottom|low|south") else middle
    return x, y
