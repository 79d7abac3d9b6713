"""Installs the first of the makers' llama-cpp-python wheels that can be had, and works on this computer.

Exits with 1 if there is none. AGENTD_WHEELS names a mirror of the makers' index.
"""

import argparse
import ctypes
import importlib.util
import os
import re
import runpy
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]
LLAMA = "llama-cpp-python"
LOAD = "import llama_cpp as l, llama_cpp.mtmd_cpp; l.llama_backend_init(); print(l.llama_print_system_info())"
# A wheel for another processor loads, and dies at its first question. llama.cpp's names, and then Linux's.
INSTRUCTIONS = {
    "AVX": "avx",
    "AVX2": "avx2",
    "AVX_VNNI": "avx_vnni",
    "AVX512": "avx512f",
    "AVX512_VBMI": "avx512vbmi",
    "AVX512_VNNI": "avx512_vnni",
    "AVX512_BF16": "avx512_bf16",
    "AMX_INT8": "amx_int8",
    "DOTPROD": "asimddp",
    "MATMUL_INT8": "i8mm",
    "SVE": "sve",
}
WINDOWS_FEATURES = {"avx": 39, "avx2": 40, "avx512f": 41}


def pip(*arguments: str, quiet: bool = False) -> bool:
    return subprocess.run([sys.executable, "-m", "pip", *arguments], capture_output=quiet).returncode == 0


def processor() -> set[str]:
    if sys.platform == "win32":
        has = ctypes.windll.kernel32.IsProcessorFeaturePresent
        return {name for name, feature in WINDOWS_FEATURES.items() if has(feature)}
    return set(Path("/proc/cpuinfo").read_text().split()) if sys.platform == "linux" else set()


def is_installed(requirement: str) -> bool:
    present = importlib.util.find_spec("llama_cpp") is not None
    return present and pip("install", "--no-index", "--no-deps", "--dry-run", requirement, quiet=True)


def fault() -> str | None:
    """Of the llama-cpp-python that is installed."""
    child = subprocess.run([sys.executable, "-P", "-c", LOAD], capture_output=True, errors="replace")
    if child.returncode:
        said = child.stderr.strip().splitlines() or [f"exit status {child.returncode}"]
        return f"it does not load ({said[-1]})"
    used, present = re.findall(r"(\w+) = 1", child.stdout), processor()
    lacking = [name for name in used if name in INSTRUCTIONS and INSTRUCTIONS[name] not in present]
    return f"this processor lacks {', '.join(lacking)}" if lacking else None


def install(requirement: str, index: str) -> str | None:
    """Why it could not be. Only this one package comes from that index."""
    with tempfile.TemporaryDirectory() as folder:
        only_a_wheel = ["--no-deps", "--only-binary", ":all:", "--retries", "1", "--timeout", "10"]
        if not pip(
            "download", *only_a_wheel, "--index-url", index, "--dest", folder, requirement, quiet=True
        ):
            return "the index cannot be reached, or has none for this system"
        if not pip("install", "--quiet", *map(str, Path(folder).glob("*.whl"))):
            return "pip could not install it"
    if why := fault():
        pip("uninstall", "--yes", LLAMA, quiet=True)
    return why


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", help="such as cpu or vulkan")
    parser.add_argument("--or-without", action="store_true", help="failing that, install all else")
    options = parser.parse_args()
    wanted = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["dependencies"]
    requirement = next(line for line in wanted if line.startswith(LLAMA))
    if is_installed(requirement):  # perhaps the user's own build
        return 0
    index = (
        os.environ.get("AGENTD_WHEELS") or runpy.run_path(str(ROOT / "src/agentd/installing.py"))["WHEELS"]
    )
    for kind in options.kinds:
        print(f"Fetching the prebuilt {kind} wheel of {LLAMA}.", flush=True)
        if not (why := install(requirement, f"{index}/{kind}")):
            return 0
        print(f"That wheel is of no use: {why}.", flush=True)
    if options.or_without:
        pip("install", *(line for line in wanted if line != requirement))
    return 1


if __name__ == "__main__":
    sys.exit(main())
