"""The real overlay beside the real test game, told what to show by the test."""

import os
import signal
from dataclasses import replace

import numpy as np
import psutil
import pytest
from structlog.testing import capture_logs

from agentd.overlay.link import OverlayLink
from agentd.overlay.sections import steps_in_view
from agentd.perception.capture import Camera
from agentd.perception.geometry import Box, Point
from agentd.perception.observation import Frame
from agentd.perception.windows import GameWindow
from agentd.run.status import Status, Target
from tests.support.runs import Run, wait_until

HOME = Box(100, 100, 1060, 640)
RUNNING = Status("running", game="lantern", goal="Dig", steps=("click Dig",), step=1)
TARGET_RED = "#eb141e"


class Stage:
    def __init__(self, screen, game):
        self.screen, self.game = screen, game
        self.status, self.frame, self.pulls = RUNNING, None, 0

    def link(self):
        return OverlayLink("beside", lambda: self.status, self.view, pytest.fail, pytest.fail)

    def view(self):
        self.pulls += 1
        return self.frame, None

    def let_updates_pass(self):
        enough = self.pulls + 4
        wait_until(lambda: self.pulls >= enough)

    def move_game(self, box):
        self.screen.desktop.place(self.game.info, box)
        wait_until(lambda: self.game.layout().client == box)
        camera = Camera(self.game)
        self.frame = camera.grab()
        camera.close()

    def pretend(self, client, extent=None):
        """The test game cannot be resized, and has no popups."""
        extent = extent or client
        pixels = np.zeros((extent.height, extent.width, 3), np.uint8)
        self.frame = Frame(pixels, client.shift(-extent.x0, -extent.y0), Point(extent.x0, extent.y0))


@pytest.fixture(scope="module")
def game(screen, tmp_path_factory):
    with Run(tmp_path_factory.mktemp("game"), "", game=["--still"]) as run:
        run.start_game()
        yield GameWindow(screen.desktop, wait_until(lambda: screen.window("Lantern Isle")))


@pytest.fixture
def stage(screen, game):
    stage = Stage(screen, game)
    stage.move_game(HOME)
    yield stage
    wait_until(lambda: not screen.window())


def test_it_shows_the_run_and_markup_stays_text(stage, screen):
    stage.status = replace(
        RUNNING,
        goal="<b>bold</b> goal",
        steps=(*["click Early"] * 30, "click <script>alert</script>", *["click Late"] * 30),
        step=31,
        verdict="refuted",
        reason="no <em>such</em> &amp; text \x1b\ud800\U0001f600",
        target=Target(Point(480, 265), Box(370, 244, 590, 286), 3, "<h1>Options", "refine", 0.9),
        rung=4,
        tallies={"dialog": {"marks": (12, 1), "grid": (0, 2)}},
        sensors={"coins": 8100},
        timings={"grounding": 0.25},
        stop_key="f12",
    )
    with stage.link():
        panel = screen.panel()
        wait_until(lambda: screen.patch(panel, TARGET_RED))
        text = screen.read(panel).replace(" ", "")
    for typed in ("<b>bold</b>", "<script>alert</script>", "<em>such</em>&amp;", "<h1>Options"):
        assert typed in text
    for fact in ("RUNNING", "refuted", "refine", "replan", "dialog", "8,100", "250ms", "F12"):
        assert fact in text


def test_it_follows_the_game_until_the_user_moves_it(stage, screen):
    with stage.link():
        assert screen.panel().x0 > HOME.x1
        stage.move_game(right := HOME.shift(800, 0))
        wait_until(lambda: screen.panel().x1 < right.x0)
        grip = screen.panel().centre
        chosen = screen.panel().shift(-300, 20)
        screen.drag(grip, (grip.x - 300, grip.y + 20))
        wait_until(lambda: screen.panel() == chosen and screen.is_below(screen.window(), stage.game.info))
        stage.move_game(right.shift(-100, 50))
        stage.let_updates_pass()
        assert screen.panel() == chosen
        stage.move_game(HOME)  # onto the panel
        assert stage.frame.pixels.any(axis=2).all()
        wait_until(lambda: screen.panel().x0 > HOME.x1)
        assert stage.game.in_front()


def test_it_keeps_out_of_the_way_of_a_game_that_is_not_attached_or_leaves_no_room(stage, screen):
    stage.frame, stage.status = None, Status()
    with capture_logs() as logs, stage.link():
        stage.let_updates_pass()
        assert not screen.window()
        stage.status = Status("waiting", "a window")
        assert screen.is_below(wait_until(screen.window), stage.game.info)
        for _ in range(2):
            stage.pretend(screen.desktop.screen())
            wait_until(lambda: not screen.window())
            stage.pretend(HOME, with_popup := HOME._replace(x1=1400))
            assert screen.panel().x0 > with_popup.x1
        assert stage.game.in_front()
    assert ["no room" in entry["event"] for entry in logs] == [True]


def test_it_is_placed_in_real_pixels_on_a_scaled_screen(stage, screen, monkeypatch):
    monkeypatch.setenv("QT_SCALE_FACTOR", "1.5")
    with stage.link():
        panel = screen.panel()
        assert 0 < panel.x0 - HOME.x1 < 20
        assert panel.width == 720
        assert panel.share_inside(screen.desktop.screen()) == 1


def test_it_ignores_ctrl_c_and_a_frozen_one_holds_nothing_up(stage, screen):
    with stage.link():
        overlay = psutil.Process(wait_until(screen.window).pid)
        assert os.getpgid(overlay.pid) != os.getpgid(0)
        overlay.send_signal(signal.SIGINT)
        stage.move_game(HOME.shift(800, 0))
        wait_until(lambda: screen.panel().x0 < HOME.x1)
        overlay.suspend()
        pulls, stage.frame = stage.pulls, replace(stage.frame, pixels=255 - stage.frame.pixels)
        wait_until(lambda: stage.pulls > pulls)  # this picture is more than a pipe holds
    assert not overlay.is_running()


def test_a_missing_library_gives_one_warning_with_the_remedy(stage, monkeypatch, tmp_path):
    (tmp_path / "libxcb-cursor.so.0").write_bytes(b"")
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path))
    with capture_logs() as logs, stage.link():
        wait_until(lambda: logs)
    (warning,) = logs
    assert warning["log_level"] == "warning"
    assert "apt-get install" in warning["event"]
    assert "libxcb-cursor0" in warning["event"]
    assert "xcb-cursor" in warning["cause"]


@pytest.mark.parametrize(
    ("current", "count", "rows", "shown"),
    [(1, 3, 9, (1, 3)), (1, 30, 5, (1, 5)), (15, 30, 5, (13, 17)), (30, 30, 5, (26, 30)), (7, 30, 1, (7, 7))],
)
def test_a_long_list_scrolls_to_the_current_step(current, count, rows, shown):
    assert steps_in_view(current, count, rows) == range(shown[0], shown[1] + 1)


@pytest.mark.parametrize("by", ["its own button", "the window manager"])
def test_closing_it_ends_it_quietly(stage, screen, by):
    with capture_logs() as logs, stage.link():
        panel = screen.panel()
        if by == "its own button":
            screen.click((panel.x1 - 19, panel.y0 + 20))
        else:
            screen.close(screen.window())
        wait_until(lambda: logs)
        assert not screen.window()
    assert logs == [{"event": "overlay_closed", "log_level": "info"}]
