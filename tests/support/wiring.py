"""A run's plan and models, for tests that wire a run in their own process."""

from functools import cache

from agentd.agent.session.goals import OpenEnded, choose_task
from agentd.agent.session.plan import Plan
from agentd.agent.session.wiring import RunModels
from agentd.agent.validator.model.assessor import ModelValidator
from agentd.config.game import GameConfig
from agentd.grounding.arbiter import Arbiter
from agentd.grounding.localizer import Localizer
from agentd.inference.embeddings import Embedder
from tests.grounding.models import Abstainer

_embedder = cache(Embedder)


def plan_of(tables, **options):
    """For the first task of the config that has these tables."""
    config = GameConfig.model_validate(tables)
    name, task = choose_task(config, None, None, None)
    unset = dict.fromkeys(Plan.__annotations__)
    return Plan(**unset | {"game": "test", "config": config, "task_name": name, "task": task} | options)


def models_of(plan, policy=None, validator=None, cancel=lambda: None):
    """The ranking finds the targets. Unless another is given, the Validator's model cannot tell."""
    task, model = plan.task, Abstainer()
    if not (validator or task.steps or task.done_when or isinstance(task, OpenEnded)):
        validator = ModelValidator(model)
    localizer = Localizer(model, _embedder(), Arbiter.for_preset(model.preset), cache=True)
    return RunModels(localizer, policy or model, validator, _embedder(), cancel)
