"""The games by name."""

from collections.abc import Callable

from agentd.arcade.atari import Atari
from agentd.arcade.bricks import Bricks
from agentd.arcade.field import Field
from agentd.arcade.fishing import Fishing
from agentd.arcade.game import ArcadeGame
from agentd.arcade.ledges import Ledges
from agentd.arcade.turned import Turned
from agentd.errors import UsageError

GAMES: dict[str, Callable[[int], ArcadeGame]] = {
    "bricks": Bricks,
    "field": Field,
    "fishing": Fishing,
    "ledges": Ledges,
}
ATARI = "atari:"


def open_game(name: str, seed: int = 0, *, turned: bool = False, things: int | None = None) -> ArcadeGame:
    game: ArcadeGame
    if name not in GAMES and not name.startswith(ATARI):
        raise UsageError(f"There is no game called {name!r}. Choose {', '.join(GAMES)} or {ATARI}NAME.")
    if things is not None:
        if GAMES.get(name) is not Field:
            raise UsageError("Only the game `field` has a number of things. Leave out --things.")
        game = Field(seed, things)
    else:
        game = GAMES[name](seed) if name in GAMES else Atari(name.removeprefix(ATARI), seed)
    return Turned(game) if turned else game
