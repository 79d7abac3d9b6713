from dataclasses import replace

import pytest
from structlog.testing import capture_logs

from agentd.grounding.cache import MAX_DESCRIPTIONS
from agentd.grounding.localizer import Localizer
from agentd.perception.geometry import Box
from agentd.perception.observation import Frame, Kind, Mark, Observation, Scene
from tests.grounding.models import MAGENTA, Abstainer, Spotter
from tests.grounding.screens import menu, screen
from tests.perception.pictures import blank, button, look, texture

BUY = "the Buy button next to Sword"


def shop(*goods, extra=()):
    rows = [
        ((name, 100, 100 + 50 * n), ("Buy", 400, 100 + 50 * n, Kind.BUTTON)) for n, name in enumerate(goods)
    ]
    return screen(*(item for row in rows for item in row), *extra)


@pytest.fixture
def localizer(embedder):
    return Localizer(Abstainer(), embedder, cache=True)


def test_a_hit_asks_no_model_and_gives_the_current_mark(embedder):
    model, seen = Abstainer(), shop("Sword", "Shield", extra=[("Time 0:41", 900, 10)])
    later = shop("Sword", "Shield", extra=[("Time 0:42", 900, 10)])
    later = replace(later, marks=tuple(replace(mark, id=mark.id + 50) for mark in later.marks))
    localizer = Localizer(model, embedder, cache=True)
    with capture_logs() as logs:
        first = localizer.locate(BUY, seen)
        calls, hit = model.calls, localizer.locate(BUY, later)
    assert hit == replace(first, mark=later.marks[1], cached=True)
    assert (first.cached, model.calls) == (False, calls)
    assert [event.get("hit", event.get("path")) for event in logs] == [False, "marks", True]


@pytest.mark.parametrize("how", [{"force_compute": True}, {"again": True}, {"path": "marks"}])
def test_it_can_be_bypassed(localizer, how):
    localizer.locate(BUY, shop("Sword"))
    with capture_logs() as logs:
        assert not localizer.locate(BUY, shop("Sword"), **how).cached
    assert [(e["event"], e["force_compute"]) for e in logs] == [("grounding_call", "force_compute" in how)]


def test_it_is_off_unless_asked_for(embedder):
    localizer = Localizer(Abstainer(), embedder)
    assert not any(localizer.locate(BUY, shop("Sword")).cached for _ in range(2))


@pytest.mark.parametrize(
    "changed",
    [
        shop("Shield", "Sword"),
        shop("Axe", "Shield"),
        shop("Sword", "Shield", extra=[("Are you sure?", 700, 500)]),
        replace(
            seen := shop("Sword", "Shield"), frame=replace(seen.frame, popups=(Box(700, 400, 900, 600),))
        ),
    ],
    ids=["rows swapped", "neighbour gone", "dialog", "popup"],
)
def test_the_same_pixels_on_a_changed_screen_are_a_miss(localizer, embedder, changed):
    localizer.locate(BUY, shop("Sword", "Shield"))
    assert localizer.locate(BUY, changed) == Localizer(Abstainer(), embedder).locate(BUY, changed)
    assert localizer.locate(BUY, shop("Sword", "Shield")).cached


def test_rows_that_differ_only_in_a_number_are_told_apart(localizer):
    upper = localizer.locate("Buy next to Slot 1", shop("Slot 1", "Slot 2"))
    assert localizer.locate("Buy next to Slot 1", shop("Slot 2", "Slot 1")).point.y > upper.point.y


def test_a_guess_depends_on_the_pictures_beside_it(embedder):
    localizer, seen = Localizer(Spotter(), embedder, cache=True), shop("", "")
    seen.marks[1].box.crop(seen.frame.pixels)[:] = MAGENTA
    assert [localizer.locate("the pink spot", seen).cached for _ in range(2)] == [False, True]
    seen.marks[0].box.crop(seen.frame.pixels)[:] = 200
    assert not localizer.locate("the pink spot", seen).cached


def test_a_moving_background_is_a_hit_and_a_redrawn_control_is_not(localizer):
    frames = [texture(seed=seed, grain=30) for seed in range(3)]
    for pixels in frames:
        box = button(pixels, "Play", Box(180, 100, 300, 136))
    box.grow(-1).crop(frames[2])[:] //= 2
    seen = [look(pixels) for pixels in frames]
    assert [localizer.locate("Play", observation).cached for observation in seen] == [False, True, False]


def test_a_failed_target_is_not_served_and_its_stand_in_is_not_kept(localizer):
    seen = shop("Sword", "Shield")
    first = localizer.locate("Buy", seen)
    assert localizer.locate("Buy", seen, [first.box]).point != first.point
    assert localizer.locate("Buy", seen).point == first.point


def test_it_is_dropped_on_request_on_a_resize_and_when_full(localizer):
    seen = menu("Play")
    small = Observation(Frame.of(blank()), (Mark(1, Box(9, 9, 60, 30), "Help", Kind.TEXT),), Scene.MENU)
    for drop in (
        lambda: localizer.forget("Play"),
        lambda: localizer.locate("Help", small),
        lambda: [localizer.locate("Play" + " " * n, seen) for n in range(1, MAX_DESCRIPTIONS + 1)],
    ):
        localizer.locate("Play", seen)
        assert localizer.locate("Play", seen).cached
        drop()
        assert not localizer.locate("Play", seen).cached
