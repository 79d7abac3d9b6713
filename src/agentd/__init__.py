"""agentd plays a PC game from its pixels. The names here, and the command line, are its public interface."""

TYPE_CHECKING = False  # `agentd stop` passes through here, and must not wait for `typing` to load
if TYPE_CHECKING:
    from agentd.api.game import Game, play
    from agentd.api.values import Mark, Result, RunEndedError, Screen, StepError
    from agentd.errors import AgentdError, UsageError
else:

    def __getattr__(name: str) -> object:
        from importlib import import_module

        if name not in __all__:
            raise AttributeError(f"module 'agentd' has no attribute '{name}'")
        homes = (vars(import_module(f"agentd.{home}")) for home in ("errors", "api.values", "api.game"))
        return next(home[name] for home in homes if name in home)

    def __dir__() -> list[str]:
        return __all__


__all__ = [
    "AgentdError",
    "Game",
    "Mark",
    "Result",
    "RunEndedError",
    "Screen",
    "StepError",
    "UsageError",
    "play",
]
