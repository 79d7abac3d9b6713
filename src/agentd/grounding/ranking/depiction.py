"""Reads what a description says of a target's looks: "the red X that closes the map"."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib import resources

from agentd.grounding.ranking import vocabulary
from agentd.grounding.ranking.meaning import stem
from agentd.perception.controls.symbols import PICTURE
from agentd.perception.observation import Kind
from agentd.perception.words import words

LOOKALIKE, BY_USE, IN_CLAUSE = 0.4, 0.6, 0.7
"""What a symbol counts for when it is not the very thing that the description's head names."""

_ABOUT = frozenset(words("that which to for with of showing shaped"))
"""What follows these may say what the target shows or does."""
_JOINTS = _ABOUT.union(
    words("in on at from beside near among under below beneath above over between inside after before")
)
_CONTROLS = frozenset(words("button icon tool symbol control sign indicator toggle glyph"))
_PICTURES = "picture image thumbnail portrait preview minimap landscape illustration emblem logo"
_KINDS: Mapping[str, Kind | str] = {
    **dict.fromkeys(
        ("checkbox", "check box", "tick box", "tickbox", "radio", "switch", "toggle"), Kind.CHECKBOX
    ),
    **dict.fromkeys(("slider", "handle", "knob"), Kind.SLIDER),
    **dict.fromkeys(("field", "search box", "text box", "input box", "input", "search bar"), Kind.FIELD),
    **dict.fromkeys(_PICTURES.split(), PICTURE),
}
_COLOURS = {
    word: colour
    for colour, others in {
        "red": "crimson scarlet",
        "orange": "amber",
        "yellow": "gold golden desert sand sandy",
        "green": "grass grassy",
        "blue": "cyan turquoise",
        "purple": "violet",
        "pink": "magenta",
        "brown": "",
        "black": "",
        "grey": "gray silver",
        "white": "snow snowy",
    }.items()
    for word in (colour, *others.split())
}
_SIDEWAYS = re.compile(r"\b(?:(?:(?:to|on|at) the )?(?:left|right) of|next to)\b", re.IGNORECASE)
"""These are places, although their words name arrows."""
_AMOUNT = re.compile(r"\b(?:stack|pile|heap|pair|set|bunch)s? of ", re.IGNORECASE)
_LONGEST_PHRASE = 3
_MOST_LOOKALIKES = 4
"""A longer line of symbols.txt is a family, whose members fit equally."""

_Phrase = tuple[str, ...]
_Weights = dict[str, float]


@dataclass(frozen=True)
class Depiction:
    symbols: Mapping[str, float]
    """With how well each would fit, from 0 to 1."""
    shown: bool
    """It says what the symbol is, rather than what it is for."""
    kind: Kind | str | None
    colours: tuple[str, ...]
    is_control: bool
    """It calls the target a button, an icon or the like."""
    bare: bool
    """It has no word but those for the symbol and its use: "fast forward", "build a bridge"."""
    context: frozenset[str]
    """The stems of its other words, which may be those of a label nearby."""


def depict(text: str) -> Depiction:
    verb = vocabulary.VERB.match(text)
    text = _SIDEWAYS.sub("beside", _AMOUNT.sub("", text[verb.end() if verb else 0 :]))
    phrases = list(_phrases(words(text.replace("+", " plus ").replace("?", " question mark "))))
    head = _first_clause(phrases)
    names = [" ".join(phrase) for phrase in head]
    kind = next((_KINDS[name] for name in reversed(names) if name in _KINDS), None)
    is_control = not _CONTROLS.isdisjoint(names)
    # In "the map grid checkbox" the words before the kind are those of its caption.
    captioned = isinstance(kind, Kind) and "toggle" not in names
    nouns = [] if captioned else [phrase for phrase in head if _stems(phrase) in lexicon()[0]]
    rest = [phrase for phrase in phrases if phrase not in nouns]
    about = _first_clause(phrases[len(head) :]) if is_control or kind == PICTURE else []
    idle = vocabulary.FUNCTION_WORDS | _JOINTS | _CONTROLS | _KINDS.keys() | _COLOURS.keys()
    return Depiction(
        {} if captioned else _symbols(nouns, rest) or _implied(head, about),
        bool(nouns),
        kind,
        tuple(_COLOURS[name] for name in names if name in _COLOURS),
        is_control,
        all(_stems(phrase) in lexicon()[1] or phrase[0] in idle for phrase in rest),
        frozenset(stem(word) for phrase in rest for word in phrase if word not in idle),
    )


def _first_clause(phrases: list[_Phrase]) -> list[_Phrase]:
    joints = (i for i, phrase in enumerate(phrases) if i and " ".join(phrase) in _JOINTS)
    return phrases[: next(joints, len(phrases))]


def _symbols(nouns: list[_Phrase], rest: list[_Phrase]) -> _Weights:
    """Of all arrows, "the arrow to the next page" is the one that also means next."""
    shown, uses = lexicon()
    symbols, by_use = _weights(nouns, shown), _weights(rest, uses)
    both = {name: by_use[name] / BY_USE for name in symbols if name in by_use}
    return both if both and len(symbols) > _MOST_LOOKALIKES else symbols


def _implied(head: list[_Phrase], about: list[_Phrase]) -> _Weights:
    """As in "the help button", "the button with a star" and "the tool that demolishes"."""
    shown, uses = lexicon()
    later = (_weights(about, shown) or _weights(about, uses)) if about and about[0][0] in _ABOUT else {}
    return _weights(head, uses) or {name: IN_CLAUSE * fit for name, fit in later.items()}


def _phrases(said: list[str]) -> Iterator[_Phrase]:
    """The words, with those of a known phrase kept together."""
    shown, uses = lexicon()
    while said:
        runs = (tuple(said[:length]) for length in range(_LONGEST_PHRASE, 1, -1))
        known = (
            run for run in runs if _stems(run) in shown or _stems(run) in uses or " ".join(run) in _KINDS
        )
        yield (phrase := next(known, (said[0],)))
        said = said[len(phrase) :]


def _weights(phrases: Sequence[_Phrase], table: Mapping[_Phrase, _Weights]) -> _Weights:
    weights: _Weights = {}
    for phrase in phrases:
        for name, fit in table.get(_stems(phrase), {}).items():
            weights[name] = max(fit, weights.get(name, 0))
    return weights


def _stems(phrase: Sequence[str]) -> _Phrase:
    return tuple(map(stem, phrase))


@cache
def lexicon() -> tuple[dict[_Phrase, _Weights], dict[_Phrase, _Weights]]:
    """The symbols by what people call them, and by their uses."""
    shown: dict[_Phrase, _Weights] = defaultdict(dict)
    uses: dict[_Phrase, _Weights] = defaultdict(dict)
    for line in resources.files(__package__).joinpath("symbols.txt").read_text("utf-8").splitlines():
        if line.startswith("#"):
            continue
        names, _, wording = line.partition("=")
        alike = names.split()
        for table, phrases, weight in zip((shown, uses), wording.split("|"), (1, BY_USE), strict=True):
            for phrase in filter(None, map(words, phrases.split(","))):
                for name in alike:
                    fit = weight * (1 if name == alike[0] or len(alike) > _MOST_LOOKALIKES else LOOKALIKE)
                    table[_stems(phrase)][name] = max(fit, table[_stems(phrase)].get(name, 0))
    return dict(shown), dict(uses)
