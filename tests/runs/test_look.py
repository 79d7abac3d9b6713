import json

import cv2
import numpy as np
import pytest

from agentd.perception.images import read_image, write_image
from tests.perception.pictures import blank, write
from tests.support.runs import agentd_here

CONFIG = """[window]
title = "Any"
[sensors]
red = { colour = "#ff0000", region = [0.5, 0, 1, 1] }
stir = { motion = [0, 0, 0.1, 0.1] }
[grids]
board = { region = [0, 0, 1, 1], columns = 2, rows = 1, states.flag = "#ff0000" }
"""


@pytest.fixture(autouse=True)
def _in_the_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_look_shows_a_configs_cells_and_sensors_on_a_picture(tmp_path):
    picture = np.full((100, 200, 3), 220, np.uint8)
    cv2.putText(picture, "7", (32, 68), cv2.FONT_HERSHEY_SIMPLEX, 1.6, (0, 0, 0), 3)
    picture[25:75, 125:175] = 0, 0, 255
    write_image(tmp_path / "in.png", picture)
    (tmp_path / "game.toml").write_text(CONFIG, encoding="utf-8")
    seen = json.loads(
        agentd_here("look", "in.png", "--game", "game.toml", "--json", "--save", "out.png").stdout
    )
    cells = [(mark["text"], mark["state"]) for mark in seen["marks"]]
    assert cells == [("board column 1 row 1", "7"), ("board column 2 row 1", "flag")]
    assert seen["sensors"]["red"] == {"value": 0.25, "box": [100, 0, 200, 100]}
    assert seen["sensors"]["stir"]["value"] is None
    assert tuple(read_image(tmp_path / "out.png")[90, 199]) == (0, 220, 255)


def test_look_says_why_a_number_is_unknown_and_the_config_settles_it(tmp_path):
    picture = blank(200, 60)
    write(picture, "48.200", 40, 15, 26)
    write_image(tmp_path / "in.png", picture)
    sensors = 'bare = { number = [0, 0, 1, 1] }\ntold = { number = [0, 0, 1, 1], decimal = "," }'
    (tmp_path / "game.toml").write_text(f'[window]\ntitle = "Any"\n[sensors]\n{sensors}', encoding="utf-8")
    command = "look", "in.png", "--game", "game.toml"
    seen = json.loads(agentd_here(*command, "--json").stdout)["sensors"]
    assert (seen["bare"]["value"], seen["told"]["value"]) == (None, 48_200)
    assert 'decimal = ","' in seen["bare"]["reason"]
    assert seen["bare"]["reason"] in agentd_here(*command).stdout
