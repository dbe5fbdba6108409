"""`lle enhance`, `lle serve` and `lle export`."""

import typer

commands = typer.Typer()
