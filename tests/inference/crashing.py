"""Makes the model's process really die. It runs there as `sitecustomize`, and notes each start."""

import os
import shutil
import signal
import sys
from pathlib import Path
from types import SimpleNamespace


def arrange(folder, monkeypatch, when, how="SIGILL"):
    """`when` is loading, asked, repacked or amx. Gives a function that counts the processes started."""
    (folder := folder / "crashing").mkdir()
    shutil.copy(__file__, folder / "sitecustomize.py")
    monkeypatch.setenv("PYTHONPATH", str(folder), prepend=os.pathsep)
    monkeypatch.setenv("CRASH", f"{when} {how}")
    return lambda: len(list(folder.glob("*.started")))


def die(how):
    import resource

    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    signal.raise_signal(getattr(signal, how))


def spoil_special_kernels(claims_amx, how):
    """The real llama.cpp, which dies at its first question unless its extra buffer types are off."""
    import llama_cpp

    load = llama_cpp.llama_model_load_from_file

    def spoiled(path, settings):
        if settings.use_extra_bufts:
            llama_cpp.llama_decode = lambda *_: die(how)
        return load(path, settings)

    llama_cpp.llama_model_load_from_file = spoiled
    llama_cpp.llama_print_system_info = lambda: b"CPU : AVX2 = 1 | " + b"AMX_INT8 = 1 | " * claims_amx


if __name__ == "sitecustomize" and "agentd.inference.worker" in sys.orig_argv:
    Path(__file__).with_name(f"{os.getpid()}.started").touch()
    when, how = os.environ["CRASH"].split()
    if when == "loading":
        die(how)
    elif when == "asked":
        engine = SimpleNamespace(answer=lambda _: die(how))
        sys.modules["agentd.inference.worker.engine"] = SimpleNamespace(Engine=lambda *_: engine)
    else:
        spoil_special_kernels(when == "amx", how)
