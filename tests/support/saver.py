"""A game that saves only when its window is closed: python saver.py FILE saves|saves-unseen|asks SECONDS"""

import os
import sys
import time
from pathlib import Path

os.environ["SDL_NO_SIGNAL_HANDLERS"] = "1"  # SDL would take SIGTERM for a request to close
import pygame

file, habit, seconds = Path(sys.argv[1]), sys.argv[2], float(sys.argv[3])
pygame.display.init()
pygame.display.set_caption("Saver")
pygame.display.set_mode((200, 100))
while pygame.event.wait().type != pygame.QUIT or habit == "asks":
    pass
if habit == "saves-unseen":
    pygame.display.quit()
time.sleep(seconds)
file.write_text("saved")
