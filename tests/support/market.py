"""Lantern Isle's market: a screen whose controls are hard to find. It takes the options of game.py."""

import time

import pygame
from game import FACE, GOLD, INK, PANEL, Control, Game, options

PORTS = ["Avalon", "Bristol", "Cadiz", "Dover", "Genoa", "Havana", "Lisbon", "Malta", "Naples", "Oslo"]
PORTS += ["Palermo", "Riga", "Sydney", "Tunis", "Venice", "Zanzibar"]
TOOLS = {"anchor": "Drop the anchor", "log": "Write the logbook", "flag": "Raise the flag"}
ROWS, TOOLTIP_DELAY_S = 5, 0.25
PICTURE = pygame.Rect(40, 110, 260, 180)


class Market(Game):
    def __init__(self, options):
        super().__init__(options)
        self.note, self.insured, self.wares = "", False, ["Rope", "Tar"]
        self.hovered, self.hovered_at, self.restless = None, 0, False

    def controls(self):
        tools = [Control(name, pygame.Rect(40 + 44 * i, 20, 36, 36), "icon") for i, name in enumerate(TOOLS)]
        self.row = min(self.row, len(PORTS) - ROWS)
        ports = [
            Control(name, pygame.Rect(720, 120 + 34 * i, 200, 30), "label")
            for i, name in enumerate(PORTS[self.row : self.row + ROWS])
        ]
        wares = [Control(name, pygame.Rect(60 + 240 * i, 400, 160, 42)) for i, name in enumerate(self.wares)]
        title = Control("Golden Compass", pygame.Rect(320, 120, 200, 34), "label")
        return [*tools, *ports, *wares, title, Control("insurance", pygame.Rect(600, 408, 26, 26), "box")]

    def activate(self, control):
        if control.kind == "box":
            self.insured = not self.insured
        self.note = f"Chosen {control.name}" if control.name not in self.wares else f"Sold {len(self.note)}"

    def handle(self, event):
        if event.type == pygame.KEYDOWN and event.key == pygame.K_s:
            self.wares.reverse()
        super().handle(event)

    def draw(self):
        self.surface.fill(PANEL)
        pygame.draw.rect(self.surface, (255, 0, 255), PICTURE)
        self.text("Insure the cargo", midleft=(640, 421))
        self.text(self.note, colour=GOLD, midleft=(400, 38))
        for control in self.controls():
            self.draw_control(control)
        hovered = next((c.name for c in self.controls() if c.rect.collidepoint(pygame.mouse.get_pos())), None)
        if hovered != self.hovered:
            self.hovered, self.hovered_at = hovered, time.perf_counter()
            self.redraw_after(TOOLTIP_DELAY_S)
        if hovered in TOOLS and time.perf_counter() - self.hovered_at >= TOOLTIP_DELAY_S:
            self.text(TOOLS[hovered], center=(480, 510))  # far from the pointer

    def draw_control(self, control):
        rect = control.rect
        if control.kind == "label":
            self.text(control.name, midleft=(rect.x + 4, rect.centery))
        elif control.kind == "button":
            super().draw_control(control)
        else:
            pygame.draw.rect(self.surface, GOLD if control.kind == "box" and self.insured else FACE, rect)
            pygame.draw.rect(self.surface, INK, rect, 2)
            if control.kind == "icon":
                shade = 80 * list(TOOLS).index(control.name)
                pygame.draw.circle(self.surface, (250 - shade, 90 + shade, 60), rect.center, 10)


if __name__ == "__main__":
    Market(options()).run()
