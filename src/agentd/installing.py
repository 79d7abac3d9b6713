"""Commands that mend this installation. They work as typed, whether or not its environment is active.

None names agentd itself: on PyPI, that name is somebody else's package.
"""

import importlib.metadata
import re
import shlex
import sys

WHEELS = "https://abetlen.github.io/llama-cpp-python/whl"
"""The index of llama-cpp-python's makers. PyPI has only its source."""
_LLAMA = "llama-cpp-python"


def pip(*arguments: str) -> str:
    python = shlex.quote(sys.executable)
    if sys.platform == "win32":
        plain = re.fullmatch(r"[\w:\\.-]+", sys.executable)
        python = sys.executable if plain else "& '{}'".format(sys.executable.replace("'", "''"))  # PowerShell
    return " ".join([python, "-m pip", *arguments])


def install(package: str, *options: str) -> str:
    """In the versions that agentd asks for."""
    try:
        lines = importlib.metadata.requires("agentd") or []
    except importlib.metadata.PackageNotFoundError:
        lines = []
    wanted = next((line for line in lines if re.split(r"[^\w-]", line)[0] == package), package)
    return pip("install", *options, f'"{wanted.partition(";")[0].strip()}"')


def reinstall(package: str, *options: str) -> str:
    return install(package, "--force-reinstall --no-deps", *options)


def llama_wheel(kind: str) -> str:
    return reinstall(_LLAMA, f"--only-binary :all: --index-url {WHEELS}/{kind}")


def reinstall_llama() -> str:
    """Windows seldom has a compiler, and of the makers' wheels only Vulkan's is built for any processor."""
    return llama_wheel("vulkan") if sys.platform == "win32" else reinstall(_LLAMA, "--no-cache-dir")
