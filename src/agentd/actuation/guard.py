"""The checks that stand between an action and the game."""

from collections.abc import Collection, Sequence

from agentd.actuation.keys import Chord, barred
from agentd.actuation.labels import labels_at
from agentd.perception.geometry import Box, Point
from agentd.perception.observation import Frame, Observation
from agentd.perception.windows import GameWindow, Layout
from agentd.perception.words import resembles_phrase


class RefusedError(Exception):
    """An action was not sent, or not to its end."""

    def __init__(self, reason: str, *, lasting: bool = False, partial: bool = False) -> None:
        super().__init__(reason)
        self.lasting = lasting
        """A rule forbids it, so trying again is pointless."""
        self.partial = partial
        """Some press had already gone out."""


class Guard:
    """Each check raises RefusedError."""

    def __init__(self, window: GameWindow, never_click: Sequence[str], reserved: Sequence[Chord]) -> None:
        self.window = window
        self._never_click = tuple(never_click)
        self._reserved = tuple(reserved)

    def forbids(self, observation: Observation, point: Point) -> str | None:
        """The `never_click` entry that the control at this frame point resembles."""
        texts = labels_at(observation, point) if self._never_click else []
        return next((e for e in self._never_click if any(resembles_phrase(t, e) for t in texts)), None)

    def check_allowed(self, observation: Observation, point: Point) -> None:
        if entry := self.forbids(observation, point):
            raise RefusedError(f'never_click forbids "{entry}"', lasting=True)

    def check_keys(self, chord: Chord, held: Collection[str] = ()) -> None:
        if reason := barred(chord, self._reserved):
            raise RefusedError(reason, lasting=True)
        if reason := barred((*held, *chord), self._reserved):
            raise RefusedError(f"with the keys that are held now, {reason}")

    def check_front(self) -> None:
        if not self.window.in_front():
            raise RefusedError("the game is not in front")

    def check_point(self, point: Point) -> None:
        """Before the pointer goes to this screen point."""
        self.check_front()
        if not self.window.owns(point):
            on_screen = self.window.desktop.screen().contains(point)
            raise RefusedError(
                "the point is covered or outside the game" if on_screen else "the point is off the screen"
            )

    def check_press(self, point: Point) -> None:
        """Before a button goes down at this screen point."""
        self.check_point(point)
        if self.window.desktop.pointer() != point:
            raise RefusedError("the pointer is not at the target: something else moved it")

    def locate(self, frame: Frame, point: Point) -> Point:
        """Where a point of that frame is on the screen now. The one transform between the two."""
        layout = self.window.layout()
        if layout is None or layout.hidden:
            raise RefusedError("the game's window is hidden or gone")
        return to_screen(frame, point, layout)


def to_screen(frame: Frame, point: Point, layout: Layout) -> Point:
    dx, dy = layout.client.x0 - frame.window.x0, layout.client.y0 - frame.window.y0
    if frame.window.shift(dx, dy) != layout.client:
        raise RefusedError("the window's size has changed since the target was seen")
    target = Point(point.x + dx, point.y + dy)
    if _popup_at([box.shift(dx, dy) for box in frame.popups], target) != _popup_at(layout.popups, target):
        raise RefusedError("a menu or dialog has opened, moved or closed since the target was seen")
    return target


def _popup_at(popups: Sequence[Box], point: Point) -> Box | None:
    return next((box for box in reversed(popups) if box.contains(point)), None)
