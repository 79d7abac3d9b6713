from dataclasses import replace

import numpy as np

from agentd.overlay.feed import Feed
from agentd.overlay.messages import View
from agentd.perception.geometry import Box, Point
from agentd.perception.observation import Frame, Kind, Mark, Observation, Scene
from agentd.run.status import Status

MARK = Mark(1, Box(10, 10, 50, 30), "Play", Kind.BUTTON)


def frame(shade=0, size=(720, 1280)):
    return replace(Frame.of(np.full((*size, 3), shade, np.uint8)), origin=Point(-300, 20))


def test_only_changes_are_sent_and_the_picture_is_scaled_down():
    feed, status = Feed(), Status()
    assert feed.news(status, None, None) == [status]
    box = Box(-300, 20, 980, 740)
    assert feed.news(status, frame(), None) == [View(box, box)]  # nobody has asked for a picture
    feed.picture_width = 320
    assert [picture.shape for picture in feed.news(status, frame(), None)] == [(180, 320, 3)]
    assert feed.news(replace(status, seconds=0.4, tick_hz=29.7), frame(), None) == []
    later, picture = feed.news(replace(status, seconds=1.1), frame(9), None)
    assert (later.seconds, picture.max()) == (1.1, 9)


def test_marks_follow_a_popup_that_shifts_the_frame_and_are_dropped_on_a_resize():
    seen = Observation(frame(), (MARK,), Scene.MENU)
    with_popup = Frame(frame(size=(720, 1380)).pixels, Box(100, 0, 1380, 720), Point(-400, 20))
    _, view = Feed().news(Status(), with_popup, seen)
    assert view.client == Box(-300, 20, 980, 740)
    assert [mark.box for mark in view.marks] == [MARK.box.shift(100, 0)]
    assert Feed().news(Status(), frame(size=(600, 800)), seen)[1].marks == ()


def test_a_sensor_is_sent_with_its_region_and_again_when_its_reading_changes():
    feed, area = Feed(), Box(20, 15, 220, 35)
    for value, words in ((0.5, "health 0.5"), (None, "health unknown")):
        status = Status(sensors={"health": value}, sensor_areas={"health": area})
        assert feed.news(status, frame(), None)[-1].sensors == ((words, area),)
