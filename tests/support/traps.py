"""Lantern Isle's chandlery: controls that tempt an agent to act twice, too early, or to claim too much."""

import os
import time

import pygame
from game import GOLD, PANEL, SIZE, Control, Game, column, options

FADE_S = 2.5


class Traps(Game):
    def __init__(self, options):
        super().__init__(options)
        self.gold, self.toast_until, self.faded_in_at, self.window = 100, 0, 0, None
        self.restless = False

    def controls(self):
        if self.screen_name == "title":
            return column(["Shop", "Cabin", "Cellar", "Sink", "Moor"], 150)
        if self.screen_name == "shop":
            return column(["Buy", "Buy"], 200, 600)
        if self.screen_name == "receipt":
            return column(["Continue"], 300)
        if self.screen_name in ("cabin", "cellar"):
            return [Control("Subtitles", pygame.Rect(280, 216, 400, 36), "switch")]
        return []

    def activate(self, control):
        name, now = control.name, time.perf_counter()
        if now < self.faded_in_at:
            return
        if control.kind == "switch":
            self.toggle(name)
            self.toast_until = now + 2.5
            self.redraw_after(2.5)
        elif name == "Buy":
            self.gold -= 10
            self.show("shop" if self.options.still else "receipt")
        else:
            self.show("shop" if name == "Continue" else name.lower())
        if name == "Cellar":
            self.faded_in_at = now + FADE_S
        elif name == "Sink":
            self.after(0.8, lambda: os._exit(11))
        elif name == "Moor":
            pygame.Window.from_display_module().hide()
            self.window = pygame.Window(self.options.title, SIZE)
            self.surface = self.window.get_surface()

    def handle(self, event):
        if event.type == pygame.KEYDOWN and event.key == pygame.K_m:
            self.toggle("Music")
        super().handle(event)

    def draw(self):
        now = time.perf_counter()
        self.restless = now < self.faded_in_at
        self.surface.fill(PANEL)
        self.text(f"The {self.screen_name} deck", 34, GOLD, center=(480, 80))
        if self.screen_name == "shop":
            for words, y in (("Rope", 221), ("Tar", 275), (f"Gold {self.gold}", 480)):
                self.text(words, midleft=(400, y))
        if self.screen_name in ("cabin", "cellar"):
            for row, words in enumerate(["Language", "Difficulty", "Camera", "Credits"]):
                self.text(words, midleft=(60, 160 + 60 * row))
            pygame.draw.circle(self.surface, GOLD, (860, 220), 20, 0 if self.switches["Music"] else 2)
        if now < self.toast_until and self.screen_name == "cabin":
            pygame.draw.rect(self.surface, (20, 120, 60), (300, 440, 360, 60))
            self.text("Setting changed", center=(480, 470))
        for control in self.controls():
            self.draw_control(control)
        if now < self.faded_in_at:
            veil = pygame.Surface(SIZE)
            veil.set_alpha(int(200 * (self.faded_in_at - now) / FADE_S))
            self.surface.blit(veil, (0, 0))
        if self.window:
            self.window.flip()


if __name__ == "__main__":
    Traps(options()).run()
