"""Open-ended play: no goal, so no success. It goes on until it is stopped or out of budget."""

from collections import deque
from collections.abc import Awaitable, Callable, Collection
from functools import partial

from agentd.actuation.hazards import is_hazard
from agentd.agent.models.thread import ModelThread, StaleError
from agentd.agent.observer import Observer
from agentd.agent.policy.asking import Asker, Briefing
from agentd.agent.policy.decisions import Decision, Stop
from agentd.agent.policy.menus import ways
from agentd.agent.policy.menus.keys import keys_to_try
from agentd.agent.policy.menus.labels import Places, leads_into_play
from agentd.agent.policy.menus.prompts import prompt_of
from agentd.agent.policy.menus.relevance import Relevance, leads_to_settings, starts_play, terms
from agentd.agent.policy.menus.rows import is_setting
from agentd.agent.policy.menus.subgoals import wishes
from agentd.agent.policy.moves import Describer, Move, Purpose, request_for
from agentd.agent.policy.playing import SteeringMoves
from agentd.agent.recovery.ladder import Ladder, Rung
from agentd.agent.step.runner import Result
from agentd.agent.step.stepper import StepResult
from agentd.config.game import Grounding
from agentd.config.intents import Intent, Verb
from agentd.grounding.ranking.ranker import Ranker
from agentd.inference.embeddings import Embedder
from agentd.inference.model import Model
from agentd.perception.observation import Mark, Observation, Scene
from agentd.perception.words import has_phrase
from agentd.run.outcome import Outcome, Verdict

_RECENT = 24
_HOLD_S = 1.0
_WAIT_S = 1.0
_KEY = 0.4
_KEY_IN_MENU = 0.1
_WAIT = 0.12
_MENTIONED = 0.4
_LEADS_ON = 0.35
_LEADS_OUT = 0.15
_REPEAT_COST = 0.06
_FAILED_STEERING = 12
"""As so many repeats. It is then tried again once the other moves have had their turns."""
_LONGEST_LABEL = 5


class FreePlayPolicy:
    needs_a_settled_screen = False
    """It asks for one itself, since a game that is being steered never settles."""
    current = None
    aim = aftermath = ""

    def __init__(
        self,
        briefing: Briefing,
        model: Model,
        embedder: Embedder,
        forbids: Callable[[Mark], bool],
        observer: Observer,
        settled: Callable[[], Awaitable[Observation | None]],
        steering: SteeringMoves,
        model_thread: ModelThread,
        ladder: Ladder,
        risks: Grounding,
        max_actions: int | None,
    ) -> None:
        self._briefing, self._forbids, self._wishes = briefing, forbids, wishes(briefing.notes)
        self._observer, self._model_thread, self._ladder = observer, model_thread, ladder
        self._risks, self._max_actions = risks, max_actions
        self._asker, self._relevance = Asker(model, briefing), Relevance(embedder)
        self._describer, self._places = Describer(Ranker(embedder)), Places(embedder)
        self._recent: deque[Intent] = deque(maxlen=_RECENT)
        self._settled, self._steering = settled, steering
        self._is_steering_well = False
        steering.helm.is_watching = self._asker.decides and bool(briefing.notes.strip())
        self.steps_taken = 0

    async def decide(self, seen: Observation | None) -> Decision:
        if self._max_actions is not None and self.steps_taken >= self._max_actions:
            return Stop(Outcome.FAILED, f"The budget of {self._max_actions} actions ran out.")
        seen = await self._look()
        try:
            move = await self._model_thread.about(seen, partial(self._propose, seen, self._steering.on(seen)))
        except StaleError:
            return await self.decide(None)
        self.steps_taken += 1
        return request_for(move, self.steps_taken, self._risks)

    async def record(self, result: Result) -> None:
        assert isinstance(result, StepResult)
        self._briefing.remember(f"{result.intent}: {result.finding.verdict}, {result.finding.reason}")
        # What did nothing counts twice against being tried again.
        repeats = 1 + bool(result.finding.cause)
        self._is_steering_well = bool(result.intent.orders) and result.finding.verdict is Verdict.CONFIRMED
        if result.intent.orders:
            repeats = 0 if self._is_steering_well else _FAILED_STEERING
        self._recent.extend([result.intent] * repeats)
        self._ladder.progress()

    def allowed_rungs(self, result: Result) -> Collection[Rung]:
        """Its way out of trouble is to try something else."""
        return [Rung.REPLAN]

    async def take_rung(self, rung: Rung, result: Result) -> bool:
        await self.record(result)
        return True

    async def _look(self) -> Observation:
        observer = self._observer
        if self._is_steering_well and observer.observation and not self._asker.decides:
            return observer.observation  # the steering step would have ended on a menu
        may_steer = self._is_steering_well or self._steering.noted
        if may_steer and self._steering.is_in_play(seen := await observer.look()):
            return seen
        return await self._settled() or await observer.look()

    def _propose(self, seen: Observation, steering: list[Move]) -> Move:
        wait = Move(
            Intent(Verb.WAIT, seconds=_WAIT_S), Purpose.WAIT, "nothing else is called for", score=_WAIT
        )
        if not self._briefing.notes.strip():  # the reflexes play alone
            return wait
        moves = [wait, *steering, *self._keys(seen), *self._clicks(seen)]
        moves = [self._worn(move) if move is not wait else move for move in moves]
        best = sorted(moves, key=lambda move: -move.score)[: self._asker.width]
        return self._asker.choose(best, self._briefing.notes, seen)

    def _keys(self, seen: Observation) -> list[Move]:
        if any(map(self._forbids, seen.labels)):
            return []
        base, moves = _KEY_IN_MENU if seen.scene in (Scene.MENU, Scene.DIALOG) else _KEY, []
        for name in (move.intent.text for move in keys_to_try(seen, self._briefing.controls, self._places)):
            score = base + _MENTIONED * self._mention(name.replace("_", " "))
            for intent in Intent(Verb.PRESS, text=name), Intent(Verb.HOLD, text=name, seconds=_HOLD_S):
                moves.append(Move(intent, Purpose.EXPLORE, f"'{name}' is one of the controls", score=score))
        return moves

    def _clicks(self, seen: Observation) -> list[Move]:
        prompt = prompt_of(seen.marks)
        offered = (m for m in seen.marks if not (prompt and prompt.bars(m.text)))
        marks = [m for m in seen.marks if self._leaves(m, seen)]
        marks += [mark for mark in offered if mark not in marks and self._is_harmless(mark, seen)]
        moves = []
        for mark in sorted(marks, key=self._appeal, reverse=True)[: self._asker.width]:
            if not self._forbids(mark) and (intent := self._describer.click(mark, seen)):
                moves.append(
                    Move(intent, Purpose.EXPLORE, "it fits the notes", score=self._appeal(mark), mark=mark)
                )
        return moves

    def _leaves(self, mark: Mark, seen: Observation) -> bool:
        ends_play = ways.closes_game(mark, seen) or ways.goes_elsewhere(mark) or is_hazard(mark.text)
        return ways.is_way_out(mark) and not ends_play

    def _is_harmless(self, mark: Mark, seen: Observation) -> bool:
        """It leads into the game or to a screen, or the notes name it."""
        label = mark.text
        if not 0 < len(label.split()) <= _LONGEST_LABEL or leads_to_settings(label):
            return False
        if is_hazard(label) or is_setting(mark, seen):
            return False
        leads_on = ways.is_way_on(label) or leads_into_play(label) or self._places.has(label)
        return leads_on or has_phrase(self._wishes, label)

    def _appeal(self, mark: Mark) -> float:
        if ways.is_way_out(mark):
            return _LEADS_OUT
        leads_on = ways.is_way_on(mark.text) or starts_play(mark.text)
        return _MENTIONED * self._mention(mark.text) + _LEADS_ON * leads_on

    def _mention(self, label: str) -> float:
        wanted = terms(label)
        return len(self._relevance.shared(wanted, self._wishes)) / max(1, len(wanted))

    def _worn(self, move: Move) -> Move:
        cost = _REPEAT_COST * self._recent.count(move.intent)
        return Move(move.intent, move.purpose, move.why, score=move.score - cost, mark=move.mark)
