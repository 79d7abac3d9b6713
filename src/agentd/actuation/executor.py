"""Turns actions into presses and motion, at a pace that a game can follow. All input goes through here."""

import asyncio
import time
from contextlib import suppress
from typing import assert_never

from agentd.actuation.actions import Action, Chase, Click, Drag, Hold, Look, Move, Nudge, Press, Scroll, Type
from agentd.actuation.backends import Backend, Switch
from agentd.actuation.guard import Guard, RefusedError
from agentd.actuation.held import Held, Turn
from agentd.actuation.keys import MODIFIERS, Chord
from agentd.actuation.paths import OwnCursor, even_path, timed_path
from agentd.actuation.releaser import Releaser
from agentd.actuation.text import TYPED_KEYS, chord_of, typeable
from agentd.perception.geometry import Point
from agentd.perception.observation import Frame, Observation

_WATCH_SECONDS = 0.02  # how long a key can stay down after the game has lost the keyboard
_STEP_SECONDS = 0.008
_FEWEST_DRAG_STEPS = 6
_DOUBLE_CLICK_SECONDS = 0.06  # down and up; some games allow only 200 ms from one press to the next
_NOTCH_SECONDS = 0.03
_CHARACTER_SECONDS = 0.005  # text is read from the event queue, never polled
_SHORTCUT_KEYS = {"ctrl", "rctrl", "alt"}


class Executor:
    """Owns the back end. `perform` runs on the event loop; the other methods are for any thread.

    A signal handler must schedule its call: it could otherwise land in the middle of a send.
    """

    def __init__(
        self, backend: Backend, guard: Guard, hold_ms: int, releaser: Releaser | None = None
    ) -> None:
        self._guard = guard
        self._hold = hold_ms / 1000
        self._held = Held(backend, releaser)
        self._pointer_free = asyncio.Lock()
        self._hovering = False
        self.pointer_target: Point | None = None
        """The screen point that we last put the pointer at. None after a relative move."""
        self.own_cursor: OwnCursor | None = None
        """While it is set, it is this cursor that goes to an action's points."""
        self.blind = False
        """While it is set no action begins. Those under way go on."""

    @property
    def holding(self) -> bool:
        return self._held.anything

    @property
    def pause_s(self) -> float:
        """What a game is given to notice a release, or a move of the pointer."""
        return self._hold

    async def perform(self, action: Action, observation: Observation, pauses: bool = True) -> None:
        """Raises RefusedError, or GameLostError if the display is gone. Nothing stays down afterwards.

        Unless it `pauses`, the pause after a press, a click or a move is left to the caller.
        """
        pause = self._hold if pauses else 0
        self._check_rules(action, observation)
        if self.blind:
            raise RefusedError("the picture is black")
        with self._held.turn() as turn:
            match action:
                case Press(chord):
                    await self._press_keys(turn, chord)
                    await self._finish_tap(turn, self._hold, pause)
                case Hold(chord, seconds):
                    await self._hold_keys(turn, chord, seconds)
                case Type(text):
                    await self._type(turn, text)
                case Look():
                    await self._look(turn, action)
                case Nudge():
                    self._nudge(turn, action, observation.frame)
                case Chase():
                    async with self._pointer_free:
                        await self._chase(turn, observation, action)
                case _:
                    async with self._pointer_free:
                        await self._point(turn, action, observation.frame, pause)

    def release_all(self) -> None:
        """Actions under way end with RefusedError. New ones are accepted."""
        self._held.release_all()

    def suspend(self) -> None:
        """Releases everything, and refuses every action until `resume`."""
        self._held.suspend()

    def resume(self) -> None:
        self._held.resume()

    def close(self) -> None:
        self._held.close()

    def _check_rules(self, action: Action, observation: Observation) -> None:
        """The lasting refusals, before any part of the action goes out."""
        match action:
            case Click(point):
                self._guard.check_allowed(observation, point)
            case Drag(start, end):
                self._guard.check_allowed(observation, start)
                self._guard.check_allowed(observation, end)
            case Press(chord) | Hold(chord):
                self._guard.check_keys(chord)
            case Type(text):
                for character in set(typeable(text)):
                    self._guard.check_keys(chord_of(character))

    async def _wait(self, turn: Turn, seconds: float, *, while_in_front: bool = False) -> bool:
        """False if it ended early because the game lost the keyboard."""
        deadline = time.perf_counter() + seconds  # asyncio's own clock can wake early on Windows
        while (left := deadline - time.perf_counter()) > 0:
            await asyncio.sleep(min(left, _WATCH_SECONDS))
            self._held.check(turn)
            if while_in_front and not self._guard.window.in_front():
                return False
        return True

    async def _finish_tap(self, turn: Turn, down: float, gap: float) -> None:
        # A tap that closes the game or hands over the focus has done its job, so that is no refusal.
        await self._wait(turn, down, while_in_front=True)
        self._held.release(turn)
        await self._wait(turn, gap)

    # Keys

    async def _press_keys(self, turn: Turn, chord: Chord) -> None:
        await self._guard.clear_keys(chord)
        is_shortcut = not _SHORTCUT_KEYS.isdisjoint(chord)
        self._guard.check_front()
        self._hovering = False
        with self._held.sending(turn) as backend:
            self._guard.check_keys(chord, self._held.keys())
            for name in chord:
                by_layout = is_shortcut and len(name) == 1 and name.isalpha()
                self._held.press(turn, backend.letter(name) if by_layout else backend.key(name), name)

    async def _tap(self, turn: Turn, chord: Chord) -> None:
        await self._press_keys(turn, chord)
        await self._finish_tap(turn, self._hold, self._hold)

    async def _hold_keys(self, turn: Turn, chord: Chord, seconds: float) -> None:
        await self._press_keys(turn, chord)
        await self._keep_down(turn, chord, max(seconds, self._hold))
        await self._finish_tap(turn, 0, self._hold)

    async def _keep_down(self, turn: Turn, chord: Chord, seconds: float) -> None:
        """Without a chord, it is a button that is down."""
        end = time.perf_counter() + seconds
        while (left := end - time.perf_counter()) > 0:
            if not await self._wait(turn, min(left, _WATCH_SECONDS), while_in_front=True):
                raise RefusedError("the game is no longer in front")
            self._guard.check_held(chord)

    async def _type(self, turn: Turn, text: str) -> None:
        with self._held.sending(turn) as backend:
            locks = backend.typing_locks()
        await self._strike(turn, locks)
        for character in typeable(text):
            if character in TYPED_KEYS:
                await self._wait(turn, self._hold)  # a game that polls must have read the text first
                await self._tap(turn, chord_of(character))
            else:
                await self._guard.clear_keys(())  # a space or a Y confirms too
                await self._strike(turn, await self._spell(turn, character), chord_of(character))
        with suppress(RefusedError):  # the text is all out
            await self._strike(turn, locks)
        await self._wait(turn, self._hold)

    async def _spell(self, turn: Turn, character: str) -> tuple[Switch, ...]:
        while True:
            with self._held.sending(turn) as backend:
                if switches := backend.spell(character):
                    return switches
            await self._wait(turn, _WATCH_SECONDS)

    async def _strike(self, turn: Turn, switches: tuple[Switch, ...], chord: Chord = ()) -> None:
        if not switches:
            return
        self._guard.check_front()
        self._hovering = False
        with self._held.sending(turn):
            held = self._held.keys()
            self._guard.check_keys(chord, held)
            if not held.isdisjoint(MODIFIERS):
                raise RefusedError("a modifier key is held, which would change the text")
            for switch in switches:
                self._held.press(turn, switch)
        await self._wait(turn, _CHARACTER_SECONDS)
        self._held.release(turn)
        await self._wait(turn, _CHARACTER_SECONDS)

    # The mouse

    async def _point(
        self, turn: Turn, action: Move | Click | Drag | Scroll, frame: Frame, pause: float
    ) -> None:
        match action:
            case Move(point):
                await self._approach(turn, frame, point, pause)
            case Click():
                await self._click(turn, frame, action, pause)
            case Drag():
                await self._drag(turn, frame, action)
            case Scroll():
                await self._scroll(turn, frame, action)
            case _:
                assert_never(action)

    def _locate(self, frame: Frame, point: Point) -> Point:
        """Where on the screen the pointer must be to act on that point of the frame."""
        target = self._guard.locate(frame, point)
        return self.own_cursor.pointer_for(target) if self.own_cursor else target

    def _move(self, turn: Turn, target: Point) -> None:
        self._guard.check_point(target)
        with self._held.sending(turn) as backend:
            if self.own_cursor:  # a game that reads raw input would take a place for a motion
                x, y = self.pointer_target or self._guard.window.desktop.pointer()
                backend.move_by(target.x - x, target.y - y)
            else:
                backend.move_to(*target)
            self.pointer_target = target

    def _nudge(self, turn: Turn, nudge: Nudge, frame: Frame) -> None:
        room, (x, y) = frame.window.grow(-2), frame.from_screen(self._guard.window.desktop.pointer())
        within = Point(min(max(x + nudge.dx, room.x0), room.x1), min(max(y + nudge.dy, room.y0), room.y1))
        self._hovering = False
        self._move(
            turn, self._guard.locate(frame, within if frame.window.contains(Point(x, y)) else room.centre)
        )

    async def _approach(self, turn: Turn, frame: Frame, point: Point, pause: float) -> None:
        self._held.check(turn)
        target = self._locate(frame, point)
        self._guard.check_point(target)
        if self._guard.window.desktop.pointer() == target:
            if self._hovering or self.own_cursor:
                self.pointer_target = target
                return
            # Many games notice a control that has appeared under the pointer only when the pointer moves.
            with suppress(RefusedError):
                self._move(turn, Point(target.x + 1, target.y))
                await self._wait(turn, _STEP_SECONDS)
        self._move(turn, target)
        await self._wait(turn, pause)
        self._hovering = True

    def _press_button(self, turn: Turn, frame: Frame, point: Point, switch: Switch) -> None:
        self._guard.check_press(self._locate(frame, point))
        self._guard.check_keys((), self._held.keys())  # with the Windows key, a click moves the window
        self._hovering = False
        self._held.press(turn, switch)

    async def _click(self, turn: Turn, frame: Frame, click: Click, pause: float) -> None:
        with self._held.sending(turn) as backend:
            button = backend.button(click.button)
        down = self._hold if click.count == 1 else min(self._hold, _DOUBLE_CLICK_SECONDS)
        await self._approach(turn, frame, click.point, self._hold)
        for left in reversed(range(click.count)):
            await self._guard.clear_click(frame, click.point)
            self._press_button(turn, frame, click.point, button)
            await self._keep_down(turn, (), click.seconds - down)
            await self._finish_tap(turn, down, down if left else pause)

    async def _chase(self, turn: Turn, seen: Observation, chase: Chase) -> None:
        with self._held.sending(turn) as backend:
            button = backend.button(chase.button)
        down = self._hold if chase.count == 1 else min(self._hold, _DOUBLE_CLICK_SECONDS)
        if chase.count:
            await self._guard.clear_click(seen.frame, chase.where())
        await self._follow(turn, seen, chase, self._hold)
        for done in range(chase.count):
            if done:
                await self._guard.clear_click(seen.frame, chase.where())
            if (point := self._keep_up(turn, seen, chase)) is None:
                raise RefusedError("the moving target is out of sight, or over a forbidden control")
            self._press_button(turn, seen.frame, point, button)
            with suppress(RefusedError):  # the click is out, and may have ended the target or the game
                await self._follow(turn, seen, chase, max(down, chase.seconds))
            self._held.release(turn)
            await self._wait(turn, down)

    async def _follow(self, turn: Turn, seen: Observation, chase: Chase, seconds: float) -> None:
        end = time.perf_counter() + seconds
        while time.perf_counter() < end:
            self._keep_up(turn, seen, chase)
            if chase.seconds:
                self._guard.check_held(())
            await self._wait(turn, _STEP_SECONDS)

    def _keep_up(self, turn: Turn, seen: Observation, chase: Chase) -> Point | None:
        point = chase.where()
        if point is None or self._guard.forbids(seen, point):
            return None
        self._move(turn, self._locate(seen.frame, point))
        return point

    async def _drag(self, turn: Turn, frame: Frame, drag: Drag) -> None:
        with self._held.sending(turn) as backend:
            button = backend.button("left")
        start, end = self._locate(frame, drag.start), self._locate(frame, drag.end)
        path = [
            Point(start.x + x, start.y + y)
            for x, y in even_path(end.x - start.x, end.y - start.y, _FEWEST_DRAG_STEPS)
        ]
        for point in path:  # a drag that had to stop halfway would drop its load there
            self._guard.check_point(point)
        await self._approach(turn, frame, drag.start, self._hold)
        await self._guard.clear_click(frame, None)
        if self.pointer_target != start:
            raise RefusedError("the window has moved")
        self._press_button(turn, frame, drag.start, button)
        await self._wait(turn, self._hold, while_in_front=True)
        for point in path:
            self._move(turn, point)
            await self._wait(turn, _STEP_SECONDS)
        await self._finish_tap(turn, self._hold, self._hold)

    async def _scroll(self, turn: Turn, frame: Frame, scroll: Scroll) -> None:
        with self._held.sending(turn) as backend:
            notch = backend.wheel(scroll.notches > 0, scroll.sideways)
        await self._approach(turn, frame, scroll.point, self._hold)
        for _ in range(abs(scroll.notches)):
            self._press_button(turn, frame, scroll.point, notch)
            await self._finish_tap(turn, 0, _NOTCH_SECONDS)
        await self._wait(turn, self._hold)

    async def _look(self, turn: Turn, look: Look) -> None:
        done = Point(0, 0)
        for point in (
            timed_path(look.dx, look.dy, look.seconds) if look.seconds else even_path(look.dx, look.dy, 1)
        ):
            self._guard.check_front()
            with self._held.sending(turn) as backend:
                self.pointer_target, self._hovering = None, False
                backend.move_by(point.x - done.x, point.y - done.y)
            done = point
            await self._wait(turn, _STEP_SECONDS)
