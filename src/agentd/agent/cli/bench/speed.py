"""`agentd bench speed`."""

import typer

app = typer.Typer()
