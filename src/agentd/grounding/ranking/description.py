"""Reads a description of a target. Any word could be part of a label, so there are several readings."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from agentd.grounding.ranking import vocabulary
from agentd.grounding.ranking.vocabulary import Relation, Role

MAX_CHARACTERS = 300
MAX_SPLITS = 4

Place = tuple[float | None, float | None]
"""A side or corner of the window, as fractions; None where it does not matter."""


@dataclass(frozen=True)
class Reading:
    name: str
    """The words that would be the label."""
    role: Role | None = None
    relation: Relation | None = None
    anchor: str = ""
    """The description of the neighbour or container that the relation is to."""
    place: Place | None = None
    ordinal: int | None = None
    """An index into the repeats of a label; negative from the end."""
    speculative: bool = False
    """Words that may matter were dropped, so only the whole label will do."""
    in_quotes: bool = False

    @property
    def nameless(self) -> bool:
        """It gives only a kind of control: "the toggle"."""
        return self.name.islower() and not self.in_quotes and bool(vocabulary.ROLE_ONLY.fullmatch(self.name))


@dataclass(frozen=True)
class Description:
    text: str
    readings: tuple[Reading, ...]
    core: Reading
    """The likeliest reading, where the screen gives no hint."""
    quotes_label: bool
    """It gives a label word for word, rather than saying what the target is for."""
    closes: str | None
    """If it asks for a close X: the words for the window, perhaps none."""


def parse(text: str) -> Description:
    text = " ".join(text[:MAX_CHARACTERS].split())
    readings: list[Reading] = []
    cores: list[Reading] = []
    for split in _splits(text):
        peeled = list(_peel(split))
        cores.append([reading for reading in peeled if not reading.speculative][-1])
        readings += [*peeled, *_guesses(cores[-1], text)]
    core = cores[1] if len(cores) > 1 else cores[0]
    closes = vocabulary.CLOSES.fullmatch(text)
    window = None if closes is None else closes["window"] or closes["object"] or ""
    return Description(text, tuple(dict.fromkeys(readings)), core, _quotes_label(core, text), window)


def _splits(text: str) -> Iterator[Reading]:
    """The whole text, then each way to part it into a target and where that is."""
    yield Reading(text)
    masked = vocabulary.QUOTED.sub(lambda found: "_" * len(found[0]), text)
    if clause := vocabulary.CLAUSE.search(masked):
        head = text[: clause.start("joint")]
        if vocabulary.ARTICLE.match(head) and not vocabulary.RELATION.search(head):
            yield Reading(head, relation=Relation.IN, anchor=text[clause.end() :].removesuffix(")"))
    for found in list(vocabulary.RELATION.finditer(masked))[:MAX_SPLITS]:
        head, tail = text[: found.start()].rstrip(" ,("), text[found.end() :].rstrip(".)")
        relation = Relation(found.lastgroup or "")
        if vocabulary.VERB.fullmatch(f"{head} {found[0].strip()} "):
            continue
        if relation is Relation.IN and (place := vocabulary.PLACE_PHRASE.fullmatch(tail)):
            yield Reading(head, place=_place(place["place"]))
        elif relation not in (Relation.IN, Relation.FOR) or _is_setting(head, tail, relation):
            in_row = relation is Relation.IN and vocabulary.ROW.search(tail)
            yield Reading(head, relation=Relation.FOR if in_row else relation, anchor=tail)


def _is_setting(head: str, tail: str, relation: Relation) -> bool:
    """Tells "OK in the dialog" from "Pause on focus loss"."""
    if vocabulary.ROLE_LAST.search(head) or vocabulary.QUOTED.search(head):
        return True
    if relation is Relation.FOR:
        # It counts only if that label is there too.
        return tail[:1].isupper() or (head[:1].isupper() and bool(vocabulary.NUMBERED.fullmatch(tail)))
    return bool(vocabulary.CONTAINER.search(tail))


def _peel(reading: Reading) -> Iterator[Reading]:
    """The reading, and what remains as each layer of words around the label comes off."""
    yield reading
    if quoted := vocabulary.QUOTED.search(reading.name):
        relation = vocabulary.RELATION.search(reading.name, 0, quoted.start())
        if relation and relation.lastgroup not in (Relation.FOR, Relation.IN):
            return  # the quotes hold its neighbour
        around = list(_peel(replace(reading, name=reading.name.replace(quoted[0], "_"))))[-1]
        yield replace(around, name=quoted[0][1:-1], in_quotes=True, speculative=False)
        return
    first = True
    while peeled := _peel_front(reading, first) or _peel_back(reading):
        reading, first = peeled, False
        yield reading
    if found := vocabulary.ROLE_ONLY.fullmatch(reading.name):
        yield replace(reading, role=Role(found.lastgroup or ""))


def _peel_front(reading: Reading, first: bool) -> Reading | None:
    for pattern in vocabulary.FRONT:
        found = pattern.match(reading.name)
        if not found or found.end() == len(reading.name):
            continue
        word, rest = found[0].strip().lower(), reading.name[found.end() :]
        # A capital marks a word as part of the label, unless it merely starts a sentence.
        starts_sentence = first and (pattern is vocabulary.ARTICLE or vocabulary.ARTICLE.match(rest))
        if found[0][0].isupper() and not starts_sentence:
            if not (first and (word in vocabulary.POINTING or pattern is vocabulary.ROLE_FIRST)):
                return None
            reading = replace(reading, speculative=True)
        if pattern is vocabulary.ORDINAL:
            return replace(reading, name=rest, ordinal=vocabulary.ORDINALS[word])
        if pattern is vocabulary.PLACE:
            return replace(reading, name=rest, place=_place(word))
        if pattern is vocabulary.ROLE_FIRST:
            return replace(reading, name=rest, role=Role(found.lastgroup or ""))
        return replace(reading, name=rest)
    return None


def _peel_back(reading: Reading) -> Reading | None:
    found = vocabulary.ROLE_LAST.search(reading.name)
    if not found or not found.start() or vocabulary.ROLE_ONLY.fullmatch(reading.name):
        return None
    if reading.role is Role.LINK:
        return None  # a link's words are ordinary ones, in a sentence
    capital = found[0].strip()[0].isupper()
    if capital and reading.role:
        return None
    role = Role(found.lastgroup or "") if reading.role in (None, Role.BUTTON, Role.ITEM) else reading.role
    name = reading.name[: found.start()]
    return replace(reading, name=name, role=role, speculative=reading.speculative or capital)


def _guesses(core: Reading, text: str) -> Iterator[Reading]:
    """Labels among words that the vocabulary lacks: "the Oslo harbour", "set the money to Euro"."""
    if core.in_quotes or _has_own_relation(core.name):
        return
    guess = replace(core, speculative=True)
    if symbol := vocabulary.SYMBOLS.get(core.name.lower()):
        yield replace(guess, name=symbol)
    parts = core.name.split()
    capitals = [i for i, word in enumerate(parts) if word[0].isupper() or word[0].isdigit()]
    if not capitals:
        return
    if capitals[0] > 0:
        yield replace(guess, name=" ".join(parts[capitals[0] :]))
    category = capitals[-1] < len(parts) - 1 and vocabulary.CATEGORY.fullmatch(parts[-1])
    noun_follows = category or (core.role is None and capitals[-1] == len(parts) - 2)
    if noun_follows and not text.startswith(core.name):
        yield replace(guess, name=" ".join(parts[capitals[0] : -1]))


def _has_own_relation(name: str) -> bool:
    """True of "toggle right of VSync", but not of "Hall of Fame"."""
    return any(
        name[: found.start()].islower() or found.lastgroup not in (Relation.FOR, Relation.IN)
        for found in vocabulary.RELATION.finditer(name)
    )


def _quotes_label(core: Reading, text: str) -> bool:
    name = core.name
    if core.in_quotes or not name or (not name[0].islower() and not name[0].isupper()):
        return True
    if name[0].islower():
        return False
    first, _, others = name.partition(" ")
    if first.isupper() and others.islower() and not core.role:
        return False  # an acronym has capitals anywhere: "show the FPS counter"
    if core.role or not text.startswith(name):
        return True
    # The first capital may only start a sentence: "Leave the program".
    rest = [word for word in others.replace(" I ", " ").split() if word not in vocabulary.FUNCTION_WORDS]
    capitals = sum(not word[0].islower() for word in rest)
    return " " not in name or name.endswith(("...", "…")) or (capitals > 0 and 2 * capitals >= len(rest))


def _place(words: str) -> Place:
    words = words.lower()
    middle = 0.5 if re.search("cent|middle", words) else None
    x = 0.0 if "left" in words else 1.0 if "right" in words else middle
    y = 0.0 if re.search("top|upper", words) else 1.0 if re.search("bottom|lower", words) else middle
    return x, y
