"""A stand-in game. It logs what it receives as JSON lines, and obeys those on stdin until that closes."""

import ctypes
import json
import queue
import sys
import threading
import time
import tkinter as tk

POLL_MS = 50


class App:
    def __init__(self, title, geometry, colour):
        self.root = tk.Tk(className="Probe")
        self.root.title(title)
        self.root.geometry(geometry)
        self.root.configure(background=colour)
        tk.Frame(self.root, background="#ffffff").place(x=10, y=20, width=4, height=4)
        self.windows = {"main": self.root}
        self.down, self.polled, self.poll = set(), set(), 0
        self.packet = ""
        self.commands = queue.SimpleQueue()
        for name in ("KeyPress", "KeyRelease", "ButtonPress", "ButtonRelease", "Motion", "MouseWheel"):
            self.root.bind_all(f"<{name}>", lambda event, name=name: self.on_event(name, event))
        self.root.bind_all("<Double-ButtonPress>", lambda event: self.on_event("Double", event))
        for system_key in ("<Alt-KeyPress>", "<Key-F10>"):
            self.root.unbind_all(system_key)

    def log(self, **fields):
        print(json.dumps(fields), flush=True)

    def on_event(self, name, event):
        if isinstance(event.widget, str):  # part of the menu bar
            return None
        top = event.widget.winfo_toplevel()
        window = next((key for key, value in self.windows.items() if value is top), None)
        at = [event.x_root - top.winfo_rootx(), event.y_root - top.winfo_rooty()]
        if name == "KeyPress" and self.is_echo(event):
            return "break"
        if name.startswith("Key"):
            self.poll_keys(event.time)
            (self.down.add if name == "KeyPress" else self.down.discard)(event.keycode)
            self.log(event=name, window=window, key=event.keysym, code=event.keycode, text=event.char)
        elif name == "MouseWheel":
            self.log(event="Wheel", window=window, at=at, down=event.delta < 0)
        elif event.num in (4, 5):
            if name != "ButtonRelease":
                self.log(event="Wheel", window=window, at=at, down=event.num == 5)
        else:
            self.log(event=name, window=window, at=at, button=event.num)
        return "break"

    def is_echo(self, event):
        """Under Wine, Tk reports a Unicode packet twice: as text, then with the character as a key code."""
        packet, self.packet = self.packet, event.char if event.keycode == 0 else ""
        return len(packet) == 1 and event.keycode == ord(packet)

    def poll_keys(self, now):
        """Like a game that looks at the keyboard's state once a frame.

        It goes by the system's time stamps, so that a busy computer cannot make it miss a frame.
        """
        last, self.poll = self.poll, now // POLL_MS
        if self.poll != last:
            for code in self.down - self.polled:
                self.log(event="Polled", code=code)
            self.polled = set(self.down)

    def open(self, name, kind, geometry, colour):
        window = self.windows[name] = tk.Toplevel(self.root, background=colour)
        window.title(name)
        window.geometry(geometry)
        if kind == "menu":
            window.overrideredirect(True)
            window.attributes("-topmost", True)
        elif kind == "dialog":
            window.transient(self.root)
        while not window.winfo_viewable():
            self.root.update()
            time.sleep(0.005)

    def add_menu_bar(self):
        bar = tk.Menu(self.root)
        menu = tk.Menu(bar, tearoff=False)
        menu.add_command(label="New game", command=lambda: self.log(event="Chosen"))
        bar.add_cascade(label="Game", menu=menu)
        self.root.configure(menu=bar)

    def call(self, name, method, *arguments):
        getattr(self.windows[name], method)(*arguments)

    def obey(self):
        while not self.commands.empty():
            command = self.commands.get()
            if command is None:
                self.root.destroy()
                return
            method, *arguments = command
            getattr(self, method)(*arguments)
            self.root.winfo_pointerxy()  # a round trip, after which every earlier event has arrived
            self.root.update()
            self.log(event="Done")
        self.root.after(5, self.obey)

    def read_commands(self):
        for line in sys.stdin:
            self.commands.put(json.loads(line))
        self.commands.put(None)

    def run(self):
        self.root.wait_visibility()
        threading.Thread(target=self.read_commands, daemon=True).start()
        self.root.after(0, self.obey)
        self.root.mainloop()


if __name__ == "__main__":
    if sys.platform == "win32":
        ctypes.WinDLL("user32").SetProcessDPIAware()
    App(*json.loads(sys.argv[1])).run()
