"""Opens what a run needs from outside: models, game and devices. Their clean-up goes on the stack."""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing

import structlog

from agentd.actuation.backends import open_backend
from agentd.actuation.executor import Executor
from agentd.actuation.releaser import Releaser
from agentd.agent.models.roles import Roles
from agentd.agent.session.goals import OpenEnded
from agentd.agent.session.plan import Plan
from agentd.agent.session.session import Session
from agentd.agent.session.wiring import Devices, RunModels, Wiring
from agentd.agent.validator.model.assessor import ModelValidator
from agentd.control.awake import display_awake
from agentd.game.lifecycle import Game
from agentd.grounding.arbiter import Arbiter
from agentd.grounding.localizer import Localizer
from agentd.grounding.sight.sight import Sight
from agentd.inference import embeddings
from agentd.inference.embeddings import Embedder
from agentd.inference.process import drop_spare_worker
from agentd.inference.recognisers import recogniser_file
from agentd.perception.capture import FrameSource
from agentd.perception.observation import Frame
from agentd.perception.perceiver import FreshReader, Perceiver
from agentd.perception.windows import Desktop
from agentd.run.records import GAME_LOG, RunRecord
from agentd.run.state import RunState

log = structlog.get_logger()

_WAIT_POLL_S = 0.25


def game_of(stack: ExitStack, plan: Plan, desktop: Desktop) -> Game:
    """Not yet started or attached."""
    window = plan.config.window.model_copy(update={"size": None}) if plan.dry_run else plan.config.window
    game = Game(desktop, window, plan.launch)
    stack.callback(game.close, end_game=plan.headless)
    return game


def open_session(
    stack: ExitStack,
    plan: Plan,
    state: RunState,
    game: Game,
    roles: Roles,
    record: RunRecord,
    report_tick: Callable[[Frame, float], None],
) -> Session:
    """A download comes before the game, so that a failed one leaves no game behind. Loads go side by side."""
    if not plan.wait:
        game.check_available()
    recogniser = recogniser_file(plan.config.language)
    perception, model_thread = _thread(stack, "perception"), _thread(stack, "models")
    loading, releaser = perception.submit(Perceiver, recogniser), model_thread.submit(Releaser)
    stack.callback(releaser.add_done_callback, _close)
    if not (plan.wait or recogniser) and roles.is_at_hand and embeddings.is_here():
        game.start(record.folder / GAME_LOG)
    models, perceiver = _open_models(stack, plan, roles, FreshReader(recogniser)), loading.result()
    if plan.wait:
        log.info("waiting", reason=f"a window with {plan.config.window}")
        while not game.is_open():
            time.sleep(_WAIT_POLL_S)
    game.open(record.folder / GAME_LOG)
    if not plan.headless:
        stack.enter_context(display_awake())
    devices = Devices(
        perceiver,
        lambda deliver, may_rest: FrameSource(game.window, deliver, deliver, may_rest=may_rest),
        lambda guard: stack.enter_context(
            closing(Executor(open_backend(), guard, plan.config.input.hold_ms, releaser.result()))
        ),
        perception,
        model_thread,
    )
    return Wiring(plan, state, game, models, devices, record, report_tick).session()


def _open_models(stack: ExitStack, plan: Plan, roles: Roles, read: FreshReader) -> RunModels:
    roles.open(stack)
    drop_spare_worker()  # a server's model has no use for it
    task, validator = plan.task, None
    if plan.caller or not (task.steps or task.done_when or isinstance(task, OpenEnded)):
        validator = ModelValidator(roles.validator)
        if not (plan.dry_run or plan.caller):  # a caller may never name a goal
            validator.prepare()  # its first use calibrates it
    arbiter, embedder = Arbiter.for_preset(roles.localizer.preset), Embedder()
    localizer = Localizer(
        roles.localizer,
        embedder,
        arbiter,
        independent_model=roles.independent,
        read=read,
        cache=True,
        sight=stack.enter_context(closing(Sight())),
    )
    return RunModels(localizer, roles.policy, validator, embedder, roles.cancel)


def _close(releaser: Future[Releaser]) -> None:
    if not (releaser.cancelled() or releaser.exception()):
        releaser.result().close()


def _thread(stack: ExitStack, name: str) -> ThreadPoolExecutor:
    thread = ThreadPoolExecutor(1, name)
    stack.callback(thread.shutdown, wait=False, cancel_futures=True)
    return thread
