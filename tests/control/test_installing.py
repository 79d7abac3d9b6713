import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from agentd import installing
from agentd.config.tasks import Launch
from agentd.game.processes import start_folder

ROOT = Path(__file__).parents[2]


def test_nothing_tells_pip_to_fetch_agentd_by_name():
    files = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("src/**/*.py")]
    by_name = re.compile(r"""pip install\s+(-\S+\s+)*["']?agentd\b""")
    assert [path for path in files if by_name.search(path.read_text(encoding="utf-8"))] == []


@pytest.mark.skipif(sys.platform == "win32", reason="it is split as a POSIX shell splits it")
def test_a_remedy_works_as_typed_without_the_environment_on_the_path():
    command = shlex.split(installing.install("rapidocr", "--dry-run --no-index --no-deps"))
    done = subprocess.run(command, env={"PATH": ""}, capture_output=True, text=True, check=True)
    assert re.search(r"already satisfied: rapidocr[<>]", done.stdout)


def test_on_windows_a_remedy_is_for_powershell_and_needs_no_compiler(monkeypatch):
    monkeypatch.setattr(installing, "sys", type("Windows", (), {"platform": "win32"}))
    installing.sys.executable = r"C:\Users\Jo O'Hara\python.exe"
    remedy = installing.reinstall_llama()
    assert remedy.startswith(r"& 'C:\Users\Jo O''Hara\python.exe' -m pip install")
    assert f"--only-binary :all: --index-url {installing.WHEELS}/vulkan" in remedy


def test_on_windows_a_game_starts_in_its_own_folder(tmp_path, monkeypatch):
    game = str(tmp_path / "Isle" / "isle.exe")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "main.py").touch()
    assert start_folder(Launch(command=(game, "-windowed")), as_explorer=True) == tmp_path / "Isle"
    assert start_folder(Launch(command=(game,), cwd=str(tmp_path)), as_explorer=True) == str(tmp_path)
    assert start_folder(Launch(command=(game,)), as_explorer=False) is None
    for command in (("isle",), (game, "main.py")):
        assert start_folder(Launch(command=command), as_explorer=True) is None
