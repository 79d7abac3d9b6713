import json
import subprocess
import sys
from pathlib import Path

from agentd.perception.geometry import Box
from tests.support.runs import Run, wait_until

GAME = Box(100, 100, 1060, 640)


def test_only_a_real_exclusion_passes_and_clicks_go_through(screen, tmp_path):
    command = [sys.executable, Path(__file__).with_name("layer_app.py")]
    with Run(tmp_path, "") as run:
        run.start_game()
        screen.desktop.place(wait_until(lambda: screen.window("Lantern Isle")), GAME)
        with subprocess.Popen(command, stdout=subprocess.PIPE) as app:
            try:
                faults = json.loads(app.stdout.readline())
                drawn = wait_until(lambda: screen.patch(GAME, "#eb141e"))
                on_dot = Box(480, 265, 481, 266).shift(GAME.x0, GAME.y0)
                assert screen.patch(on_dot, "#eb141e")
                screen.click(on_dot.centre)
                assert wait_until(lambda: run.clicks) == ["Options"]
            finally:
                app.kill()
        assert all(event["on"] for event in run.received("focus"))
    assert drawn.iou(Box(370, 244, 590, 286).shift(GAME.x0, GAME.y0)) > 0.7
    assert faults["excluded"] is None
    assert "shows in screen captures" in faults["ignored"]
    assert "hides the game" in faults["black"]
    assert "could not be seen" in faults["never shown"]
