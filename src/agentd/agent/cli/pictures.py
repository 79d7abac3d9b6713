"""`agentd look` and `agentd ground`."""

import json
from pathlib import Path
from typing import Annotated, Literal

import typer

from agentd.agent.cli.configs import Json
from agentd.agent.cli.run import Game, Model, Window
from agentd.agent.narrator import say
from agentd.errors import UsageError

Save = Annotated[Path | None, typer.Option(metavar="FILE", help="Write the marked picture here.")]


def look(
    image: Annotated[Path | None, typer.Argument(metavar="[IMAGE]")] = None,
    game: Game = None,
    window: Window = None,
    save: Save = None,
    as_json: Json = False,
) -> None:
    """Show the marks on a picture, or on a game's live window."""
    from agentd.agent import inspection
    from agentd.agent.records import mark_json
    from agentd.perception.perceiver import Perceiver

    frame = inspection.take_frame(image, game, window)
    seen = Perceiver().observe(frame)
    if save:
        inspection.save_marked(save, seen)
    if as_json:
        say(json.dumps({"scene": seen.scene.value, "marks": [mark_json(mark) for mark in seen.marks]}))
        return
    say(f"scene: {seen.scene}")
    for mark in seen.marks:
        say(f"{mark.id:>4}  {mark.kind:<7} {list(mark.box)!s:<24} {mark.text}".rstrip())


def ground(
    words: Annotated[list[str] | None, typer.Argument(metavar="[IMAGE] TEXT")] = None,
    batch: Annotated[
        Path | None, typer.Option(metavar="FILE", help='JSON lines {"image", "target"}; one answer a line.')
    ] = None,
    game: Game = None,
    window: Window = None,
    model: Model = None,
    path: Annotated[
        Literal["marks", "direct", "grid", "refine"] | None,
        typer.Option(help="Use this grounding path alone."),
    ] = None,
    save: Save = None,
    as_json: Json = False,
) -> None:
    """Find a described target on a picture, or on a game's live window."""
    from agentd.agent import inspection
    from agentd.agent.config.catalog import load_config

    live = game is not None or window is not None
    if batch and (words or live or save):
        raise UsageError("--batch takes its images and targets from the file. Drop the other arguments.")
    if batch:
        lines = inspection.read_batch(batch)
        with inspection.Finder.open(model or "tiny", path) as finder:
            for answer in finder.answer_batch(lines, batch.parent):
                say(json.dumps(answer))
        return
    if not words or len(words) != (1 if live else 2) or not words[-1].strip():
        raise UsageError(
            'Write: agentd ground IMAGE "the target", or agentd ground --window TITLE "the target".'
        )
    frame = inspection.take_frame(None if live else Path(words[0]), game, window)
    models = load_config(game).models if game else None
    with inspection.Finder.open(
        model or (models.localizer or models.default if models else "tiny"), path
    ) as finder:
        answer = finder.answer(frame, words[-1], save)
    if as_json:
        say(json.dumps(answer))
    elif point := answer["point"]:
        label = f" '{answer['label']}'" if answer["label"] else ""
        say(f"{tuple(point)}{label}, by {answer['path']}, confidence {answer['confidence']:.2f}")
    else:
        say(f"not found: {answer['reason']}")
