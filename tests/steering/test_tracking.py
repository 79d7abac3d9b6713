"""Things, on small drawn scenes."""

import math
from dataclasses import replace

import cv2
import numpy as np
import pytest

from agentd.grounding.things import ThingWords, describe, place_named
from agentd.perception.geometry import Box
from agentd.perception.observation import Frame
from agentd.perception.things.tracker import ThingTracker

RED, WHITE, YELLOW, BLUE = (40, 40, 230), (250, 250, 250), (30, 220, 240), (240, 90, 30)
WIDTH, HEIGHT = 240, 180


def texture(seed=0):
    grain = np.random.default_rng(seed).integers(60, 110, (60, 150, 3), np.uint8)
    return cv2.resize(grain, None, fx=5, fy=5, interpolation=cv2.INTER_CUBIC)


GROUND = texture()
BACKGROUNDS = {
    "plain": lambda tick: np.full((HEIGHT, WIDTH, 3), 30, np.uint8),
    "textured": lambda tick: GROUND[:HEIGHT, :WIDTH].copy(),
    "animated": lambda tick: cv2.addWeighted(
        GROUND[:HEIGHT, :WIDTH],
        share := (1 + math.sin(tick / 4)) / 2,
        GROUND[-HEIGHT:, -WIDTH:],
        1 - share,
        0,
    ),
}


def watch(sprites, ticks, background=BACKGROUNDS["textured"]):
    """`sprites(tick)` gives x, y, width, height and colour for each. Yields the tracker after each frame."""
    world = ThingTracker()
    for tick in range(ticks):
        picture = background(tick)
        for x, y, width, height, colour in sprites(tick):
            Box(x, y, x + width, y + height).crop(picture)[:] = colour
        world.see(replace(Frame.of(picture), time=1 + tick / 30))
        yield world


def last(worlds):
    return list(worlds)[-1]


def of_colour(world, colour):
    return [thing for thing in world.things if math.dist(thing.look.colour, colour) < 40]


@pytest.mark.parametrize("background", BACKGROUNDS)
def test_a_moving_thing_has_its_box_and_velocity(background):
    world = last(
        watch(lambda tick: [(20 + 3 * tick, 140 - 2 * tick, 10, 8, RED)], 40, BACKGROUNDS[background])
    )
    (thing,) = [thing for thing in world.things if thing.has_moved]
    assert thing.box(world.camera) == (137, 62, 147, 70)
    assert (thing.vx, thing.vy) == pytest.approx((90, -60), abs=3)
    assert thing.kind.colours[0][0] == "red"


def test_a_ball_of_four_pixels_is_followed_through_a_bounce():
    world = last(watch(lambda tick: [(200 - abs(150 - 6 * tick), 20 + 2 * tick, 2, 2, WHITE)], 30))
    (ball,) = of_colour(world, WHITE)
    assert ball.vx == pytest.approx(-180, abs=10)
    assert len(ball.track) > 25


@pytest.mark.parametrize(
    "sprites",
    [
        pytest.param(lambda t: [(20 + 3 * t, 80, 10, 10, RED)] * (t % 6 < 3), id="flicker"),
        pytest.param(lambda t: [(20 + 3 * (min(t, 15) + max(0, t - 45)), 80, 10, 10, RED)], id="pause"),
        pytest.param(
            lambda t: [(200 - 3 * t, 74, 20, 22, BLUE), (20 + 3 * t, 80, 10, 10, RED)], id="in front"
        ),
        pytest.param(lambda t: [(20 + 3 * t, 80, 10, 10, RED), (200 - 3 * t, 74, 20, 22, BLUE)], id="behind"),
    ],
)
def test_a_thing_keeps_its_number(sprites):
    seen = [{thing.number for thing in of_colour(world, RED)} for world in watch(sprites, 56)]
    assert len(seen[10]) == 1
    assert all(numbers == seen[10] for numbers in seen[10:])


def marble(tick):
    """It is drawn in several colours, and goes to and fro through x = 120 to 200."""
    x, y = 200 - abs(180 - 4 * tick), 80 + tick // 4
    return [(x, y, 5, 5, RED), (x + 5, y, 5, 5, WHITE), (x, y + 5, 5, 5, BLUE), (x + 5, y + 5, 5, 5, YELLOW)]


def sparks(tick):
    """They have the marble's colours, and lie behind it."""
    places = np.random.default_rng(tick).integers((130, 70), (200, 110), (60 * (tick > 22), 2)).tolist()
    return [(x, y, 5, 5, (RED, WHITE, BLUE, YELLOW)[(x + y) % 4]) for x, y in places]


def test_a_watched_thing_is_found_by_its_sprite_among_sparks_of_its_colours():
    for tick, world in enumerate(watch(lambda tick: sparks(tick) + marble(tick), 56)):
        if tick == 8:
            (ball,) = world.watched = [thing for thing in world.things if thing.has_moved]
        if tick > 22:
            x, y, *_ = marble(tick)[3]
            assert (ball.x, ball.y) == pytest.approx((x, y), abs=1)


def test_a_plain_thing_is_not_found_again_in_everything_of_its_colour():
    for tick, world in enumerate(
        watch(lambda t: [(20 + 3 * t, 40, 8, 8, RED), (200 - t, 120, 30, 20, RED)], 40)
    ):
        if tick == 8:
            world.watched = [thing for thing in world.things if thing.y < 80]
    assert sorted(round(thing.look.width) for thing in of_colour(world, RED)) == [8, 30]


def test_a_large_thing_is_whole_as_soon_as_it_begins_to_move():
    world = last(watch(lambda tick: [(100, 100 - 2 * max(0, tick - 5), 30, 60, YELLOW)], 14))
    assert [thing.box(world.camera) for thing in world.things if thing.has_moved or thing.is_fresh] == [
        (100, 84, 130, 144)
    ]


def test_a_brick_that_vanishes_leaves_no_thing_behind():
    world = last(watch(lambda tick: [(100, 50, 30, 12, RED)] * (tick < 10), 30))
    assert world.things == []


def test_under_a_scrolling_camera_loot_stays_still_and_a_score_is_pinned():
    def sprites(tick):
        return [
            (200 - 3 * tick, 60, 9, 9, YELLOW),
            (220 - 3 * tick, 100 + tick, 12, 12, RED),
            (6, 6, 20, 8, WHITE),
        ]

    world = last(watch(sprites, 40, lambda tick: GROUND[:HEIGHT, 3 * tick : 3 * tick + WIDTH].copy()))
    (loot,), (monster,), (score,) = (of_colour(world, colour) for colour in (YELLOW, RED, WHITE))
    assert world.camera == pytest.approx((117, 0), abs=3)
    assert not loot.has_moved
    assert (monster.vx, monster.vy) == pytest.approx((0, 30), abs=8)
    assert score.is_pinned


def test_a_marching_formation_is_no_camera():
    def sprites(tick):
        return [(20 + 20 * i + tick, 20 + 16 * j, 10, 8, YELLOW) for i in range(6) for j in range(5)]

    world = last(watch(sprites, 30, BACKGROUNDS["plain"]))
    assert world.camera == (0, 0)
    assert sum(thing.has_moved for thing in world.things) == 30
    assert len({thing.kind for thing in world.things}) == 1


def test_the_words_for_a_kind_mean_that_kind_alone():
    def sprites(tick):
        return [
            (10 + 2 * tick, 20, 6, 6, WHITE),
            (10 + 2 * tick, 50, 18, 18, WHITE),
            (10 + 2 * tick, 90, 24, 6, RED),
            (200, 140, 10, 10, RED),
            (10 + 2 * tick, 160, 10, 10, RED),
            (10 + 2 * tick, 120, 10, 10, BLUE),
        ]

    kinds = list({thing.kind for thing in last(watch(sprites, 60)).things})
    names = {describe(kind, kinds): kind for kind in kinds}
    assert {"the small white thing", "the large white thing", "the blue thing"} <= names.keys()
    assert all(ThingWords(name).meant(kinds) == [kind] for name, kind in names.items())
    assert len(names) == len(kinds) >= 5


@pytest.mark.parametrize(
    ("words", "place"),
    [
        ("the top left corner", (20, 10)),
        ("the right edge", (180, None)),
        ("the bottom middle of the screen", (100, 90)),
        ("the left door", None),
    ],
)
def test_words_of_place(words, place):
    assert place_named(words, Box(0, 0, 200, 100)) == place
