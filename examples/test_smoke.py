"""Smoke tests of sgt-mines: pytest examples --junitxml=results.xml"""

from pathlib import Path

import pytest

import agentd

pytestmark = pytest.mark.agentd("mines")


def test_a_flag_is_counted(agentd_game: agentd.Game) -> None:
    agentd_game.do("click board column 5 row 5")
    agentd_game.do("right-click board column 1 row 6")
    assert agentd_game.look().sensors["marked"] == 1


def test_a_game_can_be_saved(agentd_game: agentd.Game, tmp_path: Path) -> None:
    for step in ("click the Game menu", "click Save...", 'type "first.sav"', "wait 1 s", "press return"):
        agentd_game.do(step)
    agentd_game.do({"check": {"file": "~/first.sav"}})
    assert "9x9n10" in (tmp_path / "home" / "first.sav").read_text()
