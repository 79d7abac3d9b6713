"""What every system's windows and capture must do. Runs on X11 and on Windows."""

import queue

import pytest

from agentd.agent.conditions.sensors import PixelSensors
from agentd.config.conditions import Sensor
from agentd.errors import GameLostError, aside
from agentd.perception.capture import FrameSource
from agentd.perception.geometry import Box, Point
from agentd.perception.windows import Match, WindowInfo, describe_windows, find_window
from tests.support.probe import until
from tests.support.probe_rig import BLACK, BLUE, GREEN, TITLE, WHITE


def test_a_window_is_found_by_title_class_or_process(rig):
    info = rig.window.info
    assert info.title == TITLE
    assert info.process.lower().startswith("python")
    assert find_window(rig.desktop, Match(title="иГРА É")) == info
    assert find_window(rig.desktop, Match(window_class=info.window_class.upper())) == info
    assert find_window(rig.desktop, Match(title="probe", process=info.process.upper())) == info
    assert find_window(rig.desktop, Match(title="probe", process="other")) is None
    assert TITLE in describe_windows(rig.desktop)


def test_a_title_matches_as_a_person_would_type_it():
    window = WindowInfo(1, "Baldur’s G\u200bate – Act 1", "", "", None)
    assert Match(title="baldur's gate - act").fits(window)


def test_two_matches_are_refused_unless_we_launched_one(rig):
    second = rig.focus(rig.probe("Probe two", "200x100+500+100")).info
    with pytest.raises(GameLostError, match="2 windows match") as refusal:
        find_window(rig.desktop, Match(title="probe"))
    assert TITLE in aside(refusal.value)
    assert "Probe two" in aside(refusal.value)
    assert find_window(rig.desktop, Match(title="probe"), [second.pid]) == second


def test_the_overlay_is_never_the_game(rig):
    rig.probe("agentd", "200x100+500+100")
    until(lambda: any(window.title == "agentd" for window in rig.desktop.windows()))
    assert find_window(rig.desktop, Match(title="agentd")) is None


def test_a_frame_is_exactly_the_client_area_wherever_that_moves(rig):
    first = rig.window.layout().client
    rig.game.call("geometry", "+400+300")
    client = until(lambda: (box := rig.window.layout().client).x0 > first.x0 + 200 and box)
    frame = rig.shows(Point(client.x0 + 10, client.y0 + 20), WHITE)
    assert frame.window == Box.of(frame.pixels) == Box(0, 0, 300, 200)
    assert (frame.pixels[20:24, 10:14] == WHITE).all()
    assert (frame.pixels == BLUE).all(axis=2).sum() == 300 * 200 - 16


@pytest.mark.parametrize("kind", ["menu", "dialog"])
def test_a_popup_is_part_of_the_game_also_where_it_sticks_out(rig, kind):
    rig.game.open("popup", kind, "200x150+30+220")
    popup = until(lambda: rig.window.layout().popups)[0]
    outside = Point(popup.x0 + 20, popup.y1 - 20)
    frame = rig.shows(outside, GREEN)
    assert frame.window.x0 > 0
    assert frame.popups == (popup.shift(-frame.origin.x, -frame.origin.y),)
    assert tuple(frame.pixels[0, 0]) == tuple(frame.pixels[-1, -1]) == BLACK
    assert rig.window.owns(outside)
    assert not rig.window.owns(frame.origin)
    assert rig.window.in_front()
    assert "popup" not in [window.title for window in rig.desktop.windows()]
    rig.game.call("destroy", window="popup")
    until(lambda: not rig.window.layout().popups)


def test_another_program_on_top_is_black_and_not_ours(rig):
    rig.cover("80x80+200+160")
    frame = rig.shows(Point(240, 200), BLACK)
    assert frame.popups == ()
    assert not (frame.pixels == (0, 0, 255)).all(axis=2).any()
    assert not rig.window.owns(Point(240, 200))
    assert rig.window.owns(Point(150, 200))


def test_a_window_over_everything_counts_as_lost_focus(rig):
    other = rig.cover("10x10+0+0")
    other.call("geometry", "1024x768+0+0", window="cover")
    until(lambda: not rig.window.in_front())


def test_what_hangs_off_the_screen_is_black_and_resizing_brings_it_back(rig):
    edge = rig.desktop.screen().x1
    rig.game.call("geometry", f"+{edge - 120}+100")
    client = until(lambda: (box := rig.window.layout().client).x1 > edge and box)
    frame = rig.shows(Point(edge - 1, client.y0 + 50), BLUE)
    assert frame.window == Box(0, 0, 300, 200)
    assert not frame.pixels[:, edge - client.x0 :].any()
    assert frame.hidden == (Box(edge - client.x0, 0, 300, 200),)
    pixel_sensors = PixelSensors({x: Sensor(colour="#0000ff", region=(x, 0.5, x + 0.2, 1)) for x in (0, 0.8)})
    assert (pixel_sensors.read(0, frame), pixel_sensors.read(0.8, frame)) == (1, None)
    assert not rig.window.owns(Point(edge, client.y0 + 50))
    assert rig.window.resize(420, 260)
    assert rig.window.layout().client == Box(edge - 420, client.y0, edge, client.y0 + 260)


def test_a_hidden_window_gives_no_frame_until_it_is_restored(rig, screen):
    rig.game.call("withdraw" if screen == "bare" else "iconify")
    until(lambda: rig.window.layout().hidden)
    assert rig.camera.grab() is None
    assert not rig.window.in_front()
    if screen != "bare":
        assert find_window(rig.desktop, Match(title=TITLE)) == rig.window.info
    until(rig.window.focus)
    assert until(rig.camera.grab).window == Box(0, 0, 300, 200)


def test_the_frame_source_follows_the_game_to_its_next_window(rig):
    frames, errors = queue.SimpleQueue(), []
    source = FrameSource(rig.window, frames.put, errors.append)
    rig.callback(source.stop)
    source.start()
    until(lambda: frames.get(timeout=15))
    rig.game.close()
    until(lambda: frames.get(timeout=15) is None)
    until(lambda: rig.window.layout() is None)
    assert not rig.window.in_front()
    assert not rig.window.owns(Point(200, 200))
    rig.window.attach(rig.focus(rig.probe("Next", "220x120+50+50")).info)
    assert until(lambda: frames.get(timeout=15)).window == Box(0, 0, 220, 120)
    rig.window.check_reachable()
    assert errors == []
