from dataclasses import replace

import cv2
import numpy as np
import pytest

from agentd.perception.change import tiles_under
from agentd.perception.geometry import Box
from agentd.perception.observation import Frame
from agentd.perception.text.search import PARTS
from tests.perception.pictures import blank, button, fresh_perceiver, look, texts, texture, write

ENTRIES = ["Start Game", "Options", "Level 3"]


def screen(score="Score 9", note="The quick brown fox jumps over the lazy dog", extra=""):
    image = blank(640, 360)
    write(image, score, 20, 20)
    write(image, note, 20, 150)
    write(image, extra, 400, 300)
    button(image, "Continue", Box(20, 280, 160, 320))
    return image


def menu_over(background, entries=ENTRIES):
    for row, entry in enumerate(entries):
        write(background, entry, 160, 60 + 50 * row, 24)
    return background


def described(observation):
    return [(mark.text, mark.box, mark.kind) for mark in observation.marks]


def work(perceiver):
    return np.array([perceiver.text.detector.pixels_read, perceiver.text.recogniser.crops_read])


def test_reading_the_changes_equals_reading_anew():
    frames = [
        screen(),
        screen(score="Score 10"),
        screen(score="Score 10", note="The quick brown cat jumps over the lazy dog"),
        screen(score="Score 1", extra="Saved"),
        screen(score="Score 1,500", note="The quick brown fox jumps over the lazy dog again"),
        screen(score="", note="The quick brown fox"),
        screen()[:200, :500],
        screen(),
    ]
    anew = [described(look(image)) for image in frames]
    perceiver = fresh_perceiver()
    assert [described(perceiver.observe(Frame.of(image))) for image in frames] == anew


def test_only_what_changed_is_read():
    perceiver = fresh_perceiver()
    first = perceiver.observe(Frame.of(screen()))
    before, frame = work(perceiver), Frame.of(screen())
    again = perceiver.observe(frame)
    assert (again.frame, again.marks) == (frame, first.marks)
    assert not (work(perceiver) - before).any()
    assert "Score 8" in texts(perceiver.observe(Frame.of(screen(score="Score 8"))))
    pixels, crops = work(perceiver) - before
    assert pixels < 640 * 360 / 8
    assert crops == 1


def test_a_still_menu_over_a_moving_background_is_not_recognised_again():
    perceiver = fresh_perceiver()
    first = perceiver.observe(Frame.of(menu_over(texture(grain=15))))
    assert texts(first) == ENTRIES
    before = work(perceiver)
    for seed in (1, 2, 3):
        assert perceiver.observe(Frame.of(menu_over(texture(seed=seed, grain=15)))).labels == first.labels
    assert (work(perceiver) - before)[1] == 0


@pytest.mark.parametrize("entry", ["Level 8", "Level 31", "Level"])
def test_a_changed_letter_is_noticed_over_a_moving_background(entry):
    perceiver = fresh_perceiver()
    perceiver.observe(Frame.of(menu_over(texture(grain=15))))
    entries = [*ENTRIES[:2], entry]
    assert texts(perceiver.observe(Frame.of(menu_over(texture(seed=1, grain=15), entries)))) == entries


@pytest.mark.parametrize("moving", [False, True])
def test_a_changed_digit_of_another_colour_is_noticed(moving):
    perceiver = fresh_perceiver()
    for seed, digit in enumerate("38"):
        image = texture(seed=seed * moving, grain=30) // 2
        write(image, digit, write(image, "Lives left", 100, 100, 24).x1 + 6, 100, 24, (40, 60, 255))
        assert texts(perceiver.observe(Frame.of(image))) == [f"Lives left {digit}"]


def test_a_slow_fade_adds_up():
    perceiver = fresh_perceiver()
    for level in range(0, 120, 6):
        image = blank(200, 80, (0, 0, 0))
        write(image, "Game over", 40, 30, colour=(level,) * 3)
        seen = perceiver.observe(Frame.of(image))
    assert texts(seen) == ["Game over"]


def test_a_hover_highlight_keeps_the_numbers():
    perceiver, hovered = fresh_perceiver(), blank()
    Box(120, 104, 330, 146).crop(hovered)[:] = (160, 90, 30)
    before, after = (perceiver.observe(Frame.of(menu_over(image))) for image in (blank(), hovered))
    assert [(mark.id, mark.text) for mark in after.marks] == list(enumerate(ENTRIES, 1))
    assert before.marks[1].box != after.marks[1].box


@pytest.mark.parametrize("level", [0, 40, 70, 110, 200])
def test_text_under_a_new_panel_is_gone(level):
    perceiver, image = fresh_perceiver(), blank(200, 80, (200, 200, 200))
    write(image, "Hidden", 40, 30, colour=(0, 0, 0))
    assert texts(perceiver.observe(Frame.of(image))) == ["Hidden"]
    assert texts(perceiver.observe(Frame.of(blank(200, 80, (level,) * 3)))) == []


@pytest.mark.parametrize("looks", [1, 4, 12])
def test_a_word_in_another_colour_that_fades_into_a_new_one_is_read_again(looks):
    def offer(word):
        image = blank(640, 200)
        write(image, "Confirm for 50", 40, 80, 28)
        write(image, word, 235, 80, 28, colour=(60, 200, 60))
        return image

    perceiver, old, new = fresh_perceiver(), offer("coins"), offer("gems")
    for share in np.linspace(0, 1, looks + 1):
        seen = perceiver.observe(Frame.of(cv2.addWeighted(old, 1 - share, new, share, 0)))
    assert texts(seen) == ["Confirm for 50 gems"]


def moving(seed, time, entries=ENTRIES):
    image = menu_over(texture(640, 360, seed=seed, grain=15), entries)
    return replace(Frame.of(image), time=time)


def test_moving_scenery_is_not_searched_whole_and_new_text_on_it_is_read_at_once():
    perceiver = fresh_perceiver()
    perceiver.observe(moving(0, 0.0))
    before = work(perceiver)
    seen = perceiver.observe(moving(1, 0.1, [*ENTRIES, "Buy for 50 gems"]))
    assert texts(seen) == [*ENTRIES, "Buy for 50 gems"]
    assert (work(perceiver) - before)[0] < 640 * 360 / 3


@pytest.fixture
def unspotting(monkeypatch):
    """It has read one frame, and its spotter sees nothing."""
    perceiver = fresh_perceiver()
    monkeypatch.setattr(perceiver.text.search.spotter, "chances", lambda _, tiles: np.zeros(tiles.shape))
    perceiver.observe(moving(0, 0.0))
    return perceiver


def test_what_the_spotter_overlooks_is_read_though_the_picture_never_rests(unspotting):
    more = [*ENTRIES, "Quit"]
    readings = [texts(unspotting.observe(moving(n, n / 10, more))) for n in range(1, PARTS + 3)]
    assert readings[0] == ENTRIES
    assert readings[PARTS - 1 :] == [more] * 3


@pytest.mark.parametrize("seed", [1, 2], ids=["the same frame", "the next frame"])
def test_nothing_is_skimmed_in_a_careful_area(unspotting, seed):
    more, area = [*ENTRIES, "Quit"], Box(100, 190, 400, 260)
    assert unspotting.observe(moving(1, 0.1, more)).is_skimmed(area)
    seen = unspotting.observe(moving(seed, 0.2, more), [area])
    assert texts(seen) == more
    assert not seen.is_skimmed(area)


def test_what_the_spotter_overlooks_is_read_when_the_picture_comes_to_rest(unspotting):
    perceiver, more = unspotting, [*ENTRIES, "Quit"]
    assert texts(perceiver.observe(moving(1, 0.1, more))) == ENTRIES
    assert texts(perceiver.observe(moving(1, 0.2, more))) == ENTRIES  # a slow game between two frames
    assert texts(perceiver.observe(moving(1, 0.5, more))) == more
    before = work(perceiver)
    perceiver.observe(moving(1, 1.0, more))
    assert not (work(perceiver) - before).any()


def test_a_new_screen_after_a_still_one_does_not_rest_on_the_spotter(unspotting):
    unspotting.observe(moving(0, 1.0))
    assert texts(unspotting.observe(moving(1, 1.1, [*ENTRIES, "Quit"]))) == [*ENTRIES, "Quit"]


def test_small_and_large_text_are_read_on_a_busy_4k_screen():
    image = texture(3840, 2160, grain=40) // 2
    write(image, "Autosave every month", 3000, 1900, 10)
    write(image, "Iron Tides", 400, 300, 150)
    assert texts(look(image)) == ["Iron Tides", "Autosave every month"]


def test_huge_text_that_a_change_cuts_through_is_read_whole_and_cheaply():
    perceiver, image = fresh_perceiver(), np.full((1080, 1920, 3), 40, np.uint8)
    write(image, "LEVEL 3", 400, 400, 220)
    search, wanted = perceiver.text.search, tiles_under([Box(600, 400, 800, 660)], (135, 240))
    before = work(perceiver)
    (core,) = search.cores(image, wanted, [], [], 0.0)
    assert (work(perceiver) - before)[0] < 1920 * 1080 / 5
    (label,) = perceiver.text.read(image, image, wanted, [], 1.0)
    assert label.text == "LEVEL 3"
    assert core.width > 0.8 * label.box.width


def test_a_picture_that_was_read_before_costs_the_networks_nothing():
    perceiver, first = fresh_perceiver(), screen()
    known = described(perceiver.observe(Frame.of(first)))
    perceiver.observe(Frame.of(menu_over(blank(640, 360))), is_at_rest=True)
    done = work(perceiver)
    assert described(perceiver.observe(Frame.of(first.copy()))) == known
    assert (work(perceiver) == done).all()
    assert "Score 10" in texts(perceiver.observe(Frame.of(screen(score="Score 10")), is_at_rest=True))


def test_a_highlight_keeps_the_words_but_a_new_or_changed_one_does_not():
    perceiver, lit = fresh_perceiver(), screen()
    seen, face = perceiver.observe(Frame.of(screen())), Box(20, 280, 160, 320).crop(lit)
    face[face.max(axis=2) < 150] += 20
    others = screen(extra="Costs 5 gems"), screen(score="Score 8")
    assert [perceiver.has_same_words(seen, Frame.of(image)) for image in (lit, *others)] == [
        True,
        False,
        False,
    ]


def test_a_moving_picture_is_skimmed_however_far_apart_its_readings_are():
    perceiver = fresh_perceiver()
    frames = [replace(Frame.of(menu_over(texture(640, 360, seed))), time=seed) for seed in (1, 2)]
    assert [perceiver.observe(frame).skimmed is None for frame in frames] == [True, False]


def test_a_screen_that_comes_back_a_little_changed_has_only_the_change_read():
    again = screen(score="Score 10")
    anew = described(look(again))
    perceiver = fresh_perceiver()
    for image in screen(), menu_over(blank(640, 360)):
        perceiver.observe(Frame.of(image), is_at_rest=True)
    done = work(perceiver)
    assert described(perceiver.observe(Frame.of(again), is_at_rest=True)) == anew
    pixels, crops = work(perceiver) - done
    assert crops == 1
    assert pixels < 640 * 360 / 8
