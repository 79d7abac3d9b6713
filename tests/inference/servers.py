"""A real llama-server and Ollama, and a mock for the replies that they never give. All are on loopback."""

import contextlib
import http.server
import json
import os
import shutil
import socket
import subprocess
import threading
import time
from pathlib import Path

import psutil
import pytest

from agentd.folders import cache_folder

INSTALLED = [str(cache_folder() / name / "bin") for name in ("llama.cpp", "ollama")]
FOLDERS = os.pathsep.join([*INSTALLED, os.environ.get("PATH", "")])
PROGRAM, OLLAMA = (shutil.which(name, path=FOLDERS) for name in ("llama-server", "ollama"))
needs_ollama = pytest.mark.skipif(
    not OLLAMA, reason="needs ollama on PATH; scripts/setup installs it where there is micromamba"
)
needs_llama_server = pytest.mark.skipif(
    not PROGRAM, reason="needs llama-server on PATH; scripts/setup installs it where there is micromamba"
)


class _Program:
    def __init__(self):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self._port = free.getsockname()[1]
        self.url = f"http://127.0.0.1:{self._port}"

    def _launch(self, command, env=None):
        self.process = subprocess.Popen(
            command, env=env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        while True:
            assert self.process.poll() is None
            with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", self._port)):
                return
            time.sleep(0.02)

    def close(self):
        for process in [*psutil.Process(self.process.pid).children(recursive=True), self.process]:
            with contextlib.suppress(psutil.Error):
                process.kill()
        self.process.wait()


class Ollama(_Program):
    def __init__(self, home):
        super().__init__()
        self._home = home
        settings = {"OLLAMA_HOST": self.url, "OLLAMA_MODELS": str(home / "models"), "OLLAMA_NO_CLOUD": "1"}
        self._env = {"PATH": os.defpath, "HOME": str(home), "USERPROFILE": str(home)} | settings
        self._launch([OLLAMA, "serve"], self._env)

    def create(self, name, *lines):
        (self._home / "Modelfile").write_text("\n".join(lines), encoding="utf-8")
        subprocess.run(
            [OLLAMA, "create", name], cwd=self._home, env=self._env, capture_output=True, check=True
        )


class LlamaServer(_Program):
    def __init__(self, model, projector=None):
        super().__init__()
        self._files = ["--model", model, *(["--mmproj", projector] if projector else [])]
        self.start()

    def start(self):
        """Returns once it listens, which is before it has loaded the model."""
        address = ["--host", "127.0.0.1", "--port", str(self._port), "--offline"]
        frugal = ["--threads", "1", "--parallel", "1", "--ctx-size", "4096", "--no-warmup", "--fit", "off"]
        self._launch([Path(PROGRAM), *self._files, *address, *frugal])


def completion(text, finish="stop", steps=None, model="mock"):
    """`steps` has, for each token, the probabilities of it and then of its rivals."""
    choice = {"message": {"content": text}, "finish_reason": finish}
    if steps:
        listed = [[{"token": token, "logprob": log} for token, log in step.items()] for step in steps]
        choice["logprobs"] = {"content": [step[0] | {"top_logprobs": step} for step in listed]}
    return {"model": model, "choices": [choice]}


class Mock(http.server.ThreadingHTTPServer):
    """Gives its `replies` in turn: a document, a status with a document, or a function of the handler."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.models, self.replies, self.requests, self.keys = ["mock"], [], [], set()
        self.pages, self.elsewhere = {}, (404, {})
        """The documents at other paths, and the reply for an unknown one."""
        threading.Thread(target=self.serve_forever, args=(0.01,)).start()


class _Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        listing = {"data": [{"id": name} for name in self.server.models]}
        page = ({"/v1/models": listing} | self.server.pages).get(self.path)
        self.reply(*((200, page) if page else self.server.elsewhere))

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path != "/v1/chat/completions":
            return self.do_GET()
        self.server.requests.append(body)
        self.server.keys.add(self.headers["Authorization"])
        reply = self.server.replies.pop(0)
        return (
            reply(self) if callable(reply) else self.reply(*(reply if type(reply) is tuple else (200, reply)))
        )

    def reply(self, status, document, kept=None):
        content = json.dumps(document).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content[:kept])

    def log_message(self, *_):
        pass
