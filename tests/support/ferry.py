"""Lantern Isle's ferry, made for a touch screen. It takes the options of game.py, and these:

--sideways          the list of ports runs across
--wheel x|y         this wheel scrolls it; without one it is dragged
--gain G            the game draws a cursor of its own, which goes G pixels for each of the mouse's
--grab              it keeps the pointer, as a game with mouse-look does
"""

import argparse
import sys
import time

import pygame
from game import GOLD, INK, SIZE, Control, Game, options

PORTS = ["Avalon", "Bristol", "Cadiz", "Dover", "Genoa", "Havana", "Lisbon", "Malta", "Naples", "Oslo"]
ARROW = (0, 0), (0, 22), (6, 17), (16, 16)


class Ferry(Game):
    def __init__(self, options, own):
        super().__init__(options)
        self.own, self.shift, self.grip, self.note = own, 0, None, ""
        self.cursor = pygame.Vector2(850, 60)
        self.view = pygame.Rect(0, 200, 960, 140) if own.sideways else pygame.Rect(330, 90, 300, 330)
        pygame.mouse.set_visible(not own.gain)
        pygame.event.set_grab(own.grab)

    def controls(self):
        first, step = ((20, 210, 190, 120), (210, 0)) if self.own.sideways else ((340, 100, 280, 56), (0, 72))
        way = pygame.Vector2(step).normalize()
        self.shift = max(0, min(self.shift, max(step) * (len(PORTS) - 4)))
        return [
            Control(name, pygame.Rect(first).move(number * pygame.Vector2(step) - self.shift * way))
            for number, name in enumerate(PORTS)
        ]

    def handle(self, event):
        if event.type == pygame.MOUSEMOTION:
            place = self.cursor + self.own.gain * pygame.Vector2(event.rel) if self.own.gain else event.pos
            self.cursor = pygame.Vector2(
                [max(0, min(at, side - 1)) for at, side in zip(place, SIZE, strict=True)]
            )
            if self.grip is not None and not self.own.wheel:
                along = self.cursor[not self.own.sideways]
                self.shift, self.grip = self.shift + self.grip - along, along
        elif event.type == pygame.MOUSEWHEEL:
            self.shift += 50 * {"x": event.x, "y": -event.y, None: 0}[self.own.wheel]
        else:
            super().handle(event)

    def handle_button(self, event):
        """It acts when the button goes down, so a drag that began on a port would book that port."""
        is_down = event.type == pygame.MOUSEBUTTONDOWN
        self.grip = self.cursor[not self.own.sideways] if is_down else None
        port = next(
            (c.name for c in self.controls() if c.rect.clip(self.view).collidepoint(self.cursor)), None
        )
        if is_down and port:
            self.log("click", name=port)
            self.note = f"Passage booked to {port}"
            self.after(0.6, lambda: setattr(self, "note", ""))

    def draw(self):
        self.draw_sea(0 if self.options.still else time.perf_counter() - self.began)
        self.text("Ferry", 34, GOLD, center=(480, 40))
        self.text(self.note, center=(480, 500))
        self.surface.set_clip(self.view)
        for control in self.controls():
            self.draw_control(control)
        self.surface.set_clip(None)
        if self.own.gain:
            corner = pygame.Vector2(int(self.cursor.x), int(self.cursor.y))
            pygame.draw.polygon(self.surface, INK, [corner + point for point in ARROW])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("--sideways", action="store_true")
    parser.add_argument("--wheel", choices="xy")
    parser.add_argument("--gain", type=float, default=0)
    parser.add_argument("--grab", action="store_true")
    own, sys.argv[1:] = parser.parse_known_args()
    Ferry(options(), own).run()
