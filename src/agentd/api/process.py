"""The process of a script's run, as the script sees it."""

import contextlib
import pickle
import queue
import subprocess
import sys
import threading
from typing import IO, cast

from agentd.api.messages import Ended, Request
from agentd.api.values import Result
from agentd.children import module_command, start_child

_POLL_S = 0.2
"""On Windows, Ctrl+C cannot break into a wait."""


class RunProcess:
    def __init__(self, is_detached: bool) -> None:
        """Unless it is detached, Ctrl+C reaches it directly, however busy the script is."""
        command = module_command("agentd.api")
        if is_detached:
            self._process = start_child(command, sys.stderr.fileno())
        else:
            self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._requests = cast(IO[bytes], self._process.stdin)
        self._replies: queue.SimpleQueue[object] = queue.SimpleQueue()
        self._sending, self._gone = threading.RLock(), threading.Event()
        self.ended: Ended | None = None
        """Set once the process has gone."""
        threading.Thread(target=self._listen, name="agentd", daemon=True).start()

    def send(self, request: Request) -> None:
        """Safe from any thread. If the process has gone, `receive` says why."""
        with self._sending, contextlib.suppress(OSError, ValueError):
            self._requests.write(request.line())
            self._requests.flush()

    def receive(self) -> object:
        while not (self.ended and self._replies.empty()):
            with contextlib.suppress(queue.Empty):
                return self._replies.get(timeout=_POLL_S)
        return self.ended

    def wait(self) -> Ended:
        while not self._gone.wait(_POLL_S):
            pass
        assert self.ended
        return self.ended

    def _listen(self) -> None:
        ended = None
        with contextlib.suppress(EOFError, OSError, pickle.UnpicklingError):
            with cast(IO[bytes], self._process.stdout) as replies:
                while not isinstance(reply := pickle.load(replies), Ended):
                    self._replies.put(reply)
            ended = reply
        with self._sending, contextlib.suppress(OSError):
            self._requests.close()
        reason = f"agentd's process ended with status {self._process.wait()}. Its last words are on stderr."
        self.ended = ended or Ended(Result("error", reason), was_asked=False)
        self._replies.put(self.ended)
        self._gone.set()
