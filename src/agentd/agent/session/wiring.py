"""Puts together the player for a task that has no steps."""

from functools import partial

from agentd.agent.models.roles import Roles
from agentd.agent.policy.asking import Briefing
from agentd.agent.policy.freeplay import FreePlay
from agentd.agent.policy.hands import Hands
from agentd.agent.policy.protocol import Player
from agentd.agent.policy.search.planner import Planner
from agentd.agent.policy.search.policy import MAX_ACTIONS, Quest
from agentd.agent.session.goals import OpenEnded
from agentd.agent.session.plan import Plan
from agentd.agent.step.runner import StepRunner
from agentd.agent.validator.model.assessor import ModelValidator
from agentd.agent.validator.referee import ByCondition, ByModel, Referee
from agentd.inference.embeddings import Embedder


def prepare(plan: Plan, roles: Roles) -> None:
    """Calibrates a Validator on its first use, before the game is started."""
    task = plan.task
    if not (task.steps or task.done_when or plan.dry_run or isinstance(task, OpenEnded)):
        ModelValidator(roles.validator).prepare()


def planning_player(
    plan: Plan, course: StepRunner, roles: Roles, embedder: Embedder, ready_by: float
) -> Player:
    briefing = Briefing(
        plan.goal, plan.config.notes, list(plan.config.controls), lambda: course.readings.values
    )
    hands = Hands(course, plan.config.grounding, ready_by)
    if isinstance(plan.task, OpenEnded):
        return FreePlay(briefing, hands, roles.policy, embedder, plan.max_actions)
    name = f"{plan.config.window.title or plan.config.window.process or plan.game}"
    new_planner = partial(Planner, briefing, roles.policy, embedder, hands.forbids, game=name)
    referee = _referee(plan, course, roles)
    return Quest(plan.task, course, hands, referee, new_planner, plan.max_actions or MAX_ACTIONS)


def _referee(plan: Plan, course: StepRunner, roles: Roles) -> Referee:
    if plan.task.done_when:
        return ByCondition(plan.task.done_when, course)
    assessor = ModelValidator(roles.validator)
    if not plan.dry_run:
        assessor.prepare()
    return ByModel(plan.goal, course, assessor)
