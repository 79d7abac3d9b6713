"""Run with: scripts/test-windows tests/overlay/test_on_windows.py"""

import sys

import pytest
from structlog.testing import capture_logs

from agentd.overlay.link import OverlayLink
from agentd.perception.geometry import Point
from agentd.run.status import Status
from tests.support.runs import wait_until

pytestmark = pytest.mark.skipif(sys.platform != "win32", reason="needs Windows or Wine")


@pytest.mark.parametrize("mode", ["beside", "over"])
def test_the_panel_leaves_the_game_in_front_and_uncovered_and_its_stop_button_works(mode):
    from pynput.mouse import Button, Controller

    from tests.support.probe_rig import Rig

    def panel():
        layouts = [rig.desktop.layout(w) for w in rig.desktop.windows() if w.title == "agentd"]
        return next((layout.client for layout in layouts if layout and layout.client.height > 100), None)

    stops, status = [], Status("running", goal="Dig", steps=("click Dig",), step=1)
    with Rig() as rig, capture_logs() as logs:
        seen = rig.start().observe()
        with OverlayLink(mode, lambda: status, lambda: (seen.frame, seen), list, lambda: stops.append(1)):
            box = wait_until(panel)
            assert not box.intersect(rig.window.layout().client).area
            assert rig.window.in_front()
            mouse = Controller()
            mouse.position = Point(box.x1 - 40, box.y1 - 20)
            mouse.click(Button.left)
            wait_until(lambda: stops, 10)
            assert rig.window.in_front()
            assert (rig.observe().frame.pixels == seen.frame.pixels).all()
        assert panel() is None
    print(logs)
    assert all(mode == "over" and "layer over the game is off" in entry["event"] for entry in logs)
