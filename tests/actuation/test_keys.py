import subprocess
import sys

import pytest

from agentd.actuation.keys import SCAN_CODES, barred, parse_chord


@pytest.mark.parametrize(
    ("text", "chord"),
    [
        ("Esc", ("escape",)),
        ("RETURN", ("enter",)),
        ("W", ("w",)),
        ("Ctrl+S", ("ctrl", "s")),
        ("s + control", ("ctrl", "s")),
        ("Ctrl-Shift-Z", ("ctrl", "shift", "z")),
        ("PgUp", ("pageup",)),
        ("page up", ("pageup",)),
        ("Page_Down", ("pagedown",)),
        ("left arrow", ("left",)),
        ("+", ("shift", "=")),
        ("ctrl++", ("ctrl", "shift", "=")),
        ("ctrl+-", ("ctrl", "-")),
        ("Numpad +", ("numplus",)),
        ("KP_5", ("num5",)),
        (" ", ("space",)),
    ],
)
def test_usual_spellings(text, chord):
    assert parse_chord(text) == chord


def test_every_key_can_be_named_and_has_its_own_code():
    assert all(parse_chord(name) == (name,) for name in SCAN_CODES)
    assert len(set(SCAN_CODES.values())) == len(SCAN_CODES)


@pytest.mark.parametrize(
    ("text", "advice"),
    [("escpe", 'mean "escape"'), ("", "missing"), ("ctrl+", "missing"), ("é", "US keyboard")],
)
def test_a_bad_key_gets_advice(text, advice):
    with pytest.raises(ValueError, match=advice):
        parse_chord(text)


@pytest.mark.parametrize(
    "text",
    [
        "Alt+F4",
        "ralt+shift+tab",
        "Alt+Esc",
        "Ctrl+Shift+Esc",
        "Ctrl+Alt+Del",
        "ctrl+alt+f2",
        "Super",
        "rwin+d",
    ],
)
def test_system_shortcuts_are_barred(text):
    assert "system shortcut" in barred(parse_chord(text))


def test_our_own_keys_are_barred_in_any_company_and_their_parts_are_not():
    reserved = [("f12",), ("ctrl", "p")]
    assert all(barred(parse_chord(text), reserved) for text in ("F12", "shift+f12", "rctrl+p"))
    assert not any(barred(parse_chord(text), reserved) for text in ("p", "ctrl", "f4", "alt+enter", "esc"))


def test_the_release_guard_imports_nothing_heavy():
    script = "import sys, agentd.actuation.releaser; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
