"""Arguments and options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

if TYPE_CHECKING:
    from vaxdes.scenario.scenario import Scenario

ResultsFolder = Annotated[Path, Argument(metavar="DIR", help="A results folder.")]
Out = Annotated[
    Path | None, Option("--out", metavar="DIR", help="The results folder.  [default: under out/]")
]
ModelName = Annotated[
    str | None,
    Option(
        "--model", metavar="NAME", help="rules, local, openai/NAME, anthropic/NAME, ollama/NAME."
    ),
]
BaseUrl = Annotated[str | None, Option("--base-url", metavar="URL", help="The model's server.")]
CacheFile = Annotated[
    Path | None, Option("--cache", metavar="FILE", help="Replies to share with other studies.")
]
Sets = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="Change a dotted key. Repeatable.")
]
Replicates = Annotated[int, Option("--replicates", metavar="N", help="How often each arm is run.")]
Workers = Annotated[
    int, Option("--workers", metavar="N", min=1, help="Processes, for a model that makes no calls.")
]
Overwrite = Annotated[bool, Option("--overwrite", help="Replace earlier results.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
Quiet = Annotated[bool, Option("--quiet", help="Show no progress.")]

# These belong to one model, and must not follow `--model` to another.
_OF_ONE_MODEL = ("base_url", "api_key_env", "api_version", "identity", "price")


def read_scenario(
    path: Path, sets: list[str] | None = None, model: str | None = None, base_url: str | None = None
) -> "Scenario":
    """The scenario in a file, with the command line's changes."""
    from vaxdes.scenario.loading import load, override
    from vaxdes.scenario.overrides import parse_setting

    changes: dict[str, Any] = dict(map(parse_setting, sets or ()))
    given = {"model.name": model, "model.base_url": base_url}
    changes |= {key: value for key, value in given.items() if value is not None}
    scenario = load(path, changes)
    stale = {key for key in _OF_ONE_MODEL if f"model.{key}" not in changes}
    stale &= scenario.model.model_fields_set
    if model and stale and model != (before := load(path).model.name):
        if model.partition("/")[0] == before.partition("/")[0]:
            stale &= {"identity", "price"}  # another model on the same server
        scenario = override(scenario, {f"model.{key}": None for key in stale})
    return scenario


def out_folder(out: Path | None, scenario: Path, suffix: str = "") -> Path:
    """`--out`, or else a folder under out/ that is named after the scenario file."""
    return out or Path("out") / f"{scenario.stem}{suffix}"
