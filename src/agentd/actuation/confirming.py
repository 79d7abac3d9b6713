"""`never_confirm`: while one of its entries holds, the only input is a way out."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Protocol

from rapidfuzz import fuzz

from agentd.actuation.keys import Chord
from agentd.actuation.labels import labels_at
from agentd.perception.geometry import Point
from agentd.perception.observation import Frame, Kind, Observation
from agentd.perception.words import words

# Whole labels: "Cancel the wait for 5 gems" and "Skip" are no ways out.
_WAYS_OUT = (
    "cancel|back|go back|close|no|no thanks|no thank you|not now|later|maybe later|decline|dismiss|x"
    "|abbrechen|zurück|schliessen|nein|annuler|retour|fermer|non|cancelar|atrás|volver|cerrar|voltar|fechar"
    "|não|annulla|indietro|chiudi|anuluj|wstecz|nie|отмена|назад|закрыть|нет"
    "|取消|返回|关闭|キャンセル|戻る|閉じる|いいえ|취소|뒤로|닫기"
)
_KEYS = frozenset("".join(words(label)) for label in _WAYS_OUT.split("|"))
_GARBLED = 60
"""How alike a label must stay when a game's cursor lies on it."""


@dataclass(frozen=True)
class Sighting:
    """What one view of the game showed."""

    seen: Observation
    entry: str | None = None
    """The entry that holds, or may hold."""
    doubt: str | None = None
    """Why this view cannot clear the input, though no entry holds on it."""


class Lookout(Protocol):
    @property
    def latest(self) -> Sighting | None: ...

    async def look(self, with_marks: bool) -> Sighting:
        """On a frame grabbed after this call."""


def is_way_out(label: str) -> bool:
    return "".join(words(label)) in _KEYS


class WaysOut:
    def __init__(self, keys: Collection[Chord]) -> None:
        self._keys = {frozenset(chord) for chord in (*keys, ("escape",))}
        self._aim, self._label = Point(-1, -1), ""

    def has_key(self, chord: Chord) -> bool:
        return frozenset(chord) in self._keys

    def has_point(self, seen: Observation, frame: Frame, point: Point) -> bool:
        """Whether that point of an earlier frame is on a way out now."""
        aim = Point(point.x - frame.window.x0, point.y - frame.window.y0)
        point = Point(aim.x + seen.frame.window.x0, aim.y + seen.frame.window.y0)
        if not (here := seen.marks_at(point)):
            return False
        if here[0].kind is Kind.CLOSE:
            return True
        labels = {key for text in labels_at(seen, point) if (key := "".join(words(text)))}
        if not labels or not any(mark.text for mark in here):
            return False
        if labels <= _KEYS:
            self._aim, self._label = aim, min(labels)
            return True
        return aim == self._aim and all(fuzz.ratio(label, self._label) >= _GARBLED for label in labels)
