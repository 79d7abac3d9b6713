"""Whose words may start the download of the image-text model."""

from functools import partial

import pytest

from agentd.errors import ModelError
from agentd.grounding.localizer import Localizer
from agentd.grounding.sight.sight import Sight
from agentd.inference.imagetext import files
from agentd.perception.geometry import Box
from agentd.perception.observation import Kind, Looks, Mark
from tests.support import wiring
from tests.support.fake import play, screens


@pytest.mark.parametrize(
    ("task", "is_here", "loads"),
    [
        ({"goal": "open the settings"}, False, False),
        ({"goal": "open the settings"}, True, True),
        ({"goal": "click the wooden bridge, then open the settings"}, False, True),
        ({"steps": ["click the wooden bridge"]}, False, True),
    ],
)
def test_only_the_users_own_description_fetches_it(monkeypatch, task, is_here, loads):
    asked = []

    def load():
        asked.append(True)
        raise ModelError("There is no network.")

    def lay_out(screen):
        return [
            Mark(0, Box(200, 100, 210, 110), "", Kind.ICON, state="on", looks=Looks((("gear", 0.6),)))
        ], {}

    monkeypatch.delenv("AGENTD_SIGHT")
    monkeypatch.setattr(files, "is_here", lambda: is_here)
    monkeypatch.setattr(wiring, "Localizer", partial(Localizer, sight=Sight(load)))
    monkeypatch.setattr(screens, "_lay_out", lay_out)
    assert play({"start": {}}, **task).events("step")
    assert bool(asked) == loads
