from dataclasses import replace

import pytest

from agentd.grounding.ranking.depiction import depict
from agentd.grounding.ranking.ranker import Ranker
from agentd.perception.observation import Kind, Looks
from tests.grounding.screens import screen


def showing(*items):
    """Items are those of `screen`, or (symbol, colour, x, y) for an icon."""
    icons = {number: item for number, item in enumerate(items, 1) if isinstance(item[1], str)}
    seen = screen(*(("", *item[2:]) if n in icons else item for n, item in enumerate(items, 1)))
    looks = {n: Looks(((symbol, 0.9),), ((colour, 0.6),)) for n, (symbol, colour, *_) in icons.items()}
    return replace(seen, marks=tuple(replace(m, looks=looks.get(m.id, Looks())) for m in seen.marks))


@pytest.fixture(scope="module")
def pick(embedder):
    ranker = Ranker(embedder)

    def number(description, seen, avoid=()):
        return next((c.mark.id for c in ranker.rank(description, seen, avoid).candidates if c.fits), None)

    return number


TOOLBAR = showing(
    ("save", "blue", 100, 10),
    ("gear", "grey", 130, 10),
    ("left", "yellow", 160, 10),
    ("right", "yellow", 190, 10),
    ("fast-forward", "orange", 220, 10),
    ("pause", "orange", 250, 10),
    ("PAUSED", 600, 690),
)


@pytest.mark.parametrize(
    ("description", "number"),
    [
        ("the floppy disk", 1),
        ("the Save icon", 1),
        ("the cog", 2),
        ("the settings button", 2),
        ("the button with a gear", 2),
        ("the back arrow", 3),
        ("the arrow to the next page", 4),
        ("fast forward", 5),
        ("the pause button", 6),
        ("the trophy", None),
        ("the green floppy disk", None),
        ("Save", None),
        ("Save and quit", None),
    ],
)
def test_a_symbol_is_a_name_but_stands_in_for_no_label(pick, description, number):
    assert pick(description, TOOLBAR) == number


def test_a_label_goes_before_a_symbol(pick):
    assert (
        pick("the settings button", showing(("gear", "grey", 10, 10), ("Settings", 300, 300, Kind.BUTTON)))
        == 2
    )


def test_a_failed_symbol_is_not_picked_again(pick):
    assert pick("the floppy disk", TOOLBAR, [TOOLBAR.marks[0].box]) is None


@pytest.mark.parametrize(
    ("description", "number"),
    [
        ("the red star", 2),
        ("the star in the bottom right corner", 3),
        ("the first star", 1),
        ("the star", None),
    ],
)
def test_colour_place_and_order_tell_equals_apart(pick, description, number):
    seen = showing(("star", "blue", 100, 300), ("star", "red", 600, 300), ("star", "green", 1200, 680))
    assert pick(description, seen) == number


def test_the_words_beside_it_tell_equals_apart(pick):
    rows = [("Server port", 100, 100), ("Players", 100, 140), ("Zoom factor", 100, 180)]
    seen = showing(*rows, *(("plus", "grey", 400, y) for *_, y in rows))
    assert pick("the plus that raises the port number", seen) == 4
    assert pick("the plus for more players", seen) == 5


def test_a_kind_is_a_name(pick):
    seen = screen(("", 100, 100, Kind.SLIDER), ("", 100, 200, Kind.FIELD), ("", 100, 300))
    assert [pick(text, seen) for text in ("the knob", "the search box", "the tick box")] == [1, 2, None]


def test_right_of_is_a_place_and_no_arrow():
    symbols = depict("the arrow right of the date").symbols
    assert symbols["up"] == symbols["right"]
