"""ONNX networks, set up to leave the cores to the game."""

import os
import threading
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

# A graphics card's provider may hang when two sessions run at once.
_ONE_AT_A_TIME = threading.Lock()
MAX_THREADS = 4
CPU, CUDA, DIRECTML = "CPUExecutionProvider", "CUDAExecutionProvider", "DmlExecutionProvider"
# Pictures come in many sizes, and by default cuDNN times every algorithm anew for each.
_OPTIONS = {CUDA: {"cudnn_conv_algo_search": "HEURISTIC"}}


def worker_threads() -> int:
    """Half of the cores, but two where there are two."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, MAX_THREADS, max(2, cores // 2))


def providers(available: Sequence[str]) -> list[str]:
    """The graphics card, if a build of onnxruntime for it is installed, and then the CPU."""
    return [*[name for name in (CUDA, DIRECTML) if name in available][:1], CPU]


def has_card() -> bool:
    return providers(runtime().get_available_providers()) != [CPU]


def runtime() -> Any:
    # Official builds report to Microsoft unless this is set before the first import.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    return onnxruntime


class Network:
    def __init__(self, model: Path | bytes, whole_frames: bool = False, threads: int | None = None) -> None:
        """Only work on `whole_frames` repays the trip to a graphics card."""
        onnxruntime = runtime()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads or worker_threads()
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        options.log_severity_level = 3
        chosen = providers(onnxruntime.get_available_providers() if whole_frames else ())
        # It would keep a block of memory for every size of picture, and DirectML cannot have it at all.
        options.enable_mem_pattern = False
        # If the card's provider cannot start, onnxruntime warns and goes on with the CPU.
        self._session = onnxruntime.InferenceSession(
            model, options, providers=[(name, _OPTIONS.get(name, {})) for name in chosen]
        )
        self._turn = nullcontext() if self.provider == CPU else _ONE_AT_A_TIME

    @property
    def provider(self) -> str:
        return str(self._session.get_providers()[0])

    @property
    def metadata(self) -> Mapping[str, str]:
        return dict(self._session.get_modelmeta().custom_metadata_map)

    def run(self, **inputs: NDArray[Any]) -> NDArray[Any]:
        """The network's first output."""
        with self._turn:
            output: NDArray[Any] = self._session.run(None, inputs)[0]
        return output
