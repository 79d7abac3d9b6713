import numpy as np
import pytest

from agentd.errors import ModelError
from agentd.inference import embeddings, hub
from agentd.inference.embeddings import Embedder


def test_meanings_that_agree_are_closest():
    asked = Embedder().embed(["leave the game", "sound volume", "begin"])
    labels = Embedder().embed(["Quit", "Audio", "Start"])
    assert (asked @ labels.T).argmax(axis=1).tolist() == [0, 1, 2]


def test_any_text_gives_a_unit_row():
    embedder = Embedder()
    rows = embedder.embed(["", "\ud800", "\0", "設定", "[SEP]", "word " * 5000])
    assert rows.dtype == np.float32
    np.testing.assert_allclose(np.linalg.norm(rows, axis=1), np.ones(6), rtol=1e-5)
    assert embedder.embed([]).shape == (0, rows.shape[1])


def test_a_vector_depends_on_its_text_alone():
    embedder = Embedder()
    embedder.embed(["Options"])[:] = 0
    together = Embedder().embed(["A far longer text, with 12,345 things in it!", "Options"])
    np.testing.assert_array_equal(embedder.embed(["Options"])[0], together[1])


def test_damaged_files_are_named(tmp_path, monkeypatch):
    monkeypatch.setenv("AGENTD_CACHE", str(tmp_path))
    for name in embeddings.FILES:
        path = hub.repository_folder(embeddings.REPOSITORY) / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"junk")
    with pytest.raises(ModelError, match="agentd models pull"):
        Embedder()
