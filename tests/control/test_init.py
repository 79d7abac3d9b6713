import json
import os
import pty
import re
import tomllib
from contextlib import closing
from pathlib import Path

import jsonschema
import pytest

import agentd as package
from agentd.cli import starter
from agentd.config.catalog import load_config
from agentd.errors import UsageError
from agentd.perception.windows import Match, WindowInfo, find_window, open_desktop
from tests.support.probe import Probe, until
from tests.support.runs import agentd, agentd_here

SCHEMA = Path(__file__).parents[2] / "docs" / "config.schema.json"
ODD_TITLE = 'Zoë\'s "Big" C:\\Quest 游戏'


@pytest.fixture(autouse=True)
def games(tmp_path, monkeypatch):
    monkeypatch.setenv("AGENTD_CONFIG", str(tmp_path))
    return tmp_path / "games"


@pytest.fixture(scope="module")
def desktop(screen):
    with closing(open_desktop()) as desktop, closing(Probe(f"{ODD_TITLE} 1.2.3")), closing(Probe("Notes")):
        until(lambda: len(desktop.windows()) == 2)
        yield desktop


def window(title, process="game.exe", window_class="SDL_app"):
    return WindowInfo(1, title, window_class, process, None)


def validate(text):
    jsonschema.validate(tomllib.loads(text), json.loads(SCHEMA.read_text(encoding="utf-8")))


def test_init_writes_a_config_that_finds_the_window(desktop, games):
    result = agentd_here("init", "quest", "--window", "big")
    assert result.returncode == 0
    assert "agentd look --game quest" in result.stdout
    assert load_config("quest").window.title == ODD_TITLE
    assert find_window(desktop, Match(ODD_TITLE))
    first_line = (games / "quest.toml").read_text(encoding="utf-8").partition("\n")[0]
    assert (games / first_line.removeprefix("#:schema ")).read_text(encoding="utf-8") == starter.schema_text()


def test_init_asks_in_a_terminal_and_only_lists_without_one(desktop, games):
    listing = agentd("init", input="1\n")
    assert listing.returncode == 2
    assert not games.exists()
    number = re.search(r"(\d)\. Notes", listing.stdout)[1]
    ours, theirs = pty.openpty()
    try:
        os.write(ours, f"7\nthe second\n{number}\n".encode())
        assert agentd("init", stdin=theirs).returncode == 0
    finally:
        os.close(ours)
        os.close(theirs)
    assert load_config("notes").window.title == "Notes"


def test_a_title_that_fits_nothing_lists_the_windows(desktop):
    result = agentd_here("init", "--window", "absent")
    assert result.returncode == 4
    assert "Notes" in result.stderr


@pytest.mark.parametrize(
    ("title", "lasting"),
    [
        ("Harbour Tycoon 13.4", "Harbour Tycoon"),
        ("Harbour Tycoon v0.6.3-beta2 (64-bit, DX11)", "Harbour Tycoon"),
        ("The Siege of Ember - 1.16.9", "The Siege of Ember"),
        ("Outpost 2100", "Outpost 2100"),
        ("Half-Moon 2: Episode One", "Half-Moon 2: Episode One"),
        ("Blocks* 1.20.1 - Singleplayer", "Blocks"),
        ("[60 FPS] Racer | Lap 2", "Racer"),
        ("Racer FPS: 59.9 Score: 1,200", "Racer"),
        ("Racer 1280x720 build 4411", "Racer"),
        ("Saved game 3 — Game", "Game"),
        ("V2 Rockets", "Rockets"),
        ("2048", "2048"),
    ],
)
def test_what_changes_is_dropped_from_the_title(title, lasting):
    assert starter.lasting_title(window(title)) == lasting


@pytest.mark.parametrize(
    "title", ["", "a\nb\x7f\x1b[0m", "{name} '''\"\"\"\\", "../../up", "CON", "😀 \u202e"]
)
def test_any_title_gives_a_valid_config_in_the_games_folder(games, title):
    path = starter.write_config(window(title), [window(title)], None, False)
    match = load_config(path.stem).window
    assert path.parent == games
    assert Match(match.title, match.window_class, match.process).fits(window(title))


def test_a_title_that_another_window_shares_is_narrowed():
    game, browser = window("Racer 1.0"), window("Racer wiki - Browser", "browser.exe")
    match = load_config(starter.write_config(game, [game, browser], None, False).stem).window
    assert (match.title, match.process) == ("Racer", "game.exe")


def test_nothing_is_overwritten_without_force():
    path = starter.write_config(window("Racer"), [], "Racer", False)
    path.write_text("mine")
    with pytest.raises(UsageError, match="--force"):
        starter.write_config(window("Racer"), [], "racer", False)
    assert path.read_text() == "mine"
    assert starter.write_config(window("Racer"), [], "racer", True) == path
    assert load_config("racer").window.title == "Racer"


@pytest.mark.parametrize("name", ["", "../up", "two words", "nul", "x" * 300])
def test_a_name_must_make_a_plain_file_name(name):
    with pytest.raises(UsageError, match="cannot be a game's name"):
        starter.write_config(window("Racer"), [], name, False)


def test_every_commented_setting_is_valid_once_used():
    path = starter.write_config(window("Racer"), [], None, False)
    text = re.sub(r"^# (?=[\[\] ]|\w+ = )", "", path.read_text(encoding="utf-8"), flags=re.MULTILINE)
    path.write_text(text, encoding="utf-8")
    assert len(load_config("racer").tasks["options"].steps) == 2
    validate(text)


def test_the_published_schema_is_current():
    """Renew it with: agentd schema > docs/config.schema.json"""
    assert json.loads(agentd_here("schema").stdout) == json.loads(SCHEMA.read_text(encoding="utf-8"))


def test_the_schema_accepts_the_shipped_configs_and_refuses_a_mistake():
    shipped = list(Path(package.__file__).with_name("configs").glob("*.toml"))
    assert shipped
    for path in shipped:
        validate(path.read_text(encoding="utf-8"))
    with pytest.raises(jsonschema.ValidationError, match="titel"):
        validate('[window]\ntitel = "Racer"')
