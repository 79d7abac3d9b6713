"""The shipped networks, on screens that their generator did not draw."""

import cv2
import numpy as np
import pytest

from agentd import networks
from agentd.errors import ModelError
from agentd.networks import CPU, CUDA, DIRECTML, providers
from agentd.perception.change import changed_tiles
from agentd.perception.controls.detector import Finder, load_network
from agentd.perception.geometry import Box
from agentd.perception.rows.lookup import is_checked
from tests.perception.pictures import WHITE, blank, look, panel, write

RED, GREEN = (40, 40, 230), (60, 200, 60)


def checkbox(image, x, y, on):
    box = panel(image, Box(x, y, x + 18, y + 18), (20, 20, 20))
    if on:
        cv2.polylines(image, [np.array([(x + 4, y + 9), (x + 7, y + 13), (x + 14, y + 4)])], False, WHITE, 2)
    return box


def plus(image, x, y, colour=WHITE):
    box = panel(image, Box(x, y, x + 32, y + 32), (60, 60, 60))
    cv2.drawMarker(image, box.centre, colour, cv2.MARKER_CROSS, 18, 3)
    return box


def test_checkboxes_are_read():
    image, states = blank(), {"Fullscreen": True, "Subtitles": False, "Autosave": True}
    for row, (label, on) in enumerate(states.items()):
        checkbox(image, 40, 42 + 34 * row, on)
        write(image, label, 68, 40 + 34 * row)
    seen = look(image)
    assert {label: is_checked(label, seen) for label in states} == states


def test_icons_get_their_symbol_and_colour():
    image = blank()
    add, arrow = plus(image, 40, 40, GREEN), panel(image, Box(80, 40, 112, 72), (60, 60, 60))
    cv2.fillPoly(image, [np.array([(103, 46), (87, 56), (103, 66)])], RED)
    seen = look(image)
    found = [seen.marks_at(box.centre)[0].looks for box in (add, arrow)]
    assert [(looks.symbol, looks.colour) for looks in found] == [("plus", "green"), ("left", "red")]


@pytest.mark.parametrize("corner", [(3, 3), (450, 200), (867, 395)])
def test_a_second_look_at_a_change_keeps_the_rest(corner):
    finder, before = Finder(), blank(901, 429)
    boxes = [plus(before, 200, 100), plus(before, 700, 300)]
    finder.find(before)
    after = before.copy()
    boxes.append(plus(after, *corner))
    found = [item.box for item in finder.find(after, changed_tiles(before, after)) if item.score > 0.5]
    assert all(any(box.iou(other) > 0.6 for other in found) for box in boxes)
    gone = finder.find(before, changed_tiles(after, before))
    assert not any(item.box.iou(boxes[-1]) > 0.3 for item in gone)


@pytest.mark.parametrize("size", [(1, 1), (33, 7), (2600, 1000)])
def test_any_size_of_frame_will_do(size):
    image = blank(*size)
    assert all(item.box.share_inside(Box.of(image)) == 1 for item in Finder().find(image))


def test_a_missing_network_names_the_remedy():
    with pytest.raises(ModelError, match="Install agentd again"):
        load_network("absent")


@pytest.mark.parametrize(
    ("available", "chosen"),
    [
        (["AzureExecutionProvider", CPU], [CPU]),
        (["TensorrtExecutionProvider", CUDA, CPU], [CUDA, CPU]),
        ([DIRECTML, CPU], [DIRECTML, CPU]),
    ],
)
def test_a_graphics_card_goes_first(available, chosen):
    assert providers(available) == chosen


@pytest.mark.filterwarnings("ignore:Specified provider")
@pytest.mark.parametrize(("listed", "works"), [(networks.CUDA, False), (networks.CPU, True)])
def test_a_listed_provider_counts_only_if_a_network_runs_on_it(monkeypatch, listed, works):
    monkeypatch.setattr(networks, "listed_card", lambda: listed)
    assert networks.has_card.__wrapped__() is works
