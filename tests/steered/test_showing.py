"""Things as the overlay, the report and `agentd look` show them."""

import asyncio
import json
import subprocess

import numpy as np

from agentd.overlay.feed import Feed
from agentd.overlay.picture import marks_image
from agentd.perception.geometry import Box, Point
from agentd.perception.observation import Frame, Kind, Mark, Observation, Scene
from agentd.report import write_report
from agentd.run.status import Status
from tests.report.pages import Recording
from tests.support.runs import AGENTD, WITH_TEST_MODEL, agentd, agentd_here, json_lines, wait_until


def thing(number, x, state=None, part=None):
    track = Point(x + 10, 40), Point(x + 10, 100)
    return Mark(number, Box(x, 30, x + 20, 50), "", Kind.THING, state=state, part=part, track=track)


THINGS = thing(1, 20, "player", 0), thing(2, 120, "catch <b>", 1), thing(3, 220, "avoid it", 2), thing(4, 320)
STALE = (Mark(1, Box(0, 0, 50, 10), "Play", Kind.TEXT),)
SEEN = Observation(Frame.of(np.zeros((200, 400, 3), np.uint8)), STALE, Scene.WORLD, things=THINGS)


def test_the_overlay_draws_each_part_and_its_track_in_a_colour_of_its_own():
    _, view = Feed().news(Status(), SEEN.frame, SEEN)
    assert view.marks == THINGS
    image = marks_image(view, None, 200, 100)
    on_tracks = [image.pixelColor((mark.box.x0 + 10) // 2, 48) for mark in THINGS]
    assert len({colour.name() for colour in on_tracks if colour.alpha()}) == 4


def test_the_report_draws_the_tracks_and_names_the_parts(tmp_path):
    run = Recording(tmp_path)
    run.step(1, after=asyncio.run(run.record.view(SEEN)))
    run.end()
    page = write_report(tmp_path).read_text(encoding="utf-8")
    assert '<polyline data-part="1" points="130,40 130,100"/>' in page
    assert '<span class="part" data-part="1">catch &lt;b&gt;</span>' in page


def test_a_picture_has_no_things_to_save(tmp_path):
    assert "Give --game or --window" in agentd_here("look", "in.png", "--save-things", tmp_path).stderr


def test_a_picture_from_look_names_the_player_in_a_real_window(display, tmp_path, monkeypatch):
    monkeypatch.setenv("DISPLAY", display)
    (taken := tmp_path / "wide-blue-thing.png").write_text("mine")
    game = subprocess.Popen([*AGENTD, "arcade", "bricks"])
    try:
        look = "look", "--game", "bricks", "--json", "--save-things", tmp_path
        # The window is blank until the game has drawn.
        seen = json.loads(wait_until(lambda: "velocity" in (said := agentd_here(*look).stdout) and said))
        lowest = max(seen["things"], key=lambda thing: thing["box"][1])
        paddle = next(kind for kind in seen["kinds"] if kind["words"] == lowest["kind"])
        assert (paddle["count"], paddle["moves"], taken.read_text()) == (1, False, "mine")
        (config := tmp_path / "mine.toml").write_text(
            f'window.title = "agentd arcade: bricks"\nthings.me.image = [{json.dumps(paddle["picture"])}]'
        )
        flags = "--goal", "walk to the left side", "--no-overlay", "--out", tmp_path / "run"
        print(seen["kinds"], agentd("run", "--game", config, *flags, command=WITH_TEST_MODEL).stdout)
    finally:
        game.kill()
        game.wait()
    *_, verdict = (e for e in json_lines(tmp_path / "run" / "events.jsonl") if e["event"] == "verdict")
    player = verdict["after"]["marks"][0]
    assert (verdict["reason"], player["state"]) == ("the player has arrived", "player")
    assert player["box"][2] < lowest["box"][0]
