"""`vaxdes sweep`."""

from typing import Annotated

import typer

from vaxdes.cli import options as o


def register(app: typer.Typer) -> None:
    app.command()(sweep)


def sweep(
    scenario: o.ScenarioFile,
    over: Annotated[
        list[str],
        typer.Option(metavar="KEY=VALUES", help="A,B,C or LOW:HIGH:STEPS, or LOW:HIGH to sample."),
    ],
    out: o.Out = None,
    samples: Annotated[
        int | None, typer.Option(metavar="N", help="Sample this many points, in place of a grid.")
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
    """Compare the arms over a grid or a sample of settings."""
    loaded = o.read_scenario(scenario, sets, model, base_url)
    from vaxdes.api import options_for
    from vaxdes.cli.summary import conclude
    from vaxdes.studies.sweep import axes_of, points_of, sweep_points

    progress = o.start_logs(quiet, log, log_json)
    options = options_for(
        o.out_folder(out, scenario, "-sweep"), cache, workers, cluster, overwrite, progress
    )
    points = points_of(axes_of(over), samples, loaded.seed)
    conclude(sweep_points(loaded, points, replicates, options), as_json)
