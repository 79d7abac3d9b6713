import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
from typer.testing import CliRunner

import agentd
from agentd.bench.grounding import benchmark, trials
from agentd.bench.grounding.benchmark import GroundingRequest, run_benchmark
from agentd.bench.grounding.preference import save_result
from agentd.bench.grounding.table import tabulate
from agentd.bench.grounding.trials import Sampling
from agentd.bench.grounding.versions import code_version
from agentd.cli import bench
from agentd.errors import ModelError, UsageError
from agentd.grounding.calibration import calibrated
from agentd.inference.presets import load_preset
from agentd.perception.perceiver import Perceiver
from tests.bench.rig import BLANK, PLAY, QUIT, RED, Pointer, line, lost, reds, write_corpus


@pytest.fixture(scope="module")
def perceiver():
    return Perceiver()


@pytest.fixture(autouse=True)
def _load_networks_once(monkeypatch, perceiver, embedder):
    monkeypatch.setattr(trials, "Perceiver", lambda: perceiver)
    monkeypatch.setattr(trials, "Embedder", lambda: embedder)


@pytest.fixture
def run(tmp_path):
    def run(lines, model, paths=("direct",), shade=40, name="tiny", **options):
        corpus = write_corpus(tmp_path / "corpus", lines, shade)
        return run_benchmark(
            GroundingRequest(tmp_path / "out", corpus, [name], paths, **options), lambda _: model
        )

    return run


def figures(results, method="direct"):
    return results["models"][0]["methods"][method]


def test_failures_are_split_by_cause(run):
    lines = [
        *(line("Play", PLAY), line("the Credits button", None), line("the Quit button", PLAY)),
        *(line('the "Options" button', QUIT), line('the "Help" button', BLANK), line("Quit", None)),
    ]
    results = run(lines, model := Pointer(), ["ranking"])
    outcomes = [answer["outcome"] for answer in results["models"][0]["answers"]]
    assert outcomes == ["right", "right", "wrong", "not_found", "no_mark", "invented"]
    assert set(figures(results, "ranking")["overall"]["failures"].values()) == {1}
    assert (results["perception"]["overall"]["right"], model.calls) == (3, 0)


def test_a_path_without_marks_is_judged_against_chance_and_never_blames_perception(run):
    direct = figures(run([*reds(3), line("nothing much", BLANK, "position")], Pointer()))
    assert direct["overall"]["failures"] == {"no_mark": 0, "wrong": 1, "not_found": 0, "invented": 0}
    assert direct["present"]["chance"] == pytest.approx((3 * 900 + 1600) / 4 / (320 * 180))
    assert direct["present"]["above_chance"]


def test_it_resumes_after_an_interruption_and_a_torn_line(run, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        run(reds(5), first := Pointer(faults={3: KeyboardInterrupt()}))
    with (tmp_path / "out/answers.jsonl").open("ab") as file:
        file.write(b'{"key": "\xe2\x82')
    assert figures(run(reds(5), second := Pointer()))["overall"]["right"] == 5
    run(reds(5), third := Pointer())
    assert (first.closed, second.calls, third.calls) == (True, 3, 0)


def test_a_changed_label_frame_preset_or_source_is_asked_again(run, tmp_path, monkeypatch):
    def calls(lines, name="tiny", **options):
        run(lines, model := Pointer(name), name=name, **options)
        return model.calls

    (preset := tmp_path / "mine.toml").write_text('format = 1\nbase = "tiny"\nvote_weight = 7')
    assert calls(reds(2)) == 2
    assert calls([reds(2)[0], reds(2)[1] | {"box": BLANK}]) == 1
    assert calls(reds(2), shade=41) == 2
    assert calls(reds(2), str(preset)) == 0  # the vote has no bearing on coordinates
    preset.write_text('format = 1\nbase = "tiny"\nimage_size = 256')
    assert calls(reds(2), str(preset)) == 2
    monkeypatch.setattr(trials, "code_version", lambda name: "edited")
    kept = run(reds(2), model := Pointer(), sampling=Sampling(keep_answers=True))
    assert model.calls == 0 and "2 answers were kept from another version" in tabulate(kept)
    assert calls(reds(2)) == 2


def test_an_edit_outdates_only_the_methods_that_run_it(tmp_path):
    copy = shutil.copytree(
        Path(agentd.__file__).parent, tmp_path / "a", ignore=lambda *_: ["agent", "__pycache__"]
    )

    def outdated(file):
        before = {name: code_version(name, copy) for name in ("marks", "direct", "grid", "perception")}
        (copy / file).write_bytes((copy / file).read_bytes() + b"\n")
        return {name for name, version in before.items() if code_version(name, copy) != version}

    assert outdated("grounding/ranking/ranker.py") == {"marks", "grid"}
    assert outdated("grounding/grammar.py") == {"marks", "direct", "grid"}
    assert outdated("perception/text/reader.py") == {"marks", "grid", "perception"}


def test_a_lost_call_is_retried_and_never_scored(run):
    results = run(reds(3), Pointer(faults=lost(1, 3, 4, 5)))
    assert (figures(results)["overall"]["accuracy"], results["models"][0]["unanswered"]) == (1, 1)
    assert figures(run(reds(3), Pointer()))["overall"]["total"] == 3
    with pytest.raises(ModelError, match="keeps failing"):
        run(reds(9), Pointer(faults=lost(*range(99))))


def test_a_sample_limits_the_slow_methods_and_all_are_compared_on_it(run):
    results = run(reds(6), Pointer(), ["direct", "ranking"], sampling=Sampling(targets=2))
    totals = [
        figures(results, m)[key]["total"]
        for m in ("direct", "ranking")
        for key in ("overall", "same_targets")
    ]
    assert totals == [2, 2, 6, 2]
    assert "2 of the targets on each of 1 frames" in tabulate(results)


def test_models_are_loaded_in_turn_and_shown_side_by_side(tmp_path):
    (other := tmp_path / "a&b.toml").write_text('format = 1\nbase = "tiny"\nimage_size = 256')
    loaded = []

    def load(name):
        assert all(model.closed for model in loaded)
        loaded.append(Pointer(name, blind=name != "tiny"))
        return loaded[-1]

    request = GroundingRequest(tmp_path, write_corpus(tmp_path, reds(2)), ["tiny", str(other)], ["direct"])
    results = run_benchmark(request, load)
    assert [model["methods"]["direct"]["overall"]["right"] for model in results["models"]] == [2, 0]
    assert {"direct (tiny)", "direct (a&b)"} <= set(
        ElementTree.parse(tmp_path / "chart.svg").getroot().itertext()
    )


def test_save_sets_what_was_measured_and_keeps_the_rest(run):
    tiny = load_preset("tiny")
    assert run(reds(3), Pointer(), save=True)["models"][0]["saved"]["file"] is None
    run([*reds(24), *(line(f"thing {n}", BLANK) for n in range(8))], Pointer(), save=True)
    assert calibrated(tiny).preference == tiny.preference | {"direct": 0.75}
    absent = [line(f"ghost {number}", None) for number in range(30)]
    results = run([*reds(20), *absent], Pointer(blind=True), ["grid"], save=True)
    assert figures(results, "grid")["overall"]["accuracy"] == 0.6
    assert calibrated(tiny).preference == tiny.preference | {"direct": 0.75, "grid": 0}


@pytest.mark.parametrize(("verdict", "accuracy"), [("better", 0.9), ("unclear", 0.6)])
def test_save_takes_a_variant_only_when_it_is_clearly_better(verdict, accuracy):
    def method(share):
        return {"overall": {"accuracy": share}, "present": {"total": 50, "above_chance": True}}

    tiny, pair = load_preset("tiny"), {"targets": 50, "won": 16, "lost": 1, "verdict": verdict}
    save_result(
        tiny, {"methods": {"marks": method(0.6), "model": method(0.9)}, "against_marks": {"model": pair}}
    )
    assert calibrated(tiny).preference["marks"] == accuracy
    assert calibrated(tiny).shortlist == (None if verdict == "better" else tiny.shortlist)


@pytest.mark.parametrize(
    ("option", "message"), [("--path=drect", "mean 'direct'"), ("--model=huge", "no model")]
)
def test_a_wrong_name_is_refused_before_any_work(tmp_path, option, message):
    error = CliRunner().invoke(bench.app, ["grounding", option, "--out", str(tmp_path / "out")]).exception
    assert isinstance(error, UsageError) and message in str(error)
    assert not (tmp_path / "out").exists()


def test_ctrl_c_exits_130_and_says_how_to_go_on(tmp_path, monkeypatch):
    model = Pointer(faults={1: KeyboardInterrupt()})
    monkeypatch.setattr(benchmark, "run_benchmark", lambda request: run_benchmark(request, lambda _: model))
    ended = CliRunner().invoke(
        bench.app, ["grounding", str(write_corpus(tmp_path, reds(1))), "--path=direct", f"--out={tmp_path}"]
    )
    assert ended.exit_code == 130 and "run the same command" in ended.stderr


def test_the_command_with_the_real_model(tmp_path):
    corpus = write_corpus(tmp_path, [line("the Play button", PLAY), line("the red square", RED, "position")])
    paths = [f"--path={path}" for path in ("marks", "refine", "default")]
    ended = CliRunner().invoke(bench.app, ["grounding", str(corpus), *paths, "--json", f"--out={tmp_path}"])
    assert ended.exit_code == 0, ended.exception
    results = json.loads((tmp_path / "results.json").read_text())
    assert results["format"] == 1 and json.loads(ended.stdout.splitlines()[-1]) == results
    assert figures(results, "marks")["kind"]["text"]["accuracy"] == 1
    assert set(results["models"][0]["against_marks"]) == {"default", "refine", "ranking", "model", "both"}
    assert results["models"][0]["against_marks"]["refine"]["targets"] == 2
