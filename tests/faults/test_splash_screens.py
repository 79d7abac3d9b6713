"""A game's first window need not be its last. If a store's client starts it, no process of it is ours."""

import subprocess
import time
from contextlib import ExitStack, closing

import pytest

from agentd.config.game import Window
from agentd.config.tasks import Launch
from agentd.game import processes
from agentd.game.lifecycle import Game, GameClosedError
from agentd.perception.windows import find_window, open_desktop
from agentd.perception.windows.lookup import Match
from tests.support.probe import Probe, until
from tests.support.runs import GAME, Run, wait_until


class Store(ExitStack):
    def start(self, launch=None):
        self.desktop = self.enter_context(closing(open_desktop()))
        self.game = Game(self.desktop, Window(title="Quest"), launch)
        self.callback(self.game.close, end_game=False)
        return self.game

    def show(self, title, geometry):
        probe = self.enter_context(closing(Probe(title, geometry)))
        until(lambda: find_window(self.desktop, Match(title=title)))
        return probe

    def follow(self, starting=True):
        self.game.follow(starting)
        return self.game.window.info.title


def test_the_game_may_open_well_after_its_splash_screen_has_gone(screen, tmp_path):
    with Store() as store:
        game = store.start()
        assert not game.is_open()
        splash = store.show("Starting Quest", "200x100")
        game.open(tmp_path / "game.log")
        splash.close()
        until(lambda: game.window.layout() is None)
        store.follow()
        time.sleep(1.1)
        stranger = store.show("Notes", "200x100")  # X11 gives it the splash screen's number
        store.follow()
        assert game.window.layout() is None
        stranger.close()
        main = store.show("Quest II", "300x200")
        assert store.follow() == "Quest II"
        main.close()
        with pytest.raises(GameClosedError):
            until(lambda: not store.follow(starting=False), 10)


def test_the_game_may_open_while_a_larger_splash_screen_is_still_there(screen, tmp_path, monkeypatch):
    def ask_the_store(*_):
        windows.extend([store.show("Starting Quest", "500x400"), store.show("Quest II", "300x200")])
        return store.enter_context(subprocess.Popen(["true"]))

    windows = []
    monkeypatch.setattr(processes, "start", ask_the_store)
    with Store() as store:
        store.start(Launch(command=["true"])).open(tmp_path / "game.log")
        assert store.follow() == "Starting Quest"
        windows[0].close()
        until(lambda: store.follow() == "Quest II")


def test_a_game_that_hides_its_window_is_followed_to_the_new_one(screen, tmp_path):
    with Run(tmp_path, "", program=GAME.with_name("traps.py")) as run, closing(open_desktop()) as desktop:
        game = Game(desktop, Window(title="Lantern Isle"), Launch(command=run.game_command))
        try:
            game.open(tmp_path / "game.log")
            first, client = game.window.info.handle, until(game.window.layout).client
            moor = str(client.x0 + 480), str(client.y0 + 387)
            subprocess.run(["xdotool", "mousemove", *moor], check=True)
            wait_until(lambda: run.received("focus"))
            subprocess.run(["xdotool", "click", "1"], check=True)
            wait_until(lambda: game.follow(starting=False) or game.window.info.handle != first)
            assert not wait_until(game.window.layout).hidden
        finally:
            game.close(end_game=True)
