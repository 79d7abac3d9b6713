"""`language`. The shipped recogniser stands in for those that are downloaded."""

import json

import pytest

from agentd.config.game import GameConfig
from agentd.errors import ModelError
from agentd.inference import checksums, recognisers
from agentd.perception.images import write_image
from agentd.perception.text import networks
from tests.perception.pictures import blank, write
from tests.support.fake import play
from tests.support.runs import agentd_here

SHIPPED = networks._find(networks.SHIPPED)


@pytest.fixture
def russian(hub, monkeypatch, tmp_path):
    download = recognisers.DOWNLOADS[0]._replace(checksum=checksums.digest(SHIPPED))
    hub.files[download.name] = SHIPPED.read_bytes()
    monkeypatch.setattr(recognisers, "DOWNLOADS", (download,))
    monkeypatch.setattr(recognisers, "SOURCE", f"http://127.0.0.1:{hub.server_port}")
    monkeypatch.setattr(recognisers, "cache_folder", lambda: tmp_path / "cache")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return hub


def look(folder, language):
    write(image := blank(200, 80), "Harbour", 20, 20)
    write_image(folder / "a.png", image)
    (folder / "game.toml").write_text(f'language = "{language}"\n[window]\ntitle = "x"')
    return agentd_here("look", folder / "a.png", "--game", folder / "game.toml", "--json")


def test_it_is_downloaded_once_and_reads_the_screen(russian, tmp_path):
    assert [mark["text"] for mark in json.loads(look(tmp_path, "RU-ru").stdout)["marks"]] == ["Harbour"]
    assert recognisers.recogniser_file("uk").is_file()
    assert len(russian.requests) == 1


@pytest.mark.parametrize(("fault", "words"), [("cut", "arrived damaged"), ("gone", "Cannot download")])
def test_a_failed_download_leaves_nothing_and_names_the_other_way(russian, tmp_path, fault, words):
    russian.files = {name: body[:99] for name, body in russian.files.items() if fault == "cut"}
    with pytest.raises(ModelError, match=f"{words}.*give its path"):
        recognisers.recogniser_file("ru")
    assert not list(tmp_path.rglob("*.onnx"))


@pytest.mark.parametrize(
    ("language", "code", "words"),
    [("none.onnx", 1, "Cannot read"), ("junk.onnx", 1, "is no text recogniser"), ("xx", 2, "Give one of ru")],
)
def test_a_wrong_language_is_explained(tmp_path, language, code, words):
    (tmp_path / "junk.onnx").write_text("junk")
    result = look(tmp_path, language)
    assert (result.returncode, words in " ".join(result.stderr.split())) == (code, True)


@pytest.mark.parametrize(("target", "code"), [("Выход", "ru"), ("종료", "ko")])
def test_without_it_the_cause_is_named(target, code):
    run = play({"start": {"buttons": {"Play": "", "3": ""}}}, steps=[f"click {target}"], strict=True)
    assert f'language = "{code}"' in run.reason
    tables = {"window": {"title": "x"}, "safety": {"never_click": target}}
    assert f'language = "{code}"' in next(GameConfig.model_validate(tables).doubts())
    assert not list(GameConfig.model_validate(tables | {"language": code}).doubts())


def test_a_script_that_is_read_gets_the_usual_message():
    run = play({"start": {"buttons": {"Играть": ""}}}, steps=["click Выход"], strict=True)
    assert (run.outcome, "language" in run.reason) == ("failed", False)
