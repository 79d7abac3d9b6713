"""A slider is recorded by the value that it was given, since no words describe a place on its track."""

from typing import NamedTuple

from agentd.perception.geometry import Box, Point
from agentd.perception.observation import Observation
from agentd.perception.rows.lookup import headings_of, rows_named
from agentd.perception.rows.tracks import Track
from agentd.perception.rows.wording import split

_CAPTION_LINES = 3


class Slider(NamedTuple):
    name: str
    track: Track

    def value(self, start: Point, end: Point) -> str:
        """By the pointer alone, for when no later frame shows the slider."""
        track = self.track
        grip = start.x - track.handle.x0 if track.handle.contains(start) else track.handle.width // 2
        return f"{min(max((end.x - grip - track.x0) / track.travel, 0), 1):.0%}"


def slider_at(point: Point, seen: Observation) -> Slider | None:
    """With a name by which `set` finds it, and no other."""
    above = (
        m for m in seen.labels if -m.box.height <= point.y - m.box.y0 <= (1 + _CAPTION_LINES) * m.box.height
    )
    for caption in (mark for mark in above if mark.box.x0 < point.x and '"' not in mark.text):
        name = split(caption.text)[0]
        for words in (name, *(f"{heading} {name}" for heading in headings_of(caption, seen))):
            rows = rows_named(words, seen)
            if len(rows) == 1 and (track := rows[0].track) and _span(track).contains(point):
                return Slider(words, track)
    return None


def shown_value(name: str, seen: Observation) -> str:
    rows = rows_named(name, seen)
    return rows[0].value.replace('"', "") if len(rows) == 1 and rows[0].track else ""


def _span(track: Track) -> Box:
    return track.handle._replace(x0=track.x0, x1=track.x1).grow(0, 2)
