"""Lantern Isle's camp: a battle to repeat, with pop-ups and delays, and a yard for reflexes and boards.

python tests/support/chores.py [--popup-every S] [--delay S] [--screen camp|yard] ..., and game.py's options
"""

import argparse
import os
import random
import sys
import time

from game import GOLD, INK, PANEL, Control, Game, column, options, pygame

POPUP = pygame.Rect(300, 150, 360, 220)
DANGER = pygame.Rect(760, 90, 120, 120)
BOARD = pygame.Rect(96, 270, 240, 180)
CRAB_SPEED, CRAB_RUN = 160, 700
LOADING = ("black", "words", "picture")


class Chores(Game):
    def __init__(self, options, own):
        super().__init__(options)
        self.own, self.chance = own, random.Random(own.seed)
        self.screen_name, self.wins, self.fights, self.crabs = own.screen, 0, 0, 0
        self.popup = self.busy = self.danger = False
        self.cells, self.drawn, self.swallow = {}, None, set(own.swallow)
        if own.popup_every:
            self.plan_popup()

    def delay(self):
        return self.chance.uniform(0, self.own.delay)

    def plan_popup(self):
        if not any(action == self.open_popup for _, action in self.timers):
            self.after(self.chance.uniform(0.3, 1.7) * self.own.popup_every, self.open_popup)

    def open_popup(self):
        self.popup = True
        self.log("popup")

    def crab(self):
        run = (time.perf_counter() - self.began) * CRAB_SPEED % (2 * CRAB_RUN)
        return pygame.Rect(60 + min(run, 2 * CRAB_RUN - run), 480, 76, 36)

    def controls(self):
        if self.popup and self.screen_name not in LOADING:
            return [Control("Close", pygame.Rect(400, 300, 160, 42))]
        return self.beneath()

    def beneath(self):
        if self.screen_name == "yard":
            return [Control("Crab", self.crab())] if self.own.crab else []
        return {"camp": column(["Fight", "Rest"], 250, 60), "won": column(["Collect"], 420)}.get(
            self.screen_name, []
        )

    def activate(self, control):
        if control.name == "Close":
            self.popup = self.own.stubborn
            if self.own.popup_every and not self.popup:
                self.plan_popup()
        elif control.name == "Crab":
            self.crabs += 1
        elif control.name == "Fight" and self.fights + 1 in self.swallow:
            self.swallow.remove(self.fights + 1)
            self.open_popup()
        elif not self.busy and control.name in ("Fight", "Collect"):
            self.busy = True
            self.after(self.delay(), self.fight if control.name == "Fight" else self.collect)

    def fight(self):
        self.busy, self.fights = False, self.fights + 1
        self.log("fight")
        loading = self.options.loading if self.chance.random() < self.own.loads else 0
        self.show(LOADING[self.fights % len(LOADING)] if loading else "battle")
        self.after(loading, lambda: self.show("battle"))
        for blow in range(1, int(self.own.battle * 2) + 1):
            self.after(loading + blow / 2, self.strike)
        self.after(loading + self.own.battle + self.delay(), lambda: self.show("won"))
        if self.fights == self.own.wound_in:
            self.after(loading + self.delay(), self.wound)

    def strike(self):
        self.coins += 1

    def wound(self):
        self.health = 0.1

    def collect(self):
        self.busy = False
        self.show("camp")
        self.after(self.own.lag, self.count)

    def count(self):
        self.wins += 1
        self.log("round", number=self.wins)

    def flash(self):
        self.danger = not self.danger
        self.row += self.danger
        if self.danger or self.row < self.own.flashes:
            self.after(self.own.flash_s if self.danger else self.chance.uniform(0.3, 0.6), self.flash)

    def handle(self, event):
        if event.type == pygame.KEYDOWN and event.key == pygame.K_ESCAPE:
            self.log("key_down", key="escape")
            self.popup = False
            self.screen_name = "camp" if self.screen_name in ("battle", "won") else self.screen_name
            return
        if event.type == pygame.KEYDOWN and event.key == pygame.K_RIGHT and not self.row:
            self.after(0.3, self.flash)
        if event.type == pygame.MOUSEMOTION and self.screen_name == "yard":
            self.log("motion", by=event.rel)
        if (
            event.type == pygame.MOUSEBUTTONDOWN
            and self.screen_name == "yard"
            and BOARD.collidepoint(event.pos)
        ):
            cell = (event.pos[0] - BOARD.x) // 60 + 1, (event.pos[1] - BOARD.y) // 60 + 1
            self.cells = {**self.cells, cell: event.button}
            self.log("cell", at=cell, button=event.button)
        super().handle(event)

    def draw_board(self):
        for x in range(1, 5):
            for y in range(1, 4):
                box = pygame.Rect(BOARD.x + 60 * (x - 1), BOARD.y + 60 * (y - 1), 60, 60).inflate(-4, -4)
                pygame.draw.rect(self.surface, (70, 80, 100), box)
                if self.cells.get((x, y)) == 1:
                    self.text(str(x + y), 34, center=box.center)
                elif (x, y) in self.cells:
                    pygame.draw.circle(self.surface, (0, 200, 0), box.center, 12)

    def draw(self):
        name = self.screen_name
        self.surface.fill((0, 0, 0) if name in LOADING else PANEL)
        if name == "words":
            self.text("Loading...", 34, center=(480, 270))
        elif name == "picture":
            self.draw_sea(0)
        if name in LOADING:
            return
        pygame.draw.rect(self.surface, (220, 40, 40), (20, 15, 200 * self.health, 20))
        self.text(f"Score {self.coins + self.crabs}", center=(480, 25))
        self.text(f"Wins {self.wins}", midright=(940, 25))
        title = {"camp": "The camp", "battle": "Swords clash", "won": "Victory"}.get(name)
        if title:
            self.text(title, 34, GOLD, center=(480, 200))
        else:
            self.draw_board()
            pygame.draw.rect(self.surface, (255, 0, 255) if self.danger else (60, 60, 60), DANGER)
        for control in self.beneath():
            self.draw_control(control)
        if self.popup:
            pygame.draw.rect(self.surface, (70, 40, 90), POPUP)
            pygame.draw.rect(self.surface, INK, POPUP, 2)
            self.text("Daily bonus", 34, GOLD, center=(480, 200))
            self.draw_control(self.controls()[0])

    def present(self):
        """Draws only what is new, so that it can take its input often and log when things showed."""
        hovered = [c.rect.collidepoint(pygame.mouse.get_pos()) for c in self.controls()]
        frame = int(time.perf_counter() * (30 if self.own.crab else 2))
        state = {"danger": self.danger, "health": self.health, "frame": frame, "hovered": hovered}
        state["rest"] = self.screen_name, self.popup, self.wins, self.coins, self.cells
        if state != self.drawn:
            self.draw()
            pygame.display.flip()
            for name in ("danger", "health"):
                if self.drawn and self.drawn[name] != state[name]:
                    self.log(name, now=state[name])
            self.drawn = state

    def run(self):
        self.log("ready", pid=os.getpid())
        while True:
            for event in [pygame.event.wait(8), *pygame.event.get()]:
                self.handle(event)
            for timer in sorted(self.timers, key=lambda timer: timer[0]):
                if timer[0] <= time.perf_counter():
                    self.timers.remove(timer)
                    timer[1]()
            self.present()


def own_options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--screen", choices=["camp", "yard"], default="camp")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--delay", type=float, default=0, help="the longest wait before each reaction")
    parser.add_argument("--battle", type=float, default=0.2, help="seconds; the score rises twice in each")
    parser.add_argument("--lag", type=float, default=0, help="seconds until a win shows in the camp")
    parser.add_argument("--loads", type=float, default=0, help="the share of battles with a loading screen")
    parser.add_argument("--popup-every", type=float, default=0, help="seconds, on average")
    parser.add_argument(
        "--swallow", type=int, nargs="*", default=[], help="fights whose click a pop-up takes"
    )
    parser.add_argument("--stubborn", action="store_true", help="Close does not close the pop-up")
    parser.add_argument("--wound-in", type=int, help="the fight in which the health bar drops")
    parser.add_argument("--flashes", type=int, default=3, help="how often danger flashes after the Right key")
    parser.add_argument("--flash-s", type=float, default=0.4)
    parser.add_argument("--crab", action="store_true", help="a button that runs to and fro")
    own, sys.argv[1:] = parser.parse_known_args()
    return own


if __name__ == "__main__":
    own = own_options()
    Chores(options(), own).run()
