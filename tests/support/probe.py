"""Starts the stand-in game, and asks the system itself what is held down."""

import ctypes
import json
import subprocess
import sys
import threading
import time
from contextlib import closing, suppress
from pathlib import Path

import psutil

APP = Path(__file__).with_name("probe_app.py")


def until(condition, seconds=15):
    """The condition's first true value."""
    deadline = time.perf_counter() + seconds
    while not (value := condition()):
        assert time.perf_counter() < deadline, "the condition never came true"
        time.sleep(0.005)
    return value


def held_down() -> set[int]:
    """Every key and button that is down in the X server, or in Windows."""
    if sys.platform == "win32":
        user32 = ctypes.WinDLL("user32")
        return {key for key in range(1, 255) if user32.GetAsyncKeyState(key) & 0x8000}
    from agentd.perception.windows.xconnection import XConnection

    with closing(XConnection()) as connection, connection.use() as display:
        keys = int.from_bytes(bytes(display.query_keymap()), "little")
        mask = display.screen().root.query_pointer().mask
    return {code for code in range(256) if keys >> code & 1} | {n for n in range(1, 6) if mask >> 7 + n & 1}


class Probe:
    """A window of one colour, with a white square from (10, 20) to (14, 24)."""

    def __init__(self, title, geometry="300x200+100+100", colour="#0000ff"):
        self.title = title
        self._log = []
        self._commands = 0
        self.process = subprocess.Popen(
            [sys.executable, str(APP), json.dumps([title, geometry, colour])],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()
        self.call("update")

    def open(self, name, kind, geometry, colour="#00ff00"):
        """A "menu", a "dialog", or a second main "window"."""
        self._command("open", name, kind, geometry, colour)

    def add_menu_bar(self):
        """With one menu, whose one entry logs "Chosen"."""
        self._command("add_menu_bar")

    def call(self, method, *arguments, window="main"):
        """Calls a method of a Tk window."""
        self._command("call", window, method, *arguments)

    def events(self, *names):
        """All that has arrived so far."""
        self.call("update")
        return [entry for entry in self._log if entry["event"] in names]

    def presses(self):
        return self.events("KeyPress", "ButtonPress", "Double", "Wheel")

    def typed(self):
        return "".join(entry["text"] for entry in self.events("KeyPress"))

    def close(self):
        with suppress(OSError):
            self.process.stdin.close()
        self.process.wait(15)
        self._reader.join()
        self.process.stdout.close()

    def _command(self, *command):
        self._commands += 1
        self.process.stdin.write(json.dumps(command).encode() + b"\n")
        self.process.stdin.flush()
        until(lambda: sum(entry["event"] == "Done" for entry in self._log) == self._commands, 60)

    def _read(self):
        for line in self.process.stdout:
            self._log.append(json.loads(line))


def is_alive(process: psutil.Process) -> bool:
    try:
        # It shows as a zombie once its first thread has ended, while the others still keep its files open.
        return process.is_running() and (
            process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1
        )
    except psutil.NoSuchProcess:
        return False
