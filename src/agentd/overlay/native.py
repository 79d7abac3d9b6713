"""What Qt cannot ask of the system."""

import sys
from contextlib import closing, suppress
from typing import Any

from agentd.errors import GameLostError
from agentd.perception.geometry import Box
from agentd.perception.windows import OVERLAY_TITLE, open_desktop, windll
from agentd.perception.windows.windll import BOOL, HANDLE, INT, UINT

_ONLY_RESTACK = 0x1 | 0x2 | 0x10  # SWP_NOSIZE, SWP_NOMOVE, SWP_NOACTIVATE
_WDA_EXCLUDEFROMCAPTURE = 0x11
_FROM_PAGER = 2


def tuck_under_game(window: int, client: Box) -> None:
    """Stacks our window just below the one with this client area. It then cannot cover a game that moves."""
    with suppress(GameLostError), closing(open_desktop()) as desktop:  # the daemon reports a lost display
        for other in desktop.windows():
            layout = desktop.layout(other) if other.title != OVERLAY_TITLE else None
            if layout and not layout.hidden and layout.client == client:
                _stack_below(window, other.handle)
                return


def exclude_from_capture(window: int) -> None:
    """Only Windows can do this, and it may decline. `layer.self_test` checks whether it has worked."""
    if sys.platform == "win32":
        _user32().SetWindowDisplayAffinity(window, _WDA_EXCLUDEFROMCAPTURE)


def _stack_below(window: int, other: int) -> None:
    if sys.platform == "win32":
        _user32().SetWindowPos(window, other, 0, 0, 0, 0, _ONLY_RESTACK)
    else:
        from Xlib import X
        from Xlib.protocol.event import ClientMessage

        from agentd.perception.windows.xconnection import XConnection

        with closing(XConnection()) as connection, connection.use() as display:
            ours = display.create_resource_object("window", window)
            # The first works only without a window manager, and the second only with one.
            ours.configure(sibling=other, stack_mode=X.Below)
            kind, data = display.get_atom("_NET_RESTACK_WINDOW"), [_FROM_PAGER, other, X.Below, 0, 0]
            display.screen().root.send_event(
                ClientMessage(window=ours, client_type=kind, data=(32, data)),
                event_mask=X.SubstructureRedirectMask | X.SubstructureNotifyMask,
            )
            display.sync()


def _user32() -> Any:
    prototypes = {
        "SetWindowDisplayAffinity": (BOOL, HANDLE, UINT),
        "SetWindowPos": (BOOL, HANDLE, HANDLE, INT, INT, INT, INT, UINT),
    }
    return windll.load("user32", prototypes)
