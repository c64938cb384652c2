"""`vaxdes audit`."""

from typing import Annotated

import typer

from vaxdes.cli.options import AsJson, ResultsFolder
from vaxdes.cli.output import emit_json, say


def audit(
    folder: ResultsFolder,
    conversation: Annotated[
        str, typer.Option(metavar="ID", help="A conversation's id, or an event's name.")
    ],
    arm: Annotated[str | None, typer.Option(metavar="NAME", help="Only this arm.")] = None,
    replicate: Annotated[int | None, typer.Option(metavar="N", help="Only this one.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show every prompt and reply of a conversation."""
    from vaxdes import api

    calls = api.open(folder).audit(conversation, arm, replicate).to_dicts()
    if as_json:
        emit_json(calls)
        return
    for call in calls:
        say(
            "=== {arm}, replicate {replicate}, day {time:.2f}: {question} by person {person}, "
            "turn {turn}, attempt {attempt}".format_map(call)
        )
        for message in call["prompt"]:
            say("--- {role}\n{content}".format_map(message))
        say("--- reply of {model} ({finish})\n{reply}\n".format_map(call))
