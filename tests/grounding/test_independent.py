from dataclasses import replace

import pytest
from structlog.testing import capture_logs

from agentd.grounding.localizer import Localizer
from agentd.grounding.paths.path import at_point
from agentd.perception.geometry import Box, Point
from agentd.perception.observation import Frame, Kind, Mark, Observation, Scene
from tests.grounding.models import MAGENTA, Abstainer, Spotter
from tests.grounding.screens import menu, screen
from tests.perception.pictures import blank, button, cross, look, panel, texture, write

PICTURE = Box(30, 50, 150, 150)
UPPER_BUY, LOWER_BUY = Box(340, 190, 410, 218), Box(340, 230, 410, 258)


@pytest.fixture(scope="module")
def shop():
    pixels = blank()
    write(pixels, "Market", 20, 8)
    cross(pixels, Box(450, 10, 464, 24), 2)
    panel(pixels, Box(20, 40, 330, 160))
    PICTURE.crop(pixels)[:] = texture(PICTURE.width, PICTURE.height, grain=20) + 100
    write(pixels, "Old Lighthouse", 170, 60)
    for name, box in (("Sword", UPPER_BUY), ("Shield", LOWER_BUY)):
        write(pixels, name, 220, box.y0 + 3)
        button(pixels, "Buy", box)
    button(pixels, "Quit", Box(30, 220, 120, 250))
    return look(pixels)


@pytest.fixture(scope="module")
def localizer(embedder):
    readings = {}

    def read(frame):
        key = frame.pixels.tobytes()
        return readings.get(key) or readings.setdefault(key, look(frame.pixels))

    return Localizer(Abstainer(), embedder, read=read, cache=True)


def guess(point, seen):
    return at_point(point, seen, (), "direct", 0.5)


@pytest.mark.parametrize("target", ["Quit", "leave the program", "Buy next to Shield", "the close X"])
def test_it_agrees_with_a_right_proposal(localizer, shop, target):
    proposed = localizer.locate(target, shop)
    check = localizer.check(target, proposed, shop)
    assert (check.verdict, check.grounding) == ("agreed", proposed)


def test_two_points_on_one_control_agree(localizer, shop):
    check = localizer.check("Quit", guess(Point(34, 224), shop), shop)
    assert (check.verdict, check.grounding.point, check.grounding.path) == ("agreed", (34, 224), "direct")
    assert check.distance > 30


def test_a_point_on_a_cards_picture_is_corrected_to_its_title(localizer, shop):
    localizer.locate("Old Lighthouse", shop)
    with capture_logs() as logs:
        check = localizer.check("Old Lighthouse", guess(PICTURE.centre, shop), shop)
    assert check.verdict == "corrected"
    assert Box(170, 60, 300, 85).contains(check.grounding.point)
    call, event = logs
    assert (call["path"], call["outcome"], call["force_compute"]) == ("independent", "corrected", True)
    assert (event["target"], event["verdict"]) == ("Old Lighthouse", "corrected")
    assert (event["proposed"], event["independent"]) == (PICTURE.centre, check.grounding.point)
    assert event["distance"] == PICTURE.centre.distance(check.grounding.point)
    assert not localizer.locate("Old Lighthouse", shop).cached


def test_the_wrong_row_is_corrected(localizer, shop):
    check = localizer.check("Buy next to Sword", guess(LOWER_BUY.centre, shop), shop)
    assert check.verdict == "corrected"
    assert UPPER_BUY.contains(check.grounding.point)


@pytest.mark.parametrize("target", ["Buy", "leave the program", "Sell"])
def test_any_other_disagreement_is_rejected(localizer, shop, target):
    check = localizer.check(target, guess(PICTURE.centre, shop), shop)
    assert (check.verdict, check.grounding) == ("rejected", None)


def test_it_believes_the_pixels_and_not_the_first_reading(localizer, shop):
    misread = replace(shop, marks=tuple(replace(m, text=m.text.replace("Quit", "Save")) for m in shop.marks))
    assert localizer.check("Save", localizer.locate("Save", misread), misread).verdict == "rejected"


def test_a_reading_that_misses_one_repeat_does_not_make_the_other_unique(embedder):
    seen = menu("Buy", *"abcdefgh", "Buy")
    seen.marks[-1].box.crop(seen.frame.pixels)[:] = MAGENTA

    def read(frame):
        ys, xs = frame.pixels[..., 0].nonzero()
        marks = (Mark(1, Box(xs.min(), ys.min(), xs.max(), ys.max()), "Buy", Kind.BUTTON),) if len(xs) else ()
        return Observation(frame, marks, Scene.MENU)

    localizer = Localizer(Abstainer(), embedder, read=read)
    assert localizer.check("Buy", localizer.locate("Buy", seen), seen).verdict == "rejected"


def test_another_model_is_asked_where_one_is_set(embedder):
    pixels, spot = blank(), Box(300, 100, 330, 130)
    spot.crop(pixels)[:] = MAGENTA
    seen, first = Observation(Frame.of(pixels), (), Scene.WORLD), Abstainer()
    localizer = Localizer(first, embedder, independent_model=Spotter())
    checks = [
        localizer.check("the pink spot", guess(at, seen), seen) for at in (Point(310, 120), Point(9, 9))
    ]
    assert [check.verdict for check in checks] == ["agreed", "rejected"]
    assert spot.contains(checks[1].independent)
    assert first.calls == 0


def test_a_card_that_is_read_as_one_button_is_told_from_its_picture(localizer):
    pixels, picture = blank(), Box(66, 106, 200, 174)
    panel(pixels, Box(60, 100, 400, 180))
    picture.crop(pixels)[:] = (200, 120, 40)
    title = write(pixels, "Old Lighthouse", 215, 128, 20)
    seen = look(pixels)
    assert [mark.kind for mark in seen.marks_at(picture.centre) if mark.text] == [Kind.BUTTON]
    on_picture, on_margin = (
        localizer.check("Old Lighthouse", guess(point, seen), seen)
        for point in (picture.centre, Point(380, 170))
    )
    assert (on_picture.verdict, on_margin.verdict) == ("corrected", "agreed")
    assert title.contains(on_picture.grounding.point)


def test_an_outline_that_enlarging_loses_does_not_turn_a_dropdown_into_text(embedder):
    seen = screen(("Language", 20, 20), ("English (UK)", 20, 44, Kind.BUTTON))

    def read(frame):
        marks = (Mark(m.id, Box(*(2 * side for side in m.box)), m.text, Kind.TEXT) for m in seen.marks)
        return Observation(frame, tuple(marks), Scene.MENU)

    localizer, target = Localizer(Abstainer(), embedder, read=read), "the Language dropdown"
    check = localizer.check(target, localizer.locate(target, seen), seen)
    assert (check.verdict, check.grounding.mark) == ("agreed", seen.marks[1])
