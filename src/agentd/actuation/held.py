"""What is down, for whom, and the one lock under which input goes out."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from agentd.actuation.backends import Backend, Switch
from agentd.actuation.guard import RefusedError
from agentd.actuation.releaser import Releaser
from agentd.errors import GameLostError


@dataclass(eq=False)
class Turn:
    """One action under way. Several can overlap, as when a reflex fires during a hold."""

    down: dict[Switch, str] = field(default_factory=dict)
    """With each key's name."""
    pressed: bool = False
    interrupted: bool = False


class Held:
    def __init__(self, backend: Backend, releaser: Releaser | None = None) -> None:
        self._backend = backend
        self._lock = threading.RLock()
        self._turns: list[Turn] = []
        self._suspended = self._closed = False
        self.releaser = releaser or Releaser()

    @property
    def anything(self) -> bool:
        with self._lock:
            return any(turn.down for turn in self._turns)

    def keys(self) -> set[str]:
        with self._lock:
            ours = {name for turn in self._turns for name in turn.down.values() if name}
            return ours.union(self._backend.modifiers_down())

    @contextmanager
    def turn(self) -> Iterator[Turn]:
        """However the block ends, what it pressed is released."""
        turn = Turn()
        with self._lock:
            turn.interrupted = self._suspended or self._closed
            self._turns.append(turn)
        try:
            yield turn
        except RefusedError as refusal:
            refusal.partial = turn.pressed
            raise
        finally:
            with self._lock:
                self.release(turn)
                self._turns.remove(turn)

    def check(self, turn: Turn) -> None:
        if turn.interrupted:
            raise RefusedError("input is paused or stopped")

    @contextmanager
    def sending(self, turn: Turn) -> Iterator[Backend]:
        """Nothing sent in this block can follow a `suspend` that has returned."""
        with self._lock:
            self.check(turn)
            yield self._backend

    def press(self, turn: Turn, switch: Switch, name: str = "") -> None:
        with self.sending(turn) as backend:
            if not self._is_down(switch):
                self.releaser.pressing(switch)
                turn.down[switch], turn.pressed = name, True  # first: a send that fails may have got through
                backend.send(switch, True)
            turn.down[switch], turn.pressed = name, True

    def release(self, turn: Turn) -> None:
        with self._lock:
            while turn.down:
                switch, _ = turn.down.popitem()
                if not self._is_down(switch):
                    # If this fails the releaser still has the switch, and tries again when we end.
                    with suppress(GameLostError):
                        self._backend.send(switch, False)
                        self.releaser.released(switch)

    def release_all(self) -> None:
        with self._lock:
            for turn in reversed(self._turns):
                turn.interrupted = True
                self.release(turn)

    def suspend(self) -> None:
        with self._lock:
            self._suspended = True
            self.release_all()

    def resume(self) -> None:
        with self._lock:
            self._suspended = False

    def close(self) -> None:
        with self._lock:
            if not self._closed:
                self._closed = True
                self.release_all()
                self.releaser.close()
                self._backend.close()

    def _is_down(self, switch: Switch) -> bool:
        return any(switch in turn.down for turn in self._turns)
