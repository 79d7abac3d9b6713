"""A small process that releases what the daemon held when it died. No `finally` runs after SIGKILL.

It reads "down KIND CODE" and "up KIND CODE" until its stdin closes, which the system does however we end.
"""

import signal
import subprocess
import sys
from contextlib import closing, suppress

from agentd.actuation.backends import Switch, open_backend
from agentd.children import module_command, start_child
from agentd.errors import AgentdError, GameLostError

_EXIT_SECONDS = 3


class Releaser:
    """The daemon's end of the pipe."""

    def __init__(self) -> None:
        self._down: list[Switch] = []
        self._process = _start()

    @property
    def pid(self) -> int:
        return self._process.pid

    def pressing(self, switch: Switch) -> None:
        """Call before the press goes out. A guard that has died is replaced."""
        self._down.append(switch)
        try:
            self._tell("down", switch)
        except OSError:
            _finish(self._process)
            self._process = _start()
            for held in self._down:
                self._tell("down", held)

    def released(self, switch: Switch) -> None:
        self._down = [held for held in self._down if held != switch]
        with suppress(OSError):
            self._tell("up", switch)

    def close(self) -> None:
        _finish(self._process)

    def _tell(self, word: str, switch: Switch) -> None:
        assert self._process.stdin is not None
        self._process.stdin.write(f"{word} {switch.kind} {switch.code}\n".encode())


def _start() -> "subprocess.Popen[bytes]":
    process = start_child(module_command("agentd.actuation.releaser"), subprocess.STDOUT, bufsize=0)
    assert process.stdout is not None
    said = b"no message"
    for line in process.stdout:
        if line.strip() == b"ready":
            return process
        said = line.strip()
    _finish(process)
    raise AgentdError(
        f"The key-release guard did not start ({said.decode(errors='replace')}), so no input is sent. "
        "Check the display, or reinstall agentd."
    )


def _finish(process: "subprocess.Popen[bytes]") -> None:
    for pipe in (process.stdin, process.stdout):
        if pipe is not None:
            with suppress(OSError):
                pipe.close()
    try:
        process.wait(_EXIT_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()


def _guard() -> None:
    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"):  # whatever ends the daemon must not end us first
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.SIG_IGN)
    down: dict[Switch, None] = {}
    with closing(open_backend()) as backend:
        sys.stdout.write("ready\n")
        sys.stdout.flush()
        for word, kind, code in map(str.split, sys.stdin):
            if word == "down":
                down[Switch(kind, int(code))] = None
            else:
                down.pop(Switch(kind, int(code)), None)
        for switch in reversed(down):
            with suppress(GameLostError):
                backend.send(switch, False)


if __name__ == "__main__":
    _guard()
