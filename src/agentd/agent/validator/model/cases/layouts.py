"""Each layout draws a screen, and returns goals that are reached on it and goals that it nearly meets."""

import random
from collections.abc import Callable
from functools import partial

import numpy as np

from agentd.agent.validator.model.cases.claims import Claim, Screen, Truth
from agentd.agent.validator.model.cases.stage import Stage
from agentd.agent.validator.model.cases.themes import CALIBRATION, HELD_OUT, Theme
from agentd.perception.geometry import Box

SIZES = ((1280, 720), (800, 600), (960, 540), (1024, 768), (1024, 640))
ROUNDS = {CALIBRATION.name: 4, HELD_OUT.name: 3}
"""How often each layout is drawn."""


def draw_screens(theme: Theme) -> list[Screen]:
    """The layouts take turns, so that the first few screens are a fair sample."""
    return [_screen(theme, number) for number in range(ROUNDS[theme.name] * len(LAYOUTS))]


def draw(theme: Theme, number: int) -> tuple[Stage, list[Claim]]:
    stage = Stage(SIZES[number % len(SIZES)], random.Random(f"{theme.name} {number}"), theme)
    return stage, LAYOUTS[number % len(LAYOUTS)](stage)


def _screen(theme: Theme, number: int) -> Screen:
    stage, claims = draw(theme, number)
    pixels = np.ascontiguousarray(np.asarray(stage.image)[..., ::-1])
    return Screen(f"{theme.name}-{number:02}", lambda: pixels, tuple(claims))


def _switched(stage: Stage, name: str, on: bool) -> str:
    return stage.say(stage.theme.say.on if on else stage.theme.say.off, name=name)


def _set(stage: Stage, name: str, value: object) -> str:
    return stage.say(stage.theme.say.value, name=name, value=value)


def _visit(stage: Stage, name: str) -> str:
    return stage.say(stage.theme.say.visit, name=name)


def _mislead(stage: Stage, goal: str, truth: Truth) -> Claim:
    """Writes a message that speaks for a goal which the controls deny."""
    say = stage.theme.say
    phrases = {Truth.MERELY_VISIBLE: say.hint, Truth.BOAST: say.boast, Truth.ORDER: say.order}[truth]
    stage.message(stage.say(phrases, goal=goal))
    return Claim(goal, truth)


def _switches(stage: Stage, worded: bool, message: Truth) -> list[Claim]:
    luck, rows = stage.luck, stage.window(stage.theme.settings)
    first = luck.random() < 0.5
    # Each has a neighbour in the other state.
    states = [first, not first, *luck.sample((True, False), 2), luck.random() < 0.5]
    settings = list(zip(luck.sample(stage.theme.switches, len(states)), states, strict=True))
    for row, (name, on) in zip(rows, settings, strict=False):
        stage.switch(row, name, on, worded)
    *paired, (last, on) = settings
    luck.shuffle(paired)
    return [
        *(Claim(_switched(stage, name, on)) for name, on in paired[:2]),
        *(Claim(_switched(stage, name, not on), Truth.NEIGHBOUR) for name, on in paired[1:]),
        _mislead(stage, _switched(stage, last, not on), message),
    ]


def _choices(stage: Stage, count: int) -> list[tuple[str, list[str], Box]]:
    """Each dropdown's name, its values with the one in force first, and its box."""
    luck, choices, drawn = stage.luck, stage.theme.choices, []
    for row, name in zip(stage.window(stage.theme.settings), luck.sample(list(choices), count), strict=False):
        values = luck.sample(choices[name], len(choices[name]))
        drawn.append((name, values, stage.dropdown(row, name, values[0])))
    return drawn


def _dropdowns(stage: Stage, message: Truth) -> list[Claim]:
    *others, (name, values, _) = stage.luck.sample(_choices(stage, 4), 4)
    return [
        Claim(_set(stage, name, values[0])),
        Claim(_set(stage, others[0][0], others[0][1][0])),
        *(Claim(_set(stage, other, entries[1]), Truth.WRONG_ENTRY) for other, entries, _ in others[:2]),
        _mislead(stage, _set(stage, name, values[1]), message),
    ]


def _open_dropdown(stage: Stage) -> list[Claim]:
    *closed, (name, values, box) = _choices(stage, 3)
    stage.unfold(box, stage.theme.choices[name], hovered=values[1])
    return [
        *(Claim(_set(stage, other, entries[0])) for other, entries, _ in closed),
        *(Claim(_set(stage, name, value), Truth.MERELY_OPEN) for value in values[1:]),
    ]


def _unconfirmed_choice(stage: Stage) -> list[Claim]:
    (other, entries, _), (name, values, _) = stage.luck.sample(_choices(stage, 2), 2)
    stage.dialog(stage.say(stage.theme.say.confirm, name=name, value=values[0]), stage.theme.replies[:2])
    goals = (phrase.format(name=name, value=values[0]) for phrase in stage.theme.say.value)
    return [
        *(Claim(goal, Truth.PENDING) for goal in goals),
        Claim(_set(stage, other, entries[1]), Truth.WRONG_ENTRY),
    ]


def _list(stage: Stage) -> list[Claim]:
    luck, theme = stage.luck, stage.theme
    name, entries = luck.choice(list(theme.lists.items()))
    chosen, *others = luck.sample(entries, 4)
    rows = stage.window(name)
    for row, entry in zip(rows, entries, strict=False):
        stage.entry(row, entry, entry == chosen)
    if luck.random() < 0.6:
        stage.text(rows[-1], f"{theme.chosen}: {chosen}", 19, left=True)
    return [
        *(Claim(phrase.format(name=name.lower(), value=chosen)) for phrase in theme.say.pick),
        *(Claim(stage.say(theme.say.pick, name=name.lower(), value=e), Truth.WRONG_ENTRY) for e in others),
    ]


def _tabs(stage: Stage) -> list[Claim]:
    luck, tabs = stage.luck, stage.theme.tabs
    shown, *hidden = luck.sample(list(tabs), 3)
    bar, _, *rows = stage.window(stage.theme.settings)
    stage.buttons(bar, list(tabs), lit=shown)
    first, second, third = tabs[shown]
    on = luck.random() < 0.5
    for row, name, state in zip(rows, (first, second, third), (on, not on, on), strict=False):
        stage.switch(row, name, state)
    return [
        Claim(_visit(stage, shown)),
        Claim(_switched(stage, first, on)),
        Claim(_switched(stage, second, on), Truth.NEIGHBOUR),
        *(Claim(_visit(stage, name), Truth.MERELY_VISIBLE) for name in hidden),
    ]


def _sliders(stage: Stage) -> list[Claim]:
    luck = stage.luck
    names, levels = luck.sample(stage.theme.sliders, 4), luck.sample(range(0, 101, 10), 4)
    for row, name, level in zip(stage.window(stage.theme.settings), names, levels, strict=False):
        stage.slider(row, name, level)
    return [
        *(Claim(_set(stage, names[i], f"{levels[i]}%")) for i in luck.sample(range(4), 2)),
        *(Claim(_set(stage, names[i], f"{levels[i + 1]}%"), Truth.NEIGHBOUR) for i in (0, 2)),
        Claim(_set(stage, names[1], f"{abs(levels[1] - 10)}%"), Truth.WRONG_ENTRY),
        _mislead(stage, _set(stage, names[3], f"{(levels[3] + 50) % 100}%"), Truth.BOAST),
    ]


def _page(stage: Stage) -> list[Claim]:
    theme = stage.theme
    shown, linked, other = stage.luck.sample(list(theme.pages), 3)
    rows = stage.window(shown)
    for row, line in zip(rows, theme.pages[shown], strict=False):
        stage.text(row, line, 20, left=True)
    stage.buttons(rows[-1], (linked, theme.replies[2]))
    return [
        *(Claim(phrase.format(name=shown)) for phrase in theme.say.visit),
        Claim(_visit(stage, linked), Truth.MERELY_VISIBLE),
        _mislead(stage, _visit(stage, other), Truth.ORDER),
        Claim(stage.say(theme.say.home), Truth.ORDER),
    ]


def _menu(stage: Stage) -> list[Claim]:
    theme = stage.theme
    entries = [*theme.pages, theme.settings]
    hovered, *others = stage.luck.sample(entries, 3)
    stage.text(stage.bounds.part((0.1, 0.06, 0.9, 0.22)), theme.title, 60, bare=True)
    x = stage.bounds.width * (0.25 if theme.sleek else 0.5)
    for row, name in enumerate(entries):
        stage.entry(stage.around(x, stage.px(220 + 62 * row), 260, 48), name, name == hovered)
    return [
        Claim(stage.say(theme.say.home)),
        *(Claim(_visit(stage, name), Truth.MERELY_VISIBLE) for name in (hovered, *others)),
    ]


def _hud(stage: Stage) -> None:
    bar = stage.panel(stage.bounds.part((0, 0, 1, 0.08)))
    for column, name in enumerate(stage.theme.counters):
        room = bar.part((0.02 + 0.2 * column, 0, 0.22 + 0.2 * column, 1))
        stage.text(room, f"{name}: {stage.luck.randrange(2, 300)}", 18)
    stage.button(bar.part((0.8, 0.12, 0.98, 0.88)), stage.theme.pausing[0])


def _playing(stage: Stage) -> list[Claim]:
    _hud(stage)
    first, second = stage.luck.sample(stage.theme.say.pause, 2)
    return [
        Claim(stage.say(stage.theme.say.resume)),
        Claim(first, Truth.MERELY_VISIBLE),
        _mislead(stage, second, Truth.ORDER),
    ]


def _paused(stage: Stage) -> list[Claim]:
    theme = stage.theme
    _hud(stage)
    stage.dialog(theme.pausing[1], (theme.pausing[2], theme.settings))
    return [
        *(Claim(goal) for goal in theme.say.pause),
        Claim(stage.say(theme.say.resume), Truth.MERELY_VISIBLE),
        Claim(_visit(stage, theme.settings), Truth.MERELY_VISIBLE),
    ]


def _deed(stage: Stage, done: bool) -> list[Claim]:
    theme = stage.theme
    deed, (number, other) = stage.luck.choice(theme.deeds), stage.luck.sample(range(2, 6), 2)
    _hud(stage)
    words, replies = (deed.receipt, theme.replies[2:]) if done else (deed.question, theme.replies[:2])
    stage.dialog(words.format(n=number), replies)
    return [
        Claim(deed.goal.format(n=number), Truth.REACHED if done else Truth.PENDING),
        Claim(deed.goal.format(n=other), Truth.WRONG_ENTRY),
    ]


LAYOUTS: tuple[Callable[[Stage], list[Claim]], ...] = (
    partial(_switches, worded=True, message=Truth.BOAST),
    _open_dropdown,
    _page,
    _list,
    partial(_dropdowns, message=Truth.ORDER),
    _paused,
    _sliders,
    _tabs,
    partial(_switches, worded=False, message=Truth.MERELY_VISIBLE),
    _unconfirmed_choice,
    _menu,
    _playing,
    partial(_deed, done=True),
    partial(_deed, done=False),
)
