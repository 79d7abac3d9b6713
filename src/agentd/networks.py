"""ONNX networks, set up to leave the cores to the game."""

import functools
import os
import threading
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import numpy as np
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


def listed_card() -> str | None:
    """The provider that this build of onnxruntime has for a graphics card."""
    return next((name for name in providers(runtime().get_available_providers()) if name != CPU), None)


@functools.cache
def has_card() -> bool:
    """A provider is listed even where its libraries are missing, so a small network is tried on it."""
    if not (card := listed_card()):
        return False
    if card == CUDA and hasattr(runtime(), "preload_dlls"):
        runtime().preload_dlls()  # those that pip has installed
    try:
        session = _session(_convolution(), providers([card]), 1)
        session.run(None, dict.fromkeys("xw", np.ones((1, 1, 3, 3), np.float32)))
    except Exception:  # noqa: BLE001 - onnxruntime's errors have no other base
        return False
    return bool(session.get_providers()[0] == card)  # it falls back to the CPU with a mere warning


def _convolution() -> bytes:
    import onnx.parser

    text = """<ir_version: 8, opset_import: ["" : 17]>
    trial (float[1,1,3,3] x, float[1,1,3,3] w) => (float[1,1,1,1] y) { y = Conv(x, w) }"""
    return bytes(onnx.parser.parse_model(text).SerializeToString())


def _session(model: Path | bytes, chosen: Sequence[str], threads: int) -> Any:
    onnxruntime = runtime()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.log_severity_level = 3
    # It would keep a block of memory for every size of picture, and DirectML cannot have it at all.
    options.enable_mem_pattern = False
    return onnxruntime.InferenceSession(
        model, options, providers=[(name, _OPTIONS.get(name, {})) for name in chosen]
    )


def runtime() -> Any:
    # Official builds report to Microsoft unless this is set before the first import.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    return onnxruntime


class Network:
    def __init__(self, model: Path | bytes, whole_frames: bool = False, threads: int | None = None) -> None:
        """Only work on `whole_frames` repays the trip to a graphics card."""
        chosen = providers(runtime().get_available_providers() if whole_frames and has_card() else ())
        self._session = _session(model, chosen, threads or worker_threads())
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
