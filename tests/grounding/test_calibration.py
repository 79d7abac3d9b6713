import re

import pytest

from agentd.errors import UsageError
from agentd.grounding.calibration import calibrated, save_preference
from agentd.grounding.localizer import Localizer
from agentd.inference.presets import load_preset
from tests.grounding.models import Abstainer
from tests.grounding.screens import menu


@pytest.fixture(autouse=True)
def _config(tmp_path, monkeypatch):
    monkeypatch.setenv("AGENTD_CONFIG", str(tmp_path / "config"))


def preset_file(folder, text):
    folder.mkdir(exist_ok=True)
    (folder / "mine.toml").write_text(f'format = 1\nbase = "tiny"\n{text}')
    return load_preset(str(folder / "mine.toml"))


def test_the_localizer_starts_from_the_saved_result(embedder):
    model = Abstainer()
    path = save_preference(model.preset, {"marks": 0.5, "grid": 0.9}, {"shortlist": 2, "frames": 200})
    assert [*path.parent.iterdir()] == [path]
    localizer = Localizer(model, embedder)
    assert localizer.arbiter.order("menu") == ["grid", "marks"]
    localizer.locate("Play", menu("Play", "Help", "Options", "Quit"), path="marks")
    assert model.questions[0].grammar.count("|") == 2


def test_two_presets_of_one_name_have_their_own(tmp_path):
    one, other = (preset_file(tmp_path / name, '[files]\nmodel = "m.gguf"') for name in "ab")
    save_preference(one, {"refine": 0.7}, {"vote_weight": 3})
    assert (calibrated(one).preference, calibrated(one).vote_weight) == ({"refine": 0.7}, 3)
    assert calibrated(other) == other


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (b'{"format": 1, "pref', "damaged"),
        (b"[]", "damaged"),
        (b"\xff\xff", "UTF-8"),
        (b"\xff\x00", "damaged"),  # a letter, in UTF-16
        (b'{"format": 2}', "newer"),
        (b'{"format": 1, "preference": {"marks": 7}}', "not valid"),
        (b'{"format": 1, "preference": {}, "shortlist": 0}', "not valid"),
    ],
)
def test_a_bad_file_is_named(content, complaint):
    path = save_preference(load_preset("tiny"), {"marks": 0.9}, {})
    path.write_bytes(content)
    with pytest.raises(UsageError, match=f"{re.escape(str(path))}.*{complaint}"):
        calibrated(load_preset("tiny"))


@pytest.mark.parametrize("line", ["gird = 0.5", "grid = 1.5", "grid = nan"])
def test_a_preset_with_a_bad_preference_is_refused(tmp_path, line):
    with pytest.raises(UsageError, match="preference"):
        preset_file(tmp_path, f"[preference]\n{line}")
