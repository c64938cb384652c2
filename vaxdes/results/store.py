"""Gathers the tables of many runs, in memory or streamed to disk."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import polars as pl

from vaxdes.results.finished import Rows

_HELD_BYTES = 32 * 2**20


def stack(parts: Sequence[Rows]) -> pl.LazyFrame:
    """One table after another. Arms can differ in their columns, and in a column's type."""
    return pl.concat([part.lazy() for part in parts], how="diagonal_relaxed")


class Store:
    """Takes each arm's replicates in order. With a `spill` folder, its memory is bounded."""

    def __init__(self, spill: Path | None) -> None:
        self._spill = spill
        self._held: dict[tuple[str, str], list[pl.DataFrame]] = defaultdict(list)
        self._parts: dict[tuple[str, str], list[Rows]] = defaultdict(list)
        self._bytes = 0.0
        self._files = 0

    def add(self, arm: str, replicate: int, tables: Mapping[str, Rows]) -> None:
        for name, rows in tables.items():
            labeled = label(rows, arm=arm, replicate=replicate)
            if isinstance(labeled, pl.LazyFrame):
                self._release(name, arm)
                self._keep(name, arm, labeled)
            else:
                self._held[name, arm].append(labeled)
                self._bytes += labeled.estimated_size()
        if self._bytes > _HELD_BYTES:
            self._release_all()

    def _release(self, name: str, arm: str, to_disk: bool = True) -> None:
        if held := self._held.pop((name, arm), None):
            rows = pl.concat(held, how="diagonal_relaxed", rechunk=True)
            self._keep(name, arm, rows) if to_disk else self._parts[name, arm].append(rows)

    def _release_all(self, to_disk: bool = True) -> None:
        for name, arm in list(self._held):
            self._release(name, arm, to_disk)
        self._bytes = 0

    def _keep(self, name: str, arm: str, rows: Rows) -> None:
        if self._spill is None:
            self._parts[name, arm].append(rows.lazy().collect())
            return
        self._files += 1
        path = self._spill / f"part-{self._files}.parquet"
        rows.lazy().sink_parquet(path, compression="lz4")
        self._parts[name, arm].append(pl.scan_parquet(path, glob=False))

    def tables(self) -> dict[str, pl.LazyFrame]:
        """Every table so far, by arm and then by replicate."""
        self._release_all(to_disk=False)
        parts: dict[str, list[Rows]] = defaultdict(list)
        for name, arm in sorted(self._parts):
            parts[name] += self._parts[name, arm]
        return {name: stack(each) for name, each in parts.items()}


def label(rows: Rows, **values: str | int) -> Rows:
    """A table with leading columns that each hold one value."""
    if isinstance(rows, pl.LazyFrame):
        types = {str: pl.String, int: pl.Int64}
        leading = (pl.lit(value, types[type(value)]).alias(name) for name, value in values.items())
        return rows.select(*leading, pl.all())
    # Eager series cost a tenth of what a query does, and there are many small tables.
    columns = [
        pl.Series(name, [value]).new_from_index(0, rows.height) for name, value in values.items()
    ]
    return pl.DataFrame([*columns, *rows.get_columns()])
