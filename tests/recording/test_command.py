"""`agentd record` on a real window, with real input."""

import os
import subprocess
import time
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from agentd.actuation.backends import open_backend
from agentd.config.catalog import load_config
from agentd.game.headless import private_display
from agentd.perception.windows import Match, find_window, open_desktop
from tests.support.runs import AGENTD, Run, agentd, wait_until


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.setenv("AGENTD_CONFIG", str(tmp_path))
    with private_display((1280, 720)), Run(tmp_path, 'steps = "click Quit"', game=["--still"]) as run:
        yield run


@contextmanager
def recording(run, *flags):
    """Yields a function that taps a key, or clicks at a place in the game."""
    with (run.folder / "stdout").open("wb") as out, (run.folder / "stderr").open("wb") as err:
        run.process = subprocess.Popen([*AGENTD, "record", "--no-overlay", *flags], stdout=out, stderr=err)
    wait_until(lambda: "Recording." in run.stdout or run.process.poll() is not None)
    with closing(open_desktop()) as desktop, closing(open_backend()) as backend:
        client = desktop.layout(find_window(desktop, Match("Lantern Isle"))).client

        def taken():
            return len(run.received("click") + run.received("key_down"))

        def tap(what):
            time.sleep(0.1 if isinstance(what, str) else 0.6)
            if not isinstance(what, str):
                backend.move_to(client.x0 + what[0], client.y0 + what[1])
                time.sleep(0.3)
            count = taken()
            for down in True, False:
                backend.send(backend.key(what) if isinstance(what, str) else backend.button("left"), down)
            wait_until(lambda: taken() > count)  # a person would wait for the game

        time.sleep(0.5)
        yield tap


def test_what_the_user_plays_is_added_to_the_config(run):
    before = run.config.read_text()
    with recording(run, "--game", run.config, "--task", "test") as tap:
        output = str(Path(f"/proc/{run.received('ready')[0]['pid']}/fd/1").readlink())
        for what in (480, 265), (555, 291), *"anna", (590, 391), (480, 427):
            tap(what)
    assert run.finish() == 0
    task = load_config(str(run.config)).tasks["test-2"]
    intents = [str(step) for step in task.steps]
    assert intents[:1] + intents[2:] == ["click Options", 'type "anna"', "click Back", "click Quit"]
    assert task.done_when.window == "closed"
    assert run.config.read_text().startswith(before)
    assert "has a task 'test' already" in run.stderr
    assert "The game has closed." in run.stdout
    assert run.clicks == ["Options", "Captain", "Back", "Quit"]
    assert output == os.devnull  # a game may print what is typed


def test_a_window_gets_a_config_and_no_input_gets_no_task(run):
    with recording(run.start_game(), "--window", "lantern", "--task", "idle"):
        assert agentd("stop").returncode == 0
    assert run.finish() == 3
    assert "Nothing was recorded" in run.stderr
    assert load_config("lantern-isle").tasks == {}
