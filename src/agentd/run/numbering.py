"""Numbers the steps of a script through the whole run, although each of its calls counts from 1."""

from agentd.run.events import Event

CALL = "call"
"""The event with which a call begins."""


class StepNumbers:
    def __init__(self) -> None:
        self.before = 0
        """How many steps came before this call."""
        self._highest = 0

    def shift(self, event: Event) -> Event:
        if event["event"] == CALL:
            self.before = self._highest
        if not isinstance(step := event.get("step"), int):
            return event
        self._highest = max(self._highest, self.before + step)
        return {**event, "step": self.before + step}
