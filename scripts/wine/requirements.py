"""Prints what to install for Windows, one requirement a line, from pyproject.toml."""

import re
import sys
import tomllib
from pathlib import Path

# llama-cpp-python has no Windows wheel on PyPI. pip judges markers by the system that it runs on, so the
# script installs pynput without its Linux dependencies, and Windows-only dependencies are listed here.
LEFT_OUT = {"llama-cpp-python", "python-xlib", "pynput", "pyside6-essentials"}
ADDED = [
    "PySide6-Essentials==6.4.3",  # later ones cannot open a window under Wine 8
    "colorama",
    "six",
    "hypothesis",
    "pytest>=9,<10",
]

project = tomllib.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))["project"]
wanted = [line for line in project["dependencies"] if re.split(r"[^\w-]", line)[0].lower() not in LEFT_OUT]
print(*wanted, *ADDED, sep="\n")
