"""Pauses the run while the game's window is hidden or not in front, and notices that the game has ended."""

import time

from agentd.agent.observer import LOADING_LIMIT_S, Observer
from agentd.errors import GameLostError
from agentd.game.lifecycle import Game, GameClosedError
from agentd.run.state import Pause, RunState

_BLACK_LIMIT_S = 30.0
_HIDDEN_LIMIT_S = 30.0
_FOCUS_GRACE_S = 0.3
"""No window has the focus for a moment while a dialog opens."""


class WindowMonitor:
    def __init__(self, game: Game, observer: Observer, state: RunState, keep_in_front: bool) -> None:
        self._game, self._observer, self._state, self._keep_in_front = game, observer, state, keep_in_front
        self._front_at = self._seen_at = time.perf_counter()
        self._black_since: float | None = None
        self._black_limit = _BLACK_LIMIT_S

    def follow_game(self) -> None:
        """Called while there is no picture: the window is minimised, gone, or replaced by the game's next."""
        if self._observer.closed:
            return
        self._front_at = time.perf_counter()
        try:
            self._game.follow(starting=self._observer.input_at is None)
        except GameClosedError as error:
            self._observer.closed = error
        # A window that closes is hidden for a moment first.
        unseen = self._front_at - self._seen_at
        is_there = not self._observer.closed and self._game.window.layout() is not None
        hidden = is_there and unseen > _FOCUS_GRACE_S
        if hidden and self._keep_in_front and unseen > _HIDDEN_LIMIT_S:
            raise GameLostError("The game hid its window and showed no other that matches. Check [window].")
        self._state.set_pause(Pause.HIDDEN, hidden)
        self._state.set_pause(Pause.FOCUS, False)

    def check_focus(self) -> None:
        now = self._seen_at = time.perf_counter()
        self._state.set_pause(Pause.HIDDEN, False)
        if self._game.window.in_front():
            self._front_at = now
        lost = now - self._front_at > _FOCUS_GRACE_S
        if lost and self._keep_in_front:
            self._game.window.focus()
            self._front_at = now
        else:
            self._state.set_pause(Pause.FOCUS, lost)

    def check_picture(self, is_black: bool) -> None:
        if not is_black:  # it can be captured, so from now on black is more likely a long load
            self._black_since, self._black_limit = None, LOADING_LIMIT_S
        elif self._black_since is None:
            self._black_since = self._state.clock()
        elif self._state.clock() - self._black_since > self._black_limit:
            raise GameLostError(
                f"The game's picture has been black for {self._black_limit:g} s. Exclusive fullscreen cannot "
                "be captured: set the game to windowed or borderless mode."
            )
