"""Learns in a run how quickly the game answers, so that a step waits no longer than this game needs."""

import math
import time
from collections import deque

LATE_S = 0.6
"""For so long after it has come up, a screen may still shift, or ignore a click."""
_REST_S, _LAG_S = 0.09, 0.2
"""For a game that is not known to be prompt: how long its picture must stand, and its answer may take."""
_MARGIN_S = 0.015
_AT_ONCE = -_MARGIN_S
"""For an answer that came whole, in one frame."""
_TRIAL_STEPS, _WARY_STEPS = 2, 16
_SAMPLES, _MOVES, _RESTLESS_SCREENS = 8, 4, 256


class Tempo:
    """All times are those of frames."""

    def __init__(self) -> None:
        self.changed_at, self.sent_at = math.inf, -math.inf
        """The last change of any pixel, and the last press, release or move of the pointer."""
        self._lags: deque[float] = deque([0.0], _SAMPLES)
        """How long inputs were seen to stay without an answer."""
        self._gaps: deque[float] = deque([_AT_ONCE], _SAMPLES)
        """How long the picture was seen to stand in the middle of each answer."""
        self._moves: deque[bool] = deque(maxlen=_MOVES)
        """Whether the picture answered each move of the pointer."""
        self._is_move = False
        self._careful_steps: float = _TRIAL_STEPS
        self._is_surprised = False
        self._restless: deque[int] = deque(maxlen=_RESTLESS_SCREENS)
        """The keys of the screens that have come with a surprise."""

    @property
    def is_prompt(self) -> bool:
        """Lately, each screen that had come to rest has stayed as it was."""
        return self._careful_steps <= 0

    @property
    def shows_pointer(self) -> bool:
        """The game draws a cursor, or its buttons light up. One such change may be a clock's."""
        return sum(self._moves) > 1

    def note_input(self, is_move: bool = False) -> None:
        self.sent_at, self._is_move = time.perf_counter(), is_move
        if is_move:
            self._moves.append(False)

    def note_change(self, unchanged_at: float, changed_at: float, is_slight: bool) -> None:
        """The picture has changed between those two frames. A clock or a caret changes it slightly."""
        stood, lag = unchanged_at - self.changed_at, max(0, unchanged_at - self.sent_at)
        is_answer, self.changed_at = self.changed_at <= self.sent_at < changed_at, changed_at
        if is_answer:
            if lag < _LAG_S or (lag < LATE_S and not is_slight):
                self._lags.append(lag)
                self._gaps.append(_AT_ONCE)
                if self._is_move:
                    self._moves[-1] = True
        elif changed_at > self.sent_at > -math.inf:
            if stood < _REST_S:
                self._gaps[-1] = max(self._gaps[-1], stood)
            elif stood < LATE_S and not is_slight:
                self.note_surprise()

    def note_calm_step(self) -> None:
        self._careful_steps -= 1

    def note_surprise(self) -> None:
        self._careful_steps, self._is_surprised = max(self._careful_steps, _TRIAL_STEPS), True

    def note_screen(self, key: int, is_aimed: bool) -> None:
        """An input is being prepared there. A screen that is left by a key, as a victory is, counts alone."""
        if self._is_surprised and is_aimed:
            self._careful_steps = max(self._careful_steps, _WARY_STEPS)
        if self._is_surprised and key not in self._restless:
            self._restless.append(key)
        if key in self._restless:
            self._careful_steps = max(self._careful_steps, _TRIAL_STEPS + 1)
        self._is_surprised = False

    def note_lost_click(self) -> None:
        """The game is deaf for a moment on a new screen, and nothing shows it."""
        self._careful_steps = math.inf

    def has_settled(self, moment: float) -> bool:
        """Whether by then the last input has had its answer, or its time for one, and the picture stands."""
        rest, lag = max(self._gaps) + _MARGIN_S, min(max(self._lags) + _MARGIN_S, _LAG_S)
        if not self.is_prompt:
            rest, lag = _REST_S, _LAG_S
        elif self._is_move and self.shows_pointer:
            lag = _LAG_S  # or a late highlight could pass for the click's effect
        has_answered = self.changed_at > self.sent_at
        return moment - self.changed_at >= rest and (has_answered or moment - self.sent_at >= lag)
