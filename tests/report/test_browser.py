import os
import shutil
import subprocess

import pytest

from agentd.report import write_report
from tests.report.pages import Recording, page_of, parse

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
HOSTILE = "\"'></title></style></svg><script>f()</script><img src=x onerror=f()> &lt; {{ 1 }} <!--"
# Stands for a script that got past the escaping, and is put in by the test itself.
CANARY = "<script>document.body.setAttribute('data-ran', 'yes')</script></body>"
FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


def record(folder, text):
    """A run with the text in every place that the page shows."""
    run = Recording(folder, text=text)
    run.log("attached", title=text)
    view = run.view() | {"scene": text}
    run.step(1, view, view | {"image": f"x{text}"}, verdict=text, cause=text, timings={text: 1})
    run.log("acted", action=text)
    run.log("ladder", step=1, rung=text, action=text, reason=text)
    run.log(text, **{text: [text]})
    run.log(text, level="warning")
    run.log(text, level=text)
    run.end(outcome=text)
    return folder


def load(path, profile):
    root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    command = [CHROMIUM, *FLAGS, *root, f"--user-data-dir={profile}", "--dump-dom", path.as_uri()]
    return parse(subprocess.run(command, capture_output=True, check=True, timeout=120).stdout.decode())


def skeleton(page):
    return [(node.tag, sorted(node.attributes)) for node in page.walk()]


@pytest.mark.skipif(CHROMIUM is None, reason="there is no chromium on PATH")
def test_screen_text_stays_text_and_no_script_runs(tmp_path):
    path = write_report(record(tmp_path / "hostile", HOSTILE))
    path.write_text(path.read_text(encoding="utf-8").replace("</body>", CANARY), encoding="utf-8")
    page = load(path, tmp_path / "profile")

    assert page.all("body")[0].attributes == {}
    assert skeleton(page) == [*skeleton(page_of(record(tmp_path / "plain", "Options"))), ("script", [])]
    assert page.by_id("reason").text == f"{HOSTILE} is there"
    assert page.all("svg")[0].all("title")[0].text == f"7 button ({HOSTILE}): {HOSTILE}"
    assert page.by_id("plan").all("a")[0].attributes["title"] == f"click {HOSTILE}"
    links = [node.attributes[key] for node in page.walk() for key in {"href", "src"} & set(node.attributes)]
    assert links and all(link.startswith(("#", "data:image/")) for link in links)
