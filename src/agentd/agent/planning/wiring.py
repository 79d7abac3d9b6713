"""Puts together the player for a task that has no steps."""

from agentd.agent.course import Course
from agentd.agent.plan import Plan
from agentd.agent.player import Player
from agentd.agent.roles import Roles
from agentd.errors import UsageError
from agentd.inference.embeddings import Embedder


def planning_player(plan: Plan, course: Course, roles: Roles, embedder: Embedder, ready_by: float) -> Player:
    raise UsageError("The task has no steps, and this version cannot plan its own. Add steps.")


def prepare(plan: Plan, roles: Roles) -> None:
    """Does what takes long before the game is started."""
