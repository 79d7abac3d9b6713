"""The games are fair: a player who knows their state, and is a tenth of a second late, meets the targets."""

from collections import deque

import numpy as np
import pytest

from agentd.arcade import bricks, field, ledges
from agentd.arcade.catalog import GAMES, open_game
from agentd.arcade.players import play, random_keys
from agentd.errors import UsageError

LATE = 6


def played_by(player, game, seconds=120):
    def keys():
        waiting = deque([frozenset()] * LATE)
        while True:
            waiting.append(frozenset(player(game)))
            yield waiting.popleft()

    return play(game, keys(), seconds)


def towards(away, slack):
    ways = {"right": away.real, "left": -away.real, "down": away.imag, "up": -away.imag}
    return {key for key, distance in ways.items() if distance > slack}


def test_the_bar_can_stay_on_the_fish():
    def angler(game):
        return {"up"} if game.bar + 18 * game.speed > game.fish else set()

    assert played_by(angler, open_game("fishing"))["on_target"] > 0.9
    assert play(open_game("fishing"), random_keys(0), 120)["on_target"] < 0.45


def test_coins_can_be_gathered_without_meeting_monsters():
    def gatherer(game):
        def is_clear(way):
            return not any(field.is_solid(game.player + way * part / 8) for part in range(1, 9))

        way = min(
            (coin - game.player for coin in game.coins), key=lambda way: abs(way) + 999 * (not is_clear(way))
        )
        fears = [game.player - monster.at - 8 * monster.velocity for monster in game.monsters]
        way = way / abs(way) + sum(fear / abs(fear) * (85 / abs(fear)) ** 4 for fear in fears)
        return towards(way / abs(way), 0.38)

    good, aimless = played_by(gatherer, open_game("field"), 60), play(open_game("field"), random_keys(0), 60)
    assert good["loot"] > 5 * aimless["loot"] > 0
    assert 3 * good["hits"] < aimless["hits"]


def test_a_wall_stops_the_player_and_the_door_can_be_reached():
    game = open_game("field")
    played_by(lambda _: {"left"}, game, 3)
    assert -330 < game.player.real < -290
    assert game.tally()["reached_door"] == 0
    played_by(lambda _: towards(field.DOOR + 30j - game.player, 16), game, 6)
    assert game.tally()["reached_door"] == 1


def test_the_ball_can_be_kept_in_play_by_keys():
    def catcher(game):
        return {"space", *towards(game.ball.real + LATE * game.velocity.real - game.paddle, 24)}

    tally = played_by(catcher, open_game("bricks"))
    assert tally["lost"] == 0
    assert tally["score"] > 30
    assert play(open_game("bricks"), random_keys(0), 60)["lost"] > 5


@pytest.mark.parametrize("turned", [False, True])
def test_the_paddle_follows_the_pointer(turned):
    game = open_game("bricks", turned=turned)
    for along in (300, 100):
        game.step(frozenset(), (200, along) if turned else (along, 200))
    picture = game.draw()
    paddle = picture[100, bricks.HEIGHT - 1 - bricks.PADDLE_Y] if turned else picture[bricks.PADDLE_Y, 100]
    assert paddle.tolist() == ([200, 47, 41] if turned else [214, 208, 55])


def test_pipes_and_enemies_can_be_jumped():
    def runner(game):
        dangers = [x for each in game.near for x in (each.pipe, *[each.enemy] * each.alive)]
        return {"right", "up"} if any(0 < x - game.x < 140 for x in dangers) else {"right"}

    tally = played_by(runner, open_game("ledges"), 60)
    assert tally["distance"] > 250
    assert tally["deaths"] <= 2
    assert played_by(lambda _: {"right"}, open_game("ledges"), 20)["distance"] < 800 / ledges.METRE


@pytest.mark.parametrize("name", GAMES)
def test_a_seed_decides_the_whole_game(name):
    games = [open_game(name, seed) for seed in (1, 1, 2)]
    for game in games:
        play(game, random_keys(3), 20)
    first, again, other = (game.draw() for game in games)
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_an_arrow_moves_a_turned_game_the_way_it_points():
    upright, turned = open_game("field"), open_game("field", turned=True)
    played_by(lambda _: {"up", "left"}, upright, 1)
    played_by(lambda _: {"right", "up"}, turned, 1)
    assert np.array_equal(turned.draw(), 255 - np.rot90(upright.draw(), -1)[..., ::-1])


def test_an_atari_game_starts_again_and_keeps_its_first_score():
    pytest.importorskip("ale_py")
    game = open_game("atari:breakout")
    first = play(game, random_keys(0), 25)
    later = play(game, random_keys(1), 25)
    assert later["games"] > first["games"] > 1
    assert later["score"] == first["score"] < later["all_scores"]
    assert game.draw().shape == (630, 640, 3)


@pytest.mark.parametrize(
    ("name", "things", "complaint"),
    [
        ("feild", None, "Choose bricks, field"),
        ("bricks", 9, "Leave out --things"),
        ("atari:", None, "ale-py|emulator"),
    ],
)
def test_a_wrong_name_is_explained(name, things, complaint):
    with pytest.raises(UsageError, match=complaint):
        open_game(name, things=things)
