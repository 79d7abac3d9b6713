import json

import cv2
from typer.testing import CliRunner

from agentd.bench.marking import tabulate_marking
from agentd.cli.bench import app
from agentd.perception.geometry import Box
from tests.perception.pictures import blank, button, panel


def test_the_methods_are_counted_by_kind_and_game(tmp_path):
    image = blank()
    play, icon = button(image, "Play", Box(40, 40, 200, 80)), panel(image, Box(300, 40, 332, 72))
    cv2.circle(image, icon.centre, 9, (0, 200, 250), cv2.FILLED)
    cv2.imwrite(str(tmp_path / "menu.png"), image)
    targets = [("text", play), ("icon", icon), ("icon", Box(40, 200, 70, 230)), ("absent", None)]
    common = {"image": "menu.png", "game": "drawn", "scene": "menu", "target": "it"}
    lines = [json.dumps(common | {"kind": kind, "box": box}) for kind, box in targets]
    (tmp_path / "labels.jsonl").write_text("\n".join(lines))
    results = json.loads(CliRunner().invoke(app, ["perception", str(tmp_path), "--json"]).stdout)
    marked = {
        name: method["by_game"]["drawn"]["icon"]["marked"] for name, method in results["methods"].items()
    }
    assert marked == {"ocr": 0, "contours": 1, "detector": 1, "both": 1}
    assert results["methods"]["ocr"]["by_kind"] == {
        "icon": {"marked": 0, "total": 2},
        "text": {"marked": 1, "total": 1},
    }
    assert "drawn: icon" in tabulate_marking(results)
