"""The analyst's ids, spelled one way in every file."""

import polars as pl

from vaxdes.scenario.cells import Table


def read_ids(table: Table, cells: pl.Series) -> pl.Series:
    """A column of ids, as whole numbers if they all are. 12.0 is 12, but 007 is not 7."""
    table.refuse(cells.is_null(), lambda _: f"{cells.name} is blank, and should hold an id.")
    numbers = cells.cast(pl.Int64, strict=False)
    if numbers.has_nulls():
        table.refuse(
            cells.str.contains(r"^\d[.,]\d+[eE]\+\d+$"),
            lambda at: f"a spreadsheet has rounded the id {cells[at]}. Save ids as text.",
        )
        cells = cells.str.replace(r"^(-?\d+)[.,]0{1,2}$", "$1")
        numbers = cells.cast(pl.Int64, strict=False)
    return cells if numbers.has_nulls() or cells.str.contains(r"^(\+|-?0\d)").any() else numbers


def read_unique_ids(table: Table, cells: pl.Series) -> pl.Series:
    """A column in which each row has an id of its own."""
    ids = read_ids(table, cells)
    table.refuse(
        ~ids.is_first_distinct(),
        lambda at: f"the id {ids[at]} is also on row {table.rows[(ids == ids[at]).arg_true()[0]]}.",
    )
    return ids.alias("id")


def alike(*columns: pl.Series) -> list[pl.Series]:
    """Columns of ids with one type: text, unless all hold numbers."""
    numbers = all(column.dtype.is_integer() for column in columns)
    return [column.cast(pl.Int64 if numbers else pl.String) for column in columns]


def places(ids: pl.Series, roster: pl.Series) -> pl.Series:
    """The place of each id in the roster, or null where it has none."""
    ids, roster = alike(ids, roster)
    numbered = roster.to_frame("id").with_row_index("place")
    found = ids.to_frame("id").join(numbered, "id", how="left", maintain_order="left")
    return found["place"].cast(pl.Int64)
