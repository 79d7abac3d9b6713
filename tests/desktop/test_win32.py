"""The parts of the Windows code that need no Windows, for set-ups that Wine cannot provide."""

import ctypes

import pytest

from agentd.actuation.backends.win32 import INPUT, absolute, key_input
from agentd.actuation.keys import SCAN_CODES
from agentd.errors import GameLostError
from agentd.perception.windows import WindowInfo
from agentd.perception.windows.win32 import check_integrity

MEDIUM, HIGH = 0x2000, 0x3000


def test_input_has_the_size_that_windows_expects():
    assert ctypes.sizeof(INPUT) == {8: 40, 4: 28}[ctypes.sizeof(ctypes.c_void_p)]


@pytest.mark.parametrize(("first", "count"), [(0, 1920), (-2560, 4480), (-1080, 3240), (-3840, 11520)])
def test_every_pixel_of_every_monitor_can_be_hit(first, count):
    for pixel in range(first, first + count):
        sent = absolute(pixel, first, count)
        assert 0 <= sent <= 65535
        assert first + sent * count // 65536 == pixel


@pytest.mark.parametrize(
    ("name", "scan", "flags"), [("w", 0x11, 0x8), ("num8", 0x48, 0x8), ("up", 0x48, 0x9), ("pause", 0x45, 0)]
)
def test_keys_go_out_as_scan_codes_with_the_extended_flag(name, scan, flags):
    event = key_input(SCAN_CODES[name], 0x57, 0).event.keyboard
    assert (event.key, event.scan, event.flags) == (0x57, scan, flags)


def test_only_a_game_above_our_own_level_is_refused():
    game = WindowInfo(1, "Game", "", "game.exe", 4)
    with pytest.raises(GameLostError, match="runs as administrator"):
        check_integrity(game, HIGH, MEDIUM)
    for theirs, ours in ((MEDIUM, MEDIUM), (HIGH, HIGH), (MEDIUM, HIGH), (None, MEDIUM)):
        check_integrity(game, theirs, ours)
