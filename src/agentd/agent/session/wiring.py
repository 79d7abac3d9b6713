"""The one place where the parts of a run get their collaborators."""

import concurrent.futures
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, replace
from functools import partial

from agentd.actuation.executor import Executor
from agentd.actuation.guard import Guard
from agentd.agent.conditions.evaluator import ConditionEvaluator
from agentd.agent.conditions.files import WrittenFiles
from agentd.agent.loop import Loop
from agentd.agent.models.thread import ModelThread
from agentd.agent.observer import Observer
from agentd.agent.policy.asking import Briefing
from agentd.agent.policy.called.calls import Caller
from agentd.agent.policy.called.policy import CalledPolicy
from agentd.agent.policy.called.watching import Watcher
from agentd.agent.policy.decisions import Policy
from agentd.agent.policy.freeplay import FreePlayPolicy
from agentd.agent.policy.menus.subgoals import outcomes
from agentd.agent.policy.playing import SteeringMoves, noted_steering
from agentd.agent.policy.scripted.backing_out import BackOut
from agentd.agent.policy.scripted.cursor import StepCursor
from agentd.agent.policy.scripted.policy import ScriptedPolicy
from agentd.agent.policy.scripted.rounds import Rounds
from agentd.agent.policy.search.planner import Planner
from agentd.agent.policy.search.policy import MAX_ACTIONS, SearchPolicy
from agentd.agent.recovery.ladder import Ladder
from agentd.agent.recovery.recovery import Recovery
from agentd.agent.recovery.rungs import Rungs
from agentd.agent.session.goals import OpenEnded, endless_steering
from agentd.agent.session.plan import Plan
from agentd.agent.session.session import Job, Session
from agentd.agent.step.aiming import Aimer
from agentd.agent.step.covers import Covers
from agentd.agent.step.deciding import BranchDecider
from agentd.agent.step.interrupts import Interrupts, due_interrupt
from agentd.agent.step.places import ConfiguredTargets
from agentd.agent.step.runner import StepRunner
from agentd.agent.step.scoring import ArbiterFeedback
from agentd.agent.step.sending import Sender
from agentd.agent.step.steering.menus import MenuWatch
from agentd.agent.step.steering.naming import Namer, words_for
from agentd.agent.step.steering.steerer import Steerer
from agentd.agent.step.stepper import Stepper
from agentd.agent.step.view import SettledView
from agentd.agent.tick.gate import Gate
from agentd.agent.tick.helm import Helm
from agentd.agent.tick.live import LiveConditions
from agentd.agent.tick.lookout import ScreenLookout
from agentd.agent.tick.readings import Progress, Readings
from agentd.agent.tick.reflexes import BackgroundActions, HeldKeys, Reflexes
from agentd.agent.tick.stopping import StopMonitor
from agentd.agent.tick.tick import OpenCapture, Tick
from agentd.agent.tick.window import WindowMonitor
from agentd.agent.validator.by_model import ByModel
from agentd.agent.validator.model.assessor import ModelValidator
from agentd.agent.validator.proof import History
from agentd.agent.validator.validator import Validator
from agentd.agent.verification.verifier import Verifier
from agentd.config.realtime import Interrupt
from agentd.config.tasks import Task
from agentd.config.things import ME
from agentd.control.takeover import MouseWatch
from agentd.game import processes
from agentd.game.lifecycle import Game
from agentd.grounding.localizer import Localizer
from agentd.inference.embeddings import Embedder
from agentd.inference.model import Model
from agentd.perception.geometry import Box
from agentd.perception.observation import Frame, Mark, Observation
from agentd.perception.perceiver import Perceiver
from agentd.run.outcome import Ending
from agentd.run.records import RunRecord
from agentd.run.state import RunState

_START_UP_S = 15.0
"""How long a game that was just started may show splash screens."""


@dataclass(frozen=True)
class RunModels:
    localizer: Localizer
    policy: Model
    validator: ModelValidator | None
    """Only for a goal without a `done_when`."""
    embedder: Embedder
    cancel: Callable[[], None]
    """Ends every call under way."""


@dataclass(frozen=True)
class Devices:
    """How a run sees the game and sends input to it. The tests have fakes for these."""

    perceiver: Perceiver
    open_capture: OpenCapture
    open_executor: Callable[[Guard], Executor]
    perception_thread: concurrent.futures.Executor
    model_thread: concurrent.futures.Executor


class Wiring:
    def __init__(
        self,
        plan: Plan,
        state: RunState,
        game: Game,
        models: RunModels,
        devices: Devices,
        record: RunRecord,
        report_tick: Callable[[Frame, float], None],
    ) -> None:
        self.plan, self.config, self.state, self.game = plan, plan.config, state, game
        self.models, self.devices, self.record = models, devices, record
        self.ready_by = game.launched_at + _START_UP_S if game.launched_at else 0
        self._wire_perception()
        self._wire_input()
        self._wire_tick(report_tick)
        self._wire_steps()

    def session(self) -> Session:
        jobs: list[Job] = [partial(self.tick.run_forever, self.devices.open_capture)]
        jobs += [self.stop.until_it_holds] if self.stop else []
        jobs += [partial(self.lookout.watch_held_keys, self.executor)] if self.lookout else []
        jobs += [self.live.refresh_forever, self.live.size_templates_forever, self.readings.read_forever]
        interrupts = Interrupts(self.interrupts, self.observer, self.evaluator, self._take_interrupt)
        return Session(
            self.plan,
            self.state,
            self.observer,
            self.tick,
            self._loop(self.plan.task, interrupts),
            jobs,
            self.background,
            self.readings,
            self.models.localizer.arbiter,
            self.models.cancel,
        )

    def _wire_perception(self) -> None:
        plan, config, perceiver = self.plan, self.config, self.devices.perceiver
        conditions = [condition for _, condition in (*plan.task.conditions(), *config.conditions())]
        self.files = WrittenFiles(conditions, processes.environment(plan.launch), plan.likely_folders())
        self.evaluator = ConditionEvaluator(config.sensors, self.files, perceiver.read_line, config.grids)
        self.targets = ConfiguredTargets(config.grids, self.evaluator, perceiver, config.things)
        self.history = History(plan.task.judged_conditions(), self.evaluator)
        self.histories = [self.history]
        """The run's, and that of a caller's latest goal."""
        self.interrupts = () if plan.dry_run else config.interrupts
        self.observer = Observer(
            perceiver,
            self.state,
            self.devices.perception_thread,
            [self._areas_to_read_in_full],
            self._after_reading,
            partial(due_interrupt, self.interrupts, self.evaluator) if self.interrupts else None,
        )

    def _wire_input(self) -> None:
        config, window, entries = self.config, self.game.window, self.config.safety.never_confirm
        self.lookout = (
            ScreenLookout(entries, self.observer, self.evaluator, window.desktop) if entries else None
        )
        self.guard = Guard(
            window, config.safety.never_click, config.input.reserved, self.lookout, config.back_keys
        )
        executor = self.executor = self.devices.open_executor(self.guard)
        is_dry = self.plan.dry_run
        self.state.on_change(
            lambda running: executor.resume() if running and not is_dry else executor.suspend()
        )
        self.background = BackgroundActions(executor)
        self.held_keys = HeldKeys(config, self.background, self.state)

    def _wire_tick(self, report: Callable[[Frame, float], None]) -> None:
        plan, config, observer, evaluator = self.plan, self.config, self.observer, self.evaluator
        reflexes, stop_when = ((), None) if plan.dry_run else (config.reflexes, plan.task.stop_when)
        live = self.live = LiveConditions(
            observer, evaluator, filter(None, (*(r.when for r in reflexes), stop_when))
        )
        popups = [interrupt.when for interrupt in config.interrupts]
        self.stop = StopMonitor(stop_when, live, evaluator, observer, popups) if stop_when else None
        self.gate = Gate(observer, self.stop, self.files, self.ready_by)
        self.readings = Readings(observer, evaluator, live, Progress(plan.task.progress))
        me = words_for(ME, config.things) if ME in config.things else None
        self.helm = Helm(config, me, self.background, observer, self.state, self.stop, self.guard.refusal)
        has_a_user = not (plan.headless or plan.dry_run)
        self.tick = Tick(
            self.state,
            observer,
            WindowMonitor(self.game, observer, self.state, keep_in_front=plan.headless),
            self.executor,
            evaluator.pixel_sensors,
            Reflexes(reflexes, config, live, self.background, observer, self.state),
            self.held_keys,
            self.helm,
            self.stop,
            MouseWatch(self.game.window.desktop, self.executor, self.state) if has_a_user else None,
            report,
        )

    def _wire_steps(self) -> None:
        observer, localizer, desktop = self.observer, self.models.localizer, self.game.window.desktop
        self.model_thread = ModelThread(observer, self.devices.model_thread, self.models.cancel)
        self.aimer = Aimer(observer, localizer, self.executor, desktop, self.targets, self.model_thread)
        self.verifier = Verifier(observer, self.evaluator)
        sender = Sender(self.config, self.executor, observer, self.gate)
        self.stepper = Stepper(observer, self.aimer, self.guard, self.gate, sender, self.verifier)
        judges = self.evaluator.pixel_sensors.template, localizer.sight
        namer = Namer(self.config.things, self.helm, observer, self.aimer, self.model_thread, *judges)
        self.steerer = Steerer(observer, self.helm, namer, self.evaluator, self.live, self.gate, MenuWatch())
        self.feedback = ArbiterFeedback(localizer.arbiter, self.aimer)
        self.covers = Covers(observer)

    def _loop(self, task: Task, interrupts: Interrupts, interrupting: int | None = None) -> Loop:
        observer, model, ladder = self.observer, self.models.validator, Ladder()
        by_model = ByModel(self.plan.goal, model, observer, self.model_thread) if model else None
        wishes = outcomes(task.goal or "")
        validator = Validator(task, observer, self.evaluator, self.history, self.gate, by_model, wishes)
        runner = StepRunner(
            observer,
            self.aimer,
            self.stepper,
            partial(self.steerer.carry_out, endless_steering(task), task.done_when),
            self.verifier,
            validator,
            BranchDecider(observer, self.evaluator),
            interrupts,
            self.held_keys,
            self.feedback,
            self.record,
        )
        view = SettledView(observer, self.stepper, self.aimer, interrupts, self.covers, self.ready_by)
        if task.steps:
            policy = self._scripted(task, runner, ladder, interrupting)
        elif self.plan.caller:
            policy = self._called(self.plan.caller, validator, runner, view, ladder)
        else:
            policy = self._planning(view, ladder)
        rungs = Rungs(runner, self.aimer, observer, task.strict)
        recovery = Recovery(
            policy, ladder, rungs, runner, observer, self.held_keys, self.readings.progress, self.covers
        )
        return Loop(observer, view, policy, runner, validator, recovery)

    def _scripted(self, task: Task, runner: StepRunner, ladder: Ladder, interrupting: int | None) -> Policy:
        observer, cursor, has_back = (
            self.observer,
            StepCursor(task, interrupting),
            "back" in self.config.controls,
        )
        rounds = Rounds(cursor, runner, observer, self.readings, task.stall_s)
        back_out = BackOut(
            cursor, rounds, ladder, runner, self.stepper, self.verifier, self.aimer, observer, has_back
        )
        ready_by = self.ready_by if interrupting is None else 0
        parts = task, cursor, rounds, back_out, ladder, observer, self.held_keys, self.covers
        return ScriptedPolicy(*parts, self.config.grounding, ready_by, self.plan.dry_run)

    def _planning(self, view: SettledView, ladder: Ladder) -> Policy:
        plan, config, thread = self.plan, self.config, self.model_thread
        briefing = Briefing(plan.goal, config.notes, list(config.controls), lambda: self.readings.values)
        knowledge = briefing, self.models.policy, self.models.embedder, self._forbids
        if isinstance(plan.task, OpenEnded):
            steering = SteeringMoves(self.helm, self.steerer.menus, noted_steering(config.notes))
            return FreePlayPolicy(
                *knowledge,
                self.observer,
                view.look,
                steering,
                thread,
                ladder,
                config.grounding,
                plan.max_actions,
            )
        game, judge = config.window.title or config.window.process or plan.game, self.models.validator
        is_judged = plan.task.done_when is not None or (judge is not None and judge.earned)
        new_planner = partial(Planner, *knowledge, game=game, may_guess=is_judged)
        budget = plan.max_actions or MAX_ACTIONS
        return SearchPolicy(
            plan.task,
            new_planner,
            self.observer,
            view,
            thread,
            ladder,
            config.grounding,
            budget,
            plan.dry_run,
        )

    def _called(
        self, caller: Caller, validator: Validator, runner: StepRunner, view: SettledView, ladder: Ladder
    ) -> Policy:
        plan = self.plan
        return CalledPolicy(
            plan.task,
            caller,
            self._admit,
            partial(self._scripted, runner=runner, ladder=ladder, interrupting=None),
            partial(self._goal_loop, view.interrupts),
            Watcher(self.observer, view, runner, self.evaluator),
            validator,
            runner,
            ladder,
            self.observer,
            self.held_keys,
            self.state,
            self.record.folder,
            plan.max_actions,
            plan.dry_run,
        )

    async def _admit(self, task: Task) -> None:
        """Does for a caller's step or goal what the start of the run did for its task."""
        self.record.keep_private(replace(self.plan, task=task).typed_texts())
        await self.observer.run(partial(self.files.watch, [condition for _, condition in task.conditions()]))
        await self.observer.run(partial(self.history.follow, task.judged_conditions()))

    async def _goal_loop(self, interrupts: Interrupts, task: Task, max_actions: int | None) -> Loop:
        """Wired like a run that has this goal, and that starts on the screen as it is now."""
        if (model := self.models.validator) and not (task.steps or task.done_when or self.plan.dry_run):
            await self.model_thread.run(model.prepare)
        goal = copy(self)
        goal.plan = replace(self.plan, task=task, max_actions=max_actions, caller=None)
        goal.history = History(task.judged_conditions(), self.evaluator)
        if self.observer.has_acted:
            await self.stepper.clear_view()
            await self.observer.run(partial(goal.history.note, await self.observer.look(), False))
        self.histories[1:] = [goal.history]
        return goal._loop(task, interrupts)

    async def _take_interrupt(self, interrupt: Interrupt, number: int) -> Ending:
        """Its steps run in a loop of their own, which no other interrupt can break into."""
        none = Interrupts((), self.observer, self.evaluator, self._take_interrupt)
        with self.held_keys.lifted():
            return await self._loop(Task(steps=interrupt.steps, strict=True), none, number).play()

    def _areas_to_read_in_full(self, frame: Frame) -> list[Box]:
        safety = self.config.safety
        warned_of = [
            box for entry in safety.never_confirm for box in self.evaluator.worded_areas(entry)(frame)
        ]
        pointed_at = self.aimer.under_the_pointer(frame) if safety.never_click else []
        return [*warned_of, *self.evaluator.areas_to_read_in_full(frame), *pointed_at]

    def _after_reading(self, seen: Observation) -> Observation:
        seen = self.targets.with_cells(seen)
        if self.lookout:
            self.lookout.see(seen)
        for history in self.histories:
            history.note(seen, self.observer.has_acted)
        return seen

    def _forbids(self, mark: Mark) -> bool:
        seen = self.observer.observation
        return (
            seen is not None and self.guard.forbids(self.aimer.names.apply(seen), mark.box.centre) is not None
        )
