"""Records runs through the real RunRecord, and reads pages back."""

import asyncio
from dataclasses import dataclass, field
from html.parser import HTMLParser

import numpy as np

from agentd.perception.geometry import Box
from agentd.perception.observation import Frame, Kind, Mark, Observation, Scene
from agentd.report import write_report
from agentd.run.records import FORMAT, RunRecord

_VOID = {"meta", "input", "img"}


class Recording:
    def __init__(self, folder, frames_mb=10, text="Options"):
        self.record, self.text = RunRecord(folder, "example", frames_mb), text
        self.about = {"game": text, "task": text, "goal": text, "model": text}
        self.record.write_summary(
            {"outcome": "error", "reason": "The run is under way, or was killed.", "steps": 0, **self.about}
        )
        self.log("run_started", format=FORMAT, steps=[f"click {text}"], **self.about)

    def log(self, event, level="info", **fields):
        self.record.write_event({"time": 1.5, "level": level, "event": event, **fields})

    def view(self, shade=0):
        frame = Frame.of(np.full((90, 160, 3), shade, np.uint8))
        mark = Mark(7, Box(40, 30, 100, 50), self.text, Kind.BUTTON, state=self.text)
        return asyncio.run(self.record.view(Observation(frame, (mark,), Scene.MENU)))

    def step(self, number, before=None, after=None, **verdict):
        self.log("step", step=number, intent=f"click {self.text}")
        box = Box(40, 30, 100, 50)
        self.log("aimed", point=box.centre, box=box, mark=7, label=self.text, path="marks", confidence=0.9)
        self.verdict(number, before=before, after=after, **verdict)

    def verdict(self, number, **fields):
        usual = {"verdict": "confirmed", "reason": f"{self.text} holds", "cause": None, "seconds": 1.0}
        self.log("verdict", step=number, intent=f"click {self.text}", **usual | fields)

    def end(self, outcome="success", last_frame=None):
        summary = {"outcome": outcome, "reason": f"{self.text} is there", **self.about}
        self.log("run_ended", **summary)
        self.record.finish(summary, last_frame)

    def kill(self):
        self.record._events.close()


@dataclass
class Node:
    tag: str
    attributes: dict
    children: list = field(default_factory=list)

    @property
    def text(self):
        return " ".join(self._raw().split())

    def _raw(self):
        return "".join(child if isinstance(child, str) else child._raw() for child in self.children)

    def walk(self):
        for child in self.children:
            if isinstance(child, Node):
                yield child
                yield from child.walk()

    def all(self, tag):
        return [node for node in self.walk() if node.tag == tag]

    def by_id(self, name):
        (found,) = (node for node in self.walk() if node.attributes.get("id") == name)
        return found

    def rows(self):
        return [[cell.text for cell in row.all("td")] for row in self.all("tr")[1:]]


class _Parser(HTMLParser):
    def __init__(self):
        super().__init__()
        self.open = [Node("", {})]

    def handle_starttag(self, tag, attributes):
        node = Node(tag, dict(attributes))
        self.open[-1].children.append(node)
        if tag not in _VOID:
            self.open.append(node)

    def handle_endtag(self, tag):
        assert self.open.pop().tag == tag

    def handle_data(self, data):
        self.open[-1].children.append(data)


def parse(html):
    parser = _Parser()
    parser.feed(html)
    return parser.open[0]


def page_of(folder):
    return parse(write_report(folder).read_text(encoding="utf-8"))
