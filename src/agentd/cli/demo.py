"""`agentd demo`."""

import contextlib
import json
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from agentd.cli.run import Headless, Model, ModelUrl, NoOverlay, Out, carry_out
from agentd.run.narrator import tell

_LONGEST_S = 180


def demo(
    context: typer.Context,
    score: Annotated[int, typer.Option(metavar="N", min=1, max=100, help="The score to play for.")] = 20,
    model: Model = None,
    model_url: ModelUrl = None,
    headless: Headless = False,
    no_overlay: NoOverlay = False,
    out: Out = None,
) -> None:
    """Watch agentd play one of its own games. Nothing else needs to be installed."""
    import psutil

    from agentd.agent.session.goals import choose_task
    from agentd.agent.session.plan import make_plan
    from agentd.config.game import GameConfig
    from agentd.game import processes
    from agentd.inference.presets import TINY, model_name

    with tempfile.TemporaryDirectory() as folder:
        tally = Path(folder, "tally.json")
        config = GameConfig.model_validate(_tables(score, tally))
        plan = make_plan(
            "demo",
            config,
            *choose_task(config, None, None, None),
            model_name(model, model_url) or TINY,  # steering needs no larger one
            max_seconds=_LONGEST_S,
            max_actions=None,
            headless=headless,
            overlay=None if no_overlay else "beside",
            dry_run=False,
            wait=False,
            out=out,
            record_mb=200,
            metrics=None,
        )
        tell(f"agentd is told only to catch the ball. It succeeds when the screen shows {score} points.")
        try:
            code = carry_out(plan, context.obj)
        finally:  # any other run leaves its game open
            processes.end(psutil.Process().children(recursive=True))
        with contextlib.suppress(OSError):  # the game may never have started
            counts = json.loads(tally.read_text(encoding="utf-8"))["tally"]
            tell(f"The game's own tally: score {counts['score']}, balls lost {counts['lost']}.")
    raise typer.Exit(code)


def _tables(score: int, tally: Path) -> dict[str, object]:
    """The Validator reads the score on the screen. The tally is only for the user to compare."""
    return {
        "window": {"title": "agentd arcade: bricks"},
        "launch": {"command": ["agentd", "arcade", "bricks", "--tally", str(tally)]},
        "sensors": {"score": {"number": [0, 0, 0.5, 0.1], "when": {"text": "Score"}}},
        "tasks": {"demo": {"goal": "catch the ball", "done_when": {"sensor": "score", "above": score - 1}}},
    }
