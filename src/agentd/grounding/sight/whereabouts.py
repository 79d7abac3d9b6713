"""Settles words of place, order and neighbourhood by geometry."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from agentd.grounding.ranking import layout
from agentd.grounding.ranking.vocabulary import Relation
from agentd.grounding.sight.wanted import Wanted
from agentd.perception.geometry import Box, Point

REACH = {Relation.BESIDE: 0.15}
FAR_REACH = 0.35
"""From a neighbour, in heights of the window."""
ASIDE_COST = 2
OTHER_HALF = 0.55
ROW_SHARE = 0.06


@dataclass(frozen=True)
class Whereabouts:
    wanted: Wanted
    window: Box
    anchors: Sequence[Box] = ()

    @property
    def matter(self) -> bool:
        return bool(self.anchors or self.wanted.place) or self.wanted.ordinal is not None

    def cost(self, point: Point) -> float:
        """The lowest is the one that is meant, and infinity cannot be it."""
        spot, place = Box(*point, *point), self.wanted.place
        near = min((self._from_anchor(spot, anchor) for anchor in self.anchors), default=0.0)
        if place:
            sides = (
                layout.from_place(spot, side, self.window) for side in ((place[0], None), (None, place[1]))
            )
            if not self.wanted.compares and max(sides) > OTHER_HALF:
                return math.inf
            return near + layout.from_place(spot, place, self.window)
        if self.wanted.ordinal is not None and not self.anchors:
            return point.y // (ROW_SHARE * self.window.height) + point.x / self.window.x1
        return near

    def _from_anchor(self, spot: Box, anchor: Box) -> float:
        (x, y), across, down = spot.centre, spot.gap_x(anchor), spot.gap_y(anchor)
        relation = self.wanted.relation or Relation.BESIDE
        onward, far = {
            Relation.RIGHT: (x >= anchor.x1, across + ASIDE_COST * down),
            Relation.LEFT: (x < anchor.x0, across + ASIDE_COST * down),
            Relation.BELOW: (y >= anchor.y1, down + ASIDE_COST * across),
            Relation.ABOVE: (y < anchor.y0, down + ASIDE_COST * across),
        }.get(relation, (not anchor.contains(spot.centre), across + down))
        share = far / self.window.height
        return share if onward and share <= REACH.get(relation, FAR_REACH) else math.inf
