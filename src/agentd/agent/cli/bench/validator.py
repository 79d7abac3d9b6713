"""`agentd bench validator`."""

import typer

app = typer.Typer()
