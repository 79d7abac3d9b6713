"""`agentd bench perception`."""

import typer

app = typer.Typer()
