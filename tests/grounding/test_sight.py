"""Finding things by their look, with a model to which gems are magenta and ponds are cyan."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from agentd.grounding.localizer import Localizer
from agentd.grounding.sight.search import Search
from agentd.grounding.sight.sight import Sight, Towers
from agentd.grounding.sight.survey import Survey
from agentd.grounding.sight.wanted import wanted
from agentd.inference.presets import load_preset
from agentd.perception.geometry import Box
from agentd.perception.observation import Frame, Kind, Looks, Mark, Observation, Scene
from tests.grounding.models import MAGENTA, Abstainer

CYAN = (255, 255, 0)
THINGS = {"gem": MAGENTA, "pond": CYAN}
LEFT, MIDDLE, RIGHT = Box(200, 500, 236, 536), Box(620, 100, 656, 136), Box(1000, 340, 1036, 376)


class Pictures:
    tiles = 0

    def look(self, tile):
        self.tiles += 1
        planes = [20.0 * (np.abs(tile.astype(int) - c).max(axis=2) < 60) for c in THINGS.values()]
        values = cv2.resize(
            np.dstack([*planes, np.ones(tile.shape[:2])]), (14, 14), interpolation=cv2.INTER_AREA
        )
        return values.astype(np.float32)

    def embed(self, values):
        return values / values.sum(axis=-1, keepdims=True)


class Words:
    def embed(self, text):
        return np.array([*(0.13 * (name in text) for name in THINGS), 0], np.float32)


@pytest.fixture
def pictures(monkeypatch):
    monkeypatch.delenv("AGENTD_SIGHT")
    return Pictures()


@pytest.fixture
def localizer(embedder, pictures):
    sight = Sight(lambda: Towers(pictures, Words(), np.zeros((1, 3), np.float32)))
    return Localizer(
        Abstainer(grid="scores", preference=load_preset("tiny").preference), embedder, sight=sight
    )


def world(gems=(), ponds=(), marks=()):
    pixels = np.full((720, 1280, 3), (40, 90, 40), np.uint8)
    for boxes, colour in ((gems, MAGENTA), (ponds, CYAN)):
        for box in boxes:
            box.crop(pixels)[:] = colour
    return Observation(Frame.of(pixels), tuple(marks), Scene.WORLD)


@pytest.mark.parametrize("path", [None, "grid", "refine"])
def test_a_thing_without_a_mark_is_found_and_an_absent_one_is_not(localizer, path):
    seen = world([RIGHT])
    found = localizer.locate("the gem", seen, path=path)
    assert RIGHT.contains(found.point) and found.path == (path or "refine")
    assert localizer.locate("the pond", seen, path=path).point is None
    assert localizer.locate("the gem", seen, [found.box.union(RIGHT)], path=path).point is None


def test_geometry_chooses_among_things_of_one_kind(localizer):
    label = Mark(1, Box(590, 150, 690, 170), "Oslo", Kind.TEXT)
    seen = world([LEFT, MIDDLE, RIGHT], [Box(900, 330, 960, 390)], [label])
    for description, box in {
        "the leftmost gem": LEFT,
        "the easternmost gem": RIGHT,
        "the lowest gem": LEFT,
        "the gem at the top of the screen": MIDDLE,
        "the second gem from the right": MIDDLE,
        "the gem above Oslo": MIDDLE,
        "the gem next to the pond": RIGHT,
    }.items():
        assert box.contains(localizer.locate(description, seen).point), description
    for description in ("the gem left of the pond", "the fourth gem", "the gem beside the castle"):
        assert localizer.locate(description, seen).point is None, description


def test_a_thing_needs_no_article(localizer):
    for description in ("gem", "purple gem", "my gem", "click leftmost gem"):
        assert LEFT.contains(localizer.locate(description, world([LEFT])).point), description


@pytest.mark.parametrize("name", ["Gem", "Gem 1"])
def test_a_thing_goes_before_its_name_tag(localizer, name):
    tag = Mark(1, Box(990, 315, 1050, 335), name, Kind.TEXT)
    seen = world([LEFT, RIGHT], marks=[tag])
    for needs_vote in (True, False):
        assert RIGHT.contains(localizer.locate("the gem", seen, needs_vote=needs_vote).point)
    assert localizer.locate(name, seen).mark == tag
    menu = replace(seen, marks=(tag, Mark(2, tag.box.shift(0, -26), "Quit", Kind.TEXT)), scene=Scene.MENU)
    assert localizer.locate("the gem", menu).mark == tag
    assert localizer.locate("the gem", world(marks=[tag])).mark == (tag if name == "Gem" else None)


def test_words_that_fit_many_unlike_places_need_a_higher_score(pictures, monkeypatch):
    sight = Sight(lambda: Towers(pictures, Words(), np.zeros((1, 3), np.float32)))
    assert sight.is_ready()
    seen = world([LEFT], [MIDDLE, RIGHT, Box(600, 560, 636, 596)])

    def find(gem, pond):
        monkeypatch.setattr(Words, "embed", lambda *_: np.array([gem, pond, 0], np.float32))
        search = Search(sight, Survey(sight), "the gem", seen, ())
        return search.closely(search.anywhere())

    assert LEFT.contains(find(0.07, 0).point)
    assert find(0.07, 0.068) is None


def test_a_glance_does_not_overrule_a_closer_look(localizer, monkeypatch):
    monkeypatch.setattr(Search, "closely", lambda *_: None)
    assert localizer.locate("the gem", world([LEFT]), path="grid").point
    assert localizer.locate("the gem", world([LEFT])).point is None


def test_a_further_description_costs_one_look(localizer, pictures):
    seen = world([LEFT], [RIGHT])
    localizer.locate("the gem", seen)
    before = pictures.tiles
    assert RIGHT.contains(localizer.locate("the pond", seen).point)
    assert pictures.tiles == before + 1
    assert localizer.locate("the castle", seen).point is None
    assert pictures.tiles <= before + 2


def test_waiting_for_a_thing_goes_by_its_look(localizer):
    assert localizer.sees("the gem", world([LEFT]), by_look=True)
    assert not localizer.sees("the pond", world([LEFT]), by_look=True)


def test_a_thing_in_the_wrong_corner_is_not_found(localizer):
    assert localizer.locate("the gem in the top right corner", world([LEFT])).point is None


def test_a_frame_is_surveyed_once_and_again_only_where_it_changed(localizer, pictures):
    localizer.locate("the gem", world([LEFT]), path="grid")
    assert pictures.tiles == 15
    localizer.locate("the pond", world([LEFT]), path="grid")
    assert pictures.tiles == 15
    assert MIDDLE.contains(localizer.locate("the gem", world([MIDDLE]), path="grid").point)
    assert pictures.tiles == 17


@pytest.mark.parametrize(
    "description",
    [
        "Gem",
        "the Gem button",
        'the "gem"',
        "sell a gem",
        "sell gem",
        "new game",
        "the gem checkbox",
        "gem tab",
    ],
)
def test_a_label_or_a_purpose_never_loads_the_model(embedder, pictures, description):
    loads = []
    model = Abstainer(grid="scores", preference=load_preset("tiny").preference)
    localizer = Localizer(model, embedder, sight=Sight(lambda: loads.append(1)))
    assert localizer.locate(description, world([LEFT])).point is None
    assert not loads


def test_an_icon_is_picked_by_its_look_without_a_survey(localizer, pictures):
    icons = [Mark(n, box, "", Kind.ICON) for n, box in enumerate((LEFT, MIDDLE, RIGHT))]
    found = localizer.locate("the gem icon", world([MIDDLE], [LEFT], icons))
    assert (found.mark, found.path) == (icons[1], "marks")
    assert pictures.tiles <= 3


def test_a_symbol_that_does_not_look_like_the_thing_gives_way(localizer, embedder):
    icon = Mark(1, LEFT, "", Kind.ICON, looks=Looks((("home", 0.3),)))
    assert Localizer(Abstainer(), embedder).locate("the house", world(marks=[icon])).mark == icon
    assert localizer.locate("the house", world(marks=[icon])).point is None


def test_a_portrait_in_a_panel_is_not_the_thing_on_the_map(localizer):
    portrait = Mark(1, Box(1180, 300, 1250, 370), "", Kind.ICON)
    seen = world([portrait.box, MIDDLE], marks=[portrait])
    assert MIDDLE.contains(localizer.locate("the gem on the map", seen).point)


def test_another_programs_window_is_not_searched(localizer):
    seen = world([LEFT])
    covered = replace(seen, frame=replace(seen.frame, covered=(LEFT.grow(100),)))
    assert localizer.locate("the gem", covered).point is None


def test_a_high_risk_click_is_checked_by_look_too(localizer):
    found = localizer.locate("the gem", world([LEFT]))
    assert localizer.check("the gem", found, world([LEFT])).verdict == "agreed"
    assert localizer.check("the gem", found, world([RIGHT])).verdict == "rejected"


def test_crops_are_sorted_into_those_that_fit_and_the_rest(localizer):
    crops = [np.full((side, 20, 3), colour, np.uint8) for side, colour in ((9, CYAN), (20, MAGENTA), (1, 0))]
    assert localizer.sight.fitting("the gems", crops) == [1]
    assert localizer.sight.fitting("the ghosts", crops) == []


@pytest.mark.parametrize("size", [(1, 1), (30, 2000), (2000, 30), (500, 500)])
def test_a_frame_of_any_shape_can_be_searched(localizer, size):
    seen = Observation(Frame.of(np.zeros((*size, 3), np.uint8)), (), Scene.WORLD)
    assert localizer.locate("the gem", seen).point is None


def test_a_card_has_its_suit_and_its_rank_as_rivals():
    rivals = wanted("the ace of diamonds").rivals
    assert {"ace of hearts", "king of diamonds"} <= set(rivals)
    assert not wanted("the king of the castle").rivals
