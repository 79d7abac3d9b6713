"""The game's life: finding or starting it, following its window, and telling a clean exit from a crash."""

import os
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import psutil
import structlog

from agentd.config.game import Window
from agentd.config.tasks import Launch
from agentd.errors import GameLostError, with_aside
from agentd.game import processes
from agentd.game.identity import Identity
from agentd.perception.windows import Desktop, GameWindow, Match, WindowInfo, describe_windows, find_window
from agentd.perception.windows.lookup import candidates

log = structlog.get_logger()

_POLL_S = 0.1
# How long a process may outlive its window: it is saving, or about to open another.
_EXIT_S = 20.0
_HAND_OVER_S = 5.0
# How long a wrapper script gets to pass the game's status on.
_WRAPPER_EXIT_S = 1.0
# How long a splash screen's successor may take where no process of the game is to be seen: a store's client
# starts it, or Windows has forgotten the parent.
_SPLASH_GAP_S = 15.0
_START_S = 60.0
# After it was asked to close: how long a game may carry on as if it had not been, how long it may be busy
# behind its window, and how long its helpers may stay. A stop by the user cuts all of them short.
_CARRY_ON_S = 3.0
_BUSY_S = 10.0
_HELPERS_S = 0.5
_HURRIED_CARRY_ON_S, _HURRIED_S = 0.5, 2.0

_Key = tuple[int, int | None]


class GameClosedError(GameLostError):
    """The game ended without a sign of a crash."""


def match_of(window: Window) -> Match:
    return Match(window.title, window.window_class, window.process)


def no_window(desktop: Desktop, window: Window, remedy: str) -> GameLostError:
    problem = f"No window has {window}. {remedy}"
    if any(map(match_of(window).fits, candidates(desktop))):
        problem = f"{_doubt(window)} Otherwise: {remedy}"
    return with_aside(GameLostError(problem), describe_windows(desktop))


def _doubt(window: Window) -> str:
    return (
        f"A window has {window}, but it may be another program's, so it is left alone. If it is the game's, "
        "give its class or process under [window], or its whole title where there is no [launch]."
    )


def _key(info: WindowInfo) -> _Key:
    return info.handle, info.pid


class Game:
    window: GameWindow

    def __init__(self, desktop: Desktop, wanted: Window, launch: Launch | None, start: bool = True) -> None:
        """Without `start`, the launch command only tells which program the game is."""
        self._desktop, self._wanted, self._launch = desktop, wanted, launch if start else None
        self._identity = Identity(match_of(wanted), launch)
        self._older_pids: set[int] = set()
        self._doubted = False
        self._child: subprocess.Popen[bytes] | None = None
        self._log_path: Path | None = None
        self._wrapper: subprocess.Popen[bytes] | None = None
        self._owner: processes.Watched | None = None
        self._pid: int | None = None
        self._others: set[_Key] = set()
        self._older: set[_Key] | None = None
        """The windows that were there while the game had none. None for a game that was running already."""
        self._starting_until = 0.0
        self._gone_since: float | None = None
        self.launched_at: float | None = None
        self.exit_status: int | None = None

    def check_available(self) -> None:
        """Fails now, before any model is loaded, where `open` would."""
        if self._find():
            return
        if self._launch is None:
            raise self._not_running()
        processes.find_program(self._launch)

    def start(self, log_path: Path | None) -> None:
        """Launches the game unless it is running, and does not wait for its window."""
        if self._child or self._find():
            return
        if self._launch is None:
            raise self._not_running()
        self._older, self._older_pids = self._open_windows(), set(psutil.pids())
        self._child, self._log_path = processes.start(self._launch, log_path or Path(os.devnull)), log_path
        log.info("launched", command=list(self._launch.command), pid=self._child.pid)

    def open(self, log_path: Path | None) -> None:
        """Without a path, the game's output is not kept."""
        self.start(log_path)
        info = (None if self._child else self._find()) or self._await_window()
        if self._older is not None:
            self._starting_until = time.perf_counter() + self._start_s
        self.window = GameWindow(self._desktop, info)
        self._adopt(info)

    def is_open(self) -> bool:
        if self._find() is None:
            self._older = self._open_windows()
            if not self._doubted and any(map(match_of(self._wanted).fits, candidates(self._desktop))):
                self._doubted = True
                log.warning(_doubt(self._wanted))
            return False
        return True

    def follow(self, starting: bool) -> None:
        """For when there is no picture. Raises once it is certain that the game will have no window again.

        While the game is `starting`, its window may be a launcher's or a splash screen.
        """
        if self.window.layout() is not None:
            self._move_on(kin_only=True)  # some hide their first window instead of closing it
            return
        if self._gone_since is None:
            self._gone_since = time.perf_counter()
            self._let_go()
        alive = (
            self._owner.alive() if self._owner else self._wrapper is not None and self._wrapper.poll() is None
        )
        if not alive and self._read_status():
            raise GameLostError(f"The game crashed: {self._describe_exit()}.{self._log_hint()}")
        splash = starting and self._gone_since < self._starting_until
        if splash and self._older is not None:
            self._others &= self._older  # the game's own window may have opened before this one closed
        waited = time.perf_counter() - self._gone_since
        if self._move_on(splash=splash) or waited < self._patience(alive, starting, splash):
            return
        if alive:
            raise GameLostError(f"The game's window closed, but its process did not end.{self._log_hint()}")
        raise GameClosedError(f"The game closed before the task was done.{self._log_hint()}")

    def end(self, hurried: Callable[[], bool] = lambda: False) -> None:
        """Closes a game that we started, as its window's X would, since many save only then.

        One that asks a question gets no answer, but a signal.
        """
        if self._child is None:
            return
        with suppress(GameLostError):  # the display has gone
            ours = self._family() | {self._pid}
            windows = [info for info in self._desktop.windows() if info.pid and info.pid in ours]
            asked = [info for info in windows if self._desktop.ask_to_close(info)]
            if asked:
                self._wait_for_exit(asked, hurried)
            if not self._family().isdisjoint(info.pid for info in windows):
                log.warning(
                    "The game did not close when asked, so it is ended by a signal, and what it saves only "
                    "on quitting may be lost. To keep that, end the task with the game's own Quit."
                )
        processes.end(processes.family(self._child.pid))

    def close(self, end_game: bool) -> None:
        if end_game:
            self.end()
        if self._owner:
            self._owner.close()
        if self._child and self._child.poll() is None:
            self._child.returncode = 0  # it is meant to outlive us; this spares Popen's warning

    def _wait_for_exit(self, asked: list[WindowInfo], hurried: Callable[[], bool]) -> None:
        """A game that is saving has closed its window, or reads no events. Only other time counts."""
        assert self._child
        began = last = time.perf_counter()
        owners, carried_on = {info.pid for info in asked}, 0.0
        while alive := self._family():
            time.sleep(_POLL_S / 4)
            shown = [info for info in asked if self._desktop.layout(info)]
            answers = [True] if alive.isdisjoint(owners) else [*map(self._desktop.answers, shown)]
            idle = 1 if True in answers else 0.5 if None in answers else 0  # half where it is not known
            now = time.perf_counter()
            carried_on, last = carried_on + (now - last) * idle, now
            grace = _HELPERS_S if alive.isdisjoint({*owners, self._child.pid}) else _CARRY_ON_S
            limit = _BUSY_S if shown else _EXIT_S
            if hurried():
                grace, limit = _HURRIED_CARRY_ON_S, _HURRIED_S
            if carried_on > grace or now - began > limit:
                return

    def _let_go(self) -> None:
        """X11 gives a closed window's number to the next program, which must not pass for the game."""
        self._others.discard(_key(self.window.info))
        self.window.attach(replace(self.window.info, handle=0))

    def _move_on(self, kin_only: bool = False, splash: bool = False) -> bool:
        """To a matching window that was not there before, if there is one.

        A minimised game is still the game, and a browser tab with its name in the title is not.
        """
        match = match_of(self._wanted)
        new = [
            info for info in candidates(self._desktop) if _key(info) not in self._others and match.fits(info)
        ]
        if new and kin_only:
            kin = self._family() | {self._pid}
            new = [info for info in new if info.pid and info.pid in kin]
        if new := [info for info in new if self._is_game(info, splash)]:
            self.window.attach(new[-1])
            self._adopt(new[-1])
        return bool(new)

    @property
    def _start_s(self) -> float:
        return self._launch.timeout_s if self._launch else _START_S

    def _patience(self, alive: bool, starting: bool, splash: bool) -> float:
        others_alive = self._child is not None and bool(processes.family(self._child.pid))
        if splash or (starting and others_alive):
            return self._start_s if alive or others_alive else min(self._start_s, _SPLASH_GAP_S)
        if alive or others_alive:
            return _EXIT_S if alive else _HAND_OVER_S
        return 0 if self.exit_status == 0 else _WRAPPER_EXIT_S

    def _read_status(self) -> int | None:
        own = self._owner.status if self._owner else None
        passed_on = self._wrapper.poll() if self._wrapper else None
        self.exit_status = own or (own if passed_on is None else passed_on)
        return self.exit_status

    def _find(self) -> WindowInfo | None:
        ours = self._family()
        if self._child and self._older is not None:  # a store's client may have started it for us
            new = (info for info in self._desktop.windows() if _key(info) not in self._older)
            ours |= {info.pid for info in new if info.pid}
        return find_window(self._desktop, match_of(self._wanted), ours, self._is_game)

    def _is_game(self, info: WindowInfo, starting: bool = True) -> bool:
        family = self._family()
        if info.pid and info.pid in (self._pid, self._child and self._child.pid):
            return True
        # A launcher that has left nothing behind has asked a store's client, which starts a new process.
        handed_over = starting and bool(self._child) and not family and info.pid not in self._older_pids
        return self._identity.is_game(info, family | {self._pid}, by_title=handed_over)

    def _open_windows(self) -> set[_Key]:
        return set(map(_key, self._desktop.windows()))

    def _family(self) -> set[int]:
        return {process.pid for process in processes.family(self._child.pid)} if self._child else set()

    def _await_window(self) -> WindowInfo:
        if not (self._launch and self._child):
            raise self._not_running()
        deadline = time.perf_counter() + self._launch.timeout_s
        while time.perf_counter() < deadline:
            if info := self._find():
                self.launched_at = time.perf_counter()
                return info
            if self._child.poll():
                self.exit_status = self._child.returncode
                raise GameLostError(
                    f"The game ended before its window opened: {self._describe_exit()}.{self._log_hint()}"
                )
            time.sleep(_POLL_S)
        raise no_window(
            self._desktop,
            self._wanted,
            f"Waited {self._launch.timeout_s:g} s: correct [window], or raise launch.timeout_s.",
        )

    def _adopt(self, info: WindowInfo) -> None:
        if self._owner:
            self._owner.close()
        self._pid = info.pid
        self._owner = processes.Watched(info.pid) if info.pid else None
        # A launcher that has ended already says nothing about how the game ends.
        self._wrapper = self._child if self._child and self._child.poll() is None else None
        self._others = {_key(info), *self._open_windows()}
        self._gone_since = self.exit_status = None
        self.window.check_reachable()
        self.window.focus()
        if self._wanted.size:
            self.window.resize(*self._wanted.size)
        log.info("attached", title=info.title, pid=info.pid)

    def _not_running(self) -> GameLostError:
        return no_window(self._desktop, self._wanted, "Start the game, correct [window], or add [launch].")

    def _describe_exit(self) -> str:
        status = self.exit_status or 0
        return f"signal {-status}" if status < 0 else f"exit status {status}"

    def _log_hint(self) -> str:
        if self._log_path:
            return f" Its output is in {self._log_path}."
        return " To see its output, start it in a terminal." if self._child else ""
