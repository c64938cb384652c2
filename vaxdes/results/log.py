"""The flat records of one run, from which everything else is computed."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

_CHUNK_ROWS = 50_000


@dataclass(frozen=True)
class Layout:
    """A table's columns, and those that put its rows in one order whatever the timing."""

    name: str
    columns: Mapping[str, Any]
    order: tuple[str, ...]


class Table:
    """Rows as they are recorded, packed into columns a chunk at a time."""

    def __init__(self, layout: Layout, spill: Path | None) -> None:
        self.layout = layout
        self._spill = spill
        self._width = len(layout.columns)
        self._cells: list[Any] = []  # row after row, so that a column is one slice
        self._chunks: list[pl.LazyFrame] = []

    def __len__(self) -> int:
        return len(self._chunks) * _CHUNK_ROWS + len(self._cells) // self._width

    def add(self, *row: Any) -> None:
        """Record one row, with its values in the layout's order."""
        assert len(row) == self._width
        self._cells += row
        if len(self._cells) >= _CHUNK_ROWS * self._width:
            self._chunks.append(self._store(self._pack()))
            self._cells = []

    def scan(self) -> pl.LazyFrame:
        """Every row, sorted."""
        return pl.concat([*self._chunks, self._pack().lazy()]).sort(self.layout.order)

    def _pack(self) -> pl.DataFrame:
        columns = [self._cells[at :: self._width] for at in range(self._width)]
        return pl.DataFrame(columns, schema=dict(self.layout.columns), orient="col")

    def _store(self, chunk: pl.DataFrame) -> pl.LazyFrame:
        if self._spill is None:
            return chunk.lazy()
        path = self._spill / f"{self.layout.name}-{len(self._chunks)}.parquet"
        chunk.write_parquet(path, compression="lz4")
        return pl.scan_parquet(path, glob=False)


class Log:
    """The tables of one run. With `spill`, a folder of its own, large ones stream to disk."""

    def __init__(self, spill: Path | None = None) -> None:
        self._spill = spill
        self.tables: dict[str, Table] = {}

    def table(self, layout: Layout) -> Table:
        """The table with this layout, which starts empty."""
        if layout.name not in self.tables:
            self.tables[layout.name] = Table(layout, self._spill)
        return self.tables[layout.name]
