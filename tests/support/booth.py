"""The toll booth's window, for tests that run agentd's tick and executor in their own process."""

import asyncio
import itertools
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

from agentd.actuation.backends import open_backend
from agentd.actuation.executor import Executor
from agentd.agent.session.wiring import Devices, Wiring
from agentd.config.conditions import Sensor
from agentd.config.game import Window
from agentd.game.lifecycle import Game
from agentd.perception.capture import FrameSource
from agentd.perception.perceiver import Perceiver
from agentd.perception.windows import open_desktop
from agentd.run.state import RunState
from tests.support.runs import GAME, Run, wait_until
from tests.support.wiring import models_of, plan_of

TOLL = GAME.with_name("toll.py")
LAMP = Sensor(colour="#ff0000", region=(0, 0, 0.04, 0.08))


class Booth(ExitStack):
    def start(self, folder):
        self.run = self.enter_context(Run(folder, "", program=TOLL)).start_game()
        self.desktop = self.enter_context(closing(open_desktop()))
        self.game = Game(self.desktop, Window(title="Lantern Isle"), None)
        wait_until(self.game.is_open)
        self.game.open(folder / "game.log")
        self.callback(self.game.close, end_game=False)
        self.perceiver, self.orders = Perceiver(), itertools.count()
        return self

    def wire(self, stack, **tables):
        """All the parts of a run with this config, none of them started."""
        plan = plan_of({"window": {"title": "Lantern Isle"}, **tables}, headless=True)
        devices = Devices(
            self.perceiver,
            lambda deliver, may_rest: FrameSource(self.game.window, deliver, deliver, may_rest=may_rest),
            lambda guard: stack.enter_context(
                closing(Executor(open_backend(), guard, plan.config.input.hold_ms))
            ),
            stack.enter_context(ThreadPoolExecutor(1)),
            None,
        )
        return Wiring(plan, RunState(), self.game, models_of(plan), devices, None, lambda *_: None)

    async def tell(self, mode, passed=0):
        text = f"{mode} {passed} {next(self.orders)}"
        (self.run.folder / "mode").write_text(text, encoding="utf-8")
        await asyncio.to_thread(wait_until, lambda: text in [e["text"] for e in self.run.received("told")])
