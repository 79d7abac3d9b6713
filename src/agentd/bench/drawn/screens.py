"""Draws screens of each scene class, and labels them from where things were put."""

import json
import random
from pathlib import Path

from agentd.bench.corpus import LABELS, SEED
from agentd.drawn import art
from agentd.drawn.canvas import Canvas
from agentd.perception.geometry import Box

SCREENS = 40
SIZES = ((1280, 720), (800, 600), (1920, 1080), (1024, 768), (1600, 900), (1280, 800))
TITLES = ("Ember Vale", "Iron Tides", "Starfall Depot", "Hollow Crown", "Dune Couriers")
# Each label, and a way to ask for it in other words.
ENTRIES = {
    "New Game": "begin a fresh adventure",
    "Load Game": "restore a saved session",
    "Options": "change the settings",
    "Multiplayer": "play with other people",
    "Tutorial": "learn how to play",
    "Credits": "see who made this",
    "High Scores": "show the best results",
    "Map Editor": "design my own level",
    "Quit": "leave the program",
}
ORDERS = {
    "Build": "construct something",
    "Attack": "strike the enemy",
    "End Turn": "finish my move",
    "Inventory": "see the items I carry",
    "Research": "study a new technology",
    "Trade": "buy and sell goods",
    "Repair": "fix the damage",
}
SWITCHES = ("Fullscreen", "Subtitles", "Shadows", "Autosave", "Invert Mouse", "Show Hints", "Music")
GOODS = ("Iron Sword", "Health Potion", "Oak Shield", "Rope", "Lantern", "Leather Boots", "Longbow")
TOWNS = ("Ashford", "Millbrook", "Port Ellin", "Greywatch", "Thornby")


def draw_corpus(folder: Path, count: int = SCREENS) -> Path:
    """Writes the screens and their labels, and returns the labels' file."""
    folder.mkdir(parents=True, exist_ok=True)
    lines = []
    for number in range(count):
        scene, canvas = draw_screen(number)
        name = f"{number:03}-{scene}.png"
        canvas.image.save(folder / name, compress_level=1)
        lines += [json.dumps({"image": name, "game": "drawn", "scene": scene} | t) for t in canvas.targets]
    (folder / LABELS).write_text("\n".join(lines) + "\n", encoding="utf-8")
    return folder / LABELS


def draw_screen(number: int) -> tuple[str, Canvas]:
    layouts = (
        *(("menu", _menu), ("dialog", _settings), ("hud", _hud), ("world", _world)),
        *(("dialog", _shop), ("menu", _menu), ("loading", _loading)),
    )
    scene, layout = layouts[number % len(layouts)]
    canvas = Canvas(SIZES[number % len(SIZES)], random.Random(f"{SEED} {number}"))
    layout(canvas)
    return scene, canvas


def _menu(canvas: Canvas) -> None:
    luck, (width, height) = canvas.luck, canvas.image.size
    art.skyline(canvas)
    canvas.text(canvas.bounds.part((0.1, 0.08, 0.9, 0.22)), luck.choice(TITLES), 60, bare=True)
    canvas.text(canvas.bounds.part((0.01, 0.95, 0.4, 1)), f"version 1.{luck.randrange(20)}", 13, True, True)
    absent, *names = luck.sample(list(ENTRIES), luck.randint(6, 8))
    x, bare, boxes = width * luck.choice((0.22, 0.5, 0.75)), luck.random() < 0.4, {}
    for row, name in enumerate(sorted(names, key=list(ENTRIES).index)):
        room = canvas.around(x, 0.33 * height + canvas.px(54 * row), 250, 42)
        drawn = canvas.text(room, name, 26, bare=True).grow(4) if bare else canvas.button(room, name, 22)
        boxes[name] = drawn
    canvas.target("text", f"the {names[0]} button", boxes[names[0]])
    canvas.target("text", names[1], boxes[names[1]])
    canvas.target("paraphrase", ENTRIES[names[2]], boxes[names[2]])
    canvas.target("absent", f"the {absent} button", None)
    _toolbar(canvas, width - canvas.px(80), canvas.px(32), ["sound", "star"])


def _window(canvas: Canvas, title: str) -> tuple[Box, list[Box]]:
    """A dialog with a close box. Returns its footer and its rows."""
    luck, (width, height) = canvas.luck, canvas.image.size
    luck.choice((art.skyline, art.terrain))(canvas)
    canvas.pen.rectangle(canvas.bounds, (0, 0, 0, 90))
    centre = width * luck.uniform(0.4, 0.6), height * luck.uniform(0.42, 0.58)
    box = canvas.panel(canvas.around(*centre, 520, 400))
    canvas.text(canvas.panel(box.part((0, 0, 1, 0.11)), canvas.fill), title, 22)
    close = art.icon(canvas, canvas.around(box.x1 - canvas.px(24), box.y0 + canvas.px(22), 28, 28), "close")
    canvas.target("icon", "the X that closes the window", close)
    rows = [box.part((0.06, 0.17 + 0.13 * row, 0.94, 0.26 + 0.13 * row)) for row in range(5)]
    return box.part((0.06, 0.86, 0.94, 0.96)), rows


def _settings(canvas: Canvas) -> None:
    footer, rows = _window(canvas, "Settings")
    absent, *names = canvas.luck.sample(SWITCHES, len(rows) + 1)
    ticked = canvas.luck.randrange(len(rows))
    asked = (ticked + canvas.luck.randrange(1, len(rows))) % len(rows)
    for number, (name, row) in enumerate(zip(names, rows, strict=True)):
        canvas.text(row, name, 19, left=True)
        cell = row.part((0.7, 0, 1, 1))
        if number == ticked:
            box = art.icon(canvas, canvas.around(*cell.centre, 26, 26), "tick")
            canvas.target("icon", f"the checkbox to the right of {name}", box)
            continue
        canvas.button(cell, value := canvas.luck.choice(("On", "Off")))
        if number == asked:
            canvas.target("text", f"the {value} button next to {name}", cell)
    canvas.target("text", "the Apply button", canvas.button(footer.part((0.35, 0, 0.65, 1)), "Apply"))
    cancel = canvas.button(footer.part((0.7, 0, 1, 1)), "Cancel")
    canvas.target("paraphrase", "discard my changes", cancel)
    canvas.target("absent", f"the {absent} setting", None)


def _shop(canvas: Canvas) -> None:
    footer, rows = _window(canvas, "Merchant")
    absent, *names = canvas.luck.sample(GOODS, len(rows) + 1)
    buttons, labels = [], []
    for name, row in zip(names, rows, strict=True):
        labels.append(canvas.text(row, name, 19, left=True).grow(4))
        canvas.text(row.part((0.5, 0, 0.75, 1)), f"{canvas.luck.randrange(5, 400)} gold", 16)
        buttons.append(canvas.button(row.part((0.78, 0, 1, 1)), "Buy"))
    bought, named = canvas.luck.sample(range(len(rows)), 2)
    canvas.target("text", f"the Buy button to the right of {names[bought]}", buttons[bought])
    canvas.target("text", names[named], labels[named])
    back = canvas.button(footer.part((0, 0, 0.3, 1)), "Back")
    canvas.target("paraphrase", "return to the previous screen", back)
    canvas.target("absent", f"the Buy button to the right of {absent}", None)


def _hud(canvas: Canvas) -> None:
    luck = canvas.luck
    art.terrain(canvas)
    _settle(canvas, asked=1)
    top = canvas.panel(canvas.bounds.part((0, 0, 1, 0.07)))
    _toolbar(canvas, canvas.px(28), top.centre.y, luck.sample(art.ICONS, 5))
    for column, name in enumerate(("Gold", "Wood", "Day")):
        room = top.part((0.5 + 0.16 * column, 0, 0.66 + 0.16 * column, 1))
        canvas.text(room, f"{name}: {luck.randrange(2, 900)}", 16)
    bar = canvas.panel(canvas.bounds.part((0.15, 0.9, 0.85, 1)))
    absent, *names = luck.sample(list(ORDERS), 6)
    cells = [bar.part((0.01 + 0.2 * i, 0.2, 0.19 + 0.2 * i, 0.8)) for i in range(len(names))]
    boxes = {name: canvas.button(cell, name, 16) for name, cell in zip(names, cells, strict=True)}
    quoted, meant = luck.sample(names, 2)
    canvas.target("text", f"the {quoted} button", boxes[quoted])
    canvas.target("paraphrase", ORDERS[meant], boxes[meant])
    canvas.target("absent", f"the {absent} button", None)


def _world(canvas: Canvas) -> None:
    art.terrain(canvas)
    vacant = _settle(canvas, asked=3)
    absent, *towns = canvas.luck.sample(TOWNS, 3)
    signs = [canvas.text(room, town, 17, bare=True) for town, room in zip(towns, vacant, strict=False)]
    canvas.target("text", f"the {towns[0]} label", signs[0].grow(4))
    canvas.target("absent", f"the {absent} label", None)


def _loading(canvas: Canvas) -> None:
    art.skyline(canvas)
    canvas.pen.rectangle(canvas.bounds, (0, 0, 0, 150))
    words = canvas.text(canvas.bounds.part((0.2, 0.66, 0.8, 0.74)), "Loading...", 30, bare=True)
    bar = canvas.panel(canvas.bounds.part((0.25, 0.77, 0.75, 0.81)))
    canvas.pen.rectangle(bar.grow(-4).part((0, 0, canvas.luck.uniform(0.2, 0.9), 1)), canvas.edge)
    canvas.text(
        canvas.bounds.part((0.1, 0.86, 0.9, 0.92)), "Tip: scouts see farther from hills", 16, bare=True
    )
    canvas.target("text", "the word Loading", words.grow(4))
    canvas.target("position", "the progress bar", bar)
    canvas.target("absent", "the Continue button", None)


def _toolbar(canvas: Canvas, x: int, y: int, names: list[str]) -> None:
    boxes = [
        art.icon(canvas, canvas.around(x + canvas.px(44 * i), y, 36, 36), n) for i, n in enumerate(names)
    ]
    chosen = canvas.luck.randrange(len(names))
    canvas.target("icon", f"the {names[chosen]} icon", boxes[chosen])


def _settle(canvas: Canvas, asked: int) -> list[Box]:
    """Puts things on the land, no two alike or on one plot. Returns the plots left over."""
    luck, land = canvas.luck, canvas.bounds.part((0.03, 0.1, 0.97, 0.88))
    plots = [land.part((x / 5, y / 3, (x + 1) / 5, (y + 1) / 3)) for x in range(5) for y in range(3)]
    luck.shuffle(plots)
    things = luck.sample([(colour, name) for colour in art.COLOURS for name in art.THINGS], 7)
    for number, (colour, name) in enumerate(things):
        inner, side = plots.pop().grow(-canvas.px(42)), luck.randint(48, 80)
        box = canvas.around(luck.uniform(inner.x0, inner.x1), luck.uniform(inner.y0, inner.y1), side, side)
        art.thing(canvas, box, name, art.COLOURS[colour])
        if number < asked:
            canvas.target("position", f"the {colour} {name}", box)
    return plots
