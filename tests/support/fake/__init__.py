"""Plays a scripted game in this process, in milliseconds. Only the screen, the input and the clock are fake.

run = play({"start": {"buttons": {"Play": "sea"}}, "sea": {"title": "Ahoy"}}, steps=["click Play"],
           done_when="Ahoy")
assert (run.outcome, run.inputs) == ("success", ["Play"])
"""

import tempfile
import tomllib
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from unittest import mock

import structlog

from agentd.actuation.executor import Executor
from agentd.agent.session.session import Session
from agentd.agent.session.wiring import Devices, Wiring
from agentd.errors import GameLostError
from agentd.grounding.localizer import Localizer
from agentd.run.events import Events
from agentd.run.outcome import Ending, Outcome
from agentd.run.records import RunRecord
from agentd.run.state import RunState
from tests.support.fake.clock import Thread, virtual_time
from tests.support.fake.devices import Backend, Camera, Process
from tests.support.fake.game import ScriptedGame
from tests.support.wiring import models_of, plan_of

ENDLESS_S = 1800


@dataclass
class Played:
    outcome: str
    reason: str
    cause: str | None
    shown: list[str]
    inputs: list[str]
    seconds: float
    log: list[dict]
    game: ScriptedGame
    session: Session
    localizer: Localizer

    def events(self, name):
        return [event for event in self.log if event["event"] == name]

    @property
    def failed_step(self):
        current = self.session.loop.policy.current
        return current[0] if current else None

    @property
    def rungs(self):
        return [event["rung"] for event in self.events("ladder")]


def play(
    screens,
    *,
    config="",
    forbidden=(),
    max_actions=None,
    max_seconds=None,
    dry_run=False,
    launched=False,
    policy_model=None,
    validator=None,
    caller=None,
    task="",
    **fields,
):
    """The first screen is `start`. Without a task it is free play.

    `fields` are the task's, such as `goal`, `steps` and `done_when`, which may be bare words. `task` and
    `config` hold more, as TOML. `forbidden` is `never_click`. A `launched` game may still be starting.
    A `caller` says what to do, in place of the task. In place of screens, a function may make the game.
    """
    if isinstance(fields.get("done_when"), str):
        fields["done_when"] = {"text": fields["done_when"]}
    fields = tomllib.loads(task) | {name: value for name, value in fields.items() if value is not None}
    tables = {"window": {"title": "Tidewatch"}, "safety": {"never_click": list(forbidden)}}
    tables |= tomllib.loads(config) | {"tasks": {"it": fields} if fields else {}}
    if caller and not fields:
        tables["tasks"] = {"it": {"goal": "Do what the script says"}}
    plan = plan_of(tables, max_seconds=max_seconds, max_actions=max_actions, dry_run=dry_run, caller=caller)
    if caller:
        caller.config = plan.config
    thread = Thread()
    models = models_of(plan, policy_model, validator, thread.cancel)
    with ExitStack() as stack:
        loop = stack.enter_context(virtual_time())
        return loop.run_until_complete(_play(stack, plan, screens, models, launched, thread))


async def _play(stack, plan, screens, models, launched, thread):
    log, state = [], RunState()
    stack.callback(partial(structlog.configure, **structlog.get_config()))
    stack.enter_context(Events().heard_by(log.append))
    stack.enter_context(mock.patch("agentd.actuation.held.Releaser"))  # it would start a process
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    record = stack.enter_context(closing(RunRecord(folder, plan.game, 0)))
    game = screens(state) if callable(screens) else ScriptedGame(screens, state)
    game.go("start")
    game.later(ENDLESS_S, lambda _: state.stop("It went on for ever."))
    process, camera = Process(game, launched), Camera(game)
    open_executor = partial(Executor, Backend(game), hold_ms=plan.config.input.hold_ms)
    devices = Devices(camera, camera.open, open_executor, Thread(), thread)
    session = game.session = Wiring(plan, state, process, models, devices, record, lambda *_: None).session()
    try:
        ending = await session.play()
    except GameLostError as error:
        ending = Ending(Outcome.GAME_LOST, str(error))
    for event in log:  # shown when a test fails
        print({name: value for name, value in event.items() if name not in ("before", "after", "level")})
    assert game.now < ENDLESS_S, game.inputs
    assert not game.down
    return Played(
        *vars(ending).values(), game.shown, game.inputs, game.now, log, game, session, models.localizer
    )
