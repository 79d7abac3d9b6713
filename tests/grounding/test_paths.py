import re
from dataclasses import replace

import cv2
import numpy as np
import pytest
from structlog.testing import capture_logs

from agentd.errors import UsageError
from agentd.grounding.localizer import Localizer
from agentd.grounding.paths.direct import DirectPath
from agentd.inference.model import Question
from agentd.inference.pictures import picture_size
from agentd.inference.presets import Files, load_preset
from agentd.perception.geometry import Box, Point
from agentd.perception.observation import Frame, Kind, Mark, Observation, Scene
from tests.grounding.models import MAGENTA, Abstainer, Spotter
from tests.grounding.screens import menu
from tests.perception.pictures import blank, button, look

SIZES = [(1280, 720), (601, 903), (1920, 480)]
PLACES = [(0, 0), (1, 0), (0, 1), (1, 1), (0.31, 0.68)]
SCALES = [1000, 999, 100, 1, "pixels"]
TARGET = "the pink spot"


def spotted(size=(1280, 720), place=(0.31, 0.68), side=24):
    pixels = blank(*size)
    x, y = (round(share * (length - side)) for share, length in zip(place, size, strict=True))
    spot = Box(x, y, x + side, y + side)
    spot.crop(pixels)[:] = MAGENTA
    return Observation(Frame.of(pixels), (), Scene.WORLD), spot


def no_marks(frame):
    return Observation(frame, (), Scene.WORLD)


def spot_as(text):
    """A reader to which the magenta patch is a button."""

    def read(frame):
        x, y, width, height = cv2.boundingRect(cv2.inRange(frame.pixels, (200, 0, 200), (255, 60, 255)))
        marks = (Mark(1, Box(x, y, x + width, y + height), text, Kind.BUTTON),) if width else ()
        return Observation(frame, marks, Scene.MENU)

    return read


def asked(logs):
    return [(event["path"], event["outcome"]) for event in logs if event["event"] == "grounding_call"]


@pytest.mark.parametrize("order", ["xy", "yx"])
@pytest.mark.parametrize("scale", SCALES)
def test_direct_hits_the_spot_in_each_convention(embedder, scale, order):
    localizer = Localizer(Spotter(scale, order), embedder)
    for size, place in zip(SIZES * 2, [*PLACES, (0.9, 0.2)], strict=True):
        seen, spot = spotted(size, place)
        found = localizer.locate(TARGET, seen, path="direct")
        assert found.point.distance(spot.centre) <= (11 if scale == 100 else 4)
        assert found.path == "direct"
        assert found.box.contains(found.point)
        assert found.box.share_inside(Box.of(seen.frame.pixels)) == 1


@pytest.mark.parametrize(("size", "side"), [*zip(SIZES, (512, 1024, 512), strict=True)])
def test_the_grid_gives_the_cell_that_shows_the_spot(embedder, size, side):
    localizer = Localizer(Spotter(image_size=side), embedder)
    cell = max(size) / min(12, side // 64)
    for place in PLACES:
        seen, spot = spotted(size, place, side=64)
        found = localizer.locate(TARGET, seen, path="grid")
        assert np.abs(np.subtract(found.point, spot.centre)).max() <= 0.56 * cell


def test_the_grid_keeps_the_shape_of_the_frame_for_a_model_that_does(embedder):
    model = Abstainer(image_tokens=load_preset("qwen3-vl-4b").image_tokens)
    Localizer(model, embedder).locate(TARGET, spotted()[0], path="grid")
    height, width = model.questions[0].image.shape[:2]
    assert (width, height) == picture_size(1280, 720, model.preset)
    assert width / height == pytest.approx(16 / 9, rel=0.05)


def test_no_model_picks_a_region_for_a_label_that_is_missing(embedder):
    model = Spotter(preference={"marks": 0.8, "refine": 0.6, "direct": 0.5})
    seen = replace(spotted()[0], marks=menu("Options").marks)
    assert Localizer(model, embedder, read=spot_as("Quit")).locate("Save Game", seen).point is None
    assert all(question.image is None for question in model.questions)


@pytest.mark.parametrize("scout", ["grid", "direct"])
@pytest.mark.parametrize("size", SIZES)
def test_refine_maps_a_fresh_mark_back_to_the_frame(embedder, size, scout):
    model = Spotter(preference={"grid": 0.3, "direct": 0.3} | {scout: 0.6})
    localizer = Localizer(model, embedder, read=spot_as("Gem"))
    for place in PLACES:
        seen, spot = spotted(size, place, side=64)
        found = localizer.locate("Gem", seen, path="refine")
        assert np.abs(np.subtract(found.box, spot)).max() <= 1
        assert (found.path, found.literal, found.mark) == ("refine", True, None)
    assert ("number ::=" in model.questions[0].grammar) == (scout == "direct")


@pytest.mark.parametrize(("scale", "order"), [*zip(SCALES, ["xy", "yx", "xy", "yx", "yx"], strict=True)])
def test_refine_falls_back_on_coordinates_in_the_crop(embedder, scale, order):
    localizer = Localizer(Spotter(scale, order), embedder, read=no_marks)
    for size, place in zip(SIZES * 2, PLACES, strict=False):
        seen, spot = spotted(size, place)
        found = localizer.locate(TARGET, seen, path="refine")
        assert found.point.distance(spot.centre) <= (6 if scale == 100 else 3)


def test_refine_asks_for_no_coordinates_where_direct_is_off(embedder):
    model = Spotter(preference={"direct": 0, "grid": 0.5})
    assert Localizer(model, embedder, read=no_marks).locate(TARGET, spotted()[0], path="refine").point is None
    assert model.calls == 1


def test_a_model_that_sees_marks_is_shown_the_crop(embedder):
    class First(Spotter):
        def answer(self, question):
            return "1" if "Answer with the number" in question.prompt else super().answer(question)

    model, (seen, spot) = First(shortlist=None, marked_image=True), spotted(place=(1, 1), side=40)
    found = Localizer(model, embedder, read=spot_as("")).locate(TARGET, seen, path="refine")
    assert found.point.distance(spot.centre) <= 1
    assert (model.questions[-1].image == MAGENTA).all(axis=2).sum() > 3 * spot.area


@pytest.mark.parametrize("path", ["direct", "grid", "refine"])
def test_an_answer_lies_on_the_game_and_never_on_a_failed_target(embedder, path):
    localizer = Localizer(Spotter(), embedder, read=no_marks)
    seen, _ = spotted(place=(0.95, 0.9))
    window, popup = Box(0, 0, 900, 500), Box(800, 400, 1280, 720)
    framed = replace(seen, frame=Frame(seen.frame.pixels, window, Point(70, 30), popups=(popup,)))
    found = localizer.locate(TARGET, framed, path=path)
    assert found.point == localizer.locate(TARGET, seen, path=path).point
    assert popup.contains(found.point)
    assert localizer.locate(TARGET, framed, [found.box], path=path).point is None
    assert (
        localizer.locate(TARGET, replace(seen, frame=replace(framed.frame, popups=())), path=path).point
        is None
    )


def test_a_point_takes_the_mark_under_it(embedder):
    seen, spot = spotted()
    mark = Mark(7, spot.grow(20), "", Kind.ICON)
    found = Localizer(Spotter(), embedder).locate(TARGET, replace(seen, marks=(mark,)), path="direct")
    assert (found.mark, found.box, found.literal) == (mark, mark.box, False)


def test_an_unmeasured_path_serves_only_where_marks_find_nothing(embedder):
    localizer, (seen, spot) = Localizer(Spotter(), embedder, read=no_marks), spotted()
    seen = replace(seen, marks=menu("Options").marks)
    with capture_logs() as logs:
        assert localizer.locate("Options", seen).mark.text == "Options"
        assert spot.contains(localizer.locate(TARGET, seen).point)
    assert asked(logs) == [("marks", "found"), ("marks", "not_found"), ("direct", "found")]


@pytest.mark.parametrize("direct", [{}, {"direct": 0.9}])
def test_a_guess_does_not_stand_in_for_a_missing_label(embedder, direct):
    localizer, (seen, spot) = Localizer(Spotter(preference=direct), embedder, read=no_marks), spotted()
    seen = replace(seen, marks=menu("Options").marks)
    missed = localizer.locate("Save Game", seen)
    assert missed.point is None
    assert "'Options'" in missed.reason
    assert localizer.locate("Save Game", seen, again=True).point is None
    labelled = replace(seen, marks=(Mark(1, spot, "Quit", Kind.BUTTON),))
    assert localizer.locate("Save Game", labelled, again=True).point is None


@pytest.mark.parametrize(
    ("preference", "first"),
    [
        ({"refine": 0.4, "direct": 0.6}, "refine"),
        ({"refine": 0, "grid": 0.4}, "grid"),
        ({"refine": 0}, "marks"),
    ],
)
def test_a_second_try_starts_another_way(embedder, preference, first):
    with capture_logs() as logs:
        Localizer(Spotter(preference=preference), embedder, read=no_marks).locate(
            "Options", menu("Options"), again=True
        )
    assert asked(logs)[0][0] == first


def test_a_second_try_reads_a_garbled_label_again(embedder):
    pixels = blank()
    box = button(pixels, "Continue", Box(300, 200, 420, 230))
    garbled = Observation(Frame.of(pixels), (Mark(1, box, "Cbmtinwe", Kind.BUTTON),), Scene.MENU)
    localizer = Localizer(Abstainer(), embedder, read=lambda frame: look(frame.pixels))
    assert localizer.locate("Continue", garbled).point is None
    found = localizer.locate("Continue", garbled, again=True)
    assert (found.mark, found.path, found.literal) == (garbled.marks[0], "refine", True)
    assert localizer.locate("Continent", garbled, again=True).point is None


def test_a_label_that_the_crop_cuts_is_not_taken_for_a_shorter_one(embedder):
    seen, _ = spotted(place=(0.5, 0.5))
    Box(640, 348, 1270, 372).crop(seen.frame.pixels)[:] = MAGENTA
    seen = replace(seen, marks=(Mark(1, Box(560, 350, 600, 370), "Sane", Kind.TEXT),))
    assert (
        Localizer(Abstainer(), embedder, read=spot_as("Save")).locate("Save", seen, path="refine").point
        is None
    )


@pytest.mark.parametrize(
    ("path", "complaint"), [("grid", "projector"), ("direct", "projector"), ("x", "refine")]
)
def test_a_path_that_cannot_be_had_is_refused(embedder, path, complaint):
    localizer = Localizer(Spotter(files=Files(model="text.gguf")), embedder)
    with pytest.raises(UsageError, match=complaint):
        localizer.locate(TARGET, spotted()[0], path=path)
    assert localizer.locate(TARGET, spotted()[0]).point is None


def test_llama_cpp_accepts_each_grammar(model, embedder):
    spotters = [Spotter(scale) for scale in SCALES]
    for spotter in spotters:
        Localizer(spotter, embedder).locate(TARGET, spotted()[0], path="direct")
    Localizer(spotters[0], embedder).locate(TARGET, spotted()[0], path="grid")
    for question in (question for spotter in spotters for question in spotter.questions):
        # The model would say "none" to most, which tries little of the grammar.
        grammar = question.grammar.replace(' | "none"', "")
        answer = model.ask(Question("Where?", grammar, max_tokens=question.max_tokens))
        assert answer.probability > 0
        assert answer.text.startswith("(") or f'"{answer.text}"' in grammar


@pytest.mark.parametrize(
    ("scale", "side", "largest"),
    [(1000, 512, 1000), (999, 512, 999), (100, 512, 100), ("pixels", 512, 511), ("pixels", 1024, 1023)],
)
def test_the_grammar_allows_exactly_the_numbers_in_range(scale, side, largest):
    rule = DirectPath(Spotter(scale, image_size=side)).grammar.partition("number ::= ")[2]
    pattern = re.compile(re.sub(r'[\s"]', "", rule))
    assert [number for number in range(11_000) if pattern.fullmatch(str(number))] == [*range(largest + 1)]
