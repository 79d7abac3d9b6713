"""Moves a slider's handle to a share of its track, or until the number beside it is right."""

import numpy as np

from agentd.agent.step.setting.hands import Hands
from agentd.config.intents import Intent, Verb
from agentd.perception.geometry import Point
from agentd.perception.rows.tracks import Track
from agentd.perception.rows.wording import number_of, share_of

_MOST_DRAGS = 6
_MOST_KEYS = 12


async def slide(hands: Hands, wanted: str) -> None:
    assert hands.row
    share, number = hands.row.share_for(wanted), number_of(wanted) or 0.0
    if (share is None and not hands.row.is_numbered) or not 0 <= (share or 0) <= 1:
        return
    shown: dict[int, float] = {}  # the number that each place on the track has given
    tried: set[Point] = set()
    while len(tried) < _MOST_DRAGS and hands.row and (track := hands.row.track) and not hands.shows(wanted):
        if (now := number_of(hands.value)) is not None:
            shown[track.handle.centre.x] = now
        point = track.point(_guess(track, shown, number, hands.value) if share is None else share)
        if point in tried:
            break
        tried.add(point)
        await _move(hands, track, point)
    if share is None and len({*shown.values()}) > 1:  # it has moved, so it has the keyboard
        await _nudge(hands, number)


def _guess(track: Track, shown: dict[int, float], number: float, value: str) -> float:
    """By the two nearest readings, or else as if the scale began at 0."""
    places = {reading: x for x, reading in shown.items()}
    if len(nearest := sorted(places, key=lambda reading: abs(reading - number))[:2]) == 2:
        x = np.polyval(np.polyfit(nearest, [places[reading] for reading in nearest], 1), number)
        share = float(x - track.x0 - track.handle.width / 2) / track.travel
    elif nearest and nearest[0] > 0 and track.share > 0:
        share = track.share * number / nearest[0]
    else:
        share = number / 100 if share_of(value) is not None else 0.5
    return min(max(share, 0), 1)


async def _move(hands: Hands, track: Track, point: Point) -> None:
    if track.has_cells:
        return await hands.click(point)
    await hands.drag(track.handle.centre, point)
    now = hands.row.track if hands.row else None
    if now and now.handle == track.handle and not track.handle.grow(track.handle.width).contains(point):
        await hands.click(point)  # some handles cannot be dragged
    return None


async def _nudge(hands: Hands, number: float) -> None:
    """A scale may have more values than its track has pixels."""
    for _ in range(_MOST_KEYS):
        if (before := number_of(hands.value)) is None or before == number:
            return
        await hands.keys(Intent(Verb.PRESS, text="right" if before < number else "left"))
        if (now := number_of(hands.value)) is None or abs(now - number) >= abs(before - number):
            return
