"""`vaxdes compare`."""

from typing import Annotated

import typer

from vaxdes.cli import options as o


def register(app: typer.Typer) -> None:
    app.command()(compare)


def compare(
    scenario: o.ScenarioFile,
    out: o.Out = None,
    against: Annotated[str, typer.Option(metavar="ARM", help="The reference arm.")] = "baseline",
    precision: Annotated[
        float | None,
        typer.Option(
            metavar="X", help="Size the study from a pilot, for an interval of plus or minus X."
        ),
    ] = None,
    replicates: o.Replicates = 30,
    model: o.ModelName = None,
    base_url: o.BaseUrl = None,
    cache: o.CacheFile = None,
    sets: o.Sets = None,
    workers: o.Workers = 1,
    cluster: o.Cluster = None,
    overwrite: o.Overwrite = False,
    as_json: o.AsJson = False,
    quiet: o.Quiet = False,
    log: o.Log = False,
    log_json: o.LogJson = False,
) -> None:
    """Estimate each arm's effect, with a 95% interval. The same command resumes."""
    loaded = o.read_scenario(scenario, sets, model, base_url)
    from vaxdes.api import options_for
    from vaxdes.cli.summary import conclude
    from vaxdes.studies.compare import compare_arms
    from vaxdes.studies.preview import locating

    progress = o.start_logs(quiet, log, log_json)
    options = options_for(o.out_folder(out, scenario), cache, workers, cluster, overwrite, progress)
    with locating(loaded, scenario, sets):
        conclude(compare_arms(loaded, replicates, against, precision, options), as_json)
