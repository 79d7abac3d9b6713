"""Controls in one made-up theme. Each method draws at a top left corner, and notes the exact boxes."""

from dataclasses import replace
from random import choice, randint, random, uniform
from typing import NamedTuple

from PIL import Image, ImageDraw

from training.art import FLAG, OTHER
from training.glyphs import Art
from training.paint import Colour, Plate, against, colour, lettering, log_uniform, phrase, shade
from training.scenery import scenery


class Control(NamedTuple):
    kind: str
    box: tuple[int, int, int, int]
    symbol: str = ""


class Widgets:
    def __init__(self, art: Art, image: Image.Image, ground: Colour) -> None:
        self.art, self.image, self.ground = art, image, ground
        self.controls: list[Control] = []
        self.texts: list[Control] = []
        self.size = choice((log_uniform(9, 17), log_uniform(10, 30)))
        self.row = max(12, round(self.size * uniform(1.15, 2.3)))
        self.ink, self.accent = against(ground, 80), colour(uniform(0.35, 0.6), uniform(0.5, 1))
        fill = choice((ground, shade(ground, uniform(-35, 35)), shade(ground, uniform(-35, 35)), colour()))
        self.plate = Plate(
            fill, choice((against(fill, 35), shade(fill, -uniform(25, 60)), shade(ground, 45)))
        )
        if self.plate.style == "flat" and abs(sum(fill) - sum(ground)) < 45:
            self.plate.style = "bevel"
        self.face_ink = against(fill, 80)
        hollow = choice((fill, shade(ground, uniform(-60, 60)), (255, 255, 255), colour(0.08)))
        self.well = replace(self.plate, fill=hollow, gloss=False, relief=-abs(self.plate.relief))
        if self.well.style == "flat":
            self.well.style, self.well.edge = "line", against(ground, 30)
        self._box = choice((self.well, self.well, replace(self.plate, style=choice(("line", "ornate")))))
        self._font, self._crisp, self._capitals = art.font(), random() < 0.2, random() < 0.15
        self._shadow = choice(((), (), ((1, 1),), ((-1, -1), (1, -1), (-1, 1), (1, 1))))
        self._tick = choice(
            (*["tick"] * 7, "cross", "cross", "block", "dot", "dot", "switch", "switch", "lamp", "key")
        )
        self._tick_side = max(10, round(self.size * uniform(0.9, 1.6)))
        self._tick_filled, self._tick_over = random() < 0.3, random() < 0.15
        self.framed, self.plain, self.fullness = (
            random() < 0.65,
            random() < 0.3,
            min(0.95, uniform(0.4, 1.05)),
        )

    def put(self, piece: Image.Image, x: int, y: int) -> None:
        self.image.paste(piece, (x, y), piece)

    def note(self, kind: str, x: int, y: int, width: int, height: int, symbol: str = "") -> None:
        self.controls.append(Control(kind, (x, y, x + width, y + height), symbol))

    def words(self, most: int = 2, room: int = 999, scale: float = 1) -> Image.Image:
        text = phrase(most)
        mask = lettering(
            text.upper() if self._capitals else text, self._font, int(self.size * scale), self._crisp
        )
        return mask.crop((0, 0, max(1, min(room, mask.width)), mask.height))

    def write(self, mask: Image.Image, x: int, y: int, height: int, ink: Colour | None = None) -> int:
        """Centred in that height. Gives the right edge."""
        ink, y = ink or self.ink, y + (height - mask.height) // 2
        for dx, dy in self._shadow if sum(ink) > 300 else ():
            self.image.paste((0, 0, 0), (x + dx, y + dy), mask)
        self.image.paste(ink, (x, y), mask)
        self.texts.append(Control("text", (x, y, x + mask.width, y + mask.height)))
        return x + mask.width

    def icon(
        self, x: int, y: int, width: int, height: int, symbol: str = "", framed: bool | None = None
    ) -> None:
        symbol, framed = symbol or self.art.any_symbol(), self.framed if framed is None else framed
        side, ink = min(width, height), self.face_ink if framed else self.ink
        if framed:
            lit = replace(self.plate, fill=shade(self.plate.fill, uniform(-35, 35)))
            self.put((lit if random() < 0.1 else self.plate).draw(width, height), x, y)
            side = max(7, round(side * self.fullness))
        if not self.plain and random() < 0.5:
            ink = against(self.plate.fill if framed else self.ground, 45)
        glyph = self.art.glyph(symbol, side, ink, self.plain and symbol not in (FLAG, OTHER))
        if symbol in ("left", "right", FLAG) and width > 1.3 * height and random() < 0.5:
            glyph = glyph.resize((round(glyph.width * uniform(1.2, width / height)), glyph.height))
        left, top = x + (width - glyph.width) // 2, y + (height - glyph.height) // 2
        self.put(glyph, left, top)
        if side > 15 and not self.plain and random() < (0.25 if symbol == OTHER else 0.1):
            extra = self.art.sprite(round(side * uniform(0.4, 0.75 if symbol == OTHER else 0.5)))
            self.put(extra, left + randint(0, side // 2), top + randint(0, side // 2))
        self.note("icon", *((x, y, width, height) if framed else (left, top, *glyph.size)), symbol)

    def picture(self, x: int, y: int, width: int, height: int) -> None:
        views = (scenery(self.art, width, height) for _ in range(2))
        view = max(views, key=lambda image: image.entropy())
        if random() < 0.4:
            figure = self.art.sprite(int(min(width, height) * uniform(0.6, 1)))
            view.paste(figure, ((width - figure.width) // 2, (height - figure.height) // 2), figure)
        if random() < 0.7:
            ImageDraw.Draw(view).rectangle(
                (0, 0, width - 1, height - 1), None, self.plate.edge, randint(1, 3)
            )
        self.image.paste(view, (x, y))
        self.note("picture" if max(width, height) > 44 else "icon", x, y, width, height, "picture")

    def button(self, x: int, y: int, width: int, kind: str = "button", lit: bool = False) -> None:
        plate = replace(self.plate, fill=shade(self.plate.fill, choice((-35, 35)))) if lit else self.plate
        if kind == "tab":
            face = replace(plate, radius=min(plate.radius, 8)).draw(width, self.row + 9)
            self.put(face.crop((0, 0, width, self.row)), x, y)
        else:
            self.put(plate.draw(width, self.row), x, y)
        badge = self.row - 4 if random() < 0.15 and width > 3 * self.row > 50 else 0
        words = self.words(2, width - 8 - badge)
        left = x + (4 if random() < 0.12 else (width - words.width - badge) // 2)
        if badge:
            self.icon(left, y + 3, badge - 2, badge - 2, framed=False)
        faded = shade(plate.fill, choice((-45, 45))) if random() < 0.08 else self.face_ink
        self.write(words, left + badge, y, self.row, faded)
        self.note(kind, x, y, width, self.row)

    def field(self, x: int, y: int, width: int) -> None:
        self.put(self.well.draw(width, self.row), x, y)
        ink, end = against(self.well.fill), x + 4
        if random() < 0.6:
            end = self.write(self.words(2, width - 10), x + 4, y, self.row, ink)
        if random() < 0.3:
            self.image.paste(ink, (end + 1, y + 3, end + 2, y + self.row - 3))
        self.note("field", x, y, width, self.row)

    def dropdown(self, x: int, y: int, width: int) -> None:
        self.put(self.plate.draw(width, self.row), x, y)
        self.write(self.words(2, width - self.row - 8), x + 4, y, self.row, self.face_ink)
        left = x + width - self.row
        if random() < 0.45:
            self.put(self.plate.draw(self.row, self.row), left, y)
        arrow = self.art.glyph("down", max(6, int(self.row * uniform(0.3, 0.6))), self.face_ink, True)
        self.put(arrow, left + (self.row - arrow.width) // 2, y + (self.row - arrow.height) // 2)
        self.note("dropdown", x, y, width, self.row)
        self.note("icon", left, y, self.row, self.row, "down")

    def slider(self, x: int, y: int, width: int) -> None:
        tall = max(10, min(self.row, round(self.size * uniform(1, 1.7))))
        wide, thick = max(5, round(tall * choice((1, 1, uniform(0.35, 1))))), log_uniform(1, tall * 0.7)
        y += (self.row - tall) // 2
        at, top = x + round((width - wide) * min(1, max(0, uniform(-0.15, 1.15)))), y + (tall - thick) // 2
        if thick > 4:
            self.put(self.well.draw(width, thick), x, top)
        else:
            self.image.paste(against(self.ground, 30), (x, top, x + width, top + thick))
        if random() < 0.45:
            self.image.paste(self.accent, (x, top, at + 1, top + thick))
        for step in range(x, x + width, max(6, width // randint(4, 10))) if random() < 0.15 else ():
            self.image.paste(self.ink, (step, y + tall - 3, step + 1, y + tall))
        fill = choice((self.plate.fill, self.plate.fill, self.accent, against(self.ground)))
        knob = replace(self.plate, fill=fill, radius=choice((self.plate.radius, 99)), opacity=255)
        self.put(knob.draw(wide, tall), at, y)
        self.note("slider", x, y, width, tall)
        self.note("handle", at, y, wide, tall, "handle")

    def checkbox(self, x: int, y: int) -> int:
        """Gives the right edge."""
        on, side = random() < 0.5, self._tick_side
        y += (self.row - side) // 2
        width = round(side * uniform(1.4, 2.1)) if self._tick in ("switch", "key") else side
        radius = {"dot": 99, "switch": self._box.radius}.get(self._tick, min(self._box.radius, 3))
        plate = replace(self._box, radius=radius, style="line" if radius > 9 else self._box.style)
        if self._tick == "key":
            # Its state does not show, so the networks learn to be unsure of it.
            plate = replace(plate, fill=choice((self.ground, self.accent)), style=choice(("bevel", "line")))
        elif on and (self._tick_filled or self._tick in ("switch", "lamp")):
            plate.fill = self.accent
        self.put(plate.draw(width, side), x, y)
        if self._tick == "switch":
            knob = replace(plate, fill=against(plate.fill, 45), relief=40, opacity=255)
            self.put(knob.draw(side - 2, side - 2), x + 1 + on * (width - side), y + 1)
        elif on and self._tick not in ("key", "lamp"):
            self._mark(x, y, side, against(plate.fill, 70 if self._tick == "block" else 45))
        self.note("on" if on else "off", x, y, width, side, "on" if on else "off")
        return x + width

    def _mark(self, x: int, y: int, side: int, ink: Colour) -> None:
        inset, pen = round(side * uniform(0.24, 0.34)), ImageDraw.Draw(self.image)
        inner = (x + inset, y + inset, x + side - 1 - inset, y + side - 1 - inset)
        if self._tick == "block":
            pen.rectangle(inner, ink)
        elif self._tick == "dot":
            pen.ellipse(inner, ink)
        else:
            over = self._tick_over and self._tick == "tick"
            size = max(6, round(side * (1.15 if over else uniform(0.55, 0.9))))
            glyph = self.art.glyph("tick" if self._tick == "tick" else "close", size, ink, True)
            self.put(
                glyph, x + (side - glyph.width) // 2 + 2 * over, y + (side - glyph.height) // 2 - 2 * over
            )
