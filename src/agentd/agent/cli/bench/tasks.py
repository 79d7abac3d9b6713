"""`agentd bench tasks`."""

import typer

app = typer.Typer()
