"""Lantern Isle: a small game for the tests. It logs all that it receives, one JSON line each.

python tests/support/game.py [--log FILE] [--still] [--switch-delay S] [--on-quit exit|crash|abort] ...
"""

import argparse
import json
import math
import os
import random
import sys
import time
from dataclasses import dataclass

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
os.environ.setdefault("SDL_AUDIODRIVER", "dummy")
import pygame

SIZE = 960, 540
INK, PANEL, FACE, LIT, GOLD = (240, 236, 224), (28, 34, 52), (54, 72, 112), (78, 104, 160), (240, 196, 90)


@dataclass
class Control:
    name: str
    rect: pygame.Rect
    kind: str = "button"


def column(names, top, left=370):
    return [Control(name, pygame.Rect(left, top + 54 * i, 220, 42)) for i, name in enumerate(names)]


class Game:
    def __init__(self, options):
        self.options = options
        self.screen_name = "title"
        self.switches = {"Music": True, "Subtitles": False}
        self.coins, self.health, self.name, self.row = 0, 1.0, "", 0
        self.timers, self.dragging, self.stowed = [], False, False
        self.began = time.perf_counter()
        self.restless = not options.still  # whether its picture can change without an event or a timer
        pygame.display.init()
        pygame.font.init()
        pygame.display.set_caption(options.title)
        self.surface = pygame.display.set_mode(SIZE)
        self.fonts = {size: pygame.font.Font(None, size) for size in (28, 34, 76)}
        chance = random.Random(1)
        self.stars = [(chance.randrange(960), chance.randrange(300), chance.randint(1, 3)) for _ in range(90)]

    def log(self, event, **fields):
        if self.options.log:
            with open(self.options.log, "a", encoding="utf-8") as file:  # noqa: PTH123
                file.write(json.dumps({"event": event, "time": time.time(), **fields}) + "\n")

    def controls(self):
        if self.screen_name == "title":
            return column(["New Voyage", "Options", "Multiplayer", "Treasure Map", "Quit"], 190)
        if self.screen_name == "options":
            return [
                Control("close", pygame.Rect(676, 112, 26, 26), "close"),
                Control("Music", pygame.Rect(280, 170, 400, 36), "switch"),
                Control("Subtitles", pygame.Rect(280, 216, 400, 36), "switch"),
                Control("Captain", pygame.Rect(280, 272, 400, 38), "field"),
                Control("Save", pygame.Rect(280, 370, 180, 42)),
                Control("Back", pygame.Rect(500, 370, 180, 42)),
            ]
        if self.screen_name == "voyage":
            cargo = [] if self.stowed else [Control("Barrel", pygame.Rect(60, 200, 150, 42))]
            return [
                *cargo,
                Control("Hold", pygame.Rect(60, 400, 150, 42)),
                *column(["Dig", "Dive"], 200, 700),
            ]
        return []

    def after(self, seconds, action):
        self.timers.append((time.perf_counter() + seconds, action))

    def redraw_after(self, seconds):
        self.after(seconds, lambda: None)

    def show(self, name):
        self.screen_name = name
        self.log("screen", name=name)

    def toggle(self, name):
        self.switches[name] = not self.switches[name]
        self.log("switch", name=name, on=self.switches[name])

    def activate(self, control):
        """Treasure Map is dead on purpose."""
        name = control.name
        if control.kind == "switch":
            self.after(self.options.switch_delay, lambda: self.toggle(name))
        elif name == "New Voyage":
            self.show("loading")
            self.after(self.options.loading, lambda: self.show("voyage"))
        elif name == "Options":
            self.show("options")
        elif name in ("Back", "close"):
            self.show("title")
        elif name == "Save":
            with open("settings.json", "w", encoding="utf-8") as file:  # noqa: PTH123
                json.dump({**self.switches, "Captain": self.name}, file, ensure_ascii=False)
        elif name == "Dig":
            self.coins += 1050
        elif name == "Dive":
            self.health = max(0.0, self.health - 0.45)
        elif name == "Quit":
            self.quit()

    def quit(self):
        self.log("quit", how=self.options.on_quit)
        if self.options.on_quit == "abort":
            os.abort()
        pygame.quit()
        sys.exit(0 if self.options.on_quit == "exit" else 7)

    def handle(self, event):
        if event.type == pygame.QUIT:
            self.quit()
        elif event.type in (pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP) and event.button <= 3:
            self.handle_button(event)
        elif event.type == pygame.MOUSEWHEEL:
            self.row = max(0, self.row - event.y)
            self.log("wheel", y=event.y)
        elif event.type == pygame.TEXTINPUT and self.screen_name == "options":
            self.name += event.text
        elif event.type in (pygame.KEYDOWN, pygame.KEYUP):
            self.log("key_down" if event.type == pygame.KEYDOWN else "key_up", key=pygame.key.name(event.key))
            if event.type == pygame.KEYDOWN and event.key == pygame.K_ESCAPE and self.screen_name != "title":
                self.show("title")
        elif event.type in (pygame.WINDOWFOCUSLOST, pygame.WINDOWFOCUSGAINED):
            self.log("focus", on=event.type == pygame.WINDOWFOCUSGAINED)

    def handle_button(self, event):
        control = next((c for c in self.controls() if c.rect.collidepoint(event.pos)), None)
        name = control.name if control else None
        if event.type == pygame.MOUSEBUTTONUP:
            self.stowed = self.stowed or (self.dragging and name == "Hold")
            self.dragging = False
            return
        self.log("click", name=name, button=event.button, at=event.pos)
        self.dragging = name == "Barrel"
        if control and event.button == 1:
            self.activate(control)

    def text(self, words, size=28, colour=INK, **place):
        picture = self.fonts[size].render(words, True, colour)
        self.surface.blit(picture, picture.get_rect(**place))

    def draw_sea(self, now):
        for y in range(0, 540, 6):
            pygame.draw.rect(self.surface, (14 + y // 14, 18 + y // 12, 52 + y // 7), (0, y, 960, 6))
        for x, y, size in self.stars:
            pygame.draw.circle(self.surface, (200, 206, 230), ((x - now * 14 * size) % 960, y), size / 1.5)
        for layer in range(4):
            crest = [
                (x, 340 + 52 * layer + 16 * math.sin(x / (60 + 11 * layer) + now * (1.1 + 0.5 * layer)))
                for x in range(0, 976, 16)
            ]
            shade = (20 + 6 * layer, 84 + 22 * layer, 120 + 20 * layer)
            pygame.draw.polygon(self.surface, shade, [*crest, (960, 540), (0, 540)])

    def draw_control(self, control):
        rect, hovered = control.rect, control.rect.collidepoint(pygame.mouse.get_pos())
        if control.kind == "switch":
            on, box = self.switches[control.name], pygame.Rect(rect.right - 30, rect.y + 5, 26, 26)
            self.text(control.name, midleft=(rect.x + 4, rect.centery))
            pygame.draw.rect(self.surface, INK, box, 2)
            if on:
                pygame.draw.lines(
                    self.surface,
                    GOLD,
                    False,
                    [(box.x + 5, box.y + 13), (box.x + 11, box.y + 20), (box.x + 21, box.y + 6)],
                    4,
                )
        elif control.kind == "field":
            self.text("Captain", midleft=(rect.x + 4, rect.centery))
            pygame.draw.rect(self.surface, (12, 14, 24), (rect.x + 150, rect.y, 250, 38))
            pygame.draw.rect(self.surface, INK, (rect.x + 150, rect.y, 250, 38), 1)
            self.text(self.name, midleft=(rect.x + 160, rect.centery))
        else:
            pygame.draw.rect(self.surface, LIT if hovered else FACE, rect, border_radius=4)
            pygame.draw.rect(self.surface, INK, rect, 1, border_radius=4)
            if control.kind == "close":
                inner = rect.inflate(-14, -14)
                pygame.draw.line(self.surface, INK, inner.topleft, inner.bottomright, 3)
                pygame.draw.line(self.surface, INK, inner.bottomleft, inner.topright, 3)
            else:
                self.text(control.name, center=rect.center)

    def draw(self):
        if self.screen_name == "loading":
            self.surface.fill((0, 0, 0))
            return
        self.draw_sea(0 if self.options.still else time.perf_counter() - self.began)
        if self.screen_name == "title":
            self.text("Lantern Isle", 76, GOLD, center=(480, 110))
        elif self.screen_name == "options":
            pygame.draw.rect(self.surface, PANEL, (250, 104, 460, 330))
            pygame.draw.rect(self.surface, INK, (250, 104, 460, 330), 2)
            self.text("Ship Options", 34, GOLD, center=(480, 126))
        else:
            pygame.draw.rect(self.surface, PANEL, (0, 0, 960, 50))
            pygame.draw.rect(self.surface, (220, 40, 40), (20, 15, 200 * self.health, 20))
            self.text(f"Depth {self.row}", center=(480, 25))
            self.text(f"Coins {self.coins:,}", midright=(940, 25))
        for control in self.controls():
            self.draw_control(control)

    def run(self):
        clock, shown = pygame.time.Clock(), None
        self.log("ready", pid=os.getpid())
        while True:
            for event in (events := pygame.event.get()):
                self.handle(event)
            for timer in (due := [timer for timer in self.timers if timer[0] <= time.perf_counter()]):
                self.timers.remove(timer)
                timer[1]()
            if events or due or self.restless or shown is None:
                self.draw()
                if (picture := self.surface.get_buffer().raw) != shown or events:  # to show it takes longest
                    shown = picture
                    pygame.display.flip()
            clock.tick(20)


def options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--title", default="Lantern Isle")
    parser.add_argument("--log")
    parser.add_argument("--still", action="store_true", help="no animation")
    parser.add_argument("--switch-delay", type=float, default=0)
    parser.add_argument("--loading", type=float, default=0.3, help="seconds of black before the voyage")
    parser.add_argument("--on-quit", choices=["exit", "crash", "abort"], default="exit")
    return parser.parse_args()


if __name__ == "__main__":
    Game(options()).run()
