"""`agentd arcade`."""

import math
from pathlib import Path
from typing import Annotated

import typer

from agentd.errors import UsageError
from agentd.run.narrator import say


def arcade(
    name: Annotated[
        str, typer.Argument(metavar="NAME", help="bricks, field, fishing, ledges or atari:NAME.")
    ],
    seed: Annotated[
        int, typer.Option(metavar="N", min=0, max=2**31 - 1, help="Decides the game's chance.")
    ] = 0,
    turned: Annotated[bool, typer.Option("--turned", help="On its side, and in other colours.")] = False,
    things: Annotated[
        int | None, typer.Option(metavar="N", min=0, max=200, help="The coins and monsters in `field`.")
    ] = None,
    seconds: Annotated[float | None, typer.Option(metavar="N", help="Close after this long.")] = None,
    tally: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Keep the score in this file, as JSON.")
    ] = None,
) -> None:
    """Open one of agentd's own test games. Play with the arrows and Space."""
    from agentd.arcade.catalog import open_game
    from agentd.arcade.window import show

    if seconds is not None and not 0 < seconds < math.inf:
        raise UsageError("--seconds must be above 0.")
    game = open_game(name.casefold(), seed, turned=turned, things=things)
    show(game, f"agentd arcade: {name.casefold()}", seconds, tally)
    say(", ".join(f"{key.replace('_', ' ')} {round(value, 2):g}" for key, value in game.tally().items()))
