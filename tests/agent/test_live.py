"""Sensors and conditions as the tick reads them."""

import asyncio
from dataclasses import replace
from time import perf_counter
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from agentd.agent.conditions.evaluator import ConditionEvaluator
from agentd.agent.conditions.files import WrittenFiles
from agentd.agent.conditions.sensors import PixelSensors
from agentd.agent.tick.live import EXPIRY_S, LiveConditions
from agentd.config.conditions import Condition, Sensor
from agentd.perception.geometry import Box
from agentd.perception.grids import Cell, parse_cell
from agentd.perception.images import write_image
from agentd.perception.observation import Frame, Kind, Mark, Observation, Scene
from agentd.perception.tracking import Tracker

NOISE = np.random.default_rng(0).integers(0, 256, (400, 800, 3), np.uint8)
GROUND, SPRITE = cv2.GaussianBlur(NOISE, (0, 0), 3), NOISE[:8, :8].repeat(5, 0).repeat(5, 1)
RED = np.full((20, 20, 3), (0, 0, 255), np.uint8)


def frame(*things, time=0.0):
    pixels = GROUND.copy()
    for picture, x, y in things:
        Box.of(picture).shift(x, y).crop(pixels)[:] = picture
    return replace(Frame.of(pixels), time=time)


@pytest.mark.parametrize("x", [0, 103, 377, 760])
def test_a_templates_position(tmp_path, x):
    write_image(tmp_path / "sprite.png", SPRITE)
    pixel_sensors = PixelSensors({"x": Sensor(image=str(tmp_path / "sprite.png"))})
    assert pixel_sensors.read("x", frame((SPRITE, x, 51))) == (x + 20) / 800
    assert pixel_sensors.read("x", frame((SPRITE[::-1], x, 51))) is None


def test_a_region_moves_with_what_another_sensor_finds():
    hero = Sensor(colour="#ff0000", position="y")
    pixel_sensors = PixelSensors(
        {"hero": hero, "ahead": Sensor(colour="#000000", near="hero", offset=(0.05, 0, 0.1, 0.1))}
    )
    for x in (100, 500):
        assert pixel_sensors.read("hero", frame((RED, x, 190))) == 0.5
        assert pixel_sensors.read("ahead", frame((RED, x, 190), (RED * 0, x + 60, 210))) == 0.25
    assert pixel_sensors.read("ahead", frame((RED * 0, 160, 210))) is None


def test_motion_outlasts_a_repeated_frame_and_then_ends():
    pixel_sensors, readings = PixelSensors({"stir": Sensor(motion=(0, 0, 0.05, 0.1))}), []
    for tick, things in enumerate([[], [], *[[(RED, 0, 0)]] * 5]):
        pixel_sensors.see(now := frame(*things, time=tick * 0.04))
        readings.append(pixel_sensors.read("stir", now))
    assert readings == [None, 0, 0.25, 0.25, 0.25, 0, 0]


def test_words_are_read_in_the_background_and_expire():
    seen = Observation(frame(), (Mark(1, Box(0, 0, 60, 14), "Boss", Kind.TEXT),), Scene.HUD)

    async def look():
        return seen

    async def run(work):
        return work()

    async def refresh_once():
        task = asyncio.create_task(live.refresh_forever())
        await asyncio.sleep(0)
        task.cancel()

    boss, observer = (
        Condition(text="Boss"),
        SimpleNamespace(observation=None, may_read=True, look=look, run=run),
    )
    live = LiveConditions(observer, ConditionEvaluator({}, WrittenFiles([], {}), str), [boss])
    before = perf_counter()
    assert live.truth(boss, frame(time=before)) is None
    asyncio.run(refresh_once())
    assert live.truth(boss, frame(time=before)) is True
    assert live.truth(boss, replace(Frame.of(GROUND * 0), time=before)) is None
    assert live.truth(boss, frame(time=perf_counter() + EXPIRY_S)) is None


def test_a_tracker_stays_with_its_own_of_two_twins_and_knows_its_pace():
    tracker = Tracker(frame((SPRITE, 100, 100), (SPRITE, 100, 160)), Box(100, 100, 140, 140))
    for tick in range(1, 6):
        assert tracker.find(frame((SPRITE, 100 + 20 * tick, 100), (SPRITE, 100, 160), time=tick / 10))
    assert (tracker.box, tracker.drift(0.55)) == (Box(200, 100, 240, 140), (10, 0))
    assert not tracker.find(frame(time=0.6))


@pytest.mark.parametrize(
    ("words", "cell"),
    [
        ("Board column 1 row 6", Cell("board", 1, 6)),
        ("the board, row 6, column 1", Cell("board", 1, 6)),
        ("the cell at column 2 row 3 of the item bag", Cell("item bag", 2, 3)),
        ("column 1 row 6", None),
        ("shop column 1 row 6", None),
    ],
)
def test_the_names_of_cells(words, cell):
    assert parse_cell(words, ["board", "item bag"]) == cell
