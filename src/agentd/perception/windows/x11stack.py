"""Works out which X windows lie over the game, and which of them are its own."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from Xlib import X
from Xlib.error import XError
from Xlib.protocol import request

from agentd.perception.geometry import Box
from agentd.perception.windows import x11props as props
from agentd.perception.windows.desktop import OVERLAY_TITLE, Layout, StackedWindow, WindowInfo
from agentd.perception.windows.x11props import XWindow

_LONGEST_CHAIN = 8


@dataclass(frozen=True)
class Stack:
    layout: Layout
    family: tuple[int, ...]
    """The root's children that are the game's, lowest first."""


def read_stack(display: Any, game: WindowInfo, screen: Box) -> Stack:
    """Raises XError if the game's window has closed."""
    window = display.create_resource_object("window", game.handle)
    client = props.without_shadow(props.box(window), window)
    if _is_hidden(window) or not client.intersect(screen).area:
        return Stack(Layout(client, hidden=True), ())
    top = props.top_level(window)
    family, popups, above = [top.id], [], []
    for other, unmanaged in _shown_above(display, top):
        with suppress(XError):  # it has just closed
            inner = other if unmanaged else props.client_in(other)
            box = props.without_shadow(_outer_box(other), inner).intersect(screen)
            is_overlay = props.title(inner) == OVERLAY_TITLE
            if not box.area or (is_overlay and props.is_click_through(display, inner)):
                continue
            ours = not is_overlay and _belongs(display, game, inner, unmanaged)
            if ours:
                family.append(other.id)
                if not props.has_type(inner, "TOOLTIP", "DND"):
                    popups.append(box)
            above.append(StackedWindow(box, ours))
    return Stack(Layout(client, tuple(popups), False, tuple(above)), tuple(family))


def _is_hidden(window: XWindow) -> bool:
    # A compositing window manager may keep a minimised window mapped.
    unmapped = window.get_attributes().map_state != X.IsViewable
    return unmapped or props.has_atom(window, "_NET_WM_STATE", "_NET_WM_STATE_HIDDEN")


def _shown_above(display: Any, top: XWindow) -> Iterator[tuple[XWindow, bool]]:
    """With each window, whether it bypasses the window manager, as menus do."""
    siblings = display.screen().root.query_tree().children
    higher = siblings[siblings.index(top) + 1 :] if top in siblings else []
    # A desktop has hundreds of unmapped windows, so ask about all of them in one round trip.
    answers: list[Any] = [request.GetWindowAttributes(display.display, defer=True, window=w) for w in higher]
    for window, answer in zip(higher, answers, strict=True):
        try:
            answer.reply()
        except XError:
            continue
        if answer.map_state == X.IsViewable and answer.win_class == X.InputOutput:
            yield window, bool(answer.override_redirect)


def _outer_box(top: XWindow) -> Box:
    size = top.get_geometry()
    border = 2 * size.border_width
    return Box(size.x, size.y, size.x + size.width + border, size.y + size.height + border)


def _belongs(display: Any, game: WindowInfo, window: XWindow, unmanaged: bool) -> bool:
    """A second main window of the same program does not."""
    owner = window
    with suppress(XError):
        for _ in range(_LONGEST_CHAIN):
            if not (handle := props.transient_for(owner)):
                break
            if handle == game.handle:
                return True
            owner = display.create_resource_object("window", handle)
    if not (unmanaged or props.transient_for(window) or props.has_type(window, "DIALOG", "UTILITY", "MENU")):
        return False
    same_connection = not (window.id ^ game.handle) & ~display.display.info.resource_id_mask
    return same_connection or (game.pid is not None and props.pid(display, window) == game.pid)
