"""From click to click in a live window: agentd, a plain script and a blind macro, by the game's own clock."""

import json
import time
from collections.abc import Sequence
from contextlib import closing
from difflib import get_close_matches
from itertools import pairwise
from statistics import mean

import mss
import numpy as np

from agentd.actuation.backends import open_backend
from agentd.bench.speed.arena import Arena, UnmeasurableError, agentd_run, arena
from agentd.bench.speed.contender import Contender
from agentd.bench.speed.figures import Figure, Findings, Settings, Timing
from agentd.bench.speed.menus import SCREENS, SIZE, menus
from agentd.bench.speed.readers import Stock
from agentd.config.game import Input
from agentd.perception.geometry import Image, Point
from agentd.run.stopwatch import Part
from agentd.run.wording import TIMINGS

_PRESS_S = Input().hold_ms / 1000
_DRAWN_S = 0.05
"""What the macro allows the game for showing its next screen."""
_POLL_S = 0.005
_CLICK_LIMIT_S = 20
_LAPS = 2
_WHITE = 200
_NEW, _SEEN = "a click on a new screen", "a click on a screen seen before"


class Macro:
    """Knows where to click, and never looks."""

    def __init__(self, origin: Point) -> None:
        self._origin, self._backend = origin, open_backend()

    def play(self) -> None:
        for menu in menus():
            self._click(menu.buttons[menu.wanted].centre)
            time.sleep(_DRAWN_S)

    def _click(self, point: Point) -> None:
        button = self._backend.button("left")
        self._backend.move_to(self._origin.x + point.x, self._origin.y + point.y)
        self._backend.send(button, True)
        time.sleep(_PRESS_S)
        self._backend.send(button, False)


class Script(Macro):
    """Grabs the window with mss, reads it with stock RapidOCR, clicks the label, and waits for a change."""

    def __init__(self, origin: Point) -> None:
        super().__init__(origin)
        self._screen, self._ocr = mss.MSS(), Stock().ocr
        self._ocr(self._grab())  # the first call is slow

    def play(self) -> None:
        for menu in menus():
            read = self._ocr(before := self._grab())
            if not (labels := get_close_matches(menu.wanted, read.txts or (), 1)):
                return
            self._click(Point(*read.boxes[read.txts.index(labels[0])].mean(axis=0).astype(int).tolist()))
            other = next(box for label, box in menu.buttons.items() if label != menu.wanted).grow(-8)
            end = time.perf_counter() + _CLICK_LIMIT_S
            # The clicked button lights up, so the change is looked for in another one's words.
            while np.array_equal(other.crop(before) > _WHITE, other.crop(self._grab()) > _WHITE):
                if time.perf_counter() > end:
                    return
                time.sleep(_POLL_S)

    def _grab(self) -> Image:
        x, y = self._origin
        return np.ascontiguousarray(np.asarray(self._screen.grab((x, y, x + SIZE[0], y + SIZE[1])))[..., :3])


def measure(settings: Settings) -> Findings:
    steps = json.dumps([f"click {menu.wanted}" for menu in menus()] * _LAPS + ["wait 60 s"])
    try:
        with arena(settings, "menus", f"[tasks.clicks]\nsteps = {steps}\n") as place:
            script, macro = _rival(place, "plain script", Script), _rival(place, "blind macro", Macro)
            return _findings(script, macro, *_ours(place, settings.model))
    except UnmeasurableError as error:
        return Findings(skipped=[f"From click to click: {error}"])


def _rival(place: Arena, name: str, kind: type[Macro]) -> Timing:
    earlier = len(place.game_log())
    with closing(Contender(f"the {name}", kind, place.origin)) as rival:
        rival.call("play", timing=(whole := Timing("", name)))
    time.sleep(_DRAWN_S)
    gaps = _gaps(_clicks(place, earlier, SCREENS, f"The {name}"))
    return Timing(_NEW if kind is Script else _SEEN, name, gaps, whole.cpu_seconds, whole.peak_mb)


def _ours(place: Arena, model: str) -> tuple[list[float], float, list[dict[str, float]]]:
    """When each click came, when the command was given, and the parts of each step's time."""
    earlier, count, began = len(place.game_log()), _LAPS * SCREENS, time.perf_counter()
    with agentd_run(place, model) as run:
        end = time.perf_counter() + count * _CLICK_LIMIT_S
        while run.poll() is None and time.perf_counter() < end and len(place.game_log()) < earlier + count:
            time.sleep(1)
        while run.poll() is None and time.perf_counter() < end and len(place.events("verdict")) < count:
            time.sleep(1)
    verdicts = place.events("verdict")[:count]
    if [event["verdict"] for event in verdicts] != ["confirmed"] * count:
        raise UnmeasurableError(f"agentd did not confirm each click. See {place.folder / 'run'}.")
    return _clicks(place, earlier, count, "agentd"), began, [event["timings"] for event in verdicts]


def _clicks(place: Arena, earlier: int, count: int, who: str) -> list[float]:
    clicks = place.game_log()[earlier:]
    if [click["event"] for click in clicks] != ["right"] * count:
        raise UnmeasurableError(f"{who} missed a button. Close other programs, and try again.")
    return [click["time"] for click in clicks]


def _gaps(times: Sequence[float]) -> list[float]:
    return [later - earlier for earlier, later in pairwise(times)]


def _findings(
    script: Timing, macro: Timing, clicks: list[float], began: float, parts: list[dict[str, float]]
) -> Findings:
    # A step ends with the reading of the screen that it leads to.
    new, seen = (
        Timing(_NEW, "agentd", _gaps(clicks[:SCREENS])),
        Timing(_SEEN, "agentd", _gaps(clicks[SCREENS:])),
    )
    figures = [
        Figure("new_clicks", "Verified clicks on new screens", 1 / new.mean, "a second"),
        Figure("script_clicks", "The plain script's clicks", 1 / script.mean, "a second"),
        Figure("new_vs_script", "New screens, against the script", script.mean / new.mean, "times", 2),
        Figure("seen_clicks", "Verified clicks on screens seen before", 1 / seen.mean, "a second"),
        Figure("macro_clicks", "The blind macro's clicks", 1 / macro.mean, "a second"),
        Figure(
            "seen_vs_macro", "Screens seen before, against the macro", macro.mean / seen.mean, "times", 0.5
        ),
        Figure("first_click_seconds", "From the command to the first click", clicks[0] - began, "s"),
    ]
    for key, steps in ("new", parts[1 : SCREENS - 1]), ("seen", parts[SCREENS + 1 :]):
        for part in Part:
            words, seconds = f"A step to a {key} screen: {TIMINGS[part]}", mean(s.get(part, 0) for s in steps)
            figures.append(Figure(f"{key}_{part}_ms", words, 1000 * seconds, "ms"))
    return Findings([new, script, seen, macro], figures)
