"""`vaxdes report`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from vaxdes.cli.options import ResultsFolder
from vaxdes.cli.output import say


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
    chart: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Save only this chart. Repeatable.")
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
    if charts or chart:
        for path in save_charts(results, charts or folder / "charts", format, chart or ()):
            say(f"Wrote {path}")
