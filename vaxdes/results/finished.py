"""One finished run, read by day.

Row `d` of a daily table describes the instant at which day `d` begins: everything with a time
below `d` has happened, and nothing else. The last row holds everything.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, Protocol

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from vaxdes.core.luck import Floats, Ints, Luck
from vaxdes.results.log import Log
from vaxdes.scenario.audience import Filters
from vaxdes.scenario.scenario import Scenario

Mask = NDArray[np.bool_]
Rows = pl.DataFrame | pl.LazyFrame

_HELD_ROWS = 50_000  # a longer table is read a few columns at a time


class Crowd(Protocol):
    """What results need to know of a society's people."""

    frame: pl.DataFrame

    def column(self, name: str) -> pl.Series: ...

    def matching(self, filters: Filters) -> Mask: ...


class Finished:
    """The log of one arm of one replicate, with the people it is about."""

    def __init__(self, scenario: Scenario, crowd: Crowd, luck: Luck, log: Log) -> None:
        self.scenario, self.crowd, self.luck, self.log = scenario, crowd, luck, log
        self.people = crowd.frame
        self.days = scenario.days
        self.initial: Floats = self.people["initial_opinion"].to_numpy()
        self.weights: Floats = self.people["weight"].to_numpy()
        self._held: dict[str, tuple[int, pl.DataFrame]] = {}

    @cached_property
    def units(self) -> Floats:
        """Weights as whole numbers. Sums of them are exact, and so the same in any order."""
        units: Floats = np.rint(self.weights * (2.0**52 / self.weights.sum()))
        return units

    def rows(self, name: str) -> Rows:
        """A table of the log, left on disk if it is long."""
        table = self.log.tables[name]
        if len(table) > _HELD_ROWS:
            return table.scan()
        if name not in self._held or self._held[name][0] != len(table):
            self._held[name] = len(table), table.scan().collect(engine="in-memory")
        return self._held[name][1]

    def table(self, name: str, *columns: str) -> pl.DataFrame:
        """A table of the log, or some of its columns."""
        rows = self.rows(name)
        if isinstance(rows, pl.LazyFrame):
            return (rows.select(columns) if columns else rows).collect()
        return pl.DataFrame([rows[column] for column in columns]) if columns else rows

    def row_of(self, times: ArrayLike) -> Ints:
        """The first daily row in which something that happens at each time shows."""
        rows: Ints = np.clip(np.floor(np.asarray(times)) + 1, 0, self.days).astype(np.int64)
        return rows

    def cumulative(self, times: ArrayLike, amounts: ArrayLike = 1) -> Floats:
        """For each daily row, the total of the amounts so far."""
        rows = self.row_of(times)
        each = np.broadcast_to(np.asarray(amounts, np.float64), rows.shape)
        return np.bincount(rows, each, self.days + 1).cumsum(dtype=np.float64)

    def share(self, times: ArrayLike, people: Ints, values: ArrayLike = 1) -> Floats:
        """Like `cumulative`, but survey-weighted and per head of the population."""
        units = np.rint(self.units[people] * np.asarray(values))
        return self.cumulative(times, units) / float(self.units.sum())

    @cached_property
    def updates(self) -> dict[str, NDArray[Any]]:
        """The columns of `updates` from which opinions follow."""
        frame = self.table("updates", "time", "person", "before", "after")
        return {column.name: column.to_numpy() for column in frame}

    def changes(self) -> Iterator[tuple[int, Ints, Floats]]:
        """For each daily row: its day, whose opinion differs from the row before, and everyone's.

        The array of opinions is changed in place from one row to the next.
        """
        half_life = self.scenario.stories.persuasion_half_life
        time, person, after = (self.updates[name] for name in ("time", "person", "after"))
        touched, slot = np.unique(person, return_inverse=True)
        start, opinions = self.initial[touched], self.initial.copy()
        latest, updated = start.copy(), np.zeros(len(touched))
        ends = self.row_of(time).searchsorted(np.arange(self.days + 2)).tolist()
        for day in range(self.days + 1):
            today = slice(ends[day], ends[day + 1])
            slots, last = np.unique(slot[today][::-1], return_index=True)
            latest[slots], updated[slots] = after[today][::-1][last], time[today][::-1][last]
            if half_life is None:
                people, now = touched[slots], latest[slots]
            else:
                left = 0.5 ** (np.maximum(day - updated, 0) / half_life)
                people, now = touched, start + (latest - start) * left
            moved = now != opinions[people]
            opinions[people] = now
            yield day, people[moved], opinions

    def opinions(self) -> Iterator[Floats]:
        """Everyone's opinion, for each daily row."""
        return (opinions.copy() for _, _, opinions in self.changes())
