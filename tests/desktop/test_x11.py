"""What only X11 has, or only an X server can be made to do."""

import gc
import os
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import psutil
import pytest

from agentd.actuation.actions import Click, Hold, Press, Type
from agentd.errors import AgentdError, GameLostError
from agentd.game.headless import private_display
from agentd.perception.capture import Camera, FrameSource
from agentd.perception.geometry import Point
from agentd.perception.windows import GameWindow, Match, find_window, open_desktop
from tests.support.probe import is_alive, until
from tests.support.probe_rig import BLACK, Rig

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs X11")
only_openbox = pytest.mark.parametrize("screen", ["openbox"], indirect=True)
# python-xlib leaves its socket to the garbage collector when a connection fails.
failed_connection = pytest.mark.filterwarnings("ignore:unclosed <socket:ResourceWarning")

W_KEY, Q_KEY = 25, 24


def x_display():
    from agentd.perception.windows.xconnection import XConnection

    return closing(XConnection())


def keymap():
    with x_display() as connection, connection.use() as display:
        return [row[0] for row in display.get_keyboard_mapping(8, 248)]


@only_openbox
@pytest.mark.parametrize(("layout", "at_w"), [("fr", "z"), ("de", "w"), ("ru", "ц")])
def test_other_layouts_type_exactly_and_keep_keys_in_place(rig, layout, at_w):
    subprocess.run(["setxkbmap", layout], check=True)
    rig.callback(subprocess.run, ["setxkbmap", "us"], check=True)
    before = keymap()
    text = "qaz Y1@é^ü" + ("abcdefghijklmnopqrstuvwxyz" if layout == "ru" else "")  # more than the spare keys
    rig.do(Type(text), Press(("w",)))
    assert rig.game.typed() == text + at_w
    assert rig.game.presses()[-1]["code"] == W_KEY
    rig.do(Press(("ctrl", "a")))
    assert (rig.game.presses()[-1]["code"] == Q_KEY) == (layout == "fr")
    rig.executor.close()
    assert keymap() == before


@only_openbox
def test_a_held_key_has_no_repeats_to_leak_and_the_users_own_still_repeats(rig):
    rig.do(Hold(("w",), 0.9))
    assert rig.game.typed() == "w"
    subprocess.run(["xdotool", "keydown", "w"], check=True)
    try:
        until(lambda: len(rig.game.typed()) > 2)
    finally:
        subprocess.run(["xdotool", "keyup", "w"], check=True)


@only_openbox
def test_only_our_own_click_through_window_is_no_cover(rig):
    from Xlib.ext import shape

    with x_display() as connection, connection.use() as display:
        for x, title in ((110, "agentd"), (250, "another")):
            window = display.screen().root.create_window(x, 150, 50, 50, 0, 0, override_redirect=True)
            window.set_wm_name(title)
            window.shape_rectangles(shape.SO.Set, shape.SK.Input, 0, 0, 0, [])
            window.map()
        display.sync()
        frame = rig.shows(Point(270, 170), BLACK)
        x, y = frame.from_screen(Point(130, 170))
        assert frame.pixels[y, x].any()
        rig.do(Click(Point(x, y)))
    assert [event["at"] for event in rig.game.presses()] == [[x, y]]


@only_openbox
def test_the_terminal_that_runs_us_is_never_the_game(rig):
    script = "from agentd.perception.windows import *; print(describe_windows(open_desktop()))"
    with x_display() as connection, connection.use() as display:
        window = display.screen().root.create_window(500, 400, 50, 50, 0, 0)
        window.set_wm_name("agentd run --game probe")
        window.map()
        display.sync()
        until(lambda: find_window(rig.desktop, Match(title="--game")))
        listing = subprocess.check_output([sys.executable, "-c", script], encoding="utf-8")
    assert "Probe" in listing
    assert "--game" not in listing


def test_a_real_toolkits_menu_and_dialog_belong_to_the_game(rig, tmp_path):
    program = shutil.which("sgt-fifteen", path=f"{os.environ['PATH']}:/usr/games")
    if program is None:
        pytest.skip("sgt-puzzles is not installed")
    rig.game.call("withdraw")
    environment = {**os.environ, "HOME": str(tmp_path), "NO_AT_BRIDGE": "1"}
    game = rig.enter_context(subprocess.Popen([program], env=environment))
    rig.callback(game.kill)
    rig.window.attach(until(lambda: find_window(rig.desktop, Match(process="sgt-fifteen"))))
    until(rig.window.focus)
    until(lambda: rig.observe().frame.pixels.std() > 20)
    rig.hold_ms = 60
    rig.do(Click(Point(25, 12)))
    menu = until(lambda: rig.observe().frame.popups)[0]
    rig.do(Click(Point(menu.centre.x, menu.y0 + 65)))  # Specific...
    until(lambda: rig.observe().frame.popups not in ((), (menu,)))
    until(rig.window.in_front)
    assert [window.title for window in rig.desktop.windows()] == ["Fifteen"]


@failed_connection
def test_a_dead_server_is_a_lost_game_everywhere():
    before = set(psutil.Process().children(recursive=True))
    with private_display((640, 480), window_manager=False), closing(open_desktop()) as desktop, Rig() as rig:
        seen, errors = rig.start().observe(), []
        window = GameWindow(desktop, rig.window.info)
        source = FrameSource(window, lambda _: None, errors.append)
        source.start()
        rig.do(Press(("a",)))
        rig.game.close()
        (server,) = (p for p in set(psutil.Process().children(recursive=True)) - before if p.name() == "Xvfb")
        server.terminate()
        until(lambda: errors)
        source.stop()
        assert isinstance(errors[0], GameLostError)
        for call in (rig.desktop.windows, rig.desktop.pointer, Camera(window).grab, open_desktop):
            with pytest.raises(GameLostError, match="display"):
                call()
        with pytest.raises(GameLostError):
            rig.do(Press(("a",)), seen=seen)
    gc.collect()


@failed_connection
def test_the_private_display_is_private_and_puts_the_environment_back(monkeypatch):
    monkeypatch.setenv("WAYLAND_DISPLAY", "wayland-0")
    before = dict(os.environ)
    with private_display((320, 240)) as name:
        assert os.environ["DISPLAY"] == name
        with closing(open_desktop()) as desktop:
            assert desktop.screen() == (0, 0, 320, 240)
        cookie = Path(os.environ["XAUTHORITY"])
        with monkeypatch.context() as stranger:
            stranger.setenv("XAUTHORITY", str(cookie.with_name("none")))
            with pytest.raises(GameLostError, match="XAUTHORITY"):
                open_desktop()
    assert dict(os.environ) == before
    assert not cookie.parent.exists()
    gc.collect()


def test_the_private_display_dies_with_a_killed_parent():
    script = "from agentd.game.headless import *\nwith private_display((320, 240)): input('up\\n')"
    with subprocess.Popen(
        [sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as us:
        us.stdout.readline()
        started = psutil.Process(us.pid).children(recursive=True)
        servers = [process for process in started if process.name() == "Xvfb"]
        assert [os.getsid(server.pid) != os.getsid(us.pid) for server in servers] == [True]
        us.kill()
    until(lambda: not any(map(is_alive, started)))


def test_each_missing_piece_comes_with_its_remedy(monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "XDG_SESSION_TYPE"):
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(GameLostError, match=r"no display.*--headless"):
        open_desktop()
    monkeypatch.setenv("XDG_SESSION_TYPE", "wayland")
    with pytest.raises(GameLostError, match=r"Wayland.*Xorg"):
        open_desktop()
    monkeypatch.setenv("PATH", "")
    with pytest.raises(AgentdError, match="install xvfb"), private_display():
        pass
