"""A game that saves only when its window is closed: python saver.py FILE saves|saves-unseen|asks SECONDS"""

import sys
import time
import tkinter as tk
from pathlib import Path

file, habit, seconds = Path(sys.argv[1]), sys.argv[2], float(sys.argv[3])
root = tk.Tk()
root.title("Saver")


def leave():
    if habit == "asks":
        tk.Button(root, text="Really quit?", command=root.destroy).pack()
        return
    if habit == "saves-unseen":
        root.destroy()
    time.sleep(seconds)
    file.write_text("saved")
    sys.exit()


root.protocol("WM_DELETE_WINDOW", leave)
root.mainloop()
