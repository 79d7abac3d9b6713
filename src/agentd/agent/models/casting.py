"""Which model plays which role in a run, and what happens when one does not fit."""

import os

import structlog

from agentd.config.models import Models
from agentd.config.tasks import Task
from agentd.inference.fitting import needed_mb, shortage
from agentd.inference.memory import video_room_mb
from agentd.inference.presets import AUTO, CAPABLE, TINY, default_name, is_file_name, is_url, load_preset
from agentd.inference.weights import is_here

log = structlog.get_logger()

LARGE_MB = 2000
"""From this need of memory on, a model is too slow for a CPU."""


class Cast:
    """Fetches and loads nothing."""

    def __init__(self, models: Models, task: Task, chosen: str | None) -> None:
        """`chosen` is from the command line. It spares the independent model, whose point is to differ."""
        wanted = {"localizer": models.localizer}
        if not task.steps:
            wanted["policy"] = models.policy
        if not (task.steps or task.done_when):
            wanted["validator"] = models.validator
        given = {role: _spelling(chosen or name or models.default) for role, name in wanted.items()}
        if models.independent:
            given["independent"] = _spelling(models.independent)
        self.names = {role: default_name() if name == AUTO else name for role, name in given.items()}
        """By role, for the roles that this run can need."""
        self._named = set(given.values())
        self._taken_mb: dict[str, int] = {}
        on_gpu = AUTO in self._named and video_room_mb() is not None
        self._passed_over = shortage(load_preset(CAPABLE)) if on_gpu else None
        for name in self.names.values():
            load_preset(name)

    def is_named(self, name: str) -> bool:
        """The user asked for it."""
        return name in self._named

    def prepare(self, name: str) -> str:
        """Just before a load, so that the models loaded earlier count. Returns the name to load."""
        preset = load_preset(name)
        if name == TINY:
            if self._passed_over:
                log.info(f"using '{TINY}'", reason=self._passed_over, notice=True)
        elif reason := shortage(preset, sum(self._taken_mb.values())):
            return self.fall_back(name, reason)
        elif not self.is_named(name) and not is_here(preset.files):
            log.info(
                f"using '{name}', which this GPU has room for; --model {TINY} is a smaller download",
                notice=True,
            )
        elif not preset.server and (preset.video_mb or 0) >= LARGE_MB and video_room_mb() is None:
            log.warning(
                f"'{preset.name}' may be slow: llama.cpp has no graphics card; `agentd doctor` says more"
            )
        self._taken_mb[name] = (needed_mb(preset) or 0) if preset.gpu_layers else 0
        return name

    def fall_back(self, name: str, reason: str) -> str:
        log.warning(f"falling back to the model '{TINY}'", reason=reason)
        self._taken_mb.pop(name, None)
        self.names = {role: TINY if playing == name else playing for role, playing in self.names.items()}
        return TINY


def _spelling(name: str) -> str:
    """One for each model, so that it is loaded once."""
    if is_url(name):
        return name
    if is_file_name(name):
        return os.path.realpath(os.path.expanduser(os.path.expandvars(name)))  # noqa: PTH111
    return name.casefold()
