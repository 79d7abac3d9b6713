"""What the panel says about a run, one function for each section."""

import os
from pathlib import Path

from agentd.overlay.sheet import (
    AMBER,
    BACK,
    BLUE,
    BODY,
    CAPTION,
    CARD,
    CENTRE,
    DIM,
    FAINT,
    GREEN,
    INK,
    RED,
    RIGHT,
    SMALL,
    STRONG,
    Sheet,
    Style,
)
from agentd.run.narrator import reading_text
from agentd.run.outcome import Outcome, Verdict
from agentd.run.status import Status, Target
from agentd.run.stopwatch import Part
from agentd.run.wording import TIMINGS, how_found

RUNGS = ("wait", "ground again", "reveal", "replan", "back out", "stop")
PATHS = ("marks", "direct", "grid", "refine")
CLOSE_SIZE = 20

_VERDICTS: dict[str | None, tuple[str, str]] = {
    Verdict.CONFIRMED: ("✓", GREEN),
    Verdict.REFUTED: ("✗", RED),
    Verdict.INCONCLUSIVE: ("?", AMBER),
}
_STATES: dict[str, str] = {
    "running": GREEN,
    "paused": AMBER,
    Outcome.SUCCESS: GREEN,
    Outcome.FAILED: RED,
    Outcome.ERROR: RED,
    Outcome.GAME_LOST: RED,
}
_PAD = 6
_MOST_FIGURE_LINES = 3


def header(sheet: Sheet, status: Status) -> None:
    state = status.outcome or status.state
    label, style = state.replace("_", " ").upper(), Style(BACK, -2, True)
    width, end = sheet.measure(label, style) + 2 * _PAD, sheet.width - CLOSE_SIZE
    sheet.fill(_STATES.get(state, BLUE), 0, width, sheet.line)
    sheet.put(label, style, 0, width, CENTRE)
    minutes, seconds = divmod(int(status.seconds), 60)
    x = sheet.put(f"{minutes}:{seconds:02}", FAINT, width + _PAD, end - width - _PAD) + _PAD
    if sheet.measure("agentd", STRONG) <= end - x - _PAD:
        sheet.put("agentd", STRONG, x, end - x - _PAD, RIGHT)
    sheet.y += sheet.line + 2
    detail = f"for {status.detail}" if status.state == "waiting" else status.detail
    if detail:
        sheet.paragraph(_discreet(detail), Style(_STATES.get(state, BLUE)), 2)
    else:
        sheet.row(f"{status.game} · model {status.model}", FAINT)


def plan(sheet: Sheet, status: Status) -> None:
    """The goal, and as many steps around the current one as there is room for."""
    lines = sheet.room // sheet.line
    sheet.paragraph(status.goal, Style(size=1, bold=True), max(1, min(3, (lines + 1) // 3)))
    sheet.y += 3
    if not (steps := dict(enumerate(status.steps, status.first_step))):
        return
    count, dropped = max(steps), status.first_step - 1
    current = max(status.first_step, min(status.step, count))
    if lines > 5:
        place = "CHECKING THE RESULT" if status.step > count else f"STEP {current} OF {count}"
        sheet.row(place + (f" · ROUNDS {status.rounds.upper()}" if status.rounds else ""), CAPTION)
    indent = sheet.measure(f"{count}") + sheet.line + 2 * _PAD
    rows = max(1, sheet.room // sheet.line)
    in_full = sheet.wrap(steps[current], BODY, min(rows, 2), sheet.width - indent - _PAD)
    for row in steps_in_view(current - dropped, len(steps), rows - len(in_full) + 1):
        number = row + dropped
        _step(sheet, status, number, in_full if number == current else [steps[number]], indent)


def steps_in_view(current: int, count: int, rows: int) -> range:
    first = max(1, min(current - (rows - 1) // 2, count - rows + 1))
    return range(first, min(count, first + rows - 1) + 1)


def _step(sheet: Sheet, status: Status, number: int, lines: list[str], indent: int) -> None:
    active = number == status.step
    if active:
        sheet.fill("#27405f", 0, sheet.width, len(lines) * sheet.line)
    sign, colour = _VERDICTS.get(status.verdicts.get(number), ("▸" if active else "", BLUE))
    sheet.put(sign, Style(colour, bold=True), 2, sheet.line, CENTRE)
    sheet.put(str(number), FAINT, sheet.line, indent - sheet.line - _PAD, RIGHT)
    for line in lines:
        sheet.put(line, BODY if active else FAINT, indent, sheet.width - indent - _PAD)
        sheet.y += sheet.line


def target(sheet: Sheet, status: Status, last: Target | None) -> None:
    x = sheet.put("TARGET", CAPTION) + _PAD
    if last is None:
        sheet.put("none", FAINT, x)
        sheet.y += 2 * sheet.line
        return
    name = (
        f"point {last.point.x}, {last.point.y}" if last.mark is None else f"#{last.mark} {last.label or ''}"
    )
    sheet.put(name, STRONG if status.target else BODY, x)
    sheet.y += sheet.line
    sheet.row(how_found(last.path, last.confidence), FAINT)


def verdict(sheet: Sheet, status: Status, lines: int) -> None:
    """Its height is fixed, so that nothing jumps as reasons come and go."""
    x = sheet.put("VERDICT", CAPTION) + _PAD
    _, colour = _VERDICTS.get(status.verdict, ("", DIM))
    sheet.put(status.verdict or "none yet", Style(colour, bold=bool(status.verdict)), x)
    sheet.y += sheet.line
    end = sheet.y + lines * sheet.line
    sheet.paragraph(_discreet(status.reason), FAINT, lines)
    sheet.y = end


def ladder(sheet: Sheet, status: Status) -> None:
    x = sheet.put("RECOVERY", CAPTION) + _PAD
    colour = RED if status.rung == len(RUNGS) else AMBER
    if status.rung:
        sheet.put(f"{status.rung} {RUNGS[status.rung - 1]}", Style(colour, bold=True), x)
    else:
        sheet.put("not needed", FAINT, x)
    sheet.y += sheet.line + 2
    pitch = (sheet.width + 3) / len(RUNGS)
    for index in range(len(RUNGS)):
        sheet.fill(colour if index < status.rung else CARD, round(index * pitch), round(pitch) - 3, _PAD)
    sheet.y += _PAD


def tallies(sheet: Sheet, status: Status) -> None:
    used = {path for paths in status.tallies.values() for path in paths}
    paths = [path for path in PATHS if path in used] + sorted(used.difference(PATHS))
    if not paths:
        sheet.put("none judged yet", FAINT, sheet.put("AIMS", CAPTION) + _PAD)
        sheet.y += sheet.line
        return
    title = "AIMS right–wrong"
    if sheet.measure(title, CAPTION) + len(paths) * (sheet.measure("marks", SMALL) + _PAD) > sheet.width:
        title = "AIMS"
    first = max(sheet.measure(title, CAPTION), *(sheet.measure(scene, SMALL) for scene in status.tallies))
    pitch = min((sheet.width - first) // len(paths), 5 * sheet.line)
    sheet.put(title, CAPTION)
    for index, path in enumerate(paths):
        fits = sheet.measure("marks", SMALL) < pitch
        sheet.put(path if fits else path[:3], SMALL, first + index * pitch, pitch, RIGHT)
    for scene, counts in status.tallies.items():
        sheet.y += sheet.line
        sheet.put(scene, SMALL)
        for index, path in enumerate(paths):
            won, lost = counts.get(path, (0, 0))
            style = Style(GREEN if won > lost else RED if lost > won else DIM, -1)
            sheet.put(f"{won}–{lost}" if won or lost else "·", style, first + index * pitch, pitch, RIGHT)
    sheet.y += sheet.line


def timings(sheet: Sheet, status: Status) -> None:
    shown = [name for name in ("step", Part.READING, Part.GROUNDING) if name in status.timings]
    figures = [(TIMINGS[name], _duration(status.timings[name])) for name in shown]
    if "tick" in status.timings:
        figures.insert(0, ("tick", f"{_duration(status.timings['tick'])}, {status.tick_hz:.0f} Hz"))
    _figures(sheet, [*figures, ("model calls", str(status.model_calls))], len(figures) + 1)


def sensors(sheet: Sheet, status: Status) -> None:
    readings = [(name, reading_text(value)) for name, value in status.sensors.items()]
    _figures(sheet, readings, _MOST_FIGURE_LINES)
    for name, reason in list(status.sensor_reasons.items())[:_MOST_FIGURE_LINES]:
        sheet.row(f"{name}: {reason}", SMALL)


def keys(sheet: Sheet, status: Status) -> None:
    named = (("pause key", status.pause_key), ("stop key", status.stop_key))
    _figures(sheet, [(name, key.upper()) for name, key in named if key], 2)


def _figures(sheet: Sheet, figures: list[tuple[str, str]], most_lines: int) -> None:
    """Names and values in columns, as many as fit."""
    columns = max(1, sheet.width // (9 * sheet.line))
    pitch, value_style = (sheet.width + 3 * _PAD) // columns, Style(INK, -1)
    for start in range(0, min(len(figures), most_lines * columns), columns):
        for index, (name, value) in enumerate(figures[start : start + columns]):
            x, width = index * pitch, pitch - 3 * _PAD
            sheet.put(name, SMALL, x, max(0, width - sheet.measure(value, value_style) - _PAD))
            sheet.put(value, value_style, x, width, RIGHT)
        sheet.y += sheet.line


def _discreet(text: str) -> str:
    """The home folder holds the user's name, which does not belong on a stream."""
    return text.replace(f"{Path.home()}{os.sep}", f"~{os.sep}")


def _duration(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds >= 1 else f"{seconds * 1000:.{int(seconds < 0.01)}f} ms"
