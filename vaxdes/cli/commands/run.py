"""`vaxdes run`."""

from typing import Annotated

import typer

from vaxdes.cli import options as o


def register(app: typer.Typer) -> None:
    app.command()(run)


def run(
    scenario: o.ScenarioFile,
    out: o.Out = None,
    arm: Annotated[str, typer.Option(metavar="NAME", help="The arm to run.")] = "baseline",
    replicates: o.Replicates = 1,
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
    """Run one arm of a scenario. The same command resumes."""
    loaded = o.read_scenario(scenario, sets, model, base_url)
    from vaxdes.api import options_for
    from vaxdes.cli.summary import conclude
    from vaxdes.studies.compare import run_arm
    from vaxdes.studies.preview import locating

    progress = o.start_logs(quiet, log, log_json)
    options = options_for(o.out_folder(out, scenario), cache, workers, cluster, overwrite, progress)
    with locating(loaded, scenario, sets):
        conclude(run_arm(loaded, arm, replicates, options), as_json)
