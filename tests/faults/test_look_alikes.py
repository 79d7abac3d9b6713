"""A window with the game's name in its title need not be the game."""

import os
import shutil
import subprocess
import sys
from contextlib import ExitStack, closing

import psutil
import pytest

from agentd.config.game import Window
from agentd.config.tasks import Launch
from agentd.errors import GameLostError, aside
from agentd.game.identity import Identity
from agentd.game.lifecycle import Game
from agentd.perception.windows import Match, WindowInfo, open_desktop
from tests.support.probe import Probe, until
from tests.support.runs import GAME

IDLE = "import sys; print(flush=True); sys.stdin.read()"
PYTHON = sys.executable


@pytest.fixture
def running(tmp_path, monkeypatch):
    """Gives the pid of a real process, which idles in a folder of scripts."""
    for name in ("game.py", "editor.py", "other/game.py"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(IDLE)
    (tmp_path / "play.sh").write_text(
        f'#!/bin/sh\n# not editor.py\nexec {PYTHON} "$(dirname "$0")/game.py"\n'
    )
    (tmp_path / "play.sh").chmod(0o755)
    monkeypatch.chdir(tmp_path)
    with ExitStack() as stack:

        def start(command, env=None, **options):
            pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "env": os.environ | (env or {})}
            process = stack.enter_context(subprocess.Popen(command, **pipes, **options))
            if command[0] == PYTHON:
                process.stdout.readline()
            return process.pid

        yield start


def is_game(pid, launch, title="Tidewatch", kind="Tk", **match):
    window = WindowInfo(1, title, kind, psutil.Process(pid).name() if pid else "", pid)
    launch = launch and Launch(command=launch)
    return Identity(Match(**{"title": "Tidewatch"} | match), launch).is_game(window)


@pytest.mark.parametrize(
    "launch",
    [
        [PYTHON, "game.py"],
        ["./play.sh"],
        ["env", "A=1", PYTHON, "-u", "game.py"],
        ["sh", "-c", "python3 game.py"],
    ],
)
def test_an_interpreter_is_known_by_its_script(running, launch):
    assert is_game(running([PYTHON, "-X", "utf8", "game.py", "--fast"]), launch)
    editor = running([PYTHON, "editor.py", "game.py"])
    assert not is_game(editor, launch)
    assert not is_game(editor, launch, process=psutil.Process(editor).name())
    assert not is_game(running([PYTHON, "other/game.py"]), launch)


def test_a_wrappers_stray_word_does_not_name_an_editor(running, tmp_path):
    (tmp_path / "play.sh").write_text("#!/bin/sh\n./tw; code=$?\n")
    editor = running(["code"], executable=shutil.which("cat"))
    assert not is_game(editor, ["./play.sh"], "Tidewatch.txt - Visual Studio Code", "Code")


def test_a_launchers_game_is_known_by_what_the_launcher_was_asked_for(running):
    steam = ["steam", "steam://rungameid/480"]
    assert is_game(running(["cat"], {"SteamAppId": "480"}), steam)
    assert not is_game(running(["cat"], {"SteamAppId": "481"}), steam)
    assert not is_game(running(["steam"], executable=shutil.which("cat")), steam)
    assert is_game(running([r"C:\Games\tw.exe"], executable=shutil.which("cat")), ["wine", "/games/TW.exe"])
    assert is_game(running(["cat"], {"FLATPAK_ID": "org.sea.Tw"}), ["flatpak", "run", "org.sea.Tw"])
    assert is_game(running(["cat"]), ["lutris", "lutris:rungameid/3"], process="cat")
    assert not is_game(running(["cat"]), ["lutris", "lutris:rungameid/3"])


@pytest.mark.parametrize(
    ("title", "kind", "taken"),
    [
        ("Tidewatch", "Tk", True),
        ("Tidewatch II v1.2 - 60 fps", "Tk", True),
        ("Tidewatch - Harbour", "Tk", True),
        ("Tidewatch notes.txt - Editor", "Tk", False),
        ("*tidewatch.md", "Tk", False),
        ("ann@pc: ~/tidewatch", "XTerm", False),
        ("Tidewatch — Mozilla Firefox", "firefox-esr", False),
        ("Notizen zu Tidewatch – Schreiber", "Tk", False),
    ],
)
def test_without_a_launch_the_title_must_not_be_a_documents(title, kind, taken):
    assert is_game(None, None, title, kind) is taken
    assert Identity(Match(title), None).is_game(WindowInfo(1, title, kind, "", None))


def test_the_game_is_started_past_look_alikes_that_are_open_or_open_meanwhile(screen, tmp_path, monkeypatch):
    def find(game):
        if game._child and not late:
            late.append(stack.enter_context(closing(Probe("Saver"))))
            until(lambda: len(desktop.windows()) == 2)
            assert real_find(game) is None
            (tmp_path / "go").touch()
        return real_find(game)

    late, real_find = [], Game._find
    monkeypatch.setattr(Game, "_find", find)
    saver = GAME.with_name("saver.py")
    wait = f'until [ -e "$0/go" ]; do sleep 0.05; done; exec {PYTHON} {saver} "$0/s" saves 0'
    with ExitStack() as stack:
        desktop = stack.enter_context(closing(open_desktop()))
        stack.enter_context(closing(Probe("Saver diary.txt - Editor")))
        until(desktop.windows)
        with pytest.raises(GameLostError, match="give its class or process") as refusal:
            Game(desktop, Window(title="Saver"), None).check_available()
        assert ("diary" in str(refusal.value), "diary" in aside(refusal.value)) == (False, True)

        game = Game(desktop, Window(title="Saver"), Launch(command=["sh", "-c", wait, str(tmp_path)]))
        stack.callback(game.close, end_game=True)
        game.open(tmp_path / "game.log")
        assert game.window.info.pid == game._child.pid
