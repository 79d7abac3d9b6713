"""The usual ways to ask a GGUF model, given the same weights and as many threads as ours."""

import base64
import os
import re
import shutil
import socket
import subprocess
import time
from pathlib import Path
from typing import Any

import cv2
import psutil

from agentd.bench.speed.arena import UnmeasurableError
from agentd.bench.speed.figures import Timing
from agentd.bench.speed.usage import cpu_seconds, peak_mb
from agentd.errors import ModelError
from agentd.folders import cache_folder
from agentd.inference import gbnf
from agentd.inference.model import ModelCallError, Question, Weights
from agentd.inference.presets import Preset
from agentd.inference.server import messages
from agentd.inference.server.connection import Call
from agentd.networks import worker_threads

PUBLISHED_IMAGE_SIZE = 2048
"""What llama.cpp's own converter writes into SmolVLM's projector."""
_LOAD_S = 600
_POLL_S = 0.1
_VECTOR_SETS = ("AVX512", "AVX2", "AVX", "NEON", "SSE3")


def _grammar(question: Question, preset: Preset) -> str:
    return gbnf.led_by(" " if preset.chat and preset.chat.space else "", question.grammar)


class StockChat:
    """llama-cpp-python's chat completion, for a `Contender`. With a scratch folder it sees."""

    def __init__(self, preset: Preset, weights: Weights, scratch: Path | None) -> None:
        for stream in (1, 2):  # it prints as it encodes, whatever it is told
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
        from llama_cpp import Llama
        from llama_cpp.llama_chat_format import MTMDChatHandler

        from agentd.inference.worker.native import has_amx

        if has_amx():  # our own worker goes round those kernels, but a stock `Llama` cannot
            raise ModelError(
                "Stock llama-cpp-python would crash on this build's AMX code, so it cannot be timed. "
                "Build it without AMX (see docs/models.md), or leave out the part 'model' with --only."
            )
        handler, threads, self._preset = None, worker_threads(), preset
        if scratch and weights.projector:
            projector = (
                _as_published(weights.projector, scratch) if preset.files.convert else weights.projector
            )
            handler = MTMDChatHandler(clip_model_path=str(projector), verbose=False)
        self._llama = Llama(
            str(weights.model),
            chat_handler=handler,
            n_ctx=preset.context,
            n_gpu_layers=preset.gpu_layers,
            n_threads=threads,
            n_threads_batch=threads,
            verbose=False,
        )

    def ask(self, question: Question) -> None:
        from llama_cpp.llama_grammar import LlamaGrammar

        content: Any = question.prompt
        if question.image is not None:
            png = base64.b64encode(cv2.imencode(".png", question.image)[1].tobytes()).decode()
            picture = {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{png}"}}
            content = [picture, messages.text_part(question.prompt)]
        self._llama.create_chat_completion(
            [{"role": "user", "content": content}],
            grammar=LlamaGrammar.from_string(_grammar(question, self._preset)),
            max_tokens=question.max_tokens,
            temperature=0,
        )


def _as_published(projector: Path, scratch: Path) -> Path:
    import gguf

    copy = Path(shutil.copyfile(projector, scratch / "published-projector.gguf"))
    reader = gguf.GGUFReader(copy, "r+")
    size = reader.fields[gguf.Keys.ClipVision.PREPROC_IMAGE_SIZE]
    size.parts[size.data[0]][0] = PUBLISHED_IMAGE_SIZE
    reader.data.flush()
    return copy


def _find_llama_server() -> str:
    folders = os.environ.get("PATH", ""), str(cache_folder() / "llama.cpp" / "bin")
    if program := shutil.which("llama-server", path=os.pathsep.join(folders)):
        return program
    raise UnmeasurableError("It is not installed. Put it on PATH.")


class LlamaServer:
    """A llama-server of our own, on loopback."""

    def __init__(self, preset: Preset, weights: Weights, scratch: Path) -> None:
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self._url, self._preset, self._log = f"http://127.0.0.1:{port}", preset, scratch / "llama-server.log"
        command = [
            _find_llama_server(),
            "--model",
            str(weights.model),
            "--host",
            "127.0.0.1",
            "--port",
            str(port),
        ]
        command += ["--mmproj", str(weights.projector)] if preset.marked_image else []
        command += ["--threads", str(worker_threads()), "--ctx-size", str(preset.context)]
        with self._log.open("wb") as log:
            self._process = subprocess.Popen(
                [*command, "--parallel", "1", "--offline"], stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        try:
            self._await_model()
        except BaseException:
            self.close()
            raise

    @property
    def name(self) -> str:
        """With the widest vector instructions that it was built for, which decide its speed."""
        features = re.findall(r"(\w+) = 1\b", self._log.read_text("utf-8", "replace"))
        return "llama-server" + next((f" ({name})" for name in _VECTOR_SETS if name in features), "")

    def ask(self, question: Question, timing: Timing) -> None:
        process = psutil.Process(self._process.pid)
        used, began = cpu_seconds(process), time.perf_counter()
        request = {
            "messages": [{"role": "user", "content": messages.content(question, self._preset)}],
            "grammar": _grammar(question, self._preset),
            "max_tokens": question.max_tokens,
            "temperature": 0,
        }
        Call(self._url, self._preset.timeout_s).request("/v1/chat/completions", request)
        timing.add(time.perf_counter() - began, cpu_seconds(process) - used, peak_mb(process))

    def close(self) -> None:
        self._process.kill()
        self._process.wait()

    def _await_model(self) -> None:
        end = time.perf_counter() + _LOAD_S
        while self._process.poll() is None and time.perf_counter() < end:
            try:
                Call(self._url, _LOAD_S).request("/health")
                return
            except ModelCallError:
                time.sleep(_POLL_S)
        raise UnmeasurableError(f"It did not start. See {self._log}.")
