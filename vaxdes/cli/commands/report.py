"""`vaxdes report`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from vaxdes.cli.options import ResultsFolder
from vaxdes.cli.output import say


def register(app: typer.Typer) -> None:
    app.command()(report)


def report(
    folder: ResultsFolder,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The page.  [default: DIR/report.html]")
    ] = None,
    against: Annotated[
        str | None, typer.Option(metavar="ARM", help="Measure effects against this arm.")
    ] = None,
    charts: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Also save each chart as a file here.")
    ] = None,
    format: Annotated[Literal["svg", "png"], typer.Option(help="The charts' format.")] = "svg",
) -> None:
    """Rebuild the briefing from a results folder, with no model call."""
    from vaxdes.report.gallery import save_charts
    from vaxdes.report.page import write_report
    from vaxdes.results.manifest import REPORT
    from vaxdes.results.results import Results

    results = Results.open(folder)
    results = results.against(against) if against else results
    say(f"Wrote {write_report(results, out or folder / REPORT)}")
    if charts:
        say(f"Wrote {len(save_charts(results, charts, format))} charts to {charts}")
