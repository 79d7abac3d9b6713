"""Stored files that are cut short or changed: `doctor` names them, and `models pull` repairs them."""

import shutil
from functools import partial

import pytest

from agentd.cli import doctor
from agentd.cli.models import pull
from agentd.errors import ModelError
from agentd.inference import checksums, embeddings
from agentd.inference.hub import repository_folder
from agentd.inference.presets import load_preset
from agentd.inference.weights import provide_weights, weight_names
from tests.inference.mock_hub import GGUF_FILE, SAFETENSORS, small_smolvlm


@pytest.fixture
def store(hub, tmp_path, monkeypatch):
    """Pulls a preset of the given files, and the embedder, from the mock hub."""
    hub.files |= small_smolvlm() | {"model_quantized.onnx": b"network"}
    monkeypatch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
    # This imports the library now, as it would keep the mock's address for every later download.
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
    monkeypatch.setenv("AGENTD_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{hub.server_port}")
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def pulled(files):
        (preset := tmp_path / "mine.toml").write_text(f"format = 1\n[files]\n{files}")
        pull([str(preset)])
        hub.requests.clear()
        return str(preset)

    return pulled


def truncate(file):
    file.write_bytes(file.read_bytes()[:-1])


def flip(file):
    content = bytearray(file.read_bytes())
    content[-2] ^= 1
    file.write_bytes(content)


@pytest.mark.parametrize("damage", [truncate, flip])
@pytest.mark.parametrize(
    ("files", "name"),
    [(GGUF_FILE, "a.gguf"), (SAFETENSORS, "projector-v1.gguf"), (GGUF_FILE, "model_quantized.onnx")],
    ids=["downloaded", "converted", "embedder"],
)
def test_damage_is_named_and_repaired(store, hub, tmp_path, files, name, damage):
    preset = store(files)
    (file,) = tmp_path.rglob(name)
    sound = file.read_bytes()
    damage(file)
    check = doctor._embedder if name.endswith("onnx") else partial(doctor._model, preset, load_preset(preset))
    finding = doctor._try("model", check)
    assert (finding.level, hub.requests) == ("problem", [])
    assert name in finding.detail and "agentd models pull" in finding.remedy
    pull([preset])
    assert file.read_bytes() == sound
    hub.requests.clear()
    pull([preset])
    assert hub.requests == []


@pytest.mark.parametrize(("damage", "asked"), [(lambda _: None, ["HEAD"]), (flip, ["HEAD", "GET"])])
def test_a_file_stored_without_a_checksum_opens_and_pull_checks_it(store, hub, tmp_path, damage, asked):
    preset = store(GGUF_FILE)
    (file,) = tmp_path.rglob("a.gguf")
    file.with_name(checksums.RECORD).unlink()
    damage(file)
    assert (provide_weights(load_preset(preset)).model, hub.requests) == (file, [])
    pull([preset])
    assert [method for method, _ in hub.requests] == asked
    assert file.read_bytes() == hub.files["a.gguf"]
    assert not checksums.unknown(file.parent, [file.name])


def test_without_the_hub_only_known_damage_fails_and_no_file_is_lost(store, hub, tmp_path):
    preset = store(GGUF_FILE)
    (file,) = tmp_path.rglob("a.gguf")
    hub.files.clear()
    flip(file)
    with pytest.raises(ModelError, match="Cannot download"):
        pull([preset])
    file.with_name(checksums.RECORD).write_text("{ cut sho")
    pull([preset])
    assert file.exists()


@pytest.mark.usefixtures("embedder")
def test_the_default_models_are_known_without_a_record(tmp_path):
    source = repository_folder(embeddings.REPOSITORY)
    folder = shutil.copytree(source, tmp_path / source.name, ignore=lambda *_: [checksums.RECORD])
    flip(folder / embeddings.FILES[0])
    assert checksums.damaged(folder, embeddings.FILES) == [embeddings.FILES[0]]
    tiny = load_preset("tiny").files
    assert list(checksums.SHIPPED[repository_folder(tiny.repository).name]) == weight_names(tiny)
