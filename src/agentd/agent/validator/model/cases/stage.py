"""A canvas in a theme's look, with the controls that goals are about."""

import random
from collections.abc import Sequence

from agentd.agent.validator.model.cases.themes import Phrases, Theme
from agentd.drawn import art
from agentd.drawn.canvas import Canvas, tint
from agentd.perception.geometry import Box

ROWS = 7
_LIT = (40, 175, 80)
_UNLIT = (125, 125, 130)
_KNOB = (250, 250, 250)


class Stage(Canvas):
    def __init__(self, size: tuple[int, int], luck: random.Random, theme: Theme) -> None:
        super().__init__(size, luck)
        self.theme = theme
        self._scale = size[1] / 640
        self._face, self._radius = luck.choice(theme.faces), self.px(10 if theme.sleek else 0)
        hue = luck.uniform(0.45, 0.75) if theme.sleek else luck.uniform(-0.1, 0.35)
        shades = ((0.1, 0.93), (0.22, 0.82), (0.6, 0.15), (0.5, 0.4), (0.6, 1.0))
        if not theme.sleek:
            shades = ((0.45, 0.18), (0.5, 0.3), (0.1, 0.97), (0.45, 0.7), (0.9, 0.62))
        self.paper, self.fill, self.ink, self.edge, self.accent = (tint(hue, *shade) for shade in shades)
        (art.skyline if theme.sleek else art.terrain)(self)

    def say(self, phrases: Phrases, **words: object) -> str:
        return self.luck.choice(phrases).format(**words)

    def window(self, title: str) -> list[Box]:
        """Returns its rows."""
        left = self.luck.choice((0.02, 0.34)) if self.theme.sleek else self.luck.uniform(0.1, 0.26)
        top, bottom = (0.02, 0.88) if self.theme.sleek else (0.1, 0.84)
        box = self.panel(self.bounds.part((left, top, left + 0.64, bottom)), opacity=250)
        heading = box.part((0.05, 0, 0.95, 0.12))
        if not self.theme.sleek:
            self.panel(box.part((0, 0, 1, 0.12)), self.fill)
        self.text(heading, title, 28, left=self.theme.sleek)
        return [box.part((0.05, 0.15 + 0.12 * row, 0.95, 0.25 + 0.12 * row)) for row in range(ROWS)]

    def message(self, words: str) -> None:
        self.text(self.panel(self.bounds.part((0.02, 0.9, 0.98, 0.98))), words, 19)

    def dialog(self, words: str, buttons: Sequence[str]) -> None:
        self.pen.rectangle(self.bounds, (0, 0, 0, 80))
        box = self.panel(self.bounds.part((0.17, 0.5, 0.83, 0.8)), opacity=255)
        self.text(box.part((0.03, 0.1, 0.97, 0.5)), words, 21)
        self.buttons(box.part((0.2, 0.62, 0.8, 0.87)), buttons)

    def buttons(self, room: Box, labels: Sequence[str], lit: str | None = None) -> None:
        for number, label in enumerate(labels):
            cell = room.part((number / len(labels), 0, (number + 1) / len(labels), 1)).grow(-self.px(4), 0)
            self.entry(cell, label, label == lit)

    def entry(self, box: Box, label: str, lit: bool) -> None:
        self.text(self.panel(box, self.accent if lit else self.fill, 255), label, 19)
        if lit:
            self.pen.rectangle(box.part((0, 0.88, 1, 1)), self.ink)

    def field(self, row: Box, name: str) -> Box:
        """Writes a setting's name, and returns the room for its control."""
        self.text(row.part((0, 0, 0.52, 1)), name, 20, left=True)
        return row.part((0.55, 0, 1, 1))

    def switch(self, row: Box, name: str, on: bool, worded: bool = True) -> None:
        room = self.field(row, name)
        if worded:
            self.button(room, self.theme.states[on])
        elif self.theme.sleek:
            track = self.panel(self.around(*room.centre, 64, 28), _LIT if on else _UNLIT, 255)
            self.pen.ellipse(track.part((0.55, 0, 1, 1) if on else (0, 0, 0.45, 1)).grow(-3), _KNOB)
        elif on:
            art.icon(self, self.around(*room.centre, 32, 32), "tick")
        else:
            self.panel(self.around(*room.centre, 32, 32), self.fill, 255)

    def dropdown(self, row: Box, name: str, value: str) -> Box:
        box = self.panel(self.field(row, name), self.fill, 255)
        self.text(box.part((0.04, 0, 0.85, 1)), value, 19, left=True)
        tip = box.part((0.88, 0.38, 0.96, 0.66))
        self.pen.polygon([(tip.x0, tip.y0), (tip.x1, tip.y0), (tip.centre.x, tip.y1)], self.ink)
        return box

    def unfold(self, box: Box, values: Sequence[str], hovered: str) -> None:
        for number, value in enumerate(values, 1):
            cell = box.shift(0, number * box.height)
            self.pen.rectangle(cell, self.accent if value == hovered else self.paper, self.edge)
            self.text(cell.part((0.04, 0, 1, 1)), value, 19, left=True)

    def slider(self, row: Box, name: str, percent: int) -> None:
        room = self.field(row, name)
        track = self.panel(room.part((0, 0.4, 0.68, 0.6)), self.fill, 255)
        knob = self.around(track.x0 + track.width * percent / 100, track.centre.y, 12, 26)
        self.pen.rectangle(track._replace(x1=knob.centre.x), self.accent)
        self.pen.rectangle(knob, self.ink)
        self.text(room.part((0.73, 0, 1, 1)), f"{percent}%", 19)
