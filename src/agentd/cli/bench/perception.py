"""`agentd bench perception`."""

import json

import typer

from agentd.cli.bench.grounding import Corpus, Frames
from agentd.cli.configs import Json
from agentd.run.narrator import say

app = typer.Typer()


@app.command()
def perception(corpus: Corpus = None, frames: Frames = None, as_json: Json = False) -> None:
    """Measure how many labelled targets get a mark, with OCR alone, with contours and with the detector."""
    from agentd.bench.marking import measure_marking, tabulate_marking

    results = measure_marking(corpus, frames)
    say(json.dumps(results) if as_json else tabulate_marking(results))
