"""From words to kinds of things, and back."""

import re
from collections.abc import Callable, Sequence
from itertools import combinations

from agentd.grounding.ranking.depiction import depict
from agentd.grounding.ranking.description import Place
from agentd.perception.geometry import Box
from agentd.perception.things.thing import ThingKind
from agentd.perception.words import words

EVERYTHING = "everything that moves"
_ANY_MOVER = re.compile(
    r"(?:all )?(?:the )?(?:(?:every|any)\w*(?: else)?(?: that moves| moving)?|moving things"
    r"|enem(?:y|ies)|foes?|monsters?|hazards?|dangers?|obstacles?|traffic)"
)
"""Words for a part in a game, which say nothing about looks."""
_MISSILES = {"bullet", "shot", "missile", "laser", "projectile"}
_NEAR, _FAR = 0.1, 0.9
_PLACES: dict[str, Place] = {
    "left": (_NEAR, None),
    "right": (_FAR, None),
    **dict.fromkeys(("top", "upper"), (None, _NEAR)),
    **dict.fromkeys(("bottom", "lower"), (None, _FAR)),
    **dict.fromkeys(("middle", "centre", "center"), (0.5, 0.5)),
}
_PLACE_FILLERS = {"the", "of", "corner", "side", "edge", "screen", "window"}
_FAMILIAR = 20
"""In sizes of the player: a kind that has travelled so far is no debris."""
_OBLONG = 1.7
_SAME_SIZE = 1.35
_NAMED_SHARE = 0.3

Kinds = Sequence[ThingKind]
Sieve = Callable[[Kinds], Kinds]


def _smallest(kinds: Kinds) -> Kinds:
    least = min((kind.look.side for kind in kinds), default=0)
    return [kind for kind in kinds if kind.look.side <= _SAME_SIZE * least]


def _largest(kinds: Kinds) -> Kinds:
    most = max((kind.look.side for kind in kinds), default=0)
    return [kind for kind in kinds if _SAME_SIZE * kind.look.side >= most]


def _shape(kind: ThingKind) -> str:
    width, height, _ = kind.look
    return "wide" if width > _OBLONG * height else "tall" if height > _OBLONG * width else "round"


def _of_shape(*shapes: str) -> Sieve:
    return lambda kinds: [kind for kind in kinds if _shape(kind) in shapes]


def _middling(kinds: Kinds) -> Kinds:
    return [kind for kind in kinds if kind not in (*_smallest(kinds), *_largest(kinds))]


# Sizes come last, since they compare what the other words have left.
_SIEVES: dict[str, Sieve] = {
    "moving flying falling": lambda kinds: [kind for kind in kinds if kind.moves],
    "still stationary": lambda kinds: [kind for kind in kinds if not kind.moves],
    "wide flat": _of_shape("wide"),
    "tall": _of_shape("tall"),
    "long thin": _of_shape("wide", "tall"),
    "round square": _of_shape("round"),
    "small little tiny": _smallest,
    "medium": _middling,
    "large big huge": _largest,
}


class ThingWords:
    """A description, and what has been found out about which kinds it fits."""

    def __init__(self, text: str, pictures: Sequence[str] = ()) -> None:
        """With example pictures, the text is only a name."""
        self.text, self.pictures, by_picture = text, pictures, bool(pictures)
        said = [] if by_picture else words(text)
        self.is_general = bool(_ANY_MOVER.fullmatch(" ".join(said)))
        """It means whatever moves."""
        self._colours = () if by_picture else depict(text).colours
        self._sieves = [sieve for names, sieve in _SIEVES.items() if set(names.split()) & set(said)]
        self._is_ball = bool({"ball", "balls"} & set(said))
        self._is_missile = bool(_MISSILES & {word.removesuffix("s") for word in said})
        self.is_telling = by_picture or bool(self._colours or self._sieves)
        """It says what the thing looks like, so every kind that looks so is meant."""
        self.recognised: dict[ThingKind, bool] = {}
        """The answers of an example picture, or of a model that knows what things are called."""

    def vouches_for(self, kind: ThingKind) -> bool:
        """Whether that kind is meant for a better reason than that there is no other."""
        return bool(self.recognised.get(kind)) or (
            self._is_ball and len(kind.ways) > 1 and _shape(kind) == "round"
        )

    def meant(self, kinds: Kinds, player_side: float = float("inf")) -> Kinds:
        if self.pictures:
            return [kind for kind in kinds if self.recognised.get(kind)]
        if self.is_general:  # one may move among many that look like it, as a ball does beside a dotted net
            return [kind for kind in kinds if kind.moves or kind.ways]
        kinds = [kind for kind in kinds if all(_has_colour(kind, colour) for colour in self._colours)]
        kinds = [k for k in kinds if not self._colours or _is_mainly(k, self._colours)] or kinds
        for sieve in self._sieves:
            kinds = sieve(kinds)
        if self._is_ball:  # too few pixels for any model, but a ball is round, and does not only fall
            rollers = [k for k in kinds if k.moves and k.look.side <= 2.1 * min(k.look.size)]
            rollers = [kind for kind in rollers if kind.look.side < 0.7 * player_side] or rollers
            kinds = [kind for kind in rollers if len(kind.ways) > 1] or rollers or kinds
            if usual := max(kinds, key=lambda kind: kind.travel, default=None):  # and no debris
                least, most = min(_FAMILIAR * player_side, 0.2 * usual.travel), _OBLONG * usual.look.side
                kinds = [kind for kind in kinds if kind.travel >= least and kind.look.side < most]
        if self._is_missile:
            kinds = [kind for kind in kinds if is_missile(kind, player_side)]
        return [kind for kind in kinds if self.recognised.get(kind)] or kinds


def is_missile(kind: ThingKind, player_side: float) -> bool:
    return kind.moves and min(kind.look.size) < 0.45 * player_side


def place_named(text: str, window: Box) -> Place | None:
    """The point of "the top left corner" or "the middle". A side says nothing about the other axis."""
    said = set(words(text)) - _PLACE_FILLERS
    if not said or not said <= _PLACES.keys():
        return None
    # In "the top middle", the middle is only what the top leaves open.
    places = sorted((_PLACES[word] for word in said), key=lambda place: None not in place)
    across, down = (next(filter(None, shares), None) for shares in zip(*places, strict=True))
    return across and window.x0 + across * window.width, down and window.y0 + down * window.height


def describe(kind: ThingKind, among: Kinds) -> str:
    """The fewest words that single it out, as far as words can."""
    alike = [other for other in among if other.colours[0][0] == kind.colours[0][0]]
    size = "small" if kind in _smallest(alike) else "large" if kind in _largest(alike) else "medium"
    extras = size, _shape(kind), "moving" if kind.moves else "still"
    names = [
        f"the {' '.join((*chosen, kind.colours[0][0]))} thing"
        for count in range(len(extras) + 1)
        for chosen in combinations(extras, count)
    ]
    found = {name: ThingWords(name).meant(among) for name in names}
    return min(names, key=lambda name: (kind not in found[name], len(found[name])))


def _is_mainly(kind: ThingKind, colours: Sequence[str]) -> bool:
    """A hue is named before a grey that covers more, but a ghost with blue eyes is still white."""
    return kind.colours[0][0] in colours or any(n in colours and share > 0.5 for n, share in kind.colours)


def _has_colour(kind: ThingKind, colour: str) -> bool:
    return kind.colours[0][0] == colour or dict(kind.colours).get(colour, 0) >= _NAMED_SHARE
