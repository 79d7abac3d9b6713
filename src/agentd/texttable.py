"""Columns of text for a terminal."""

import io
from collections.abc import Sequence

from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

_NO_WRAPPING = 100_000


def text_table(rows: Sequence[Sequence[object]], align: str = "<") -> str:
    """`align` has a < or a > for each of the first columns. The others, as numbers do, keep right."""
    sides = align.ljust(len(rows[0]), ">") if rows else ""
    table = Table.grid(
        *(Column(justify="left" if side == "<" else "right") for side in sides), padding=(0, 2)
    )
    for row in rows:
        table.add_row(*(Text(str(cell)) for cell in row))
    page = io.StringIO()
    Console(file=page, width=_NO_WRAPPING, color_system=None, legacy_windows=False).print(table)
    return "\n".join(line.rstrip() for line in page.getvalue().splitlines())
