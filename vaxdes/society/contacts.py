"""Rows of contacts as undirected ties, each once, with a weight above 0 and at most 1."""

import numpy as np
import polars as pl

from vaxdes.society.network import Network

UNWEIGHTED = 0.5


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def merge_ties(
    size: int, source: pl.Series, target: pl.Series, weights: pl.Series | None
) -> tuple[Network, list[str]]:
    """The network, and what was dropped, merged and rescaled. The rows' order does not matter."""
    given = pl.lit(None, pl.Float64) if weights is None else weights
    rows = pl.DataFrame({"a": source, "b": target}).with_columns(weight=given)
    a, b, weight = pl.col("a"), pl.col("b"), pl.col("weight")
    changes = []
    for noun, dropped in (("self-loop", a == b), ("row", weight.eq_missing(0))):
        before, rows = rows.height, rows.filter(~dropped)
        if rows.height < before:
            why = " of weight 0" * (noun == "row")
            changes.append(f"dropped {_count(before - rows.height, noun)}{why}")
    rows = rows.select(
        weight, pair=pl.min_horizontal(a, b) * size + pl.max_horizontal(a, b), upward=a < b
    ).sort("pair", "weight")
    pairs, values = rows["pair"].to_numpy(), rows["weight"]
    starts = np.flatnonzero(np.diff(pairs, prepend=-1))
    repeats = np.diff(starts, append=len(pairs))
    if len(starts) < len(pairs):
        changes.append(f"merged {_count(len(pairs) - len(starts), 'repeated or reversed row')}")
    # A tie that is listed once each way is one tie. More than that is a log of contacts.
    upward = np.add.reduceat(rows["upward"].cast(pl.Int64).to_numpy(), starts)
    logged = bool((np.maximum(upward, repeats - upward) > 1).any())
    counts = (values > 1).any() or (logged and not (values < 1).any())
    fill = 1 if counts else UNWEIGHTED
    if values.count() and values.has_nulls():
        changes.append(
            f"gave {_count(values.null_count(), 'row')} with no weight the weight {fill}"
        )
    totals = np.add.reduceat(values.fill_null(fill).to_numpy(), starts)
    if counts:
        median = float(np.median(totals))
        strengths = totals / (totals + median)
        changes.append(f"read weights as contact counts, and rescaled each to n / (n + {median:g})")
    else:
        strengths = totals / repeats
    return Network(size, *np.divmod(pairs[starts], size), strengths), changes
