"""Neither the recording nor the config is ever lost."""

import codecs

import numpy as np
import pytest

from agentd.config.catalog import find_config, load_config
from agentd.errors import AgentdError
from agentd.perception.images import write_image
from agentd.recording.saving import RecordedTask, save
from agentd.tomlfile import TomlFile

CONFIG = '# Me\n[window]\ntitle  = "Île"  # so\n\n[Tasks.old]\nsteps = "click A"\n\n[controls]\nback = "esc"'
TASK = {"steps": ['type "x"', {"intent": "click it-picture", "expect": {"all": [{"text": "Go"}]}}]}
PICTURES = {"it-picture": np.arange(192, dtype=np.uint8).reshape(8, 8, 3)}


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setenv("AGENTD_CONFIG", str(tmp_path / "user"))
    (path := tmp_path / "isle.toml").write_text(CONFIG, "utf-8")
    return path


def added(path, name="new", at_start=None):
    return save(RecordedTask(name, TASK, PICTURES), path, at_start or TomlFile.read(path))


@pytest.mark.parametrize(
    "data",
    [
        CONFIG.encode(),
        CONFIG.replace("\n", "\r\n").encode("utf-8-sig"),
        codecs.BOM_UTF16_BE + CONFIG.encode("utf-16-be"),
        CONFIG.replace("\n", "\r\n").encode("utf-16"),
    ],
)
def test_every_byte_of_the_config_is_kept(path, data):
    path.write_bytes(data)
    added(path)
    config, text = load_config(str(path)), TomlFile.read(path).text
    assert path.read_bytes().startswith(data)
    assert text.count("\r\n") in (0, text.count("\n"))
    assert list(config.tasks) == ["old", "new"]
    assert config.things["it-picture"].image == (str(path.with_name("isle-it-picture.png")),)
    assert 'image = ["isle-it-picture.png"]' in text


@pytest.mark.parametrize("ending", ["\r", "\r\r\n"])
def test_stray_carriage_returns_do_not_lose_the_recording(path, ending):
    path.write_bytes(CONFIG.replace("\n", ending).encode())
    added(path)
    assert list(load_config(str(path)).tasks) == ["old", "new"]


def test_tables_in_braces_are_added_to(path):
    path.write_text(
        'window.title = "A"  # kept\ntasks = { old = { steps = "click A" } }\nthings = { a = "b" }\n'
    )
    added(path)
    assert list(load_config(str(path)).tasks) == ["old", "new"]
    assert "# kept" in path.read_text()


def test_a_name_that_is_taken_gets_a_number(path):
    assert added(path, "OLD").name == "OLD-2"
    assert [len(task.steps) for task in load_config(str(path)).tasks.values()] == [1, 2]


@pytest.mark.parametrize("entry", ['[things]\nIt-Picture = "my gem"', '[things.it-picture]\nimage = "a.png"'])
def test_a_thing_that_was_named_meanwhile_is_kept(path, entry):
    write_image(path.with_name("a.png"), PICTURES["it-picture"])
    at_start = TomlFile.read(path)
    path.write_text(edited := f"{CONFIG}\n{entry}\n", "utf-8")
    steps = ['type "it-picture"', {"steps": ["drag it-picture to it-picture-2"], "repeat": 4}]
    pictures = {**PICTURES, "it-picture-2": PICTURES["it-picture"]}
    assert not save(RecordedTask("new", {"steps": steps}, pictures), path, at_start).obstacle
    config = load_config(str(path))
    assert path.read_text("utf-8").startswith(edited)
    assert list(config.things) == ["it-picture", "it-picture-3", "it-picture-2"]
    typing, group = config.tasks["new"].steps
    assert (str(typing), str(group.steps[0])) == ('type "it-picture"', "drag it-picture-3 to it-picture-2")


@pytest.mark.parametrize(
    ("mishap", "why"),
    [
        (lambda path: path.chmod(0o444), "read-only"),
        (lambda path: path.write_text("[window"), "not valid TOML"),
    ],
)
def test_a_copy_gets_the_task_if_the_config_cannot(path, mishap, why):
    at_start = TomlFile.read(path)
    mishap(path)
    before, saved = path.read_bytes(), added(path, at_start=at_start)
    assert path.read_bytes() == before
    assert why in saved.obstacle
    assert saved.path == path.with_name("isle-2.toml")
    assert list(load_config(str(saved.path)).tasks) == ["old", "new"]


def test_a_shipped_config_is_copied_to_the_users_folder(path):
    saved = added(shipped := find_config("fifteen"))
    assert saved.path == find_config("fifteen") != shipped
    assert list(load_config("fifteen").tasks) == [*load_config(str(shipped)).tasks, "new"]


def test_on_a_full_disk_the_task_is_printed(path, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("shutil.copymode", full)
    with pytest.raises(AgentdError, match=r"(?s)No space left.*\[tasks\.new\].*click it-picture"):
        added(path)
    assert path.read_text("utf-8") == CONFIG
    assert [file.name for file in path.parent.rglob("*") if file.is_file()] == ["isle.toml"]
