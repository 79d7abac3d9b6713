"""Gives each element a number that lasts as long as the element does."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from agentd.perception.controls.elements import Element
from agentd.perception.observation import Kind, Mark
from agentd.perception.text.reader import reading_order
from agentd.perception.words import nearness

MAX_MARKS = 300
RESTING_READS = 3
"""For so many reads, a vanished element may come back to its number, and no other element gets it."""
_SAME_PLACE = 0.4
_SAME_WORDS = 0.75


class _Holder(NamedTuple):
    element: Element
    last_read: int


class Numbering:
    def __init__(self) -> None:
        self._holders: dict[int, _Holder] = {}
        self._reads = 0

    def assign(self, elements: Sequence[Element]) -> tuple[Mark, ...]:
        """Marks in reading order. Over the cap, icons go before text does."""
        self._reads += 1
        best = sorted(
            elements, key=lambda item: (not item.text and item.kind is not Kind.CLOSE, -item.confidence)
        )[:MAX_MARKS]
        ordered = [best[index] for index in reading_order([item.anchor for item in best])]
        known, free = self._recognise(ordered), self._free_numbers()
        numbers = [known.get(index) or next(free) for index in range(len(ordered))]
        self._holders = {
            number: holder
            for number, holder in self._holders.items()
            if self._reads - holder.last_read < RESTING_READS
        } | {number: _Holder(item, self._reads) for number, item in zip(numbers, ordered, strict=True)}
        return tuple(_mark(number, item) for number, item in zip(numbers, ordered, strict=True))

    def _free_numbers(self) -> Iterator[int]:
        return (number for number in itertools.count(1) if number not in self._holders)

    def _recognise(self, elements: list[Element]) -> dict[int, int]:
        """The old number, by index, of each element that has one. The best matches choose first."""
        unmoved = {(held.element.anchor, held.element.text): number for number, held in self._holders.items()}
        known = {
            index: unmoved.pop(key)
            for index, key in enumerate((item.anchor, item.text) for item in elements)
            if key in unmoved
        }
        left = set(self._holders) - set(known.values())
        pairs = [
            (likeness, self._holders[number].last_read, index, number)
            for index, item in enumerate(elements)
            if index not in known
            for number in left
            if (likeness := _likeness(self._holders[number].element, item))
        ]
        for *_, index, number in sorted(pairs, reverse=True):
            if index not in known and number in left:
                known[index] = number
                left.remove(number)
        return known


def _mark(number: int, item: Element) -> Mark:
    confidence = round(item.confidence, 3)
    return Mark(number, item.box, item.text, item.kind, confidence, item.state, item.looks, item.control)


def _likeness(old: Element, new: Element) -> float:
    """0 for different elements."""
    if bool(old.text) != bool(new.text):
        return 0.0
    overlap = old.anchor.iou(new.anchor)
    if overlap < _SAME_PLACE:
        # Some menus nudge or enlarge the entry under the pointer.
        return overlap if old.text and old.text == new.text else 0.0
    spelling = nearness(old.text, new.text)
    return overlap + spelling if spelling >= _SAME_WORDS else 0.0
