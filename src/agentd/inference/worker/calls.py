"""Whether the answer being worked on is still wanted."""

from agentd.inference.model import CallCancelledError


class Calls:
    def __init__(self) -> None:
        self.current = 1
        self._cancelled = 0

    def cancel_up_to(self, call: int) -> None:
        self._cancelled = max(self._cancelled, call)

    def cancelled(self) -> bool:
        return self.current <= self._cancelled

    def check(self) -> None:
        if self.cancelled():
            raise CallCancelledError
