"""Runs the real `agentd` command against the test game."""

import contextlib
import io
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from unittest import mock

import psutil
import pytest
import structlog

from agentd import cli

GAME = Path(__file__).with_name("game.py")
MARKET = GAME.with_name("market.py")
AGENTD = [sys.executable, "-m", "agentd"]
WITH_TEST_MODEL = [sys.executable, str(GAME.with_name("with_test_model.py"))]


def agentd(*arguments, timeout=120, command=AGENTD, **options):
    return subprocess.run(
        [*command, *map(str, arguments)], capture_output=True, encoding="utf-8", timeout=timeout, **options
    )


def agentd_here(*arguments):
    """Like `agentd`, but in this process, which saves up to a second. Not for a run that would start."""
    with contextlib.ExitStack() as stack:
        stack.callback(structlog.configure, **structlog.get_config())
        stack.enter_context(mock.patch.object(sys, "argv", ["agentd", *map(str, arguments)]))
        out = stack.enter_context(contextlib.redirect_stdout(io.StringIO()))
        err = stack.enter_context(contextlib.redirect_stderr(io.StringIO()))
        with pytest.raises(SystemExit) as ending:
            cli.main()
    return subprocess.CompletedProcess(arguments, ending.value.code, out.getvalue(), err.getvalue())


def wait_until(condition, seconds=60):
    """The condition's first true value. A costly condition is asked less often."""
    deadline = time.perf_counter() + seconds
    while True:
        began = time.thread_time()
        if value := condition():
            return value
        assert time.perf_counter() < deadline, "it did not happen in time"
        time.sleep(min(0.25, max(0.02, 20 * (time.thread_time() - began))))


def json_lines(path):
    """Whole lines only: the file may still be growing."""
    text = path.read_text(encoding="utf-8") if path.exists() else ""
    return [json.loads(line) for line in text.split("\n")[:-1]]


class Run:
    """One `agentd run`. As a context manager it ends the daemon and the game on the way out.

    `task` is the body of [tasks.test]; `config` holds further tables; `game` holds the test game's options.
    A real model's answers take seconds, so only `command=AGENTD` loads one.
    """

    def __init__(
        self, folder, task, *, config="", game=(), launch=True, program=GAME, command=WITH_TEST_MODEL
    ):
        self.folder, self.out, self.program, self.command = folder, folder / "run", program, command
        folder.mkdir(exist_ok=True)
        self.game_command = [
            sys.executable,
            str(program),
            "--log",
            str(folder / "game.jsonl"),
            *map(str, game),
        ]
        launching = f"[launch]\ncommand = {json.dumps(self.game_command)}\ncwd = '.'\n" if launch else ""
        self.config = folder / "lantern.toml"
        text = f'[window]\ntitle = "Lantern Isle"\n{launching}{config}\n[tasks.test]\n{task}\n'
        self.config.write_text(text, encoding="utf-8")
        self.process = self.game = None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in (self.process, self.game):
            if process:
                process.kill()
                process.wait()
        for ready in self.received("ready"):
            with contextlib.suppress(psutil.Error):
                if str(self.program) in (game := psutil.Process(ready["pid"])).cmdline():
                    game.kill()

    def start_game(self):
        """As a player would, on the current display."""
        self.game = subprocess.Popen(self.game_command, cwd=self.folder)
        wait_until(lambda: self.received("ready"))
        return self

    def start(self, *flags, env=None):
        command = [*self.command, "run", "--game", str(self.config), "--out", str(self.out), *map(str, flags)]
        with (self.folder / "stdout").open("wb") as out, (self.folder / "stderr").open("wb") as err:
            self.process = subprocess.Popen(
                command, stdout=out, stderr=err, env={**os.environ, **(env or {})}
            )
        return self

    def finish(self, timeout=150):
        """The exit code."""
        code = self.process.wait(timeout)
        print(self.stdout, self.stderr)  # shown when a test fails
        assert "Traceback" not in self.stderr
        return code

    def play(self, *flags):
        """A whole headless run; the exit code."""
        with self:
            return self.start("--headless", *flags).finish()

    @property
    def stdout(self):
        return (self.folder / "stdout").read_text(encoding="utf-8")

    @property
    def stderr(self):
        return (self.folder / "stderr").read_text(encoding="utf-8")

    @property
    def summary(self):
        return json.loads((self.out / "summary.json").read_text(encoding="utf-8"))

    def events(self, name):
        """From the run folder."""
        return [event for event in json_lines(self.out / "events.jsonl") if event["event"] == name]

    def received(self, name):
        """From the game's own log."""
        return [event for event in json_lines(self.folder / "game.jsonl") if event["event"] == name]

    @property
    def clicks(self):
        return [click["name"] for click in self.received("click")]

    @property
    def rungs(self):
        return [event["rung"] for event in self.events("ladder")]
