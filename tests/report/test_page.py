import base64
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import typer
from typer.testing import CliRunner

from agentd.cli.report import report
from agentd.errors import UsageError
from agentd.report import write_report
from agentd.run.records import EVENTS, FORMAT, REPORT, SUMMARY
from agentd.run.wording import CAUSES
from tests.report.pages import Recording, page_of


def test_a_stored_run_of_format_1_opens(tmp_path):
    """The fixture stands for runs that users keep. Never update it; add one for a new format."""
    page = page_of(shutil.copytree(Path(__file__).parent / "format-1", tmp_path / "run"))
    assert page.by_id("outcome").text == "Failed"
    assert page.by_id("reason").text.startswith("Step 2 (click Sound) failed")
    assert page.by_id("causes").rows() == [[f"grounding: {CAUSES['grounding']}", "1", "2"]]
    assert "press back · not reached" in page.by_id("plan").text
    first, second = page.all("article")
    assert "mark 1 Options at (320, 135), found by marks, 97% sure" in first.text
    assert "Input clicked at (320, 135)" in first.text
    assert [title.text for title in first.all("title")] == ["1 button: Options", "2 button: Video"]
    for words in ("the pause key", "Resumed", "refuted: 'Sound' was not found", "rung 6: stop"):
        assert words in second.text


def test_the_command_prints_the_path(tmp_path):
    Recording(tmp_path).end()
    app = typer.Typer()
    app.command()(report)
    assert CliRunner().invoke(app, [str(tmp_path)]).stdout == f"{tmp_path / REPORT}\n"
    assert {path.name for path in tmp_path.iterdir()} == {EVENTS, SUMMARY, REPORT}


def test_each_picture_is_inlined_once_and_shown_where_it_belongs(tmp_path):
    run = Recording(tmp_path)
    dark, light, dark_again = run.view(0), run.view(200), run.view(0)
    run.step(1, dark, light)
    run.step(2, light, dark_again)
    run.end(last_frame=np.zeros((9, 16, 3), np.uint8))
    page = page_of(tmp_path)
    inlined = re.findall(r"\.(\S+) { background-image: url\(data:image/jpeg;base64,(\S+)\)", page.text)
    assert len(inlined) == 2
    shown = [base64.b64decode(dict(inlined)[svg.attributes["class"]]) for svg in page.all("svg")]
    assert shown == [(tmp_path / view["image"]).read_bytes() for view in (dark, light, light, dark)]
    assert page.all("img")[0].attributes["src"].startswith("data:image/png")


def test_the_target_is_drawn_on_the_frame_before(tmp_path):
    run = Recording(tmp_path)
    run.step(1, run.view(), run.view())
    run.end()
    before, after = page_of(tmp_path).all("figure")
    assert {(ring.attributes["cx"], ring.attributes["cy"]) for ring in before.all("circle")} == {("70", "40")}
    assert before.all("rect")[0].attributes == {"x": "40", "y": "30", "width": "60", "height": "20"}
    assert not after.all("circle")


def test_the_tables_count_causes_and_times(tmp_path):
    run = Recording(tmp_path)
    times = {"perception": 0.1, "grounding": 0.5}
    run.step(1, verdict="refuted", cause="input", timings={"perception": 0.3, "grounding": 0})
    run.step(2, verdict="refuted", cause="game", seconds=2, timings=times)
    run.verdict(2, verdict="refuted", cause="game", seconds=6, timings=times)
    run.end("failed")
    page = page_of(tmp_path)
    assert page.by_id("causes").rows() == [
        ["game: the game did not react as expected", "2", "2"],
        ["input: the input could not be sent", "1", "1"],
    ]
    assert page.by_id("timings").rows() == [
        ["reading the screen", "2", "200 ms", "300 ms", "300 ms", "400 ms"],
        ["finding the target", "1", "500 ms", "500 ms", "500 ms", "500 ms"],
        ["whole step", "3", "2.0 s", "6.0 s", "6.0 s", "9.0 s"],
    ]
    assert ["second look" in article.text for article in page.all("article")] == [False, False, True]


def test_unknown_events_go_under_their_step_and_debug_nowhere(tmp_path):
    run = Recording(tmp_path)
    run.step(1)
    run.step(2)
    run.log("late_news", step=1, agrees=False, seen=run.view())
    run.log("tooltip", text="Saves the game")
    run.log("aimed", point="elsewhere")
    run.log("chatter", level="debug")
    run.log("The disk is slow.", level="warning")
    run.end()
    page = page_of(tmp_path)
    first, second = page.all("article")
    assert "Late news agrees false" in first.text and "base64" in first.text
    for words in ("Tooltip text Saves the game", "point elsewhere", "Warning The disk is slow."):
        assert words in second.text
    assert "The disk is slow." in page.by_id("warnings").text
    assert "chatter" not in page.text.lower()


def test_marks_are_shown_without_a_recording(tmp_path):
    run = Recording(tmp_path, frames_mb=0)
    run.step(1, run.view())
    run.end()
    (figure,) = page_of(tmp_path).all("figure")
    assert "Not recorded" in figure.text and figure.all("rect") and "base64" not in figure.text


@pytest.mark.parametrize(
    ("name", "problem"),
    [
        ("frames/99999.jpg", "is missing"),
        ("frames", "is missing"),
        (SUMMARY, "is not a picture"),
        ("frames/\0.jpg", "frames/"),
        ("../private.jpg", "outside the run folder"),
        ("{private}", "outside the run folder"),
        ("link.jpg", "outside the run folder"),
    ],
)
def test_only_pictures_in_the_run_folder_are_inlined(tmp_path, name, problem):
    folder, private = tmp_path / "run", tmp_path / "private.jpg"
    run = Recording(folder)
    view = run.view()
    shutil.copy(folder / view["image"], private)
    if name == "link.jpg":
        try:
            (folder / name).symlink_to(private)
        except OSError:
            run.kill()
            pytest.skip("this user may not make links")
    run.step(1, view | {"image": name.format(private=private)})
    run.end()
    (figure,) = page_of(folder).all("figure")
    assert problem in figure.text and "base64" not in figure.text


def test_a_killed_run_shows_how_far_it_got(tmp_path):
    run = Recording(tmp_path)
    run.step(1, run.view())
    run.log("step", step=2, intent="click Sound")
    run.kill()
    with (tmp_path / EVENTS).open("ab") as events:
        events.write(b'{"time": 2.0, "event": "verdict", "reason": "\xc3')
    page = page_of(tmp_path)
    assert page.by_id("outcome").text == "Unfinished"
    assert "left out: 1" in page.by_id("warnings").text
    assert ["no verdict" in article.text for article in page.all("article")] == [False, True]


def test_the_summary_gives_the_outcome_where_the_events_were_cut_off(tmp_path):
    run = Recording(tmp_path)
    run.kill()
    run.end("game_lost")
    assert page_of(tmp_path).by_id("outcome").text == "Game lost"


def test_any_text_can_be_written(tmp_path):
    run = Recording(tmp_path, text="Größe 設定 🎮 \udc80")
    run.step(1, run.view())
    run.end()
    page = page_of(tmp_path)
    for node in (page.by_id("reason"), page.all("svg")[0], page.all("q")[0]):
        assert "Größe 設定 🎮 \\udc80" in node.text


def test_the_page_grows_in_proportion_to_the_steps(tmp_path):
    sizes = []
    for count in (200, 2000):
        run = Recording(tmp_path)
        view = run.view()
        for number in range(1, count + 1):
            run.step(number, view, view, verdict="refuted", cause="game")
        run.end()
        html = write_report(tmp_path).read_text(encoding="utf-8")
        assert (html.count("<article"), html.count("base64,")) == (count, 1)
        sizes.append(len(html))
    assert sizes[1] < 10.5 * sizes[0]


@pytest.mark.parametrize("files", [None, {}, {EVENTS: ""}, {EVENTS: '{"event": "sale"}\n[1]', SUMMARY: "3"}])
def test_a_folder_that_is_no_run_is_refused(tmp_path, files):
    for name, text in (files or {}).items():
        (tmp_path / name).write_text(text)
    with pytest.raises(UsageError, match=r"is not a run folder.*Name the folder"):
        write_report(tmp_path / "absent" if files is None else tmp_path)
    assert not (tmp_path / REPORT).exists()


@pytest.mark.parametrize("name", [SUMMARY, EVENTS])
def test_a_newer_format_is_refused(tmp_path, name):
    Recording(tmp_path).end()
    (tmp_path / name).write_text(json.dumps({"event": "run_started", "format": FORMAT + 1}))
    with pytest.raises(UsageError, match=f"format {FORMAT + 1}.*Upgrade agentd"):
        write_report(tmp_path)


def test_a_page_that_cannot_be_written_leaves_no_draft(tmp_path):
    Recording(tmp_path).end()
    (tmp_path / REPORT).mkdir()
    with pytest.raises(UsageError, match="Cannot write"):
        write_report(tmp_path)
    assert not list(tmp_path.glob("*.part"))
