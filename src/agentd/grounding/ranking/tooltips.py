"""Finds the icon that a description means by its tooltip, which is a sentence rather than a label."""

import re
from collections.abc import Sequence

from agentd.grounding.ranking import vocabulary
from agentd.grounding.ranking.description import Description
from agentd.grounding.ranking.meaning import Meaning
from agentd.grounding.ranking.naming import Named
from agentd.perception.observation import Kind, Mark
from agentd.perception.words import words

CONFIDENCE, IN_PASSING = 0.7, 0.55
LEAST_SHARE = 0.33
"""Of a clause. Words that account for less are a passing mention."""
LATER_CLAUSE = 0.6
"""A tooltip gives the icon's main use first."""
MAX_RIVALS = 2
"""Words that more tooltips than this have name none of them."""

_AFTER_FIRST_SENTENCE = re.compile(r"[.!] .*")
_CLAUSE_END = re.compile(r"[,;:()\[\]]| or | [-–—] ")
_AND = re.compile(r" (?:and|then|&|\+) ", re.IGNORECASE)
_DIRECTIONS = frozenset(("in", "out", "on", "off", "up", "down"))
_SHOWING = frozenset(("open", "opens", "show", "shows", "display", "displays", "toggle", "toggles", "use"))
_MAKING = frozenset(("build", "builds", "create", "creates", "place", "start", "starts", "get", "select"))
_EMPTY = (vocabulary.FUNCTION_WORDS | vocabulary.VAGUE_WORDS | _SHOWING | {"s"}) - _DIRECTIONS


def by_tooltip(description: Description, marks: Sequence[Mark], meaning: Meaning) -> Named:
    """The one icon whose tooltip has all the description's words in a clause."""
    core = description.core
    wanted = _telling(core.name)
    if core.nameless or not set(wanted) - _DIRECTIONS:
        return Named()
    is_label = description.quotes_label and core.role is not vocabulary.Role.PICTURE
    scores = {mark: _fit(wanted, mark.text, meaning, is_label) for mark in marks if is_tooltip(mark)}
    rivals = sorted((mark for mark in scores if scores[mark]), key=lambda mark: -scores[mark])
    if not rivals or len(rivals) > MAX_RIVALS or (len(rivals) > 1 and scores[rivals[0]] == scores[rivals[1]]):
        return Named()
    fit = scores[rivals[0]]
    return Named((rivals[0],), CONFIDENCE if fit >= LEAST_SHARE else IN_PASSING, literal=fit == 1)


def is_tooltip(mark: Mark) -> bool:
    return mark.kind is Kind.ICON and bool(mark.text)


def is_sibling(phrase: str, tooltip: str, meaning: Meaning) -> bool:
    """It has some of the words but not all. One toolbar's tooltips are close in meaning, so that is a no."""
    said, wanted = words(tooltip), set(words(phrase)) - vocabulary.FUNCTION_WORDS
    lacking = {word for word in wanted if not any(meaning.alike(word, other) for other in said)}
    return lacking != wanted and bool(lacking - _EMPTY)


def _fit(wanted: list[str], tooltip: str, meaning: Meaning, is_label: bool) -> float:
    """From 0 to 1: how much of its best clause the words account for."""
    clauses = _CLAUSE_END.split(_AFTER_FIRST_SENTENCE.sub("", tooltip))
    first, *later = (_share(wanted, clause, meaning, is_label) for clause in clauses)
    return max([first, *(LATER_CLAUSE * share for share in later)])


def _share(wanted: list[str], clause: str, meaning: Meaning, is_label: bool) -> float:
    action = next(iter(words(clause)), "")
    names_action = any(meaning.alike(word, action) for word in wanted)
    said = _telling(clause if names_action else clause.partition(" for ")[0])
    has_all = all(any(meaning.alike(word, other) for other in said) for word in wanted)
    if not has_all or vocabulary.NEGATIONS & {*said} - {*wanted}:
        return 0.0
    share = min(1.0, len(wanted) / len(said))
    # "the map" is what "Display map" is for, but "move" is not what "Undo move" is for.
    names_object = action in _SHOWING | _MAKING | _EMPTY and share >= LEAST_SHARE
    if names_action and share < 1 and _does_more(clause, is_label):
        return 0.0
    return share if names_action or names_object else 0.0


def _does_more(clause: str, is_label: bool) -> bool:
    """Save is not "Save and quit". A label may leave out only a plain object: "Undo the last move"."""
    has_object = vocabulary.ARTICLE.match(clause.strip().partition(" ")[2])
    return bool(_AND.search(clause)) or (is_label and not has_object)


def _telling(text: str) -> list[str]:
    return [word for word in words(text) if word not in _EMPTY]
