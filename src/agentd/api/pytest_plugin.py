"""The `agentd_game` fixture. pytest loads this in every project, so the rest is imported on first use."""

from __future__ import annotations  # other projects may have an older pytest

import re
import shutil
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from agentd.api.game import Game

_REPORT = "agentd_report"
_FAILURES: dict[pytest.Item, BaseException] = {}
_SETTINGS = {
    "game": ("NAME|FILE", "the game of tests whose agentd marker names none"),
    "model": ("MODEL", "a preset's name, or a preset file"),
    "model_url": ("URL", "a model server, which all tests then share"),
    "reports": ("DIR", "where the reports of failed tests are kept; agentd-reports by default"),
}


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("agentd")
    for name, (metavar, meaning) in _SETTINGS.items():
        group.addoption(f"--agentd-{name.replace('_', '-')}", metavar=metavar, help=meaning)
        parser.addini(f"agentd_{name}", meaning)
    group.addoption("--agentd-show", action="store_true", help="play on this display, and not headless")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "agentd(game, **keywords): arguments of agentd.play, for agentd_game")


@pytest.fixture
def agentd_game(request: pytest.FixtureRequest, tmp_path: Path) -> Iterator[Game]:
    """A game that has just started, headless, with `tmp_path / "home"` as its home."""
    from agentd.api.game import play
    from agentd.errors import AgentdError

    keywords = _keywords(request.node, tmp_path)
    _report_path(request.node).unlink(missing_ok=True)  # from an earlier failure
    _FAILURES.pop(request.node, None)  # from an earlier try
    has_passed = False
    try:
        game = play(**keywords)
        yield game
        game.close(failure := _FAILURES.pop(request.node, None))
        is_judged = keywords.get("task") or keywords.get("until_text")
        if failure is None and is_judged and game.result is not None and not game.result:
            pytest.fail(game.result.reason, pytrace=False)
        has_passed = failure is None or isinstance(failure, pytest.skip.Exception)
    except AgentdError as error:
        raise pytest.fail.Exception(str(error), pytrace=False) from None
    finally:
        if not has_passed:
            _keep_report(request.node, Path(keywords["out"]))


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_makereport(item: pytest.Item, call: pytest.CallInfo[None]) -> None:
    if call.excinfo and "agentd_game" in getattr(item, "fixturenames", ()):
        _FAILURES[item] = call.excinfo.value


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    reports = (report for reports in terminalreporter.stats.values() for report in reports)
    kept = {path for r in reports for name, path in getattr(r, "user_properties", ()) if name == _REPORT}
    for path in sorted(kept):
        terminalreporter.write_line(f"agentd report: {path}")


def _keywords(item: pytest.Item, tmp_path: Path) -> dict[str, Any]:
    """The test's own marker outranks its module's, and that outranks the settings."""
    config = item.config
    keywords: dict[str, Any] = {name: _setting(config, name) for name in ("game", "model", "model_url")}
    is_headless = sys.platform == "linux" and not config.getoption("agentd_show")
    keywords |= {"headless": is_headless, "home": tmp_path / "home", "out": tmp_path / "run", "verbose": True}
    for marker in reversed(list(item.iter_markers("agentd"))):
        keywords |= dict(zip(["game"], marker.args, strict=False)) | dict(marker.kwargs)
    if not (keywords["game"] or keywords.get("window")):
        pytest.fail('Say which game: @pytest.mark.agentd("NAME"), or --agentd-game NAME.', pytrace=False)
    beside = (folder / str(keywords["game"]) for folder in (item.path.parent, config.rootpath))
    keywords["game"] = next((p for p in beside if p.suffix == ".toml" and p.is_file()), keywords["game"])
    return keywords


def _setting(config: pytest.Config, name: str) -> str | None:
    value: str = config.getoption(f"agentd_{name}") or config.getini(f"agentd_{name}")
    return value or None


def _report_path(item: pytest.Item) -> Path:
    folder = item.config.rootpath / (_setting(item.config, "reports") or "agentd-reports")
    name = re.sub(r"[^\w.-]+", "-", item.nodeid).strip("-")[-120:]
    return folder / f"{name}-{zlib.crc32(item.nodeid.encode()):08x}.html"  # names may differ only in signs


def _keep_report(item: pytest.Item, run: Path) -> None:
    from agentd.report import write_report
    from agentd.run.records import EVENTS

    if (run / EVENTS).is_file():  # a bad config leaves no run
        (path := _report_path(item)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(write_report(run), path)
        item.user_properties.append((_REPORT, str(path)))
