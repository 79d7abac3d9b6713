"""`agentd bench`."""

import typer

from agentd.cli.bench import grounding, perception, speed, tasks, validator

app = typer.Typer(help="Measure agentd on this computer.", no_args_is_help=True, rich_markup_mode=None)
for benchmark in (grounding, perception, validator, tasks, speed):
    app.add_typer(benchmark.app)
