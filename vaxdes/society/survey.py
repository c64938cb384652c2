"""A table of people as persona columns: mapped, decoded, checked and put in one order."""

from collections.abc import Mapping
from contextlib import suppress

import polars as pl

from vaxdes.core.errors import InputError
from vaxdes.core.hints import listing, suggest
from vaxdes.scenario.cells import Table, heading, without_missing
from vaxdes.scenario.population import FIELDS, RESULT_COLUMNS, TRUSTS, Population
from vaxdes.scenario.spelling import folded
from vaxdes.scenario.vocabulary import MAX_TEXT
from vaxdes.society.filters import band
from vaxdes.society.ids import read_unique_ids

Codes = Mapping[str, float | str | None]

_ALSO_NAMED = {
    "id": ("person", "person_id", "respondent_id"),
    "opinion": ("initial_opinion",),
    "weight": ("survey_weight",),
}
_RANGES = {"opinion": (-1, 1), "age": (0, 120), "weight": (0, 1e12)} | dict.fromkeys(TRUSTS, (0, 1))
_MOST_CATEGORIES = 1000


def expected_names(population: Population) -> list[str]:
    """The names by which a survey's header is known."""
    return [*FIELDS, *filter(None, population.columns.values()), *population.codes]


def _field_columns(table: Table, population: Population, notes: list[str]) -> dict[str, str]:
    found = {}
    mapped = {table.text(column).name for column in population.columns.values() if column}
    for field in FIELDS:
        if column := population.columns.get(field):
            found[field] = table.text(column).name
        elif field not in population.columns:
            column = table.find(field, *_ALSO_NAMED.get(field, ()))
            found |= {field: column} if column and column not in mapped else {}
    near = [name for name in table.frame.columns if "opinion" in heading(name)]
    if near and "opinion" not in found.keys() | population.columns and not population.poll:
        raise InputError(
            f"{table.name} has no column named opinion, but has {listing(near)}. Set "
            "population.columns.opinion to the one to use, or to null to generate opinions."
        )
    first = table.frame.to_series()
    indexed = first.name == "column 1" and first.n_unique() == first.count() == len(first)
    if indexed and "id" not in found.keys() | population.columns:  # as pandas and R write them
        found["id"] = first.name
        notes.append(f"{table.name}: the first column has no name, and was read as the id.")
    return found


def _decoded(table: Table, cells: pl.Series, codes: Codes | None) -> pl.Series:
    """Cells with each code replaced. Where the codes only mark blanks, other values pass."""
    if not codes:
        return cells
    meanings = {
        folded(code): f"{meant:.15g}" if isinstance(meant, float) else meant
        for code, meant in codes.items()
    }
    given = [text for text in cells.unique() if text is not None]
    if any(meant is not None for meant in meanings.values()):
        unknown = without_missing(cells).is_in([t for t in given if folded(t) not in meanings])
        table.refuse(
            unknown,
            lambda at: (
                f"{cells.name} is '{cells[at][:80]}', which population.codes does not list. "
                "Give it a meaning, or null for a missing answer."
            ),
        )
    return cells.replace(
        {text: meanings[folded(text)] for text in given if folded(text) in meanings}
    )


def _one_spelling(table: Table, cells: pl.Series, notes: list[str]) -> pl.Series:
    """Words that differ only in case or spacing become their most common spelling."""
    if cells.n_unique() > _MOST_CATEGORIES:
        return cells
    counts = cells.drop_nulls().alias("word").value_counts()
    brevity = -pl.col("word").str.len_bytes().cast(pl.Int64)
    words = counts.sort("count", brevity, "word", descending=True)["word"].to_list()
    usual = {folded(word): word for word in reversed(words)}
    merged = {word: usual[folded(word)] for word in words if usual[folded(word)] != word}
    if merged:
        pairs = listing((f"'{word}' as '{into}'" for word, into in merged.items()), 3)
        notes.append(f"{table.name}: in {cells.name}, read {pairs}.")
    return cells.replace(merged)


def _in_range(table: Table, field: str, cells: pl.Series) -> pl.Series:
    numbers, (low, high) = table.numbers(cells), _RANGES[field]
    advice = " If it is a code, give its meaning in population.codes." * (field != "weight")
    table.refuse(
        ~numbers.is_between(low, high),
        lambda at: f"{cells.name} is {cells[at]}, outside {low:g} to {high:,.0f}.{advice}",
    )
    return numbers + 0.0  # and so no -0.0


def _ages(table: Table, cells: pl.Series, notes: list[str]) -> pl.Series:
    cells = without_missing(cells)
    bands = {text: band(text) for text in cells.drop_nulls().unique()}
    if any(ends and ends[0] != ends[1] for ends in bands.values()):
        table.refuse(
            cells.is_in([text for text, ends in bands.items() if not ends]),
            lambda at: (
                f"{cells.name} is '{cells[at][:80]}', not an age or a band such as 25-34. "
                "Give its meaning in population.codes, or null for a missing answer."
            ),
        )
        return _one_spelling(table, cells, notes)
    years = _in_range(table, "age", cells)
    if years.count() and not (years >= 10).any():
        raise InputError(
            f"{table.name}: no {cells.name} is over 9, so they look like codes. Give their "
            "meanings in population.codes, such as age: {1: 18-24, 2: 25-34}."
        )
    return years.cast(pl.Int64)


def _field(table: Table, field: str, cells: pl.Series, notes: list[str]) -> pl.Series:
    if field == "id":
        return read_unique_ids(table, cells)
    if field == "age":
        return _ages(table, cells, notes)
    if field in _RANGES:
        return _in_range(table, field, cells)
    cells = without_missing(cells)
    if field == "interests":
        tags = cells.str.to_lowercase().str.extract_all(r"[^,;|\s]+(?: [^,;|\s]+)*")
        return tags.list.unique().list.sort().list.join(", ").fill_null("")
    if cells.count() and cells.cast(pl.Float64, strict=False).count() == cells.count():
        notes.append(
            f"{table.name}: {cells.name} holds numbers, and prompts will show them as they are. "
            "Give their meanings in population.codes."
        )
    return _one_spelling(table, cells, notes)


def _other(table: Table, cells: pl.Series, notes: list[str]) -> pl.Series:
    """A column for filters and subgroups: numbers if it plainly holds them, or else words."""
    numeric = without_missing(cells).str.contains(r"^[-+\u2212]?[.,]?\d[-+\d.,eE\s%']*$").all()
    if numeric and cells.count() and not cells.str.contains(r"^0\d").any():
        with suppress(InputError):
            numbers = table.numbers(cells)
            whole = ((numbers % 1 == 0) & (numbers.abs() < 2**53)).all()
            return numbers.cast(pl.Int64) if whole else numbers
    return _one_spelling(table, cells, notes)


def _codes_by_column(
    table: Table, population: Population, fields: Mapping[str, str]
) -> dict[str, Codes]:
    codes: dict[str, Codes] = {}
    for name, meanings in population.codes.items():
        if name not in fields and table.find(name) is None:
            hint = suggest(name, [*fields, *table.frame.columns])
            raise InputError(f"population.codes names {name}, which {table.name} lacks. {hint}")
        codes[name if name in fields else table.text(name).name] = meanings
    return codes


def _complete(
    table: Table, columns: dict[str, pl.Series], population: Population, notes: list[str]
) -> pl.DataFrame:
    """Deal with blank persona fields."""
    frame = pl.DataFrame({name: c for name, c in columns.items() if name != "weight" or c.count()})
    if "opinion" in frame and population.missing_opinion == "refuse":
        table.refuse(
            frame["opinion"].is_null(),
            lambda _: "it has no opinion. Set population.missing_opinion to drop or generate.",
        )
    elif "opinion" in frame and population.missing_opinion == "drop":
        answered = frame["opinion"].is_not_null()
        if not answered.all():
            rows = listing(table.rows.filter(~answered))
            notes.append(f"{table.name}: dropped for having no opinion: row {rows}.")
        table, frame = table.where(answered), frame.filter(answered)
    if frame.is_empty():
        raise InputError(f"{table.name} has no one with an opinion.")
    if "weight" in frame:
        table.refuse(frame["weight"].is_null(), lambda _: "it has no survey weight.")
        if not frame["weight"].sum():
            raise InputError(f"{table.name}: every survey weight is 0.")
        notes.append(f"{table.name}: {columns['weight'].name} was read as survey weights.")
    blanks = {n: frame[n].null_count() for n in FIELDS if n in frame and n != "conflict"}
    if counts := [f"{name} for {count:,}" for name, count in blanks.items() if count]:
        notes.append(f"{table.name}: generated a blank {listing(counts, 20)} of its people.")
    return frame


def read_people(table: Table, population: Population, notes: list[str]) -> pl.DataFrame:
    """The table's persona fields and then its other columns, whatever the order of its rows."""
    notes += table.notes
    fields = _field_columns(table, population, notes)
    codes = _codes_by_column(table, population, fields)
    for cells in table.frame:
        table.refuse(
            cells.str.len_chars() > MAX_TEXT,
            lambda _, name=cells.name: f"{name} is over the limit of {MAX_TEXT:,} characters.",  # type: ignore[misc]
        )
    columns = {}
    for field, name in fields.items():
        cells = _decoded(table, table.frame[name], codes.get(field) or codes.get(name))
        columns[field] = _field(table, field, cells, notes)
    # A mapped answer also stays under its own name, for filters on the original codes.
    spent = {
        name
        for field, name in fields.items()
        if field in ("id", "weight") or heading(name) in (field, *_ALSO_NAMED.get(field, ()))
    }
    for name in sorted(set(table.frame.columns) - spent, key=heading):
        taken = heading(name) in (*FIELDS, *RESULT_COLUMNS)
        cells = _decoded(table, table.frame[name], None if name in fields else codes.get(name))
        columns[f"{name}_in_file" if taken else name] = _other(table, cells, notes)
    frame = _complete(table, columns, population, notes)
    return frame.sort("id" if "id" in frame else frame.columns).rename(
        {"opinion": "initial_opinion"}, strict=False
    )
