"""Plays 2048-qt from the picture alone, up to a tile: python examples/twenty48.py [TILE] [--headless]"""

import sys
from functools import cache, lru_cache
from pathlib import Path

import agentd

Board = tuple[int, ...]
"""Sixteen tiles, row by row; 0 for none."""
CELLS = [f"board column {column} row {row}" for row in range(1, 5) for column in range(1, 5)]
# For each key, the four lines along which tiles slide, each from the edge that they slide to.
LINES = {
    "left": [range(row, row + 4) for row in (0, 4, 8, 12)],
    "right": [range(row + 3, row - 1, -1) for row in (0, 4, 8, 12)],
    "up": [range(column, 16, 4) for column in range(4)],
    "down": [range(column + 12, -1, -4) for column in range(4)],
}
SNAKE = [2.0**power for power in (15, 14, 13, 12, 8, 9, 10, 11, 7, 6, 5, 4, 0, 1, 2, 3)]
"""A board is worth most with its large tiles in order from one corner."""


@cache
def merged(tiles: Board) -> Board:
    if len(tiles) < 2:
        return tiles
    return (2 * tiles[0], *merged(tiles[2:])) if tiles[0] == tiles[1] else (tiles[0], *merged(tiles[1:]))


def moves(board: Board) -> dict[str, Board]:
    """Each key that changes the board, with the board that it makes."""
    results = {}
    for key, lines in LINES.items():
        after = [0] * 16
        for line in lines:
            for place, tile in zip(line, merged(tuple(board[i] for i in line if board[i])), strict=False):
                after[place] = tile
        results[key] = tuple(after)
    return {key: after for key, after in results.items() if after != board}


@lru_cache(100_000)
def worth(board: Board, depth: int) -> float:
    """On average over where the game may put its next tile, if we then play our best."""
    if depth == 0:
        return sum(tile * weight for tile, weight in zip(board, SNAKE, strict=True))
    best = [
        chance * max((worth(after, depth - 1) for after in moves(filled).values()), default=0)
        for place in range(16)
        for tile, chance in ((2, 0.9), (4, 0.1))
        if not board[place] and (filled := (*board[:place], tile, *board[place + 1 :]))
    ]
    return sum(best) / board.count(0)


def best_key(board: Board) -> str | None:
    options, depth = moves(board), 2 if board.count(0) < 5 else 1
    return max(options, key=lambda key: worth(options[key], depth), default=None)


def read(game: agentd.Game) -> Board:
    shown = {mark.text: mark.state or "" for mark in game.look().marks}
    return tuple(int(shown[cell]) if shown.get(cell, "").isdigit() else 0 for cell in CELLS)


def main(wanted: int, headless: bool) -> int:
    count = 0
    with agentd.play(Path(__file__).with_suffix(".toml"), headless=headless) as game:
        while max(board := read(game)) < wanted and (key := best_key(board)):
            game.do(f"press {key}")
            count += 1
        if max(board) >= wanted:
            game.do({"check": {"cell": CELLS[board.index(max(board))], "shows": str(max(board))}})
    print(f"Reached {max(board)} in {count} moves. Run folder: {game.folder}")
    return 0 if game.result else 1


if __name__ == "__main__":
    sys.exit(main(next((int(word) for word in sys.argv if word.isdigit()), 512), "--headless" in sys.argv))
