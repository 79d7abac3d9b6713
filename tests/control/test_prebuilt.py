"""The choice of a prebuilt llama-cpp-python, with pip replaced and a library that only says what it needs."""

import importlib.util
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "scripts/prebuilt.py"
LIBRARY = "llama_backend_init = str\nllama_print_system_info = lambda: b'CPU : SSE3 = 1 | {} = 1 |'"
WHEELS = {
    "broken": "raise OSError('no vulkan')",
    "native": LIBRARY.format("AVX512"),
    "plain": LIBRARY.format("AVX2"),
}


@pytest.mark.parametrize(("kinds", "code"), [(["absent", "broken", "native", "plain"], 0), (["native"], 1)])
def test_only_a_wheel_that_works_here_stays(tmp_path, monkeypatch, capsys, kinds, code):
    spec = importlib.util.spec_from_file_location("prebuilt", SCRIPT)
    spec.loader.exec_module(prebuilt := importlib.util.module_from_spec(spec))
    (library := tmp_path / "llama_cpp/__init__.py").parent.mkdir()
    library.with_name("mtmd_cpp.py").touch()

    def pip(verb, *arguments, quiet=False):
        if verb == "download":
            kind = arguments[arguments.index("--index-url") + 1].rpartition("/")[2]
            return kind in WHEELS and library.write_text(WHEELS[kind])
        if verb == "uninstall":
            library.unlink()
        return True

    for name, value in {"pip": pip, "processor": lambda: {"avx2"}, "is_installed": lambda _: False}.items():
        monkeypatch.setattr(prebuilt, name, value)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    monkeypatch.setattr(sys, "argv", ["prebuilt.py", *kinds])
    assert (prebuilt.main(), library.exists()) == (code, code == 0)
    said = capsys.readouterr().out
    assert "lacks AVX512" in said
    assert ("no vulkan" in said, "cannot be reached" in said) == (code == 0,) * 2
