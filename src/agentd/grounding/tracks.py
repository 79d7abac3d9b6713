"""Finds a place on a slider's track, as in "the right end of the Volume slider"."""

import re

from agentd.grounding.result import Grounding
from agentd.perception.observation import Kind, Observation
from agentd.perception.rows.lookup import rows_meant
from agentd.perception.rows.wording import share_of

_PLACE = re.compile(
    r"(?:(?:the )?(?:(?:far |very )?(?P<min>left(?: end| side| edge)?|start|beginning|min(?:imum)?)"
    r"|(?:far |very )?(?P<max>right(?: end| side| edge)?|end|max(?:imum)?)|(?P<half>middle|cent(?:re|er))"
    r"|(?P<share>\d+ ?%))(?: mark| point| of the way)? (?:of|on|along) )?"
    r"(?:the )?(?P<name>.+?) (?P<part>slider(?:'s)? track|slider|track|bar)",
    re.IGNORECASE,
)
_CONFIDENCE = 0.9


def on_a_track(description: str, seen: Observation) -> Grounding | None:
    """None unless it names a track that shows, or a place on one. A slider by itself is its handle."""
    if not (found := _PLACE.fullmatch(description.strip())):
        return None
    place = next((name for name in ("min", "max", "half") if found[name]), found["share"])
    is_bare = description.casefold().startswith(("left of", "right of"))  # that is beside it
    if is_bare or not (place or found["part"].casefold().endswith("track")):
        return None
    tracks = [row.track for row in rows_meant(found["name"].strip('"'), "max", seen) if row.track]
    if len(tracks) != 1 or (share := share_of(place or "half")) is None or share > 1:
        return None
    point, box = tracks[0].point(share), tracks[0].box
    mark = next((mark for mark in seen.marks_at(point) if mark.kind is Kind.TRACK), None)
    return Grounding(point, box, mark, "marks", _CONFIDENCE, literal=True)
