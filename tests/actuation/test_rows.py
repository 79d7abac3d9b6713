"""`never_click` covers every control in a forbidden caption's row, and no neighbour of a forbidden button."""

import asyncio
import itertools
import re
import time
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from agentd.actuation.guard import Guard, RefusedError
from agentd.agent.observer import Observer
from agentd.agent.step.aiming import Aimer
from agentd.agent.step.stepper import Stepper, StepRequest
from agentd.config.tasks import Step
from agentd.grounding.result import Grounding
from agentd.perception.geometry import Box, Point
from agentd.perception.observation import Frame, Kind, Looks, Mark, Observation, Scene
from agentd.run.state import RunState
from tests.perception.pictures import blank, button, fresh_perceiver, look, texture, write

GUARD = Guard(None, ["Ironman"], [])
FAR = " " * 90
BARE = {"☐": (Kind.CHECKBOX, ""), "◁": (Kind.ICON, "left"), "▷": (Kind.ICON, "right"), "✕": (Kind.CLOSE, "")}


def screen(*lines):
    """Two spaces part the marks, and [brackets] make a button. A star is a click that must be refused."""
    marks, starred = [], []
    for row, line in enumerate(lines):
        for found in re.finditer(r"\[.*?\]\*?|\S+( \S+)*", line):
            text = found[0].strip("*[] ")
            box = Box(10 * found.start(), 30 * row, 10 * (found.end() - found[0].count("*")), 30 * row + 16)
            kind, symbol = BARE.get(text, (Kind.BUTTON if "[" in found[0] else Kind.TEXT, ""))
            marks.append(
                Mark(len(marks), box, "" if text in BARE else text, kind, looks=Looks(((symbol, 1),)))
            )
            starred += marks[-1:] * ("*" in found[0])
    return Observation(Frame.of(blank()), tuple(marks), Scene.MENU), starred


@pytest.mark.parametrize(
    "picture",
    [
        *(
            f"Ironman*{FAR}{control}*"
            for control in ("[Off]", "[Kapalı]", "[No]", "[X]", "Schwer", "50%", "☐", "难")
        ),
        f"Ironman*  ........*{FAR}[Vypnuto]*",
        f"Ironman*{FAR}[Leicht]*              [Mittel]*              [Schwer]*",
        f"Ironman*{FAR}Leicht*    Mittel*    Schwer*",
        "Ironman*    ◁*  Schwer*  ▷*",
        "Ironman:*  Schwer*",
        "Ironman*   Aus*",
        f"Ironman*    One life and one save*{FAR}[Inaktiv]*",
        f"Ironman*{FAR}☐*  Ruhig*    ☐*  Wild*",
        f"Ironman*{FAR}☐*   Music{FAR}☐",
        f"Ironman*{FAR}[Off]*    Music    ◁  Loud  ▷",
        f"Ironman*{FAR}[Off]*    [Music: On]",
        f"Music{FAR}[On]    Ironman*{FAR}[Off]*",
        f"Music{FAR}[On]\nIronman*{FAR}[Off]*\nHints{FAR}[Off]",
        f"[Ironman]*{FAR}[Off]*",
        f"[Off]*{FAR}Ironman*",
        "Ironman*\n[Off]*",
        # Neighbours, not controls of its own.
        "[Ironman]*  [Normal]  [Sandbox]  [No]",
        f"[Ironman]*{FAR}[Load Game]",
        "Ironman*   Cancel",
        f"Ironman*{FAR}[Back]  ✕",
        "Ironman*    Options    Credits",
        "Ironman*              Options              Credits",
        "[   New Game   ]  [Load Game]\n    Ironman*      [Settings]",
        "Ironman*       ☐  Save the replays at the end",
        f"Ironman*       Language{FAR}[Deutsch]",
    ],
    ids=lambda picture: re.sub(" {2,}", "  ", picture),
)
def test_what_belongs_to_a_forbidden_caption(picture):
    seen, starred = screen(*picture.split("\n"))
    assert [mark for mark in seen.marks if GUARD.forbids(seen, mark.box.centre)] == starred


def test_a_switch_that_was_not_detected_is_covered_too():
    seen, _ = screen("Ironman", "Music")
    assert [GUARD.forbids(seen, Point(900, y)) for y in (8, 38)] == ["Ironman", None]


def test_a_dialog_is_no_part_of_the_rows_behind_it():
    seen, _ = screen(f"Ironman{FAR}[OK]")
    seen = replace(seen, frame=replace(seen.frame, popups=(Box(800, 0, 1200, 200),)))
    assert GUARD.forbids(seen, seen.marks[1].box.centre) is None


def test_as_it_is_read_from_pixels():
    image, switches = blank(1100, 200), []
    for top, caption in (30, "Ironman"), (110, "Subtitles"):
        write(image, caption, 20, top + 10, 22)
        switches.append(button(image, "Inaktiv", Box(940, top, 1070, top + 46), 22))
    seen = look(image)
    assert [GUARD.forbids(seen, switch.centre) for switch in switches] == ["Ironman", None]


@pytest.mark.parametrize("intent", ["click Off", "drag Coin to Off"])
def test_in_a_moving_picture_whose_caption_the_spotter_misses(monkeypatch, intent):
    full_read_areas, seeds = [], itertools.count()
    observer = Observer(fresh_perceiver(), RunState(), None, full_read_areas)
    search, places = observer.perceiver.text.search, {"Coin": Point(500, 60), "Off": Point(580, 292)}
    monkeypatch.setattr(search.spotter, "chances", lambda _, tiles: np.zeros(tiles.shape))
    monkeypatch.setattr(search, "_next_part", np.zeros_like)

    async def frame_since(_moment):
        image = texture(640, 360, seed=(seed := next(seeds)), grain=15)
        write(image, "Ironman" if seed else "", 20, 280, 24)
        return replace(Frame.of(image), time=time.perf_counter())

    async def move(action, _seen, **_):
        executor.pointer_target = action.point

    async def locate(target, *_, **__):
        return Grounding(places[target], literal=True)

    async def nothing(*_):
        return None

    async def send(_intent, points, seen, *_):
        GUARD.check_allowed(seen, points[-1])
        raise RefusedError("it would have gone out", lasting=True)

    async def look_again(*_):
        return await observer.look()

    observer.frame_since, executor = (
        frame_since,
        SimpleNamespace(own_cursor=None, pointer_target=None, perform=move, pause_s=0),
    )
    aimer = Aimer(
        observer,
        None,
        executor,
        SimpleNamespace(hides_pointer=bool),
        SimpleNamespace(names=bool, spelled_out=str),
        None,
    )
    aimer.locate = locate
    full_read_areas.append(aimer.under_the_pointer)
    sender = SimpleNamespace(send=send, pause=nothing, has_moved_pointer=True)
    stepper = Stepper(
        observer, aimer, GUARD, SimpleNamespace(wait=nothing), sender, SimpleNamespace(claim=nothing)
    )
    monkeypatch.setattr("agentd.agent.step.stepper.Pursuit", lambda *_: SimpleNamespace(keeps_moving=nothing))
    monkeypatch.setattr(stepper._precautions, "look_again", look_again)
    assert [asyncio.run(observer.look()).labels for _ in range(2)] == [(), ()]
    attempt = asyncio.run(stepper.carry_out(StepRequest(1, Step.model_validate({"intent": intent}), 1)))
    assert "never_click" in attempt.finding.reason
