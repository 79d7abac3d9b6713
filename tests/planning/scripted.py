"""Plays a game of scripted screens with the real quest, planner and Validator, on marks and a fake clock.

A screen is a dict. `buttons` maps each label to the screen that it leads to, and "Caption|Label" is a row.
`title` and `note` are plain text, and `keys` maps a key to a screen. The first screen is `start`.
"""

import asyncio
import contextlib
from dataclasses import replace
from functools import partial
from types import SimpleNamespace

from agentd.agent.validator.referee import ByCondition, ByModel

from agentd.agent.conditions.evaluator import ConditionEvaluator
from agentd.agent.conditions.files import WrittenFiles
from agentd.agent.policy.asking import Briefing
from agentd.agent.policy.search.planner import Planner
from agentd.agent.policy.search.policy import Quest
from agentd.agent.session.goals import choose_task
from agentd.agent.step.runner import StepRunner
from agentd.agent.validator.proof import History
from agentd.agent.validator.validator import Validator
from agentd.config.game import GameConfig
from agentd.config.intents import Verb
from agentd.grounding.ranking.ranker import Ranker
from agentd.perception.observation import Kind
from agentd.run.outcome import Cause, Finding, Verdict
from tests.grounding.models import Abstainer
from tests.grounding.screens import LETTER, screen


async def nothing(*_):
    return None


class Game:
    """Stands for the senses and the hands."""

    closed, input_at, has_acted, is_starting, last, observation = None, None, False, False, None, None

    def __init__(self, screens, embedder, forbidden):
        self.screens, self._ranker, self._forbidden = screens, Ranker(embedder), forbidden
        self.shown, self.inputs, self.actions, self.now = ["start"], [], 0, 0.0
        self.check_interrupts = self.pass_gates = nothing

    def clock(self):
        return self.now

    def forbids(self, mark):
        return mark.text in self._forbidden

    def draw(self):
        shown, items, self._leads = self.screens[self.shown[-1]], [], {}
        for part, y in (("title", 50), ("note", 545)):
            items += [(shown[part], 450 - LETTER * len(shown[part]) // 2, y)] if part in shown else []
        for row, (name, leads_to) in enumerate(shown.get("buttons", {}).items()):
            caption, _, label = name.rpartition("|")
            items += [(caption, 30, 140 + 70 * row)] if caption else []
            items.append(
                (label, 500 if caption else 450 - LETTER * len(label) // 2, 140 + 70 * row, Kind.BUTTON)
            )
            self._leads[len(items)] = name, leads_to
        return screen(*items)

    async def look(self, *_):
        self.now += 0.3
        seen = self.draw()
        self.observation = replace(seen, frame=replace(seen.frame, time=self.now))
        self.history.note(self.observation, self.has_acted)
        return self.observation

    async def view(self):
        await self.look()
        return await self.look()

    async def next_frame(self):
        return (await self.look()).frame

    async def run(self, work):
        return work()

    think = run

    async def decide(self, work, seen):
        return work(seen), seen

    async def make(self, move):
        self.actions, self.last, intent = self.actions + 1, move, move.intent
        assert self.actions < 100, self.inputs
        if intent.verb is Verb.CLICK:
            best = self._ranker.rank(intent.targets[0], self.draw()).candidates[:1]
            if not (best and best[0].fits):
                return Finding(Verdict.REFUTED, "not found", Cause.GROUNDING), False
            name, leads_to = self._leads.get(best[0].mark.id, (best[0].mark.text, ""))
        else:
            name, leads_to = intent.text, self.screens[self.shown[-1]].get("keys", {}).get(intent.text)
        self.inputs.append(name)
        self.has_acted, self.input_at = True, self.now
        if not leads_to or leads_to == self.shown[-1]:
            return Finding(Verdict.REFUTED, "it had no effect", Cause.GAME), True
        self.shown.append(leads_to)
        return Finding(Verdict.CONFIRMED, "the screen changed"), True


def play(embedder, screens, goal, done_when=None, forbidden=(), max_actions=40):
    """`done_when` is a condition, or the words of --until-text."""
    condition = {"text": done_when} if isinstance(done_when, str) else done_when
    tasks = {"it": {"goal": goal, **({"done_when": condition} if condition else {})}}
    config = GameConfig.model_validate({"window": {"title": "Tidewatch"}, "tasks": tasks})
    _, task = choose_task(config, None, None, None)
    game, evaluator = Game(screens, embedder, forbidden), ConditionEvaluator({}, WrittenFiles([], {}), str)
    game.history = History(task.judged_conditions(), evaluator)
    unused = SimpleNamespace(
        clear_view=nothing, view=nothing, handle=nothing, validated=bool, heeded=contextlib.nullcontext
    )
    validator = Validator(game, evaluator, game, game.history)
    course = StepRunner(game, unused, unused, validator, *[unused] * 6)
    tiny = SimpleNamespace(earned=False, refusal="Success is not verifiable.")
    referee = ByCondition(task.done_when, course) if condition else ByModel(goal, course, tiny)
    planner = partial(Planner, Briefing(goal, "", []), Abstainer(), embedder, game.forbids, game="Tidewatch")
    quest = Quest(task, course, game, referee, planner, max_actions)
    ending = asyncio.run(quest.play())
    game.outcome, game.reason = ending.outcome, f"{ending.reason} {quest.aftermath}".strip()
    return game
