"""The results as text for a terminal."""

from collections.abc import Iterator

from agentd.bench.grounding.methods import SLOW, TITLES, WITHOUT_MARKS
from agentd.bench.grounding.preference import MIN_PRESENT_TARGETS
from agentd.bench.grounding.summary import FACETS, Figures
from agentd.bench.grounding.trials import FAILURES
from agentd.texttable import text_table

KEY = """\
Accuracy comes with its 95% Wilson interval. Same targets: only those that every method was asked.
Seconds are medians, without perception; the first question on a picture pays for its encoding.
No mark: perception had none on the target. Wrong, not found: the method chose another place, or none.
Wrong point, no point: every miss, by whether there would have been a click.
Invented: a point for an absent target. Chance: a random point in the frame, on present targets."""


def columns(results: Figures) -> list[tuple[str, str, Figures]]:
    """(title, method, figures), with the models side by side within each method."""
    models = results["models"]
    names = dict.fromkeys(name for model in models for name in model["methods"])
    return [
        (TITLES.get(name, name) + f" ({model['model']})" * (len(models) > 1), name, model["methods"][name])
        for name in names
        for model in models
        if name in model["methods"]
    ]


def heading(results: Figures) -> list[str]:
    corpus, sampling = results["corpus"], results["sampling"]
    models = ", ".join(model["model"] for model in results["models"])
    lines = [f"Grounding with {models}: {corpus['targets']} targets on {corpus['frames']} frames"]
    frames = min(sampling["frames"] or corpus["frames"], corpus["frames"])
    if sampling["targets"] or frames < corpus["frames"]:
        slow, targets = ", ".join(TITLES.get(name, name) for name in SLOW), sampling["targets"] or "all"
        lines.append(f"Seeded sample for {slow}: {targets} of the targets on each of {frames} frames")
    if (sampling["model_alone_frames"] or frames) < frames:
        lines.append(f"The model alone was asked on {sampling['model_alone_frames']} frames")
    return lines


def tabulate(results: Figures) -> str:
    shown = columns(results)
    parts = [
        "\n".join([*heading(results), f"Corpus: {results['corpus']['source']}"]),
        _overall(shown),
        _failures(shown),
        *(_by(facet, shown) for facet in FACETS),
        _perception(results["perception"]),
        *("\n".join(_notes(model)) for model in results["models"]),
        KEY,
    ]
    return "\n\n".join(part for part in parts if part)


def _overall(shown: list[tuple[str, str, Figures]]) -> str:
    rows = [["method", "all its targets", "seconds", "same targets", "present targets", "chance", "above it"]]
    for title, _, method in shown:
        present = method["present"]
        rows.append(
            [
                *(title, _share(method["overall"]), _seconds(method["overall"])),
                *(_share(method["same_targets"]), _share(present), f"{present['chance']:.1%}"),
                "yes" if present["above_chance"] else "no",
            ]
        )
    return text_table(rows)


def _failures(shown: list[tuple[str, str, Figures]]) -> str:
    rows = [["failures", *(name.replace("_", " ") for name in FAILURES)]]
    for title, name, method in shown:
        counts = method["overall"]["failures"] | ({"no_mark": "-"} if name in WITHOUT_MARKS else {})
        rows.append([title, *(str(counts[failure]) for failure in FAILURES)])
    return text_table(rows)


def _by(facet: str, shown: list[tuple[str, str, Figures]]) -> str:
    rows = [[facet, "method", "accuracy", "wrong point", "no point", "seconds", "no mark"]]
    for value in sorted({value for _, _, method in shown for value in method[facet]}):
        cells = [
            (title, name, method[facet][value]) for title, name, method in shown if value in method[facet]
        ]
        for place, (title, name, cell) in enumerate(cells):
            no_mark = "-" if name in WITHOUT_MARKS else str(cell["failures"]["no_mark"])
            misses = cell["wrong_points"], cell["total"] - cell["right"] - cell["wrong_points"]
            figures = _share(cell), *map(str, misses), _seconds(cell), no_mark
            rows.append(["" if place else value, title, *figures])
    return text_table(rows, "<<")


def _perception(perception: Figures) -> str:
    rows = [["perception", "present targets with a mark"], ["overall", _share(perception["overall"])]]
    rows += [[f"{f} {value}", _share(cell)] for f in FACETS for value, cell in perception[f].items()]
    return f"{text_table(rows)}\nPerception takes {_seconds(perception)} s a frame."


def _notes(model: Figures) -> Iterator[str]:
    name = model["model"]
    yield f"{name}: measured with {_settings(model['settings'])}."
    for method, pair in model["against_marks"].items():
        yield (
            f"{name}: {TITLES.get(method, method)} against marks won {pair['won']} and lost {pair['lost']} "
            f"of {pair['targets']} targets ({pair['verdict']})."
        )
    if older := sum(method["from_older_code"] for method in model["methods"].values()):
        yield f"{name}: {older} answers were kept from another version of agentd."
    if model["unanswered"]:
        yield f"{name}: {model['unanswered']} questions got no answer and are not scored. Run again to retry."
    if saved := model["saved"]:
        for path in saved["too_few_targets"]:
            yield f"{name}: {path} was not saved, since that takes {MIN_PRESENT_TARGETS} present targets."
        yield f"{name}: {_saved(saved)}"


def _saved(saved: Figures) -> str:
    if saved["file"] is None:
        return "nothing was saved. Measure a path on more targets."
    return f"saved {_settings(saved)} in {saved['file']}"


def _settings(settings: Figures) -> str:
    paths = [f"{path} {value or 'off'}" for path, value in settings["preference"].items()]
    marks = f"shortlist {settings['shortlist'] or 'all'}", f"vote_weight {settings['vote_weight']:g}"
    return ", ".join([*paths, *marks])


def _share(cell: Figures) -> str:
    if not cell["total"]:
        return "-"
    low, high = (round(100 * bound) for bound in cell["interval"])
    return f"{cell['right']}/{cell['total']} {cell['accuracy']:>4.0%} {f'({low}-{high})':>8}"


def _seconds(cell: Figures) -> str:
    return "-" if cell["median_seconds"] is None else f"{cell['median_seconds']:.3f}"
