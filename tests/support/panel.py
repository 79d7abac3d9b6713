"""Lantern Isle's settings: a row for each kind of control. It takes the options of game.py."""

import pygame
from game import FACE, GOLD, INK, PANEL, Control, Game, options

TRACKS = {"Swell": pygame.Rect(380, 40, 300, 26), "Crew": pygame.Rect(380, 110, 300, 26)}
HANDLE, LEAST_CREW, MOST_CREW = 14, 10, 40
FIELDS = {"Captain": pygame.Rect(380, 244, 300, 38), "Ship": pygame.Rect(380, 314, 300, 38)}
RING = pygame.Rect(780, 388, 30, 30)


class Panel(Game):
    def __init__(self, options):
        super().__init__(options)
        self.shares, self.texts = {"Swell": 0.8, "Crew": 0.2}, {"Captain": "", "Ship": "Petrel"}
        self.sails, self.fog, self.focus = 3, False, None

    @property
    def crew(self):
        return round(LEAST_CREW + self.shares["Crew"] * (MOST_CREW - LEAST_CREW))

    def controls(self):
        steps = [Control(sign, pygame.Rect(x, 176, 34, 34)) for sign, x in (("-", 380), ("+", 480))]
        return [*steps, *(Control(*item) for item in (TRACKS | FIELDS | {"Fog": RING}).items())]

    def handle(self, event):
        if event.type == pygame.MOUSEBUTTONDOWN:
            self.focus = next((c.name for c in self.controls() if c.rect.collidepoint(event.pos)), None)
            self.sails += {"+": 1, "-": -1}.get(self.focus, 0)
            self.fog ^= self.focus == "Fog"
        elif event.type == pygame.MOUSEMOTION and event.buttons[0] and self.focus in TRACKS:
            track = TRACKS[self.focus]
            share = (event.pos[0] - track.x - HANDLE / 2) / (track.width - HANDLE)
            self.shares[self.focus] = min(max(share, 0), 1)
        elif event.type == pygame.TEXTINPUT and self.focus in FIELDS:
            # A key event's `unicode` is kept by key, so "Ada" within one frame would come out as "ada".
            self.texts[self.focus] += event.text
        elif event.type == pygame.KEYDOWN and event.key == pygame.K_BACKSPACE and self.focus in FIELDS:
            self.texts[self.focus] = self.texts[self.focus][:-1]  # it cannot select all
        elif event.type == pygame.QUIT:
            swell = round(self.shares["Swell"], 1)
            self.log("settings", Swell=swell, Crew=self.crew, Sails=self.sails, Fog=self.fog, **self.texts)
            super().handle(event)

    def draw(self):
        self.surface.fill(PANEL)
        for row, name in enumerate(("Swell", "Crew", "Sails", "Captain", "Ship", "Fog")):
            self.text(name, midleft=(220, 53 + 70 * row))
        for name, track in TRACKS.items():
            pygame.draw.rect(self.surface, FACE, track.inflate(0, -20))
            x = track.x + round(self.shares[name] * (track.width - HANDLE))
            pygame.draw.rect(self.surface, GOLD, (x, track.y, HANDLE, track.height))
        self.text(str(self.crew), midleft=(704, 123))
        self.text(str(self.sails), center=(447, 193))
        for control in self.controls()[:2]:
            self.draw_control(control)
        for name, field in FIELDS.items():
            pygame.draw.rect(self.surface, INK, field, 1)
            self.text(self.texts[name], midleft=(field.x + 8, field.centery))
        pygame.draw.ellipse(self.surface, INK, RING, 2)
        if self.fog:
            x, y = RING.center
            pygame.draw.lines(self.surface, GOLD, False, [(x - 7, y), (x - 2, y + 6), (x + 8, y - 7)], 4)


if __name__ == "__main__":
    Panel(options()).run()
