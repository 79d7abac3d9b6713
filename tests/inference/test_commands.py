"""`agentd models`, on a cache of its own."""

import json

import pytest
from typer.testing import CliRunner

from agentd.cli.models import app
from agentd.errors import UsageError
from agentd.inference import checksums, embeddings, hub
from agentd.inference.presets import load_preset
from agentd.inference.weights import weight_names, weight_paths

TINY = load_preset("tiny").files


@pytest.fixture
def models(tmp_path, monkeypatch):
    monkeypatch.setenv("AGENTD_CACHE", str(tmp_path / "cache"))
    return lambda *words: CliRunner().invoke(app, words, catch_exceptions=False).stdout


def plant(*files):
    for file in files:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(b"w" * 1_000_000)


def states(models):
    return {row["name"]: row["state"] for row in json.loads(models("list", "--json"))}


def test_the_list_gives_size_and_licence_and_writes_nothing(models, tmp_path):
    (line,) = [line for line in models("list").splitlines() if "qwen3-vl-4b" in line]
    assert all(words in line for words in ("2,951 MB", "Apache-2.0", "not here"))
    assert "not here" in models("remove", "tiny")
    assert not list(tmp_path.iterdir())


def test_removing_takes_only_that_models_files(models):
    small, large = (weight_paths(load_preset(name).files) for name in ("qwen3-vl-4b", "qwen3-vl-8b"))
    other = small[0].with_name("Another-Q8_0.gguf")
    plant(*small, other, large[0].with_name(f"{large[0].name}.0123abcd.part1"))
    assert [states(models)[name] for name in ("qwen3-vl-4b", "qwen3-vl-8b")] == ["here", "partly here"]
    assert "frees 2 MB" in models("remove", "qwen3-vl-4b", "qwen3-vl-8b")
    assert set(states(models).values()) == {"not here"}
    assert other.exists()


def test_a_users_own_file_is_never_removed(models, tmp_path):
    plant(tmp_path / "mine.gguf")
    (tmp_path / "mine.toml").write_text('format = 1\nfiles.model = "mine.gguf"')
    with pytest.raises(UsageError, match="only what it downloaded"):
        models("remove", str(tmp_path / "mine.toml"))
    assert (tmp_path / "mine.gguf").exists()


def test_pulling_what_is_here_prints_its_files(models):
    files = weight_paths(TINY)
    for repository, names in (TINY.repository, weight_names(TINY)), (embeddings.REPOSITORY, embeddings.FILES):
        for name in names:
            plant(file := (folder := hub.repository_folder(repository)) / name)
            checksums.record(folder, name, checksums.digest(file))
    assert models("pull", "tiny").split()[-2:] == list(map(str, files))
