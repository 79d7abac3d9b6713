"""The committed labels, routes and signatures agree with each other. No game is needed."""

from collections import Counter
from typing import get_args

import pytest

from agentd.perception.geometry import Box
from corpus.labels import Label, Scene, load_labels, load_signatures
from corpus.routes import Route, load_routes

SHARES = {"text": 0.50, "paraphrase": 0.22, "icon": 0.18, "absent": 0.10}
"""Among the controls. Things are counted apart, so that more of them loosen nothing."""
HELD_OUT = ("freeciv", "hedgewars")


def is_thing(label: Label) -> bool:
    return label.kind == "position" or (label.kind == "absent" and label.target.islower())


@pytest.fixture(scope="module")
def labels() -> list[Label]:
    return load_labels()


@pytest.fixture(scope="module")
def routes() -> dict[str, Route]:
    return load_routes()


def test_five_games_have_over_forty_frames_each(labels: list[Label]) -> None:
    frames = Counter({label.image: label.game for label in labels}.values())
    assert len(frames) == 5
    assert min(frames.values()) >= 41
    assert 205 <= frames.total() <= 500


def test_every_scene_and_kind_is_covered(labels: list[Label]) -> None:
    assert {label.scene for label in labels} == set(get_args(Scene))
    kinds = Counter(label.kind for label in labels if not is_thing(label))
    assert {kind: count / kinds.total() for kind, count in kinds.items()} == pytest.approx(SHARES, abs=0.03)


def test_there_are_enough_things_to_tune_on_and_to_hold_out(labels: list[Label]) -> None:
    things = Counter((label.kind, label.game in HELD_OUT) for label in labels if is_thing(label))
    for held_out, present, absent in ((False, 100, 30), (True, 50, 20)):
        assert things["position", held_out] >= present and things["absent", held_out] >= absent


def test_every_game_comes_in_several_resolutions(routes: dict[str, Route]) -> None:
    for game, route in routes.items():
        assert len({run.resolution for run in route.run}) >= 3, game


def test_each_frame_has_one_scene_and_a_few_different_targets(labels: list[Label]) -> None:
    for image in {label.image for label in labels}:
        own = [label for label in labels if label.image == image]
        boxes = [label.box for label in own if label.box]
        assert len({label.scene for label in own}) == 1, image
        assert 2 <= len(own) == len({label.target for label in own}), image
        things = sum(map(is_thing, own))
        assert len(own) - things <= 4 and things <= 12, image
        assert any(label.box and label.signed for label in own), image
        assert 1 <= len(boxes) == len(set(boxes)), image


def test_labels_and_routes_name_the_same_frames(labels: list[Label], routes: dict[str, Route]) -> None:
    taken = [(game, f"frames/{game}/{shot}.png") for game, route in routes.items() for shot in route.shots]
    assert sorted(taken) == sorted({(label.game, label.image) for label in labels})


def test_boxes_lie_in_their_frames_and_are_signed(labels: list[Label], routes: dict[str, Route]) -> None:
    signatures = {game: load_signatures(game) for game in routes}
    for label in labels:
        assert (label.box is None) == (label.kind == "absent"), label
        if label.box:
            (size,) = (run.resolution for run in routes[label.game].run if label.shot in run.shots)
            assert label.box.area and label.box.intersect(Box(0, 0, *size)) == label.box, label
            assert (label.key in signatures[label.game]) == label.signed, label
