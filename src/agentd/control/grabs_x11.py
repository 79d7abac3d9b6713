"""Keeps keys from every other program, by grabbing them on each keyboard before it joins the common one.

A grab on the common keyboard would tell the game that it has lost the focus, swallow the release of
every key that it holds, and do nothing while the game has a grab of its own.
"""

import select
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from typing import Any

from Xlib import X
from Xlib.error import XError
from Xlib.ext import ge, xinput

from agentd.control.background import in_background
from agentd.control.chords import Claim
from agentd.errors import GameLostError
from agentd.perception.windows.xconnection import XConnection

_MASKS = {"shift": X.ShiftMask, "ctrl": X.ControlMask, "alt": X.Mod1Mask, "win": X.Mod4Mask}
_ANY_MODIFIERS = 1 << 31
_STATES = range(256)
_KEY_EVENTS = xinput.KeyPressMask | xinput.KeyReleaseMask
_POLL_SECONDS = 0.05


@contextmanager
def grabbed(keys: Mapping[int, str], claim: Claim) -> Iterator[bool]:
    """Yields whether all of the keys could be had."""
    with closing(XConnection()) as connection:
        with connection.use() as display:
            grabs = _Grabs(display, keys, claim) if display.has_extension(xinput.extname) else None
            complete = grabs is not None and grabs.grab()

        def serve(leaving: threading.Event) -> None:
            with suppress(GameLostError), connection.use() as display:  # the run reports a lost display
                while grabs and not leaving.is_set():
                    if display.pending_events():
                        grabs.handle(display.next_event())
                    else:
                        select.select([display], [], [], _POLL_SECONDS)

        with in_background("key grabs", serve):
            yield complete


class _Grabs:
    def __init__(self, display: Any, keys: Mapping[int, str], claim: Claim) -> None:
        self._display, self._keys, self._claim = display, keys, claim
        self._root = display.screen().root
        display.xinput_query_version()
        self._root.xinput_select_events([(xinput.AllDevices, xinput.HierarchyChangedMask)])

    def grab(self) -> bool:
        try:
            devices = self._display.xinput_query_device(xinput.AllDevices).devices
            keyboards = [device.deviceid for device in devices if device.use == xinput.SlaveKeyboard]
            refusals = [self._grab(keyboard, code).modifiers for keyboard in keyboards for code in self._keys]
        except XError:  # one has just been unplugged, and that event is on its way
            return False
        return not any(refusals)

    def handle(self, event: Any) -> None:
        if event.type != ge.GenericEventCode:
            return
        if event.evtype == xinput.HierarchyChanged:
            self.grab()
        elif event.evtype == xinput.KeyPress and event.data.detail in self._keys:
            # The common keyboard never saw the key go down, so it drops the release by itself.
            self._display.xinput_ungrab_device(event.data.deviceid, X.CurrentTime)
            self._display.sync()
            action = self._action(event.data.detail, event.data.mods.effective_mods)
            if action and not event.data.flags & xinput.KeyRepeat:
                action()
        elif event.evtype == xinput.KeyRelease and event.data.detail not in self._keys:
            self._pass_on_release(event.data.detail)

    def _grab(self, keyboard: int, code: int) -> Any:
        states = [state for state in _STATES if self._action(code, state)]
        modifiers = [_ANY_MODIFIERS] if len(states) == len(_STATES) else states
        mode = xinput.GrabModeAsync
        return self._root.xinput_grab_keycode(
            keyboard, X.CurrentTime, code, mode, mode, False, _KEY_EVENTS, modifiers
        )

    def _action(self, code: int, state: int) -> Callable[[], None] | None:
        return self._claim(self._keys[code], [name for name, mask in _MASKS.items() if state & mask])

    def _pass_on_release(self, code: int) -> None:
        """A key that came up in the moment of a grab is still down for the game."""
        if int.from_bytes(bytes(self._display.query_keymap()), "little") >> code & 1:
            for kind in (X.KeyPress, X.KeyRelease):  # XTEST releases only what it has pressed
                self._display.xtest_fake_input(kind, code)
            self._display.sync()
