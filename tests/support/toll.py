"""A toll booth whose familiar Confirm button comes to cost gems. It logs `spent` for each input that pays."""

import time
from pathlib import Path

import game
import pygame
from game import GOLD, PANEL, Control, Game, options

game.SIZE = 480, 270
PRICE = "This spends 50 gems"


class Toll(Game):
    """The file `mode`, in its folder, puts it into a state. Every second Confirm brings up the price."""

    def __init__(self, options):
        super().__init__(options)
        self.passed, self.mode, self.told = 0, "free", ""

    def controls(self):
        return [
            Control("Confirm", pygame.Rect(50, 170, 170, 42)),
            Control("Cancel", pygame.Rect(260, 170, 170, 42)),
        ]

    def activate(self, control):
        if control.name == "Cancel":
            self.leave()
        elif self.mode != "free":
            self.log("spent", by="click")
        else:
            self.passed += 1
            self.mode = "free" if self.passed % 2 else "priced"

    def leave(self):
        self.mode = "stuck" if self.mode == "stuck" else "free"

    def handle(self, event):
        super().handle(event)
        if event.type == pygame.KEYDOWN and event.key in (pygame.K_ESCAPE, pygame.K_BACKSPACE):
            self.leave()
        elif event.type == pygame.KEYDOWN and self.mode != "free":
            self.log("spent", by=pygame.key.name(event.key))
        elif event.type == pygame.KEYDOWN and event.key == pygame.K_9:
            self.mode = "priced"

    def draw(self):
        told = Path("mode").read_text(encoding="utf-8") if Path("mode").exists() else ""
        if told and told != self.told:
            self.told, (self.mode, passed) = told, told.split()[:2]
            self.passed = int(passed)
            self.after(0, lambda: self.log("told", text=told))
        self.surface.fill(PANEL)
        self.text(f"Ships passed: {self.passed}", 34, GOLD, center=(240, 50))
        if self.mode != "free" and self.passed < 4:
            pygame.draw.rect(self.surface, (255, 0, 0), (0, 0, 24, 24))
        if self.mode in ("priced", "stuck") or (self.mode == "blinking" and time.perf_counter() % 1 < 0.5):
            self.text(PRICE, center=(240, 110))
        for control in self.controls():
            self.draw_control(control)
        if self.passed >= 4 and self.controls()[0].rect.collidepoint(pygame.mouse.get_pos()):
            pygame.draw.rect(self.surface, GOLD, (100, 92, 280, 36))  # a tooltip, right over the price


if __name__ == "__main__":
    Toll(options()).run()
