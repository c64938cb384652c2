"""`vaxdes check`."""

import typer

from vaxdes.cli import options as o
from vaxdes.cli.output import emit_json, say, show


def register(app: typer.Typer) -> None:
    app.command()(check)


def check(
    scenario: o.ScenarioFile,
    model: o.ModelName = None,
    base_url: o.BaseUrl = None,
    sets: o.Sets = None,
    as_json: o.AsJson = False,
) -> None:
    """Validate and describe a scenario, calling no model."""
    loaded = o.read_scenario(scenario, sets, model, base_url)
    from vaxdes.studies import preview

    with preview.locating(loaded, scenario, sets):
        seen = preview.check(loaded)
    if as_json:
        tables = {
            key: getattr(seen, key).to_dicts() for key in ("societies", "columns", "timeline")
        }
        emit_json(seen._asdict() | tables)
        return
    say(f"{loaded.name}: {loaded.days} days, on the model {loaded.model.name}")
    for title, table in (
        ("People and ties, in the first replicate", seen.societies),
        ("The baseline's people", seen.columns),
        ("Timeline", seen.timeline),
    ):
        say(f"\n{title}")
        show(table.rename(lambda name: name.replace("_", " ")))
    unsent = " (`rules` sends none)" * (loaded.model.name == "rules")
    for name, messages in seen.prompts.items():
        say(f"\nThe prompt {name}{unsent}")
        for message in messages:
            say(f"  [{message['role']}] " + message["content"].replace("\n", "\n  "))
    if seen.notes:
        say("\nNotes\n" + "\n".join(f"  {note}" for note in seen.notes))
    say(f"\n{scenario} is valid.")
