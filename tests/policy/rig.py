"""Lets the search play a tree of menus, on the fake screen."""

import json
from functools import partial
from types import SimpleNamespace

from agentd.agent.validator.model.assessor import Assessment
from agentd.run.outcome import Verdict
from tests.support.fake import play
from tests.support.fake.screens import row_of
from tests.support.menus import MENUS, Menus

_MOST_MOVES = 60


def screens_of(menus):
    """A chosen value's row is lit."""

    def leave(_game):
        del menus.path[max(1, len(menus.path) - 1) :]

    def screen():
        chosen, entries = menus.values.get(menus.path[-1]), menus.entries
        return {
            "buttons": {menus.label(name): lambda _, name=name: menus.click(name) for name in entries},
            "pixels": {row_of(row): (160, 104, 78) for row, name in enumerate(entries) if name == chosen},
            "keys": {"escape": leave},
        }

    return {"start": screen}


class Rig:
    """It is also the Validator's model, and agrees as soon as the planner believes that it is done."""

    earned = True

    def __init__(self, goal, menus=MENUS, model=None, forbidden=(), notes="", at=None):
        self.game = Menus(menus)
        self.game.path += [at] if at else []
        config = f'notes = {json.dumps(notes)}\ncontrols.back = "escape"'
        self._options = {"goal": goal, "config": config, "policy_model": model, "forbidden": forbidden}

    def play(self):
        screen = screens_of(self.game)["start"]
        screens = {"start": lambda: screen() | {"shown": partial(setattr, self, "_shown")}}
        self.run = play(screens, max_actions=_MOST_MOVES, validator=self, **self._options)
        assert "budget" not in self.run.reason, self.game.clicked
        self.moves = []
        for event in self.run.log:
            if event["event"] == "step":
                intent = event["intent"]
            elif event["event"] == "plan" and "purpose" in event:
                self.moves.append(SimpleNamespace(intent=intent, purpose=event["purpose"]))
        return self

    @property
    def planner(self):
        return self._shown.session.loop.policy._planner

    def assess(self, _goal, _seen):
        return Assessment(Verdict.of(self.planner.resting), 1.0, "as the planner believes")
