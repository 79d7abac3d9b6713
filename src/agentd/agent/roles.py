"""The model behind each role of a run. Roles that name the same model share one load."""

from contextlib import ExitStack, closing

from agentd.agent.plan import Plan
from agentd.inference.local import open_model
from agentd.inference.model import Model


class Roles:
    """The models are there once `open` has returned."""

    localizer: Model
    policy: Model
    validator: Model
    independent: Model | None
    """None unless it is another model than the Localizer's."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._models: dict[str, Model] = {}

    @property
    def calls(self) -> int:
        return sum(model.calls for model in list(self._models.values()))

    def open(self, stack: ExitStack) -> None:
        first, second = self._plan.model, self._plan.config.models.independent
        for name in dict.fromkeys(filter(None, (first, second))):
            self._models[name] = stack.enter_context(closing(open_model(name)))
        self.localizer = self.policy = self.validator = self._models[first]
        self.independent = self._models[second] if second and second != first else None
