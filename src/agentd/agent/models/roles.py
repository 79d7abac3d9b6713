"""The model behind each role of a run. Roles that name the same model share one load."""

from contextlib import ExitStack, closing

from agentd.agent.models.casting import Cast
from agentd.errors import ModelError
from agentd.inference.local import open_model, unstarted_model
from agentd.inference.model import CancellableModel, DoesNotFitError, ModelCrashError
from agentd.inference.presets import TINY, load_preset
from agentd.inference.weights import is_here


class Roles:
    """The models are there once `open` has returned. The Localizer's stands in for a role not needed."""

    localizer: CancellableModel
    policy: CancellableModel
    validator: CancellableModel
    independent: CancellableModel | None
    """None unless it is another model than the Localizer's."""

    def __init__(self, cast: Cast) -> None:
        self._cast = cast
        self._models: dict[str, CancellableModel] = {}

    @property
    def calls(self) -> int:
        return sum(model.calls for model in list(self._models.values()))

    @property
    def is_at_hand(self) -> bool:
        """Nothing has to be downloaded, reached or fitted, so `open` is as good as certain to work."""
        return set(self._cast.names.values()) == {TINY} and is_here(load_preset(TINY).files)

    def open(self, stack: ExitStack) -> None:
        playing = {role: self._load(self._cast.names[role], stack) for role in list(self._cast.names)}
        self.localizer = playing["localizer"]
        self.policy = playing.get("policy", self.localizer)
        self.validator = playing.get("validator", self.localizer)
        second = playing.get("independent")
        self.independent = None if second is self.localizer else second

    def cancel(self) -> None:
        """Ends every call under way. Safe from any thread."""
        for model in list(self._models.values()):
            model.cancel()

    def _load(self, name: str, stack: ExitStack) -> CancellableModel:
        if name not in self._models:
            name = self._cast.prepare(name)
        if name not in self._models:
            try:
                self._models[name] = stack.enter_context(closing(_open(name)))
            except ModelError as error:
                # A model that the user named and that cannot be had is an error; one of our choosing is not.
                if name == TINY or (self._cast.is_named(name) and not isinstance(error, DoesNotFitError)):
                    raise
                return self._load(self._cast.fall_back(name, str(error)), stack)
        return self._models[name]


def _open(name: str) -> CancellableModel:
    try:
        return open_model(name)
    except ModelCrashError:
        if load_preset(name).shortlist is None:
            raise
    return unstarted_model(name)  # a run can do without a vote, and its first question tries again
