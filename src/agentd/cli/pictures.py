"""`agentd look` and `agentd ground`."""

import json
from pathlib import Path
from typing import Annotated, Literal

import typer

from agentd.cli.configs import Json
from agentd.cli.run import Game, Model, ModelUrl, Window
from agentd.errors import UsageError
from agentd.run.narrator import reading_text, say

Save = Annotated[Path | None, typer.Option(metavar="FILE", help="Write the marked picture here.")]


def look(
    image: Annotated[Path | None, typer.Argument(metavar="[IMAGE]")] = None,
    game: Game = None,
    window: Window = None,
    save: Save = None,
    save_things: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write an example picture of each kind of thing here.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Show a picture's marks, or a live window's marks and things; with --game, cells and sensors too."""
    from agentd.agent.tick.sightings import marks_of
    from agentd.cli import inspection
    from agentd.cli.examples import best_example, save_example
    from agentd.config.catalog import load_config
    from agentd.perception.grids import shown_marks
    from agentd.perception.things.tracker import ThingTracker
    from agentd.run.records import mark_json

    if image and save_things:
        raise UsageError("Things are found by watching. Give --game or --window in place of the picture.")
    frames = inspection.take_frames(image, game, window, world := ThingTracker())
    viewer = inspection.Viewer(load_config(game) if game else None)
    seen = viewer.observe(frames)
    marks, sensors = shown_marks(seen), viewer.sensors(seen)
    kinds = inspection.kinds_on(seen, world)
    things = [(thing, each) for each in kinds for thing in each.things]
    if save:
        inspection.save_marked(save, seen, sensors=sensors, things=marks_of(world, (t for t, _ in things)))
    pictures = [
        save_things
        and str(save_example(save_things, each.words, best_example(each, world, seen.frame.pixels)))
        for each in kinds
    ]
    if as_json:
        readings = {
            name: {"value": value, "box": box} | ({"reason": reason} if reason else {})
            for name, value, reason, box in sensors
        }
        found = {"scene": seen.scene.value, "marks": [mark_json(mark) for mark in marks]}
        if not image:
            found["things"] = [
                {
                    "id": thing.number,
                    "box": list(thing.box(world.camera)),
                    "velocity": [round(thing.vx), round(thing.vy)],
                    "colour": each.kind.colours[0][0],
                    "kind": each.words,
                }
                for thing, each in things
            ]
            found["kinds"] = [
                {"words": each.words, "count": len(each.things), "moves": each.moves, "picture": picture}
                for each, picture in zip(kinds, pictures, strict=True)
            ]
        say(json.dumps(found | {"sensors": readings} if game else found))
        return
    say(f"scene: {seen.scene}")
    for mark in marks:
        words = ": ".join(filter(None, (mark.text or mark.looks.symbol, mark.state)))
        say(f"{mark.id:>4}  {mark.kind:<8} {list(mark.box)!s:<24} {words}".rstrip())
    for each, picture in zip(kinds, pictures, strict=True):
        count = f"{len(each.things)}, {'moving' if each.moves else 'still'}"
        say(f"      things   {count:<24} {each.words}{f'  ({picture})' if picture else ''}")
    if save_things and not kinds:
        say("No thing is in sight, so no picture was saved. Look again while the game is in play.")
    for name, value, reason, box in sensors:
        why = f" ({reason})" if reason else ""
        say(f"      sensor  {list(box or ())!s:<24} {name}: {reading_text(value)}{why}")


def ground(
    words: Annotated[list[str] | None, typer.Argument(metavar="[IMAGE] TEXT")] = None,
    batch: Annotated[
        Path | None, typer.Option(metavar="FILE", help='JSON lines {"image", "target"}; one answer a line.')
    ] = None,
    game: Game = None,
    window: Window = None,
    model: Model = None,
    model_url: ModelUrl = None,
    path: Annotated[
        Literal["marks", "direct", "grid", "refine"] | None,
        typer.Option(help="Use this grounding path alone."),
    ] = None,
    save: Save = None,
    as_json: Json = False,
) -> None:
    """Find a described target on a picture, or on a game's live window."""
    from agentd.cli import inspection
    from agentd.config.catalog import load_config
    from agentd.inference.presets import AUTO, model_name

    model = model_name(model, model_url)
    live = game is not None or window is not None
    if batch and (words or live or save):
        raise UsageError("--batch takes its images and targets from the file. Drop the other arguments.")
    if batch:
        lines = inspection.read_batch(batch)
        with inspection.PictureLocalizer.open(model or AUTO, path) as finder:
            for answer in finder.answer_batch(lines, batch.parent):
                say(json.dumps(answer))
        return
    live = live and not (window is None and len(words or ()) == 2)  # a picture, and a config for its cells
    if not words or len(words) != (1 if live else 2) or not words[-1].strip():
        raise UsageError(
            'Write: agentd ground IMAGE "the target", or agentd ground --window TITLE "the target".'
        )
    frame = inspection.take_frames(None if live else Path(words[0]), game, window)[-1]
    config = load_config(game) if game else None
    models = config.models if config else None
    with inspection.PictureLocalizer.open(
        model or (models.localizer or models.default if models else AUTO), path, config
    ) as finder:
        answer = finder.answer(frame, words[-1], save)
    if as_json:
        say(json.dumps(answer))
    elif point := answer["point"]:
        label = f" '{answer['label']}'" if answer["label"] else ""
        say(f"{tuple(point)}{label}, by {answer['path']}, confidence {answer['confidence']:.2f}")
    else:
        say(f"not found: {answer['reason']}")
