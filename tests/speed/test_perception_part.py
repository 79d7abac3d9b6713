import json

import cv2
import numpy as np
import pytest
from typer.testing import CliRunner

from agentd.bench.drawn.play import draw_play
from agentd.bench.speed.asking import _pictures
from agentd.bench.speed.benchmark import run_benchmark
from agentd.bench.speed.figures import Figure, Settings, Timing
from agentd.bench.speed.perceiving import _found
from agentd.bench.speed.recordings import load_recordings
from agentd.bench.speed.table import tabulate
from agentd.cli import app
from agentd.errors import UsageError
from agentd.perception.geometry import Box
from agentd.perception.observation import Kind, Mark


def test_the_command_reports_both_contenders_and_what_it_could_not_measure(tmp_path):
    play = draw_play(tmp_path / "play", 2, {"720p": (640, 360)})
    for kind in ("animated", "scrolling"):
        (play / f"{kind}-drawn-720p").rename(tmp_path / kind)
    arguments = ["bench", "speed", str(play), "--only", "Perception", "--out", str(tmp_path), "--json"]
    results = json.loads(CliRunner().invoke(app, arguments, catch_exceptions=False).stdout)
    assert results == json.loads((tmp_path / "results.json").read_text())
    (part,) = results["parts"].values()
    ours, stock, _ = part["timings"]
    assert (ours["who"], ours["samples"], stock["who"], stock["samples"]) == (
        "agentd",
        2,
        "stock RapidOCR",
        2,
    )
    figures = {figure["key"]: figure for figure in part["figures"]}
    assert figures["play_still_720p"]["value"] == pytest.approx(stock["mean_ms"] / ours["mean_ms"], 0.01)
    assert figures["labels_kept_up_still"]["value"] == figures["labels_current_still"]["value"] == 100
    assert figures["small_text_4k"]["met"]
    assert "Not measured. Perception of animated play, scrolling play, 1080p, 4k" in tabulate(results)


def test_a_label_counts_as_kept_up_only_with_its_words_in_its_place():
    def mark(text, x0, x1):
        return Mark(1, Box(x0, 0, x1, 10), text, Kind.TEXT)

    wanted = [
        mark("Load Game", 0, 90),
        mark("Options", 100, 170),
        mark("Credits", 200, 270),
        mark("Quit", 300, 340),
    ]
    read = [mark("Load", 0, 40), mark("Game", 50, 90), mark("O", 100, 110), mark("Credits", 300, 340)]
    assert _found(wanted, read) == [True, False, False, False]
    assert _found([mark("Gold 120", 0, 90)], [mark("Gold 130", 0, 90)]) == [False]


def test_figures_are_judged_by_their_bounds():
    verdicts = [Figure("", "", 3, "", *bounds).met for bounds in ((3,), (4,), (None, 3), (None, 2), ())]
    assert verdicts == [True, False, True, False, None]
    timing = Timing("", "", [0.001] * 98 + [1.0] * 2, cpu_seconds=1).to_json()
    assert (timing["median_ms"], timing["p99_ms"], timing["cpu_ms"]) == (1, 1000, 10)


@pytest.mark.parametrize(
    ("folder", "complaint"),
    [("", "holds no recordings"), ("menus", "with its kind"), ("still", "two pictures")],
)
def test_a_wrong_folder_is_explained(tmp_path, folder, complaint):
    (tmp_path / folder).mkdir(exist_ok=True)
    with pytest.raises(UsageError, match=complaint):
        load_recordings(tmp_path)


def test_a_misspelt_part_is_explained(tmp_path):
    with pytest.raises(UsageError, match="memory"):
        run_benchmark(Settings("tiny", None, 1, 1, tmp_path), ["memry"])


def test_the_model_is_asked_about_the_smallest_recordings_whatever_their_names(tmp_path):
    for name, height in (("Still-mygame", 1080), ("still-large", 2160)):
        (tmp_path / name).mkdir()
        for number in (9, 10):
            cv2.imwrite(str(tmp_path / name / f"{number}.jpg"), np.full((height, 8, 3), number, np.uint8))
    (picture,) = _pictures(Settings("tiny", tmp_path, 1, 1, tmp_path))
    assert (len(picture), picture.max()) == (1080, 9)
