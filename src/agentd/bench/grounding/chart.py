"""The results as an SVG: one small bar chart for each group of targets."""

from collections.abc import Iterator
from html import escape

from agentd.bench.grounding.summary import FACETS, Figures
from agentd.bench.grounding.table import columns, heading

ACROSS = 3
MARGIN = 20
HEADER = 100
ROW = 18
BAR = 170
FIGURES = 138
GAP = 26
LETTER = 6.6
"""A generous mean width at the font's size."""
COLOURS = {"right": "#1f6fb2", "no_mark": "#c9ced4", "other": "#f3c98b"}
LEGEND = {"right": "right, with 95% interval", "no_mark": "perception had no mark", "other": "other failures"}

Rows = list[tuple[str, Figures | None]]


def draw_chart(results: Figures) -> str:
    shown = columns(results)
    left = round(LETTER * max((len(title) for title, _, _ in shown), default=0)) + 8
    width, height = left + BAR + FIGURES + GAP, ROW * (len(shown) + 2) + GAP
    bands = [band[i : i + ACROSS] for band in _groups(shown) for i in range(0, len(band), ACROSS)]
    panels = [
        _placed(_panel(title, rows, left), MARGIN + x * width, HEADER + y * height)
        for y, band in enumerate(bands)
        for x, (title, rows) in enumerate(band)
    ]
    size = MARGIN + ACROSS * width, HEADER + len(bands) * height
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{size[0]}" height="{size[1]}" '
            f'viewBox="0 0 {size[0]} {size[1]}" font-family="sans-serif" font-size="12" fill="#222">',
            _bar(0, 0, *size, "white"),
            *_header(results),
            *panels,
            "</svg>\n",
        ]
    )


def _groups(shown: list[tuple[str, str, Figures]]) -> Iterator[list[tuple[str, Rows]]]:
    totals = {"overall": "All targets of each method", "same_targets": "The same targets for all methods"}
    yield [(name, [(title, method[key]) for title, _, method in shown]) for key, name in totals.items()]
    for facet in FACETS:
        yield [
            (
                f"{facet.capitalize()}: {value}",
                [(title, method[facet].get(value)) for title, _, method in shown],
            )
            for value in sorted({value for _, _, method in shown for value in method[facet]})
        ]


def _header(results: Figures) -> Iterator[str]:
    title, *notes = heading(results)
    yield _text(MARGIN, 30, title, 'font-size="18" font-weight="bold"')
    yield _text(MARGIN, 52, ". ".join(["Beside each bar: accuracy, targets, median seconds", *notes]) + ".")
    for place, (name, words) in enumerate(LEGEND.items()):
        yield _bar(x := MARGIN + 200 * place, 65, 12, 12, COLOURS[name]) + _text(x + 18, 75, words)


def _panel(title: str, rows: Rows, left: int) -> str:
    bottom = ROW * (len(rows) + 1)
    parts = [_text(left, 12, title, 'font-weight="bold" font-size="13"')]
    for percent in (0, 50, 100):
        x = left + BAR * percent / 100
        parts += [_text(x, bottom + 12, f"{percent}%", 'text-anchor="middle" fill="#666" font-size="10"')]
        parts += [_bar(x, ROW, 0.6, bottom - ROW, "#bbb")]
    for place, (name, cell) in enumerate(rows, 1):
        parts += [_text(left - 6, ROW * place + 13, name, 'text-anchor="end"')]
        parts += _row(cell, left, ROW * place + 3) if cell and cell["total"] else []
    return "".join(parts)


def _row(cell: Figures, x: int, y: int) -> list[str]:
    low, high = (x + BAR * bound for bound in cell["interval"])
    no_mark = BAR * cell["failures"]["no_mark"] / cell["total"]
    figures = {42: f"{cell['accuracy']:.0%}", 76: str(cell["total"]), 132: f"{cell['median_seconds']:.2f} s"}
    return [
        _bar(x, y, BAR, 12, COLOURS["other"]),
        _bar(x, y, BAR * cell["accuracy"], 12, COLOURS["right"]),
        _bar(x + BAR - no_mark, y, no_mark, 12, COLOURS["no_mark"]),
        f'<path d="M{low:.1f} {y + 2}v8m0 -4H{high:.1f}m0 -4v8" stroke="black" fill="none"/>',
        *(_text(x + BAR + offset, y + 10, words, 'text-anchor="end"') for offset, words in figures.items()),
    ]


def _placed(content: str, x: int, y: int) -> str:
    return f'<g transform="translate({x} {y})">{content}</g>'


def _bar(x: float, y: float, width: float, height: float, colour: str) -> str:
    return f'<rect x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}" fill="{colour}"/>'


def _text(x: float, y: float, words: str, style: str = "") -> str:
    legible = "".join(letter if letter.isprintable() else " " for letter in words)
    return f'<text x="{x:.1f}" y="{y:.1f}" {style}>{escape(legible)}</text>'
