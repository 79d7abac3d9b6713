import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentd.overlay.placement import Monitor, place, place_alone
from agentd.perception.geometry import Box

FULL_HD = Box(0, 0, 1920, 1080)


def monitor(box=FULL_HD, scale=1.0):
    return Monitor(box, box._replace(y1=box.y1 - 40), scale)


def test_it_takes_the_side_with_more_room():
    assert place(Box(100, 100, 1380, 820), [monitor()]).box.x0 > 1380
    assert place(Box(540, 100, 1820, 820), [monitor()]).box.x1 < 540


def test_of_equal_sides_it_takes_the_right():
    assert place(Box(320, 180, 1600, 900), [monitor()]).box.x0 > 1600


def test_a_wide_game_gets_a_wide_panel_clear_of_its_title_bar():
    below = place(Box(0, 30, 1920, 750), [monitor()]).box
    assert below.y0 > 750
    assert below.width > 3 * below.height
    assert place(Box(0, 320, 1920, 1040), [monitor()]).box.y1 <= 320 - 32


def test_a_game_that_fills_its_monitor_sends_the_panel_to_the_near_edge_of_another():
    left = monitor(Box(-2560, -200, 0, 1240))
    spot = place(FULL_HD, [monitor(), left])
    assert spot.monitor == left
    assert -50 < spot.box.x1 <= 0


@pytest.mark.parametrize("game", [FULL_HD, Box(100, 60, 1820, 1000), FULL_HD.grow(50)])
def test_without_room_there_is_no_place(game):
    assert place(game, [monitor()]) is None


def test_room_is_counted_in_logical_pixels():
    game = Box(0, 0, 1620, 1080)
    assert place(game, [monitor()])
    assert place(game, [monitor(scale=2)]) is None


def test_logical_pixels_scale_from_the_monitors_corner():
    second = Monitor.from_logical(Box(1920, 0, 3840, 1080), Box(1920, 20, 3840, 1080), 2)
    assert second == Monitor(Box(1920, 0, 5760, 2160), Box(1920, 40, 5760, 2160), 2)
    assert second.to_logical(Box(2120, 100, 3080, 2020)) == Box(2020, 50, 2500, 1010)
    assert second.to_real(Box(2020, 50, 2500, 1010)) == Box(2120, 100, 3080, 2020)


def test_without_a_game_it_sits_at_the_right_edge():
    assert place_alone(monitor()).box.x1 > 1900


@given(
    st.integers(-2500, 2000),
    st.integers(-500, 1200),
    st.integers(1, 3000),
    st.integers(1, 1500),
    st.sampled_from([1, 1.25, 1.5, 2]),
)
def test_it_is_always_on_a_monitor_and_never_on_the_game(x, y, width, height, scale):
    game = Box(x, y, x + width, y + height)
    if spot := place(game, [monitor(), monitor(Box(-2560, -200, 0, 1240), scale)]):
        assert spot.box.share_inside(spot.monitor.work) == 1
        assert not spot.box.intersect(game).area
