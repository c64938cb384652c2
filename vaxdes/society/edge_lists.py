"""Finds an edge list's header, if it has one, and its source, target and weight."""

from dataclasses import replace

import polars as pl

from vaxdes.core.errors import InputError
from vaxdes.core.hints import listing
from vaxdes.scenario.cells import SPREADSHEET_ERROR, Table, heading
from vaxdes.scenario.network import Network
from vaxdes.scenario.reading import HEAD_ROWS, under_header
from vaxdes.scenario.spelling import readings

Row = tuple[str | None, ...]

_PLAIN_ENDS = (  # a row that holds such a pair is a header, and no tie
    *(("source", "target"), ("from", "to"), ("src", "dst"), ("ego", "alter")),
    *(("sender", "receiver"), ("fromnodeid", "tonodeid"), ("from_id", "to_id")),
    ("source_id", "target_id"),
)
_ENDS = (*_PLAIN_ENDS, ("i", "j"), ("u", "v"))
_WEIGHTS = ("weight", "strength", "count", "contacts", "frequency", "value")
_TIMESTAMP = 1e8


def tie_names(network: Network) -> list[str]:
    """The names by which a sheet of ties is known."""
    named = [name for _, name in network.columns if isinstance(name, str)]
    return named or [name for pair in _ENDS for name in pair]


def _is_number(cell: str | None) -> bool:
    return bool(cell and readings(cell))


def _filled(row: Row) -> list[str]:
    return [cell for cell in row if cell]


def _known_ends(names: list[str]) -> tuple[str, str] | None:
    """The usual names of a tie's ends, or a pair such as user_a and user_b."""
    spelled = {heading(name): name for name in names}
    twins = [
        (name, name.removesuffix(one) + other)
        for one, other in (("1", "2"), ("_a", "_b"), ("_i", "_j"))
        for name in spelled
        if name.endswith(one)
    ]
    pairs = [(a, b) for a, b in (*_ENDS, *twins) if a in spelled and b in spelled]
    return (spelled[pairs[0][0]], spelled[pairs[0][1]]) if pairs else None


def _uncommented(table: Table, named: set[str]) -> Table:
    """Without comments, but for one just above the ties that names their columns."""
    first = table.frame.to_series()
    keep = ~(first.str.starts_with("#") & ~first.str.contains(SPREADSHEET_ERROR)).fill_null(False)
    comments = ~keep
    if keep.any() and (start := keep.arg_true()[0]):
        names = [name.lstrip("#") for name in _filled(table.frame.row(start - 1))]
        ties = _filled(table.frame.row(start))
        known = _known_ends(names) or named & set(map(heading, names))
        if known and len(names) == len(ties) and not _known_ends(ties):
            keep[start - 1] = True
    frame = table.frame.with_columns(first.str.strip_prefix("#").zip_with(comments, first))
    rows = table.rows.filter(~keep)
    notes = (f"{table.name}: skipped as a comment: row {listing(rows)}.",) if len(rows) else ()
    return replace(table, frame=frame, notes=(*table.notes, *notes)).where(keep)


def _find_header(table: Table, named: set[str]) -> tuple[int, bool | None]:
    """The index of the first row that is no title, and whether it is a header, if that is plain."""
    rows = table.frame.head(HEAD_ROWS).rows()
    ends = pl.concat(table.frame[:, :2].get_columns())

    def recurs(row: Row) -> bool:
        return int(ends.is_in(_filled(row[:2])).sum()) > len(_filled(row[:2]))

    for at, row in enumerate(rows):
        names = set(map(heading, _filled(row)))
        if (named and named <= names) or any({*pair} <= names for pair in _PLAIN_ENDS):
            return at, True
    numeric = [_is_number(row[0]) and _is_number(row[1]) for row in rows]
    if sum(numeric) >= len(rows) / 2:
        at = next(at for at, row in enumerate(rows) if numeric[at] or recurs(row))
        headed = at > 0 and len(_filled(rows[at - 1])) >= len(_filled(rows[at]))
        return at - headed, headed
    at = next((at for at, row in enumerate(rows) if len(_filled(row)) > 1), 0)
    if recurs(rows[at]):
        return at, False
    if len(rows[at]) > 2 and _is_number(rows[-1][2]):
        return at, not _is_number(rows[at][2])
    # user1,user2 is a header above Anna,Ben, but perhaps not above user3,user4.
    numbered = any(letter.isdigit() for letter in "".join(_filled(rows[-1][:2])))
    return at, True if _known_ends(_filled(rows[at])) and not numbered else None


def _headed(table: Table, network: Network) -> Table:
    """The rows that are ties. Without a header, the columns are `column 1` and so on."""
    named = {heading(name) for _, name in network.columns if isinstance(name, str)}
    table = _uncommented(table, named)
    if table.frame.is_empty() or table.frame.select(pl.all().count() > 0).row(0).count(True) < 2:
        raise InputError(f"{table.name} has no ties. Each row needs two ids.")
    at, headed = _find_header(table, named)
    if network.header is not None:
        headed = network.header
    if headed is None:
        row = listing(_filled(table.frame.row(at)))
        table.fail(at, f"'{row}' could be a header or a tie. Set network.header to true or false.")
    if headed:
        return under_header(table, at)
    body = table.where(table.rows >= table.rows[at])
    columns = {f"column {n}": cells for n, cells in enumerate(body.frame, 1) if cells.count()}
    notes = (f"{table.name}: skipped the text above row {table.rows[at]}.",) if at else ()
    return replace(body, frame=pl.DataFrame(columns), notes=(*table.notes, *notes))


def _chosen(table: Table, choice: int | str | None) -> str | None:
    if not isinstance(choice, int):
        return None if choice is None else table.text(choice).name
    if not 1 <= choice <= table.frame.width:
        raise InputError(f"{table.name} has columns 1 to {table.frame.width}, and no {choice}.")
    return table.frame.columns[choice - 1]


def _time_first(table: Table) -> bool:
    """Whether the last two of three columns hold the same ids, as in a log of time, who, whom."""
    if table.frame.width < 3 or table.frame.height < HEAD_ROWS:
        return False
    first, second, third = (set(cells) for cells in table.frame.head(10_000))
    return len(first & second) < len(first) / 10 and len(third & second) > len(second) / 2


def _tie_columns(table: Table, network: Network) -> tuple[str, str, str | None]:
    source, target, weight = (_chosen(table, choice) for _, choice in network.columns)
    names = table.frame.columns
    if "weight" not in network.columns.model_fields_set:
        third = "column 3" if len(names) == 3 and not (table.named or source or target) else None
        weight = table.find(*_WEIGHTS) or third
    free = [name for name in names if name not in (source, target, weight)]
    if source is None and target is None:
        plain = len(free) == 2 if table.named else len(names) <= 3 and not _time_first(table)
        source, target = (table.named and _known_ends(free)) or (
            free[:2] if plain else (None, None)
        )
    elif len(free) == 1:
        source, target = source or free[0], target or free[0]
    if source is None and table.frame.height in (len(names), len(names) - 1) and len(names) > 3:
        raise InputError(
            f"{table.name} looks like a matrix of everyone against everyone. Save it with a row "
            "for each tie, or else say which columns are the two ends in network.columns."
        )
    if source is None or target is None or source == target:
        raise InputError(
            f"{table.name}: which of {listing(names)} are the two ends of a tie? Say so in "
            "network.columns, such as {source: 1, target: 2, weight: 3}."
        )
    return source, target, weight


def read_edges(
    table: Table, network: Network
) -> tuple[Table, pl.Series, pl.Series, pl.Series | None]:
    """The rows of ties, with their two ends as text and their weights as numbers."""
    if not table.named:
        table = _headed(table, network)
    source, target, name = _tie_columns(table, network)
    if unused := [each for each in table.frame.columns if each not in (source, target, name, "id")]:
        note = f"{table.name}: did not use {listing(unused)}. network.columns can name a weight."
        table = replace(table, notes=(*table.notes, note))
    weights = None
    if name is not None:
        cells = table.frame[name]
        if cells.str.starts_with("{").any():  # as networkx writes them
            cells = cells.str.extract(r"'weight': (?:np\.\w+\()?([^,})]+)")
        weights = table.numbers(cells)
        table.refuse(weights < 0, lambda at: f"the weight is {cells[at]}, and cannot be below 0.")
        if not table.named and not network.columns.weight:
            table.refuse(
                weights > _TIMESTAMP,
                lambda at: (
                    f"{cells[at]} looks like a time, not a weight. Set network.columns.weight to "
                    "null to count contacts, or to 3."
                ),
            )
    return table, table.frame[source], table.frame[target], weights
