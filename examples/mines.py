"""Solves boards of sgt-mines from the picture alone: python examples/mines.py [BOARDS] [--headless]"""

import math
import sys
from collections.abc import Iterator
from itertools import combinations, product
from pathlib import Path

import agentd

SIZE, MINES = 9, 10
Cell = tuple[int, int]
CELLS = [(column, row) for row, column in product(range(1, SIZE + 1), repeat=2)]
Clue = tuple[set[Cell], int]
"""Covered cells, and how many mines lie among them."""


def name(cell: Cell) -> str:
    return f"board column {cell[0]} row {cell[1]}"


def layouts(clues: list[Clue], mines: frozenset[Cell], settled: frozenset[Cell]) -> Iterator[frozenset[Cell]]:
    """Every way to lay mines beside the numbers."""
    if not clues:
        yield mines
        return
    (cells, count), *rest = sorted(clues, key=lambda clue: len(clue[0] - settled))
    if 0 <= (missing := count - len(cells & mines)) <= MINES - len(mines):
        for chosen in combinations(cells - settled, missing):
            yield from layouts(rest, mines | set(chosen), settled | cells)


def safest(board: dict[Cell, str]) -> Cell:
    """The covered cell that holds a mine in the fewest of all possible boards."""
    covered = [cell for cell in CELLS if board[cell] == "covered"]
    clues = [
        ({other for other in covered if math.dist(cell, other) < 2}, int(shown))
        for cell, shown in board.items()
        if shown.isdigit()
    ]
    beyond = set(covered).difference(*(cells for cells, _ in clues))
    risk = dict.fromkeys(covered, 0.0)
    for mines in layouts(clues, frozenset(), frozenset()):
        ways = math.comb(len(beyond), left := MINES - len(mines))
        for cell in mines:
            risk[cell] += ways
        for cell in beyond:
            risk[cell] += ways * left / len(beyond)
    return min(covered, key=risk.__getitem__)


def solve(game: agentd.Game) -> bool:
    game.do("click board column 5 row 5")  # the first cell is never a mine
    while True:
        marks = {mark.text: mark.state or "" for mark in game.look().marks}
        board = {cell: marks[name(cell)] for cell in CELLS}
        if any("COMPLETED" in text or "DEAD" in text for text in marks):
            break
        game.do(f"click {name(safest(board))}")
    game.do({"check": {"text": "COMPLETED"}})
    return True


def main(boards: int, headless: bool) -> int:
    won = 0
    with agentd.play(Path(__file__).with_suffix(".toml"), headless=headless) as game:
        for number in range(1, boards + 1):
            try:
                if number > 1:
                    game.do({"intent": "press n", "expect": {"text": "Marked: 0"}})
                won += solve(game)
                print(f"Board {number}: won")
            except agentd.StepError as error:
                print(f"Board {number}: lost. {error}")
    print(f"Won {won} of {boards}. Run folder: {game.folder}")
    return 0 if won == boards else 1


if __name__ == "__main__":
    sys.exit(main(next((int(word) for word in sys.argv if word.isdigit()), 1), "--headless" in sys.argv))
