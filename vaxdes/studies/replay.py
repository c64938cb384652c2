"""Rebuilding a study's tables from its folder alone."""

import shutil
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import polars as pl

from vaxdes.core.errors import InputError
from vaxdes.results.folder import table_path, writing
from vaxdes.results.manifest import REPLIES, Manifest
from vaxdes.studies.compare import conduct
from vaxdes.studies.session import Options
from vaxdes.studies.sweep import sweep_points


class Replay(NamedTuple):
    """The names of the rebuilt tables, by how they compare with those that the folder held."""

    identical: list[str]
    different: list[str]
    missing: list[str]


def replay_folder(folder: Path, options: Options) -> Replay:
    """Run the study again on its stored replies, with no network.

    With `options.out` the results go there. Otherwise missing tables are put back, and different
    ones are replaced only if `options.overwrite`.
    """
    manifest = Manifest.read(folder)
    if manifest.status != "complete":
        raise InputError(f"The study in {folder} is not finished, so it cannot be replayed.")
    options = replace(options, offline=True, cache=folder / REPLIES)
    if options.out and options.out.resolve() != folder.resolve():
        return _rebuild(folder, manifest, options.out, options)
    with writing(folder) as held, TemporaryDirectory(dir=held.work) as rebuilt:
        replay = _rebuild(folder, manifest, Path(rebuilt), replace(options, publish=None))
        for name in replay.missing + (replay.different if options.overwrite else []):
            table_path(Path(rebuilt), name).replace(table_path(folder, name))
    return replay


def _rebuild(folder: Path, manifest: Manifest, out: Path, options: Options) -> Replay:
    scenario, options = manifest.restored(folder), replace(options, out=out)
    if manifest.command == "sweep":
        results = sweep_points(scenario, manifest.grid, manifest.replicates, options)
    else:
        asked = manifest.model_dump(
            include={"command", "arms", "against", "replicates", "fallback"}
        )
        results = conduct(scenario, Manifest(**asked), options)
    if options.publish and (folder / REPLIES).exists() and not (out / REPLIES).exists():
        shutil.copyfile(folder / REPLIES, out / REPLIES)
    replay = Replay([], [], [])
    for name in results.names:
        if not (old := table_path(folder, name)).exists():
            replay.missing.append(name)
        elif _same(old, results.scan(name)):
            replay.identical.append(name)
        else:
            replay.different.append(name)
    return replay


def _same(old: Path, new: pl.LazyFrame) -> bool:
    def summary(rows: pl.LazyFrame) -> tuple[object, ...]:
        hashes = rows.with_row_index("#").select(pl.struct(pl.all()).hash().bitwise_xor())
        return rows.collect_schema(), hashes.collect().item()

    try:
        return summary(pl.scan_parquet(old, glob=False)) == summary(new)
    except (pl.exceptions.PolarsError, OSError):
        return False
