"""Lays controls out on made-up screens, for the network that finds them."""

from collections.abc import Callable
from random import choice, choices, randint, random, uniform

from PIL import Image, ImageDraw, ImageStat

from training.glyphs import Art
from training.paint import Plate, against, colour, log_uniform, shade
from training.scenery import scenery
from training.widgets import Control, Widgets

WIDTH, HEIGHT = 384, 256
_Block = Callable[[Widgets, int, int, int], int]
"""Draws at x and y, in that width, and gives the y below."""


def screen(art: Art, with_text: bool = False) -> tuple[Image.Image, list[Control]]:
    """`with_text` adds a control of the kind "text" for each piece of lettering."""
    image, controls = scenery(art, WIDTH, HEIGHT), []
    cut_x, cut_y = randint(110, WIDTH - 110), randint(50, HEIGHT - 50)
    areas = choice(
        (
            [(0, 0, WIDTH, HEIGHT)],
            [(0, 0, WIDTH, HEIGHT)],
            [(0, 0, cut_x, HEIGHT), (cut_x, 0, WIDTH, HEIGHT)],
            [(0, 0, WIDTH, cut_y), (0, cut_y, WIDTH, HEIGHT)],
        )
    )
    for x0, y0, x1, y1 in areas:
        if random() < 0.82:
            left, top, right, bottom = (choice((0, randint(0, most))) for most in (30, 14, 30, 14))
            part = image.crop((x0 + left, y0 + top, x1 - right, y1 - bottom))
            found = _panel(art, part, with_text)
            image.paste(part, (x0 + left, y0 + top))
            controls += [item for control in found if (item := _placed(control, part, x0 + left, y0 + top))]
    return image, controls


def _placed(control: Control, part: Image.Image, dx: int, dy: int) -> Control | None:
    x0, y0, x1, y1 = control.box
    left, top, right, bottom = max(0, x0), max(0, y0), min(part.width, x1), min(part.height, y1)
    if right - left < min(8, x1 - x0) or bottom - top < 0.45 * (y1 - y0):
        return None
    return control._replace(box=(left + dx, top + dy, right + dx, bottom + dy))


def themed(art: Art, image: Image.Image) -> Widgets:
    """Mostly covers the image with a panel; otherwise the controls lie on the scenery itself."""
    if random() < 0.14:
        red, green, blue = (int(part) for part in ImageStat.Stat(image.reduce(8)).mean)
        return Widgets(art, image, (red, green, blue))
    ground = colour(choice((uniform(0, 0.25), uniform(0, 0.25), uniform(0.25, 0.8), uniform(0.8, 1))))
    plate = Plate(ground, against(ground, 30), radius=choice((0, 0, 0, 6, 14)), gloss=False)
    face = plate.draw(*image.size)
    image.paste(face, (0, 0), face)
    if random() < 0.15:
        image.paste(Image.blend(image, scenery(art, *image.size), uniform(0.1, 0.3)))
    return Widgets(art, image, ground)


def _panel(art: Art, image: Image.Image, with_text: bool) -> list[Control]:
    kit = themed(art, image)
    y = _title_bar(kit, 0, 0, image.width) if random() < 0.3 else randint(0, 14)
    margin, gap = log_uniform(2, 24), log_uniform(1, 26)
    width = image.width - 2 * margin
    if random() < 0.15 and width > 120:
        width -= _scroll_bar(kit, margin + width, y)
    while y < image.height - 10:
        indent = choice((0, 0, randint(0, width // 3)))
        (block,) = choices(list(_BLOCKS), list(_BLOCKS.values()))
        y = block(kit, margin + indent, y, max(60, width - indent)) + gap
    return kit.controls + kit.texts * with_text


def _title_bar(kit: Widgets, x: int, y: int, width: int) -> int:
    side = max(12, min(kit.row, 30))
    kit.put(kit.plate.draw(width, side), x, y)
    words = kit.words(3, width - 5 * side)
    kit.write(words, x + choice((side + 4, (width - words.width) // 2)), y, side, kit.face_ink)
    kit.ink, ink = kit.face_ink, kit.ink
    places = [x + width - side * step for step in range(1, randint(2, 4))]
    for index, left in enumerate([x, *places] if random() < 0.35 else places):
        inset = 0 if kit.framed else side // 5
        kit.icon(left + inset, y + inset, side - 2 * inset, side - 2 * inset, "" if index else "close")
    kit.ink = ink
    return y + side + 2


def _scroll_bar(kit: Widgets, right: int, y: int) -> int:
    side, height = randint(11, 22), max(60, kit.image.height - y - 3)
    kit.put(kit.well.draw(side, height), right - side, y)
    kit.put(
        kit.plate.draw(side, randint(25, max(25, height // 2))), right - side, y + randint(side, height // 2)
    )
    if random() < 0.7:
        kit.icon(right - side, y, side, side, "up", True)
        kit.icon(right - side, y + height - side, side, side, "down", True)
    return side + 3


def _icons(kit: Widgets, x: int, y: int, width: int) -> int:
    """A toolbar, a column or a grid."""
    tall = choice((log_uniform(13, 34), log_uniform(20, 50), log_uniform(16, 110)))
    wide = round(tall * choice((1, 1, 1, uniform(0.85, 1.4), uniform(1, 2.4))))
    gap = choice((0, 0, 1, 2, randint(2, 20))) + (0 if kit.framed else randint(2, 14))
    columns = choice((1, 2, randint(2, 8), 30))
    for _ in range(choice((1, 1, 1, 2, 3)) if tall < 50 else 1):
        left = x
        for _ in range(columns):
            this = wide * (2 if random() < 0.05 else 1)
            if left + this > x + width:
                break
            if kit.framed and random() < 0.06:
                kit.picture(left, y, this, tall)
            else:
                kit.icon(left, y, this, tall)
            left += this + gap + (6 if random() < 0.1 else 0)
        if columns < 3 and random() < 0.6:
            kit.write(kit.words(3, x + width - left), left + 4, y, tall)
        y += tall + gap
    return y


def _pictures(kit: Widgets, x: int, y: int, width: int) -> int:
    tall = log_uniform(30, 200)
    wide, gap = min(width, round(tall * uniform(0.7, 2.2))), randint(2, 16)
    for left in range(x, x + width - wide + 1, wide + gap)[: randint(1, 4)]:
        kit.picture(left, y, wide, tall)
    return y + tall


def _buttons(kit: Widgets, x: int, y: int, width: int) -> int:
    columns, gap = randint(1, max(1, min(4, width // (5 * kit.size)))), choice((0, 1, randint(2, 16)))
    wide = max(30, round((width // columns - gap) * choice((1, uniform(0.5, 1)))))
    for _ in range(randint(1, 3 if columns < 3 else 1)):
        for column in range(columns):
            kit.button(x + column * (wide + gap), y, wide, lit=random() < 0.1)
        y += kit.row + gap
    return y


def _tabs(kit: Widgets, x: int, y: int, width: int) -> int:
    left, gap, chosen = x, choice((0, 0, 2)), randint(0, 2)
    for index in range(5):
        wide = round(kit.size * uniform(3.5, 7))
        if left + wide > x + width:
            break
        kit.button(left, y, wide, "tab", index == chosen)
        left += wide + gap
    kit.image.paste(kit.plate.edge, (x, y + kit.row, x + width, y + kit.row + randint(1, 2)))
    if kit.controls and random() < 0.5:
        x0, _, x1, _ = choice(kit.controls[-2:]).box
        kit.image.paste(kit.accent, (x0, y + kit.row - 2, x1, y + kit.row + 1))
    return y + kit.row + 4


def _checkboxes(kit: Widgets, x: int, y: int, width: int) -> int:
    first, gap, column = random() < 0.6, randint(3, 12), x + round(width * uniform(0.5, 0.85))
    for _ in range(randint(1, 4)):
        if first:
            end = kit.checkbox(x, y)
            kit.write(kit.words(4, x + width - end - gap), end + gap, y, kit.row)
        else:
            kit.write(kit.words(3, column - x - gap), x, y, kit.row)
            kit.checkbox(column, y)
        y += kit.row + gap // 2
    return y


def _settings(kit: Widgets, x: int, y: int, width: int) -> int:
    column = x + choice((0, round(width * uniform(0.25, 0.5)), round(width * uniform(0.25, 0.5))))
    wide = max(3 * kit.row, round((x + width - column) * uniform(0.55, 1)))
    for _ in range(randint(1, 3)):
        if column > x:
            kit.write(kit.words(2, column - x - 6), x, y, kit.row)
        pick = random()
        if pick < 0.8:
            (kit.slider if pick < 0.33 else kit.dropdown if pick < 0.6 else kit.field)(column, y, wide)
        else:
            _stepper(kit, column, y, wide)
        y += kit.row + randint(1, 8)
    return y


def _stepper(kit: Widgets, x: int, y: int, width: int) -> None:
    less, more = choice((("left", "right"), ("minus", "plus"), ("down", "up")))
    side = kit.row if kit.framed else max(9, kit.size)
    wide, top = max(9, round(side * choice((1, 1, 0.8)))), y + (kit.row - side) // 2
    words = kit.words(1, width - 2 * wide - 6)
    if random() < 0.5:
        kit.icon(x, top, wide, side, less)
        kit.icon(kit.write(words, x + wide + 5, y, kit.row) + 5, top, wide, side, more)
    else:
        kit.field(x, y, max(16, width - 2 * wide))
        kit.icon(x + width - 2 * wide, top, wide, side, less)
        kit.icon(x + width - wide, top, wide, side, more)


def _readouts(kit: Widgets, x: int, y: int, width: int) -> int:
    left, side = x, max(12, round(kit.size * uniform(1, 1.7)))
    while left + 3 * side < x + width:
        kit.icon(left, y, side, side, framed=False)
        left = kit.write(kit.words(1), left + side + randint(2, 6), y, side) + randint(8, 60)
    return y + side


def _text(kit: Widgets, x: int, y: int, width: int) -> int:
    """Headings, prose, lists and tables, none of which is a control's outline."""
    scale = uniform(1.3, 3.5) if random() < 0.25 else 1
    tall, lines = round(kit.size * scale * uniform(1.1, 1.6)), 1 if scale > 1 else randint(1, 5)
    pen, ruled, most = ImageDraw.Draw(kit.image), random() < 0.25, choice((1, 2, 7))
    step = width if most > 1 else max(5 * kit.size, width // 4)
    centred = random() < 0.3
    if lines > 2 and random() < 0.4:
        pen.rectangle((x - 2, y - 2, x + width, y + lines * tall + 2), shade(kit.ground, -15), kit.plate.edge)
    for _ in range(lines):
        for left in range(x, x + width - 20, step):
            words = kit.words(most, min(step - 6, x + width - left), scale)
            kit.write(words, left + centred * (step - words.width) // 2, y, tall)
        y += tall
        if ruled:
            pen.line((x, y, x + width, y), shade(kit.ground, choice((-40, 40))))
    return y


def _meter(kit: Widgets, x: int, y: int, width: int) -> int:
    """Like a slider, but with no handle."""
    tall, width = randint(4, 14), randint(40, width)
    kit.put(kit.well.draw(width, tall), x, y)
    kit.image.paste(kit.accent, (x + 1, y + 1, x + randint(2, width), y + tall - 1))
    return y + tall


def _space(kit: Widgets, x: int, y: int, width: int) -> int:
    return y + randint(10, 70)


_BLOCKS: dict[_Block, float] = {
    _icons: 5,
    _pictures: 1,
    _buttons: 2.2,
    _tabs: 0.8,
    _checkboxes: 2.6,
    _settings: 3,
    _readouts: 0.8,
    _text: 3,
    _meter: 0.3,
    _space: 0.8,
}
