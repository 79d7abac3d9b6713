"""Compares screens by their labels, which hold still where pixels do not."""

from collections.abc import Sequence

from agentd.perception.observation import Mark, Observation, Scene
from agentd.perception.words import same_text

_SAME_SCREEN = 0.75
_OTHER_LABELS = 3


def same_place(a: Mark, b: Mark) -> bool:
    return a.box.contains(b.box.centre) or b.box.contains(a.box.centre)


def is_among(mark: Mark, others: Sequence[Mark]) -> bool:
    return any(same_place(mark, other) and same_text(mark.text, other.text) for other in others)


def likeness(a: Sequence[Mark], b: Sequence[Mark]) -> float:
    """The share of labels that stand in both. Digits are left out: clocks and counters make no new screen."""
    if not a and not b:
        return 1.0

    def letters(mark: Mark) -> str:
        return "".join(filter(str.isalpha, mark.text))

    shared = sum(any(same_place(x, y) and same_text(letters(x), letters(y)) for y in b) for x in a)
    return shared / max(len(a), len(b))


def same_screen(a: Observation, b: Observation) -> bool:
    return likeness(a.labels, b.labels) >= _SAME_SCREEN


def is_other_screen(a: Observation, b: Observation) -> bool:
    """Whether several labels have come, gone or changed. A switch, a counter or a tooltip changes fewer."""
    pairs = (a.labels, b.labels), (b.labels, a.labels)
    return any(sum(not is_among(mark, those) for mark in these) >= _OTHER_LABELS for these, those in pairs)


def screen_key(seen: Observation) -> int:
    """The same for the same words, whatever the clocks and counters say."""
    return hash(tuple(filter(None, ("".join(filter(str.isalpha, mark.text)) for mark in seen.labels))))


def settled(earlier: Observation, later: Observation) -> bool:
    return Scene.LOADING not in (earlier.scene, later.scene) and same_screen(earlier, later)


class Screens:
    """Numbers the screens of one run."""

    def __init__(self) -> None:
        self._known: list[tuple[Mark, ...]] = []

    def __len__(self) -> int:
        return len(self._known)

    def identify(self, observation: Observation) -> int:
        scores = [likeness(observation.labels, labels) for labels in self._known]
        if scores and max(scores) >= _SAME_SCREEN:
            return scores.index(max(scores))
        self._known.append(observation.labels)
        return len(self._known) - 1
