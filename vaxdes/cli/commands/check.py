"""`vaxdes check`."""

from vaxdes.cli.groups import Source
from vaxdes.cli.options import AsJson
from vaxdes.cli.output import emit_json, say, show


def check(source: Source, as_json: AsJson = False) -> None:
    """Validate and describe a scenario, calling no model."""
    with source.opened() as scenario:
        from vaxdes.studies import preview

        seen = preview.check(scenario)
    if as_json:
        tables = {
            key: getattr(seen, key).to_dicts() for key in ("societies", "columns", "timeline")
        }
        emit_json(seen._asdict() | tables)
        return
    say(f"{scenario.name}: {scenario.days} days, on the model {scenario.model.name}")
    for title, table in (
        ("People and ties, in the first replicate", seen.societies),
        ("The baseline's people", seen.columns),
        ("Timeline", seen.timeline),
    ):
        say(f"\n{title}")
        show(table.rename(lambda name: name.replace("_", " ")))
    unsent = " (`rules` sends none)" * (scenario.model.name == "rules")
    for name, messages in seen.prompts.items():
        say(f"\nThe prompt {name}{unsent}")
        for message in messages:
            say(f"  [{message['role']}] " + message["content"].replace("\n", "\n  "))
    if seen.notes:
        say("\nNotes\n" + "\n".join(f"  {note}" for note in seen.notes))
    say(f"\n{source.path} is valid.")
