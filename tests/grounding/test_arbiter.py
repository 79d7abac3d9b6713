import random

from agentd.grounding.arbiter import Arbiter


def test_it_starts_from_the_preference():
    arbiter = Arbiter({"refine": None, "grid": 0.3, "direct": 0.0, "marks": 0.8})
    assert arbiter.order("menu") == ["marks", "grid", "refine"]


def test_the_only_path_stays_however_often_it_loses():
    arbiter = Arbiter()
    for _ in range(50):
        arbiter.debit("menu", "marks")
    arbiter.credit("hud", "marks")
    assert arbiter.order("menu") == ["marks"]
    assert arbiter.tallies() == {"menu": {"marks": (0, 50)}, "hud": {"marks": (1, 0)}}


def test_it_settles_for_each_scene_and_follows_a_swap():
    chance = random.Random(0)
    arbiter = Arbiter({"marks": 0.8, "direct": 0.5})
    for better in ({"menu": "marks", "world": "direct"}, {"menu": "direct", "world": "marks"}):
        for scene, winner in better.items():
            tried = []
            for _ in range(130):
                tried.append(path := arbiter.order(scene)[0])
                won = chance.random() < (0.9 if path == winner else 0.2)
                (arbiter.credit if won else arbiter.debit)(scene, path)
            assert tried[30:].count(winner) >= 85
