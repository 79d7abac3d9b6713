"""Names for keys, by their place on a US keyboard, and the combinations that may never be sent."""

import difflib
import re
from collections.abc import Collection

Chord = tuple[str, ...]
"""Keys that go down in order and up in reverse, modifiers first."""

EXTENDED = 0xE000


def _row(first: int, names: str) -> dict[str, int]:
    return {name: first + offset for offset, name in enumerate(names.split())}


SCAN_CODES: dict[str, int] = {
    **_row(0x01, "escape 1 2 3 4 5 6 7 8 9 0 - = backspace tab q w e r t y u i o p [ ] enter ctrl"),
    **_row(0x1E, "a s d f g h j k l ; ' ` shift \\ z x c v b n m , . / rshift num* alt space capslock"),
    **_row(0x3B, "f1 f2 f3 f4 f5 f6 f7 f8 f9 f10 numlock scrolllock"),
    **_row(0x47, "num7 num8 num9 num- num4 num5 num6 numplus num1 num2 num3 num0 num."),
    **_row(0x57, "f11 f12"),
    **_row(EXTENDED | 0x1C, "numenter rctrl"),
    **_row(EXTENDED | 0x35, "num/"),
    **_row(EXTENDED | 0x37, "printscreen ralt"),
    **_row(EXTENDED | 0x47, "home up pageup"),
    **_row(EXTENDED | 0x4B, "left"),
    **_row(EXTENDED | 0x4D, "right"),
    **_row(EXTENDED | 0x4F, "end down pagedown insert delete"),
    **_row(EXTENDED | 0x5B, "win rwin menu"),
    "pause": 0xE11D,
}
"""Every key, with its PC scan code (set 1)."""

MODIFIERS = ("ctrl", "rctrl", "alt", "ralt", "shift", "rshift", "win", "rwin")

_EITHER_SIDE = {"rctrl": "ctrl", "ralt": "alt", "rshift": "shift", "rwin": "win"}
_SHIFTED = dict(zip('~!@#$%^&*()_+{}|:"<>?', "`1234567890-=[]\\;',./", strict=True))
_SPELLINGS = {
    "escape": "esc",
    "enter": "return ret",
    "space": "spacebar",
    "backspace": "bksp",
    "delete": "del",
    "insert": "ins",
    "pageup": "pgup prior",
    "pagedown": "pgdn pgdown pagedn",
    "up": "uparrow arrowup ↑",
    "down": "downarrow arrowdown ↓",
    "left": "leftarrow arrowleft ←",
    "right": "rightarrow arrowright →",
    "ctrl": "control ctl strg lctrl leftctrl leftcontrol ctrll controll",
    "rctrl": "rightctrl rightcontrol ctrlr controlr",
    "shift": "lshift leftshift shiftl",
    "rshift": "rightshift shiftr",
    "alt": "lalt leftalt altl option",
    "ralt": "rightalt altr altgr",
    "win": "windows lwin leftwin super meta cmd command",
    "rwin": "rightwin",
    "menu": "apps contextmenu",
    "capslock": "caps",
    "printscreen": "print prtsc prtscn",
    "pause": "break pausebreak",
    "numplus": "numadd",
    "num-": "numminus numsubtract",
    "num*": "nummultiply",
    "num/": "numdivide numslash",
    "num.": "numdecimal numperiod",
    "+": "plus",
    "-": "minus dash hyphen",
    "=": "equal equals",
    ",": "comma",
    ".": "period dot fullstop",
    "/": "slash",
    "\\": "backslash",
    ";": "semicolon",
    "'": "apostrophe quote",
    "`": "backtick backquote grave tilde",
    "[": "leftbracket bracketleft",
    "]": "rightbracket bracketright",
}
_ALIASES = {alias: name for name, aliases in _SPELLINGS.items() for alias in aliases.split()}
_SYSTEM_SHORTCUTS: tuple[Chord, ...] = (
    ("win",),
    ("alt", "f4"),
    ("alt", "tab"),
    ("alt", "escape"),
    ("alt", "space"),  # the window menu, from which the next key could close the game
    ("alt", "printscreen"),  # Linux's SysRq
    ("ctrl", "escape"),
    *(("ctrl", "alt", key) for key in ("delete", "num.", "backspace", *(f"f{n}" for n in range(1, 13)))),
)


def parse_chord(text: str) -> Chord:
    """Reads "Esc", "page up" or "Ctrl+S". A symbol such as "+" stands for Shift and its US key."""
    if text == " ":
        return ("space",)
    spelled = re.sub(r"\b(?:numpad|keypad|kp|num)[ _]?", "num", text.strip().casefold())
    spelled = re.sub(r"num\+(?=\s*(?:\+|$))", "numplus", spelled)
    spelled = re.sub(r"\b(ctrl|control|alt|shift)-(?=\S)", r"\1+", spelled)
    spelled = re.sub(r"(^|\+)\s*\+$", r"\1plus", spelled)
    keys = dict.fromkeys(key for part in spelled.split("+") for key in _keys_named(part.strip(), text))
    return (*(key for key in MODIFIERS if key in keys), *(key for key in keys if key not in MODIFIERS))


def show_chord(chord: Chord) -> str:
    return "+".join(key.capitalize() for key in chord)


def barred(chord: Chord, reserved: Collection[Chord] = ()) -> str | None:
    """Why these keys may not be down together, if they may not. Adding keys never makes a chord safe."""
    down = _either_side(chord)
    for shortcut in _SYSTEM_SHORTCUTS:
        if down >= set(shortcut):
            name = "the Windows key" if shortcut == ("win",) else show_chord(shortcut)
            return f"{name} is a system shortcut and is never sent"
    for ours in reserved:
        if ours and down >= _either_side(ours):
            return f"{show_chord(ours)} is agentd's own stop or pause key and is never sent"
    return None


def _either_side(chord: Chord) -> set[str]:
    return {_EITHER_SIDE.get(key, key) for key in chord}


def _keys_named(part: str, text: str) -> Chord:
    if not part:
        raise ValueError(f'a key is missing in "{text}"; write it like "Esc" or "Ctrl+S"')
    name = part if part in SCAN_CODES or len(part) == 1 else re.sub(r"[\s_]|-(?=.)|\bkey$", "", part)
    name = _ALIASES.get(name, name)
    if name in _SHIFTED:
        return ("shift", _SHIFTED[name])
    if name in SCAN_CODES:
        return (name,)
    close = difflib.get_close_matches(name, [*SCAN_CODES, *_ALIASES], n=1)
    if close and len(name) > 1:
        raise ValueError(f'unknown key "{part}"; did you mean "{_ALIASES.get(close[0], close[0])}"?')
    raise ValueError(f'unknown key "{part}"; keys are named as on a US keyboard, like "w", "Esc" or "Ctrl+S"')
