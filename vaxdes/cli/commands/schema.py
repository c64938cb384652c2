"""`vaxdes schema`."""

import typer

from vaxdes.cli.output import emit_json


def register(app: typer.Typer) -> None:
    app.command()(schema)


def schema() -> None:
    """Print the JSON Schema of a scenario, for editors."""
    from vaxdes.scenario import loading

    emit_json(loading.schema())
