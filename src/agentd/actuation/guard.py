"""The checks that stand between an action and the game."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager

from agentd.actuation.confirming import Lookout, Sighting, WaysOut
from agentd.actuation.keys import Chord, barred
from agentd.actuation.labels import labels_at, popup_at
from agentd.actuation.rows import caption_at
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

    def __init__(
        self,
        window: GameWindow,
        never_click: Sequence[str],
        reserved: Sequence[Chord],
        lookout: Lookout | None = None,
        back_keys: Sequence[Chord] = (),
    ) -> None:
        """The lookout judges `never_confirm`, where the config has any."""
        self.window, self.lookout = window, lookout
        self._never_click = tuple(never_click)
        self._turning: tuple[str, Box] | None = None
        self._reserved = tuple(reserved)
        self._ways_out = WaysOut(back_keys)

    def forbids(self, observation: Observation, point: Point) -> str | None:
        """The `never_click` or `never_confirm` entry that bars a click at this frame point."""
        sighting = self.lookout.latest if self.lookout else None
        if (
            sighting
            and sighting.entry
            and not self._ways_out.has_point(observation, observation.frame, point)
        ):
            return sighting.entry
        return self._never_clicked(observation, point)

    def entry_for(self, text: str) -> str | None:
        """The `never_click` entry that these words have."""
        return next((entry for entry in self._never_click if resembles_phrase(text, entry)), None)

    @contextmanager
    def turning_on_from(self, value: str, place: Box) -> Iterator[None]:
        """For a click that turns a setting past a forbidden value, which the last click brought up."""
        self._turning = value, place
        try:
            yield
        finally:
            self._turning = None

    def check_allowed(self, observation: Observation, point: Point) -> None:
        if entry := self._never_clicked(observation, point):
            raise RefusedError(f'never_click forbids "{entry}"', lasting=True)

    def check_aim(self, observation: Observation, point: Point) -> None:
        """Before the pointer goes to a target, where it may hide a price."""
        self.check_allowed(observation, point)
        sighting = self.lookout.latest if self.lookout else None
        if not self._ways_out.has_point(observation, observation.frame, point):
            _refuse_on(sighting)

    async def clear_click(self, frame: Frame, point: Point | None) -> None:
        """`never_confirm`, on a fresh view. Without a point, the press cannot be a way out."""
        if self.lookout:
            sighting = await self.lookout.look(with_marks=point is not None)
            if not (point and self._ways_out.has_point(sighting.seen, frame, point)):
                _refuse_on(sighting)

    async def clear_keys(self, chord: Chord) -> None:
        """`never_confirm`, on a fresh view."""
        if self.lookout and not self._ways_out.has_key(chord):
            _refuse_on(await self.lookout.look(with_marks=False))

    def refusal(self) -> RefusedError | None:
        """What `never_confirm` would say to a key, by the latest view."""
        try:
            _refuse_on(self.lookout.latest if self.lookout else None)
        except RefusedError as error:
            return error
        return None

    def check_held(self, chord: Chord) -> None:
        """A key that stays down repeats, and some prompts ask for a long press."""
        sighting = self.lookout.latest if self.lookout else None
        if sighting and sighting.entry and not self._ways_out.has_key(chord):
            raise RefusedError(f"never_confirm: {sighting.entry} has come to hold")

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

    def _never_clicked(self, observation: Observation, point: Point) -> str | None:
        if not self._never_click:
            return None
        texts = [*labels_at(observation, point), caption_at(observation, point)]
        value = self._turning[0] if self._turning and self._turning[1].contains(point) else ""
        entries = (entry for entry in self._never_click if not resembles_phrase(value, entry))
        return next((e for e in entries if any(resembles_phrase(t, e) for t in texts)), None)


def _refuse_on(sighting: Sighting | None) -> None:
    # For good: to try again would be to wait for the one reading that misses it.
    if sighting and sighting.entry:
        raise RefusedError(
            f"never_confirm allows only cancel or back while {sighting.entry} holds", lasting=True
        )
    if sighting and sighting.doubt:
        raise RefusedError(f"never_confirm cannot be ruled out: {sighting.doubt}")


def to_screen(frame: Frame, point: Point, layout: Layout) -> Point:
    dx, dy = layout.client.x0 - frame.window.x0, layout.client.y0 - frame.window.y0
    if frame.window.shift(dx, dy) != layout.client:
        raise RefusedError("the window's size has changed since the target was seen")
    target = Point(point.x + dx, point.y + dy)
    if popup_at([box.shift(dx, dy) for box in frame.popups], target) != popup_at(layout.popups, target):
        raise RefusedError("a menu or dialog has opened, moved or closed since the target was seen")
    return target
