"""The desktop on X11, with or without a window manager."""

import time
from contextlib import suppress
from typing import Any

import psutil
from Xlib import X
from Xlib.error import XError
from Xlib.protocol.event import ClientMessage
from Xlib.Xutil import IconicState

from agentd.perception.geometry import Box, Point
from agentd.perception.windows import x11props as props
from agentd.perception.windows.desktop import Layout, WindowInfo
from agentd.perception.windows.x11props import XWindow
from agentd.perception.windows.x11stack import Stack, read_stack
from agentd.perception.windows.xconnection import XConnection

_NOT_APPLICATIONS = ("DESKTOP", "DOCK", "TOOLBAR", "MENU", "SPLASH", "NOTIFICATION", "TOOLTIP")
_KEEP_SECONDS = 0.5  # for the few changes that send us no event, such as another window's title
_PING_SECONDS = 0.2
_POLL_SECONDS = 0.01
_FROM_PAGER = 2  # window managers obey a pager, where they would suspect an application of stealing focus
_MOVE_AND_SIZE = X.StaticGravity | 0b1111 << 8 | _FROM_PAGER << 12


class X11Desktop:
    def __init__(self) -> None:
        self._connection = XConnection()
        self._stacks: dict[int, Stack | None] = {}
        self._tops: dict[int, XWindow] = {}
        self._expires = 0.0
        self._answered: set[int] = set()
        with self._connection.use() as display:
            self._root = display.screen().root
            self._root.change_attributes(event_mask=X.SubstructureNotifyMask | X.StructureNotifyMask)
            self._screen = props.box(self._root)

    def windows(self) -> list[WindowInfo]:
        found = []
        with self._connection.use() as display:
            self._catch_up(display)
            for window in self._clients(display):
                with suppress(XError):  # it has just closed
                    if self._is_application(display, window):
                        pid = props.pid(display, window)
                        names = props.title(window), props.window_class(window), _process_name(pid)
                        found.append(WindowInfo(window.id, *names, pid))
        return found

    def pointer(self) -> Point:
        with self._connection.use():
            reply = self._root.query_pointer()
        return Point(reply.root_x, reply.root_y)

    def hides_pointer(self) -> bool:
        with self._connection.use() as display, suppress(XError):  # a cursor whose owner has gone is withheld
            if display.has_extension("XFIXES"):
                display.xfixes_query_version()  # the server answers nothing else before this
                return not any(pixel >> 24 for pixel in display.xfixes_get_cursor_image(None).cursor_image)
        return False

    def screen(self) -> Box:
        with self._connection.use() as display:
            self._catch_up(display, synced=True)  # a new size is announced, and need not be asked for
            return self._screen

    def layout(self, game: WindowInfo) -> Layout | None:
        with self._connection.use() as display:
            stack = self._stack(display, game)
        return stack.layout if stack else None

    def has_keyboard(self, game: WindowInfo) -> bool:
        with self._connection.use() as display, suppress(XError):
            focus = display.get_input_focus().focus
            if focus in (X.PointerRoot, self._root):  # no window manager: keys follow the pointer
                focus = self._root.query_pointer().child
            self._catch_up(display, synced=True)
            if focus and focus.id not in self._tops:
                self._tops[focus.id] = props.top_level(focus)
            return bool(focus) and self._in_family(display, game, self._tops[focus.id])
        return False

    def takes_click(self, game: WindowInfo, point: Point) -> bool:
        with self._connection.use() as display:
            top = self._root.translate_coords(self._root, *point).child  # honours input shapes
            return bool(top) and self._in_family(display, game, top)

    def activate(self, game: WindowInfo) -> None:
        with self._connection.use() as display:
            window = _window(display, game.handle)
            if self._is_managed(display):
                self._ask(window, "_NET_ACTIVE_WINDOW", _FROM_PAGER, X.CurrentTime)
            else:
                window.map()
                stack = self._stack(display, game)
                for handle in stack.family if stack else ():
                    _window(display, handle).raise_window()
                window.set_input_focus(X.RevertToPointerRoot, X.CurrentTime)
            display.sync()

    def place(self, game: WindowInfo, client: Box) -> None:
        with self._connection.use() as display, suppress(XError):
            window = _window(display, game.handle)
            outer = props.box(window)
            inner = props.without_shadow(outer, window)
            x, y = client.x0 + outer.x0 - inner.x0, client.y0 + outer.y0 - inner.y0
            width = client.width + outer.width - inner.width
            height = client.height + outer.height - inner.height
            if self._is_managed(display):
                maximised = (display.get_atom(f"_NET_WM_STATE_MAXIMIZED_{way}") for way in ("VERT", "HORZ"))
                self._ask(window, "_NET_WM_STATE", 0, *maximised, _FROM_PAGER)
                self._ask(window, "_NET_MOVERESIZE_WINDOW", _MOVE_AND_SIZE, x, y, width, height)
            else:
                window.configure(x=x, y=y, width=width, height=height)
            display.sync()

    def ask_to_close(self, game: WindowInfo) -> bool:
        return self._tell(game, "WM_DELETE_WINDOW")

    def answers(self, game: WindowInfo) -> bool | None:
        self._answered.discard(game.handle)
        if not self._tell(game, "_NET_WM_PING"):
            return None
        deadline = time.perf_counter() + _PING_SECONDS
        while game.handle not in self._answered and time.perf_counter() < deadline:
            time.sleep(_POLL_SECONDS)
            with self._connection.use() as display:
                self._catch_up(display)
        return game.handle in self._answered

    def check_reachable(self, game: WindowInfo) -> None:
        """X11 lets every client reach every other."""

    def close(self) -> None:
        self._connection.close()

    def _catch_up(self, display: Any, synced: bool = False) -> None:
        """Forgets what we know if any window has moved, appeared or gone.

        That takes a round trip, unless a reply has just brought the server's news along.
        """
        if not synced:
            display.sync()
        changes = display.pending_events()
        for _ in range(changes):
            event = display.next_event()
            if event.type == X.ClientMessage and event.data[1][0] == display.get_atom("_NET_WM_PING"):
                self._answered.add(event.data[1][2])
        if changes or time.perf_counter() > self._expires:
            self._stacks.clear()
            self._tops.clear()
            self._screen = props.box(self._root)
            self._expires = time.perf_counter() + _KEEP_SECONDS

    def _stack(self, display: Any, game: WindowInfo, synced: bool = False) -> Stack | None:
        self._catch_up(display, synced)
        if game.handle not in self._stacks:
            self._stacks[game.handle] = self._read_stack(display, game)
        return self._stacks[game.handle]

    def _read_stack(self, display: Any, game: WindowInfo) -> Stack | None:
        _window(display, game.handle).change_attributes(event_mask=X.StructureNotifyMask)
        for _ in range(2):  # the first error may come from a frame that the window manager is replacing
            with suppress(XError):
                return read_stack(display, game, self._screen)
        return None

    def _in_family(self, display: Any, game: WindowInfo, top: XWindow) -> bool:
        stack = self._stack(display, game, synced=True)
        return stack is not None and top.id in stack.family

    def _is_managed(self, display: Any) -> bool:
        # The root keeps its properties when a window manager dies; the window that they name does not.
        with suppress(XError):
            for handle in props.numbers(self._root, "_NET_SUPPORTING_WM_CHECK"):
                return props.numbers(_window(display, handle), "_NET_SUPPORTING_WM_CHECK") == [handle]
        return False

    def _clients(self, display: Any) -> list[XWindow]:
        if self._is_managed(display):
            return [_window(display, handle) for handle in props.numbers(self._root, "_NET_CLIENT_LIST")]
        clients = []
        for top in self._root.query_tree().children:
            with suppress(XError):
                client = props.client_in(top)
                state = client.get_attributes()
                shown = state.map_state == X.IsViewable or props.numbers(client, "WM_STATE")[:1] == [
                    IconicState
                ]
                if shown and state.win_class == X.InputOutput and not state.override_redirect:
                    clients.append(client)
        return clients

    def _is_application(self, display: Any, window: XWindow) -> bool:
        if props.has_type(window, *_NOT_APPLICATIONS):
            return False
        with suppress(XError):  # a dialog whose owner is gone, or was never shown, stands for itself
            if (owner := props.transient_for(window)) not in (0, self._root.id):
                parent = _window(display, owner)
                managed = any(props.numbers(parent, "WM_STATE")[:1])
                return not managed and parent.get_attributes().map_state != X.IsViewable
        return True

    def _ask(self, window: XWindow, message: str, *values: int) -> None:
        event = _message(window, message, *values)
        self._root.send_event(event, event_mask=X.SubstructureRedirectMask | X.SubstructureNotifyMask)

    def _tell(self, game: WindowInfo, protocol: str) -> bool:
        """As a window manager would. False if the window does not take part in that protocol."""
        with self._connection.use() as display, suppress(XError):
            window = _window(display, game.handle)
            if props.has_atom(window, "WM_PROTOCOLS", protocol):
                values = display.get_atom(protocol), X.CurrentTime, game.handle
                window.send_event(_message(window, "WM_PROTOCOLS", *values))
                display.sync()
                return True
        return False


def _message(window: XWindow, name: str, *values: int) -> ClientMessage:
    data = [value & 0xFFFFFFFF for value in (*values, 0, 0, 0, 0)[:5]]
    return ClientMessage(window=window, client_type=window.display.get_atom(name), data=(32, data))


def _window(display: Any, handle: int) -> XWindow:
    return display.create_resource_object("window", handle)


def _process_name(pid: int | None) -> str:
    try:
        return psutil.Process(pid).name() if pid else ""
    except (psutil.Error, OSError):
        return ""
