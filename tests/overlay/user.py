"""Someone at the screen: finds the overlay, reads it, and uses the mouse and keyboard."""

import time
from functools import cached_property

import cv2
import mss
import numpy as np
from Xlib import XK, X
from Xlib.display import Display
from Xlib.ext import xtest
from Xlib.protocol.event import ClientMessage

from agentd.perception.geometry import Box
from agentd.perception.observation import Frame
from agentd.perception.perceiver import Perceiver
from agentd.perception.windows import open_desktop
from tests.support.runs import wait_until


class User:
    def __enter__(self):
        self.desktop, self.display = open_desktop(), Display()
        return self

    def __exit__(self, *_):
        self.desktop.close()
        self.display.close()

    def window(self, title="agentd"):
        """None unless it is on show."""
        return next((w for w in self.desktop.windows() if w.title == title and self.box(w)), None)

    def box(self, window):
        layout = self.desktop.layout(window) if window else None
        return layout.client if layout and not layout.hidden else None

    def panel(self):
        return self.box(wait_until(self.window))

    def is_below(self, window, other):
        """Whether it is stacked below the other, overlapping or not."""
        root, atom = self.display.screen().root, self.display.get_atom("_NET_CLIENT_LIST_STACKING")
        order = list(root.get_full_property(atom, X.AnyPropertyType).value)
        return order.index(window.handle) < order.index(other.handle)

    def grab(self, box):
        with mss.MSS() as grabber:
            return cv2.cvtColor(np.asarray(grabber.grab(tuple(box))), cv2.COLOR_BGRA2BGR)

    def patch(self, box, colour):
        """The box around the pixels of that colour, or None."""
        found = (self.grab(box) == list(bytes.fromhex(colour[1:]))[::-1]).all(axis=2)
        x, y, width, height = cv2.boundingRect(found.astype(np.uint8))
        return Box(x, y, x + width, y + height).shift(box.x0, box.y0) if width else None

    @cached_property
    def _perceiver(self):
        return Perceiver()

    def read(self, box):
        self._perceiver.reset()
        return " ".join(mark.text for mark in self._perceiver.observe(Frame.of(self.grab(box))).labels)

    def drag(self, start, end):
        self._send(X.MotionNotify, x=start[0], y=start[1])
        self._send(X.ButtonPress, 1)
        self._send(X.MotionNotify, x=end[0], y=end[1])
        self._send(X.ButtonRelease, 1)

    def click(self, point):
        self.drag(point, point)

    def press(self, key):
        code = self.display.keysym_to_keycode(XK.string_to_keysym(key))
        self._send(X.KeyPress, code)
        self._send(X.KeyRelease, code)

    def close(self, window):
        """As the window manager's close button does."""
        kind, root = self.display.get_atom("_NET_CLOSE_WINDOW"), self.display.screen().root
        message = ClientMessage(window=window.handle, client_type=kind, data=(32, [0, 2, 0, 0, 0]))
        root.send_event(message, event_mask=X.SubstructureRedirectMask | X.SubstructureNotifyMask)
        self.display.sync()

    def _send(self, *event, **place):
        xtest.fake_input(self.display, *event, **place)
        self.display.sync()
        time.sleep(0.06)
