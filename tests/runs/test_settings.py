"""`set A to B` on drawn controls, in a real window."""

import json

from tests.support.runs import GAME, Run


def test_each_kind_of_control_gets_its_value(tmp_path):
    values = {"Swell": "30%", "Crew": 25, "Sails": 5, "Captain": "Ada", "Ship": "Tern", "Fog": "on"}
    steps = json.dumps([f"set {name} to {value}" for name, value in values.items()])
    task = f'steps = {steps}\ndone_when = {{ checked = "Fog" }}'
    run = Run(tmp_path, task, game=["--still"], program=GAME.with_name("panel.py"))
    assert run.play() == 0
    (kept,) = run.received("settings")
    assert {name: kept[name] for name in values} == values | {"Swell": 0.3, "Fog": True}
