"""Gives the track of each slider's handle a mark of its own."""

from collections.abc import Iterator, Sequence

from agentd.perception.controls.elements import Element
from agentd.perception.geometry import Image
from agentd.perception.observation import Kind
from agentd.perception.rows.tracks import track_through


def tracks_of(elements: Sequence[Element], pixels: Image) -> Iterator[Element]:
    """Only for a handle with a caption: scenery has many things that look like one."""
    for caption in (item for item in elements if item.kind is Kind.SLIDER):
        if (handle := caption.control) is None:
            continue
        row = [item.anchor for item in elements if item.text and item.anchor.same_row(handle)]
        start = max((box.x1 for box in row if box.x1 <= handle.x0), default=0)
        end = min((box.x0 for box in row if box.x0 >= handle.x1), default=pixels.shape[1])
        if track := track_through(handle, pixels, (start, end), caption.anchor.height):
            yield Element(track.box, "", Kind.TRACK, caption.confidence, track.box)
