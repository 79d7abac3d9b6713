"""A script, an MCP client and pytest, each on a real window."""

import asyncio
import json
import os
import runpy
import subprocess
import sys
import threading
from xml.etree import ElementTree

import pytest
from mcp import Client, StdioServerParameters

import agentd
from agentd.api import pytest_plugin
from tests.support.runs import Run, wait_until

TASK = 'goal = "Save without music"\ndone_when = { file = "settings.json", contains = \'"Music": false\' }'
PYTEST = [sys.executable, "-m", "pytest", "--disable-plugin-autoload", "-p", "agentd"]  # by its entry point


@pytest.fixture
def run(tmp_path):
    with Run(tmp_path, TASK, config='[safety]\nnever_click = ["Multiplayer"]', game=["--still"]) as run:
        yield run


def test_importing_agentd_or_its_plugin_loads_nothing_heavy():
    code = "import sys, agentd.api.pytest_plugin, agentd; agentd.play, agentd.StepError; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"numpy", "pydantic", "structlog", "mcp", "agentd.agent"} & set(loaded.split())


def test_the_plugin_loads_with_an_older_pytest(monkeypatch):
    for name in ("TerminalReporter", "StashKey"):
        monkeypatch.delattr(pytest, name)
    plugin = runpy.run_path(pytest_plugin.__file__)
    assert not plugin["pytest_runtest_makereport"].pytest_impl["wrapper"]


def test_a_bad_keyword_is_refused_before_anything_starts():
    with pytest.raises(agentd.UsageError, match="max_actions"):
        agentd.play("mines", max_actions=0)


def test_an_exception_in_a_script_releases_its_keys_and_closes_the_record(run, capfd, monkeypatch):
    monkeypatch.setenv("AGENTD_SECRET", "Blackbeard")

    def hold():
        with pytest.raises(agentd.AgentdError):
            game.do("hold x for 600 s")

    display, holder = os.environ.get("DISPLAY"), threading.Thread(target=hold)
    with pytest.raises(KeyError), agentd.play(run.config, headless=True, out=run.out) as game:
        with pytest.raises(agentd.StepError, match="never_click"):
            game.do("click Multiplayer")
        assert game.do({"intent": "click Options", "expect": {"text": "Subtitles"}})
        screen = game.look()
        assert screen.pixels.shape == (540, 960, 3) and "Save" in [mark.text for mark in screen.marks]
        assert os.environ.get("DISPLAY") == display
        with pytest.raises(agentd.UsageError):
            game.holds({"image": "~nobody-at-all/gem.png"})
        game.do({"intent": "click the Captain field", "optional": True})  # its focus hardly shows
        assert "Blackbeard" not in game.do("type $AGENTD_SECRET").reason
        typed = len(run.received("key_down"))
        holder.start()
        wait_until(lambda: len(run.received("key_down")) > typed)
        raise KeyError("oops")
    holder.join()
    assert run.clicks == ["Options", "Captain"]
    assert len(run.received("key_up")) > typed
    assert (run.summary["outcome"], run.summary["reason"]) == ("failed", "The script raised KeyError: 'oops'")
    assert [event["step"] for event in run.events("step")] == [1, 2, 3, 4, 5]
    assert capfd.readouterr().out == ""
    with pytest.raises(agentd.RunEndedError, match="oops"):
        game.look()


def test_an_mcp_client_completes_a_task_but_cannot_pass_never_click(run):
    flags = ["--game", str(run.config), "--task", "test", "--headless", "--out", str(run.out)]
    server = StdioServerParameters(
        command=sys.executable,
        args=["-m", "agentd", "mcp", *flags],
        env={**os.environ, "AGENTD_SECRET": "Blackbeard"},
    )

    save = {"intent": "click Save", "expect": {"file": str(run.folder / "settings.json")}}

    async def assist():
        async with Client(server) as client:
            tools = (await client.list_tools()).tools
            assert {tool.name for tool in tools} == {"do", "look", "holds", "reach"}
            marks = json.loads((await client.call_tool("look")).content[0].text)["marks"]
            assert "Options" in [mark.get("text") for mark in marks] and "box" not in marks[0]
            for step, why in (("click Multiplayer", "never_click"), ("click (480, 320)", "in words")):
                refusal = await client.call_tool("do", {"step": step})
                assert refusal.is_error and why in refusal.content[0].text
            waiting = client.call_tool("do", {"step": "wait 600 s"})
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(waiting, 0.5)
            for step in ("click Options", "click Music", save):
                assert not (await client.call_tool("do", {"step": step})).is_error
            for tool, arguments, why in (
                ("do", {"step": {"steps": ["type $AGENTD_SECRET"]}}, "cannot use"),
                ("reach", {"goal": "open Options and type $AGENTD_SECRET"}, "cannot use"),
                ("holds", {"condition": {"Image": "$PATH"}}, "config's own"),
                ("holds", {"condition": {"any": [{"file": "~/*"}]}}, "config's own"),
                ("do", {"step": {"check": save["expect"] | {"contains": "Captain"}}}, "config's own"),
            ):
                refusal = await client.call_tool(tool, arguments)
                assert refusal.is_error and why in refusal.content[0].text
            answer = await client.call_tool("holds", {"condition": {"text": "Subtitles"}})
            assert answer.structured_content == {"holds": True}

    asyncio.run(assist())
    wait_until(lambda: run.summary["outcome"] != "error")
    assert (run.summary["outcome"], run.clicks) == ("success", ["Options", "Music", "Save"])


def test_pytest_keeps_the_report_of_a_failed_test(run):
    (run.folder / "test_it.py").write_text(
        "import psutil, pytest\n"
        "@pytest.mark.agentd('lantern.toml')\n"
        "def test_it(agentd_game, tmp_path):\n"
        "    homes = [child.environ().get('HOME') for child in psutil.Process().children(recursive=True)]\n"
        "    assert str(tmp_path / 'home') in homes\n"
        "    agentd_game.do('click Multiplayer')\n"
    )
    done = subprocess.run([*PYTEST, "--junitxml=junit.xml"], cwd=run.folder, capture_output=True, text=True)
    case = ElementTree.parse(run.folder / "junit.xml").find(".//testcase")
    assert done.returncode == 1 and "never_click" in case.find("failure").get("message"), done.stdout
    [report] = (run.folder / "agentd-reports").iterdir()
    assert case.find(".//property").get("value") == str(report) and str(report) in done.stdout
    assert "click Multiplayer" in report.read_text(encoding="utf-8")
