"""Finds a config by the game's name or by its path."""

from pathlib import Path

import agentd
from agentd.config.game import GameConfig, Window
from agentd.errors import UsageError
from agentd.folders import config_folder
from agentd.tomlfile import load_table, suggestion


def user_games_folder() -> Path:
    return config_folder() / "games"


def known_games() -> dict[str, Path]:
    """A user's config hides a shipped one of the same name."""
    folders = Path(agentd.__file__).with_name("configs"), user_games_folder()
    games = {path.stem.casefold(): path for folder in folders for path in sorted(folder.glob("*.toml"))}
    return dict(sorted(games.items()))


def find_config(game: str) -> Path:
    path, games = Path(game).expanduser(), known_games()
    if path.suffix.casefold() == ".toml" or len(path.parts) > 1:
        return path
    if game.casefold() in games:
        return games[game.casefold()]
    if path.is_file():
        return path
    raise UsageError(
        f"Unknown game '{game}'.{suggestion(game, games)} The known games are {', '.join(games)}; "
        "for another, give the path of its config file."
    )


def load_config(game: str) -> GameConfig:
    return load_table(find_config(game), GameConfig)


def choose_config(game: str | None, title: str | None) -> tuple[str, GameConfig]:
    """The game's name and config, from --game and --window. A title replaces the config's own match."""
    if title is not None and not title.strip():
        raise UsageError("--window is empty. Give part of the window's title.")
    if game is not None:
        config = load_config(game)
        window = Window(title=title, size=config.window.size) if title else config.window
        return find_config(game).stem, config.model_copy(update={"window": window})
    if title is not None:
        return title, GameConfig(window=Window(title=title))
    raise UsageError("Say which game: --game NAME (see `agentd games`), --game FILE or --window TITLE.")
