"""Run benchmarks, write their figures as JSON, and compare them with a stored baseline."""

import json
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.targets import measure, missed, regressions

SHORT = ("counts", "clock", "overhead", "gate")
FULL = (
    *SHORT,
    *("limits", "snapshots", "feeds", "workers", "hourly", "inputs", "report", "features"),
    *("scale", "pairing", "coverage", "paid_runs", "helpline"),
)


def main(
    names: Annotated[list[str] | None, typer.Argument(help="Only these, such as local.")] = None,
    short: Annotated[bool, typer.Option(help="Small inputs, for CI.")] = False,
    out: Annotated[Path | None, typer.Option(help="Write the figures here.")] = None,
    baseline: Annotated[Path | None, typer.Option(help="Fail if worse than this --out.")] = None,
    counts_only: Annotated[bool, typer.Option(help="Do not compare ratios of time.")] = False,
) -> None:
    """Measure vaxdes. Exits 1 if a figure is worse than in the baseline."""
    stored = json.loads(baseline.read_text()) if baseline else None
    if stored and stored["short"] != short:
        raise typer.BadParameter("it and this run must both be --short, or neither")
    figures: dict[str, float] = {}
    for name in names or (SHORT if short else FULL):
        # A process for each, so that none inherits another's heap or caches.
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            found = process.submit(measure, name, short).result()
        for key, value in found.items():
            print(f"{key:<72}{value:>12.5g}  {'' if short else missed(key, value)}", flush=True)
        figures |= found
        if out:
            out.parent.mkdir(parents=True, exist_ok=True)
            out.write_text(json.dumps({"short": short, "figures": figures}, indent=1) + "\n")
    if stored and (worse := regressions(figures, stored["figures"], counts_only)):
        print("\nWorse than the baseline:", *worse, sep="\n  ")
        raise typer.Exit(1)


if __name__ == "__main__":
    typer.run(main)
