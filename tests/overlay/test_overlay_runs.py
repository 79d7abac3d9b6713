"""The real `agentd run` on the test game, on a display that has a window manager."""

import psutil

from agentd.overlay.panel import PAUSE_COLOUR, STOP_COLOUR
from agentd.run.state import Pause
from tests.support.runs import Run, wait_until

# The second step holds the run until someone presses Escape.
TASK = """steps = [
  { intent = "click Options", expect = { text = "Subtitles" } },
  { intent = "wait for Treasure Map", timeout_s = 90 },
  "click Quit",
]
done_when = { window = "closed" }"""


def begin(run, *flags):
    run.start(*flags)
    wait_until(lambda: len(run.events("step")) == 2 or run.process.poll() is not None)
    assert run.process.poll() is None, run.stderr


def lost_focus(run):
    return [event for event in run.received("focus") if not event["on"]]


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_the_overlay_changes_nothing_and_ends_with_the_run(screen, tmp_path):
    results = []
    for name, flags in (("off", ["--no-overlay"]), ("on", [])):
        with Run(tmp_path / name, TASK, game=["--still"]) as run:
            begin(run, *flags)
            if flags:
                assert screen.window() is None
            else:
                assert not screen.panel().intersect(screen.box(screen.window("Lantern Isle"))).area
                overlay = psutil.Process(screen.window().pid)
            screen.press("Escape")
            assert run.finish() == 0
            assert (run.stderr, lost_focus(run)) == ("", [])
            assert Pause.FOCUS not in [event["reason"] for event in run.events("paused")]
            acted = [event for event in run.events("verdict") if event["acted"]]
            seen = [acted[0]["before"], acted[0]["after"], acted[1]["before"]]
            marks = [sorted((mark["text"], mark["box"]) for mark in view["marks"]) for view in seen]
            results.append((marks, [click["at"] for click in run.received("click")], run.clicks))
    assert results[0] == results[1]
    assert results[1][2] == ["Options", "Quit"]
    assert has_ended(overlay)


def test_the_run_outlives_an_overlay_that_fell_back_to_the_panel_and_was_killed(screen, tmp_path):
    with Run(tmp_path, TASK, game=["--still"]) as run:
        begin(run, "--overlay", "over")
        overlay = psutil.Process(wait_until(screen.window).pid)
        assert "it shows in screen captures" in run.stderr
        overlay.kill()
        wait_until(lambda: has_ended(overlay))
        screen.press("Escape")
        assert run.finish() == 0
        assert (run.clicks, lost_focus(run)) == (["Options", "Quit"], [])
        assert run.stderr.count("The overlay has ended") == 1


def test_the_buttons_pause_resume_and_stop_without_taking_focus(screen, tmp_path):
    with Run(tmp_path, TASK, game=["--still"]) as run:
        begin(run)
        panel = screen.panel()
        pause, stop = (wait_until(lambda c=c: screen.patch(panel, c)) for c in (PAUSE_COLOUR, STOP_COLOUR))
        # Reaching for the button is itself a pause.
        screen.click(pause.shift(0, -60).centre)
        wait_until(lambda: run.events("paused"))
        wait_until(lambda: screen.read(pause.grow(8)) == "Resume")
        screen.click(pause.centre)
        wait_until(lambda: run.events("resumed"))
        screen.click(pause.centre)
        wait_until(lambda: run.events("paused")[-1]["reason"] == "paused by the user")
        screen.click(stop.centre)
        assert run.finish() == 130
        assert (run.clicks, lost_focus(run)) == (["Options"], [])
