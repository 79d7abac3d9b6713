import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from agentd.perception.change import TILE, changed_boxes, changed_tiles, merge_boxes
from agentd.perception.geometry import Box
from tests.perception.pictures import blank


@given(st.integers(1, 40), st.integers(1, 40), st.integers(0, 255), st.integers(0, 1000))
def test_tiles_match_their_definition(width, height, threshold, seed):
    random = np.random.default_rng(seed)
    before = random.integers(0, 256, (height, width, 3), np.uint8)
    after = np.where(random.random(before.shape) < 0.01, 255 - before, before)
    over = np.abs(before.astype(int) - after) > threshold
    expected = [
        [over[y : y + TILE, x : x + TILE].any() for x in range(0, width, TILE)]
        for y in range(0, height, TILE)
    ]
    assert changed_tiles(before, after, threshold).tolist() == expected


def test_a_view_of_a_four_channel_grab_works():
    grab = np.zeros((20, 20, 4), np.uint8)
    grab[19, 19, 0] = 255
    tiles = changed_tiles(blank(20, 20, (0, 0, 0)), grab[..., :3])
    assert changed_boxes(tiles) == [Box(16, 16, 24, 24)]


def test_a_new_size_changes_everything():
    assert changed_tiles(blank(8, 8), blank(16, 8)).tolist() == [[True, True]]


def test_merging_follows_chains_and_leaves_distant_boxes():
    boxes = [Box(0, 0, 10, 10), Box(20, 0, 30, 10), Box(500, 500, 510, 510), Box(8, 0, 22, 10)]
    assert sorted(merge_boxes(boxes, 0)) == [Box(0, 0, 30, 10), Box(500, 500, 510, 510)]
