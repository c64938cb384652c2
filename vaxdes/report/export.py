"""Results as CSV files or as one workbook."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path

import polars as pl

from vaxdes.core.errors import InputError
from vaxdes.core.hints import listing
from vaxdes.core.paths import user_path
from vaxdes.report.privacy import SMALL_CELL, held_back
from vaxdes.results.results import Results
from vaxdes.results.spreadsheet import write_csv, write_xlsx

# A table that is not named here is taken to be about individuals.
TOTALS = (
    *("outcomes", "effects", "subgroup_effects", "variation", "variant_metrics", "sweep"),
    *("metrics", "subgroups", "transitions", "events", "failure_rates", "runs", "staffing"),
)


def export(
    results: Results,
    path: str | PathLike[str],
    format: str | None = None,
    respondents: bool = True,
    tables: Sequence[str] | None = None,
    overwrite: bool = False,
) -> list[Path]:
    """Write a workbook if `path` ends in .xlsx, or else a folder of CSV files.

    With `respondents=False`, only totals are written, and small groups are held back.
    """
    path = user_path(path)
    workbook = _is_workbook(path, format)
    sheets = {"about": _about(results, respondents)} | _tables(results, respondents, tables)
    files = [path] if workbook else [path / f"{name}.csv" for name in sheets]
    if not respondents and not workbook:
        older = [f"{name}.csv" for name in results.names if name not in sheets]
        if older := [name for name in older if (path / name).exists()]:
            raise InputError(
                f"{path} holds {listing(older)} from an earlier export, which may have "
                "respondents' rows. Choose another folder."
            )
    if not overwrite and (taken := next(filter(Path.exists, files), None)):
        raise InputError(f"{taken} exists. Choose another name, or overwrite it with --overwrite.")
    if workbook:
        write_xlsx(sheets, path)
    else:
        for file, rows in zip(files, sheets.values(), strict=True):
            write_csv(rows, file)
    return files


def _is_workbook(path: Path, format: str | None) -> bool:
    workbook = path.suffix.lower() == ".xlsx"
    if format not in (None, "csv", "xlsx"):
        raise InputError(f"Tables are exported as csv or xlsx, and not as '{format}'.")
    if path.suffix.lower() == ".csv" or format == ("csv" if workbook else "xlsx"):
        raise InputError(f"Give a file that ends in .xlsx, or for CSV a folder, and not {path}.")
    return workbook


def _tables(
    results: Results, respondents: bool, wanted: Sequence[str] | None
) -> dict[str, pl.LazyFrame]:
    totals = [name for name in TOTALS if name in results.names]
    wanted = [wanted] if isinstance(wanted, str) else wanted
    names = wanted or (totals + results.names if respondents else totals)
    tables = {name: results.scan(name) for name in names}
    if respondents:
        return tables
    if personal := tables.keys() - totals:
        raise InputError(f"The table '{min(personal)}' has respondents' rows.")
    for name in tables.keys() & {"subgroups", "subgroup_effects"}:
        hidden = held_back(results).lazy()
        tables[name] = tables[name].join(hidden, ["arm", "group"], "anti", maintain_order="left")
        tables[name] = tables[name].filter(pl.col("people") >= SMALL_CELL)
    if "transitions" in tables:
        row = pl.col("people").sum().over("arm", "replicate", "before")
        tables["transitions"] = tables["transitions"].filter(row >= SMALL_CELL)
    return tables


def _about(results: Results, respondents: bool) -> pl.LazyFrame:
    facts = {
        "scenario": results.scenario.name,
        "model": results.manifest.model,
        "replicates": str(results.manifest.replicates),
        "effects are against": results.manifest.against,
        "caution": "Simulated. This explores mechanisms and is no forecast. All talk is synthetic.",
        "respondents": "Tables may hold respondents' rows and ids. Guard them like the survey."
        if respondents
        else f"No respondents' rows. Groups of fewer than {SMALL_CELL} people are held back.",
    }
    return pl.LazyFrame({"about": list(facts), "value": list(facts.values())})
