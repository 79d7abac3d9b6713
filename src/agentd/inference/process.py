"""One worker process, as its parent sees it."""

import contextlib
import os
import pickle
import subprocess
import tempfile
import threading
from collections.abc import Iterator
from typing import IO, Any, cast

from agentd.children import last_words, module_command, start_child
from agentd.errors import ModelError
from agentd.inference.crashes import explain_crash
from agentd.inference.model import ModelCallError

# Threads that spin while they wait take cores from the game. The user's own settings win.
QUIET_THREADS = {
    "OMP_WAIT_POLICY": "PASSIVE",
    "KMP_BLOCKTIME": "0",
    "OPENBLAS_NUM_THREADS": "1",
}
NO_BACKTRACE = {"GGML_NO_BACKTRACE": "1"}  # it would bury the reason that llama.cpp gives as it aborts
DYING_S = 2


class WorkerProcess:
    def __init__(self) -> None:
        try:
            self._chatter = tempfile.TemporaryFile()  # noqa: SIM115 - closed by `close`
            env = QUIET_THREADS | NO_BACKTRACE | dict(os.environ)
            self._process = start_child(module_command("agentd.inference.worker"), self._chatter, env)
        except OSError as error:
            raise ModelError(
                f"Cannot start the model's process: {error}. Free some memory or disk."
            ) from error
        self._requests = cast(IO[bytes], self._process.stdin)
        self._replies = cast(IO[bytes], self._process.stdout)
        self._hung = False
        self._sending = threading.Lock()

    @property
    def pid(self) -> int:
        return self._process.pid

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def exchange(self, request: object, timeout_s: float) -> Any:
        """The worker's reply, which may be an error for the caller to raise."""
        # Killing the process is the one portable way to end a blocked read or write.
        watchdog = threading.Timer(timeout_s, self._give_up)
        watchdog.daemon = True
        watchdog.start()
        try:
            self._send(request)
            return pickle.load(self._replies)
        except (EOFError, OSError, pickle.UnpicklingError) as error:
            raise self._explain(timeout_s) from error
        except BaseException:
            self.kill()  # or its late reply would answer the next question
            raise
        finally:
            watchdog.cancel()

    def tell(self, message: object) -> None:
        """Sends what has no reply. From a thread of its own, since the pipe of a hung worker blocks."""

        def send() -> None:
            with contextlib.suppress(OSError, ValueError):  # the worker has gone
                self._send(message)

        threading.Thread(target=send, daemon=True).start()

    def kill(self) -> None:
        """Safe from any thread."""
        self._process.kill()
        self._process.wait()

    def close(self) -> None:
        self.kill()
        for file in (self._requests, self._replies, self._chatter):
            with contextlib.suppress(OSError):  # an unsent request has nowhere to go
                file.close()

    def _send(self, message: object) -> None:
        with self._sending:
            pickle.dump(message, self._requests)
            self._requests.flush()

    def _give_up(self) -> None:
        self._hung = True
        self._process.kill()

    def _explain(self, timeout_s: float) -> ModelCallError:
        try:
            status = self._process.wait(DYING_S)  # killing it at once could hide its own cause of death
        except subprocess.TimeoutExpired:
            self.kill()
            return ModelCallError("The model's process sent a broken reply. Run `agentd doctor`.")
        if self._hung:
            return ModelCallError(
                f"The model gave no answer in {timeout_s:g} s. Raise its preset's `timeout_s` if need be."
            )
        return explain_crash(status, last_words(self._chatter))


_spares: list[WorkerProcess] = []


@contextlib.contextmanager
def spare_worker(is_wanted: bool = True) -> Iterator[None]:
    """Starts a process for the first model, which imports llama.cpp while we import our own libraries."""
    with contextlib.suppress(ModelError):  # the model's own start will say why
        _spares.extend([WorkerProcess()] if is_wanted else [])
    try:
        yield
    finally:
        drop_spare_worker()


def drop_spare_worker() -> None:
    while _spares:
        _spares.pop().close()


def new_worker() -> WorkerProcess:
    return _spares.pop() if _spares and _spares[-1].alive else WorkerProcess()
