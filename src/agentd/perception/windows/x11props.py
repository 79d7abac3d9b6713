"""Reads one X window. Each function raises XError if the window has closed meanwhile."""

from typing import Any

from Xlib import X
from Xlib.ext import res, shape

from agentd.perception.geometry import Box

XWindow = Any
_LONGEST_PROPERTY = 4096
_TYPE_PREFIX = "_NET_WM_WINDOW_TYPE_"
_FRAME_DEPTH = 3


def numbers(window: XWindow, name: str) -> list[int]:
    found = _property(window, name)
    return list(found.value) if found and found.format == 32 else []


def has_atom(window: XWindow, name: str, *atoms: str) -> bool:
    return not {window.display.get_atom(atom) for atom in atoms}.isdisjoint(numbers(window, name))


def has_type(window: XWindow, *types: str) -> bool:
    return has_atom(window, "_NET_WM_WINDOW_TYPE", *(_TYPE_PREFIX + name for name in types))


def title(window: XWindow) -> str:
    return _text(window, "_NET_WM_NAME") or _text(window, "WM_NAME")


def window_class(window: XWindow) -> str:
    return _text(window, "WM_CLASS").split("\0")[-1]


def transient_for(window: XWindow) -> int:
    return next(iter(numbers(window, "WM_TRANSIENT_FOR")), 0)


def pid(display: Any, window: XWindow) -> int | None:
    # The server's answer comes first: a sandboxed game reports the number that it has inside its sandbox.
    if display.has_extension(res.extname):
        reply = display.res_query_client_ids([{"client": window.id, "mask": res.LocalClientPIDMask}])
        for entry in reply.ids:
            if entry.value:
                return int(entry.value[0])
    return next(iter(numbers(window, "_NET_WM_PID")), None)


def box(window: XWindow) -> Box:
    """The inside of the window, on the screen."""
    size = window.get_geometry()
    corner = size.root.translate_coords(window, 0, 0)
    return Box(corner.x, corner.y, corner.x + size.width, corner.y + size.height)


def without_shadow(outer: Box, window: XWindow) -> Box:
    """A window that draws its own frame has a transparent margin for its shadow."""
    margins = numbers(window, "_GTK_FRAME_EXTENTS")
    left, right, top, bottom = margins if len(margins) == 4 else (0, 0, 0, 0)
    return Box(outer.x0 + left, outer.y0 + top, outer.x1 - right, outer.y1 - bottom)


def is_click_through(display: Any, window: XWindow) -> bool:
    return display.has_extension(shape.extname) and not window.shape_get_rectangles(shape.SK.Input).rectangles


def top_level(window: XWindow) -> XWindow:
    """The root's child that holds this window: the window manager's frame, if there is one."""
    while (tree := window.query_tree()).parent and tree.parent != tree.root:
        window = tree.parent
    return window


def client_in(top: XWindow) -> XWindow:
    """The application's window inside a window manager's frame, or the window itself."""
    level = [top]
    for _ in range(_FRAME_DEPTH):
        for window in level:
            if numbers(window, "WM_STATE"):
                return window
        level = [child for window in level for child in reversed(window.query_tree().children)]
    return top


def _property(window: XWindow, name: str) -> Any:
    return window.get_property(window.display.get_atom(name), X.AnyPropertyType, 0, _LONGEST_PROPERTY)


def _text(window: XWindow, name: str) -> str:
    found = _property(window, name)
    raw = bytes(found.value).rstrip(b"\0") if found and found.format == 8 else b""
    try:
        return raw.decode()
    except UnicodeDecodeError:
        return raw.decode("latin-1")
