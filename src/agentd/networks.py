"""ONNX networks, set up to leave the cores to the game."""

import os
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

# Some providers hang when two sessions run at once.
_ONE_AT_A_TIME = threading.Lock()
MAX_THREADS = 4


def worker_threads() -> int:
    """Half of the cores, but two where there are two."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, MAX_THREADS, max(2, cores // 2))


class Network:
    def __init__(self, path: Path) -> None:
        # Official builds report to Microsoft unless this is set before the first import.
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = worker_threads()
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])

    @property
    def inputs(self) -> list[str]:
        return [item.name for item in self._session.get_inputs()]

    @property
    def metadata(self) -> Mapping[str, str]:
        return dict(self._session.get_modelmeta().custom_metadata_map)

    def run(self, **inputs: NDArray[Any]) -> NDArray[Any]:
        """The network's first output."""
        with _ONE_AT_A_TIME:
            output: NDArray[Any] = self._session.run(None, inputs)[0]
        return output
