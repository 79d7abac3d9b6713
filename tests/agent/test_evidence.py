"""Which changes count as an action's effect, on films drawn frame by frame."""

import cv2
import numpy as np
import pytest

from agentd.agent.verification.evidence import Baseline
from agentd.perception.geometry import Box, Point
from agentd.perception.motion import Activity, Envelope
from agentd.perception.observation import Frame, Kind, Mark, Observation, Scene

TARGET = Box(130, 100, 210, 124)
RATE, CLICK = 20, 12  # frames a second; the frame after which the click goes out
TEXTURE = cv2.resize(np.random.default_rng(1).integers(0, 255, (12, 60, 3), np.uint8), (2000, 240))


def still(_time):
    return np.full((240, 400, 3), 60, np.uint8)


def waves(time):
    image, xs = still(time), np.arange(0, 416, 16)
    for layer in range(4):
        ys = 50 + 45 * layer + 22 * np.sin(xs / (60 + 11 * layer) + time * (1.1 + 0.5 * layer))
        outline = np.array([*zip(xs, ys, strict=True), (400, 240), (0, 240)], np.int32)
        cv2.fillPoly(image, [outline], (100 + 38 * layer, 84 + 22 * layer, 20))
    return image


def balls(time):
    image = still(time)
    for number in range(5):
        centre = int((70 * number + (40 + 25 * number) * time) % 400), 25 + 45 * number
        cv2.circle(image, centre, 18, (0, 200, 255), -1)
    return image


def scrolling(time):
    return TEXTURE[:, int(60 * time) : int(60 * time) + 400].copy()


def button(image, colour=(120, 70, 50)):
    TARGET.crop(image)[:] = colour
    return image


def label(image):
    return cv2.putText(image, "Music", (136, 119), cv2.FONT_HERSHEY_SIMPLEX, 0.7, (255, 255, 255), 2)


def changes(draw, start=0.0, marks=lambda _after: ()):
    """What a verifier would accept in three seconds. `draw` gets the time, and whether the click is past."""
    activity, seen, found = Activity(), [], []
    for number in range(CLICK + 3 * RATE):
        pixels = draw(start + number / RATE, number > CLICK)
        frame = Frame(pixels, Box.of(pixels), Point(0, 0), 1 + number / RATE)
        stir = activity.add(seen[-1].frame if seen else None, frame)
        seen.append(Observation(frame, tuple(marks(number > CLICK)), Scene.MENU))
        if number == 0:
            envelope = Envelope(pixels)
        elif number <= CLICK:
            envelope.add(pixels, stir)
        if number == CLICK:
            baseline = Baseline(seen[0], seen[-1], envelope, TARGET, activity)
        if number > CLICK + 4 and number % 3 == 0:
            change = baseline.lasting_change(seen[-1], seen[-5].frame, seen[-5].labels)
            if change and not change.strong:
                change = number > CLICK + 25 and baseline.lasting_change(
                    seen[-1], seen[-25].frame, seen[-25].labels
                )
            found += [change] if change else []
    return found


@pytest.mark.parametrize("background", [still, waves, balls, scrolling])
@pytest.mark.parametrize("control", [button, label])
def test_a_background_that_moves_by_itself_is_no_effect(background, control):
    for start in range(0, 12, 3):
        assert changes(lambda time, _after: control(background(time)), start) == []


@pytest.mark.parametrize("background", [still, waves, balls, scrolling])
def test_a_target_that_changes_is_one(background):
    found = changes(lambda time, after: button(background(time), (120, 70, 90) if after else (120, 70, 50)))
    assert found[0].local


@pytest.mark.parametrize("background", [still, waves, balls, scrolling])
def test_a_checkbox_at_the_far_end_of_a_translucent_row_is_one(background):
    def draw(time, after):
        image, row = background(time), Box(120, 80, 320, 144)
        row.crop(image)[:] = row.crop(image) // 8 + 60
        return cv2.line(label(image), (290, 108), (300, 118), (0, 0, 255), 3) if after else label(image)

    assert changes(draw)


@pytest.mark.parametrize("ticked", [True, False])
def test_a_pulsing_highlight_is_none_and_hides_no_tick(ticked):
    def draw(time, after):
        image, row = scrolling(time), Box(120, 80, 320, 144)
        row.crop(image)[:] = row.crop(image) // 8 + 60
        Box(124, 98, 316, 126).crop(image)[:] += int(22 + 22 * np.sin(2.6 * time))
        return (
            cv2.line(label(image), (290, 108), (300, 118), (0, 0, 255), 3)
            if after and ticked
            else label(image)
        )

    found = [changes(draw, start) for start in (0, 0.6, 1.2, 1.8)]
    assert [bool(each) for each in found] == [ticked] * 4


def test_a_counter_that_keeps_ticking_is_none():
    def draw(time, _after):
        return cv2.putText(
            button(still(time)), str(int(time)), (340, 30), cv2.FONT_HERSHEY_SIMPLEX, 0.6, (255,) * 3
        )

    assert changes(draw) == []


def test_a_label_that_is_only_read_differently_is_none():
    def marks(after):
        return [
            Mark(i, Box(10, 20 * i, 90, 20 * i + 15), "abc"[i] * 4 if after else "xyz"[i] * 4, Kind.TEXT)
            for i in range(3)
        ]

    assert changes(lambda time, _after: button(still(time)), marks=marks) == []


def test_new_labels_over_a_moving_background_are_one():
    panel = Box(240, 150, 390, 230)

    def draw(time, after):
        image = button(scrolling(time))
        panel.crop(image)[:] = 255 if after else panel.crop(image)
        return image

    def marks(after):
        return [
            Mark(i, Box(250, 155 + 22 * i, 330, 172 + 22 * i), "abc"[i] * 4, Kind.TEXT)
            for i in range(3 * after)
        ]

    assert changes(draw, marks=marks)[0].new_labels == ("aaaa", "bbbb", "cccc")
