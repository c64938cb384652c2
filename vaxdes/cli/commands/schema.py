"""`vaxdes schema`."""

from vaxdes.cli.output import emit_json


def schema() -> None:
    """Print the JSON Schema of a scenario, for editors."""
    from vaxdes.scenario import loading

    emit_json(loading.schema())
