"""Commands."""

import typer


def register(app: typer.Typer, train: typer.Typer, evaluate: typer.Typer) -> None:
    pass
