"""Puts together the player for a task that has no steps."""

from functools import partial

from agentd.agent.course import Course
from agentd.agent.goals import OpenEnded
from agentd.agent.plan import Plan
from agentd.agent.planning.asking import Briefing
from agentd.agent.planning.freeplay import FreePlay
from agentd.agent.planning.hands import Hands
from agentd.agent.planning.planner import Planner
from agentd.agent.planning.quest import MAX_ACTIONS, Quest
from agentd.agent.planning.referee import ByCondition, ByModel, Referee
from agentd.agent.player import Player
from agentd.agent.roles import Roles
from agentd.agent.validation.assessor import Assessor
from agentd.inference.embeddings import Embedder


def prepare(plan: Plan, roles: Roles) -> None:
    """Calibrates a Validator on its first use, before the game is started."""
    task = plan.task
    if not (task.steps or task.done_when or plan.dry_run or isinstance(task, OpenEnded)):
        Assessor(roles.validator).prepare()


def planning_player(plan: Plan, course: Course, roles: Roles, embedder: Embedder, ready_by: float) -> Player:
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


def _referee(plan: Plan, course: Course, roles: Roles) -> Referee:
    if plan.task.done_when:
        return ByCondition(plan.task.done_when, course)
    assessor = Assessor(roles.validator)
    if not plan.dry_run:
        assessor.prepare()
    return ByModel(plan.goal, course, assessor)
