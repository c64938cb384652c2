"""What people told the polls."""

import polars as pl

from vaxdes.report import plots
from vaxdes.report.chart import Chart
from vaxdes.report.opinions import STANCES
from vaxdes.report.privacy import SMALL_CELL
from vaxdes.report.sections import Content
from vaxdes.report.view import View

TITLE, ORDER, TABLES = "Polls", 35, ("polls", "transitions")

_ANSWERS = {
    "definitely": STANCES["firmly supportive"],
    "lean yes": STANCES["supportive"],
    "lean no": STANCES["opposed"],
    "definitely not": STANCES["firmly opposed"],
}
_POLLS = 6


def build(view: View) -> Content:
    key = ["arm", "replicate", "person"]
    polled = (
        view.sample("polls")
        .join(view.sample("people").select(*key, "weight"), key)
        .group_by("arm", "day", "answer")
        .agg(pl.col("weight").sum())
        .collect()
    )
    days = polled["day"].unique().sort().to_list()
    shown = {*days[:: -(-len(days) // _POLLS)], days[-1]}
    share = (100 * pl.col("weight") / pl.col("weight").sum().over("arm", "day")).round(6)
    alike = pl.col("value").n_unique().over("day", "answer").max().over("day") == 1
    day = pl.format("day {}", "day")
    frame = (
        polled.filter(pl.col("day").is_in(list(shown)), pl.col("arm").is_in(view.drawn))
        .sort("day", pl.col("arm").cast(pl.Enum(view.drawn)), "answer")
        .with_columns(value=share)
        .select(
            pl.when(alike).then(day).otherwise(day + ": " + pl.col("arm")).alias("label"),
            pl.col("answer").replace_strict(dict(enumerate(_ANSWERS, start=1))).alias("series"),
            "value",
        )
        .unique(maintain_order=True)
    )
    note = f" Sampled: {len(shown)} of {len(days)} polls." * (len(shown) < len(days))
    chart = Chart("Will you get vaccinated?", plots.shares(frame, _ANSWERS), view.sampled + note)
    moves = (
        view.table("transitions")
        .group_by("arm", "before", "after")
        .agg(pl.col("people", "share").mean())
    )
    tables = {arm: _moves(moves.filter(arm=arm)) for arm in view.drawn} if len(days) > 1 else {}
    return {"charts": {"polls": chart}, "answers": list(_ANSWERS), "moves": tables, "days": days}


def _moves(moves: pl.DataFrame) -> dict[str, list[float] | None]:
    """For each first answer, the shares that gave each last answer, unless it had few people."""
    table = {}
    for before, answer in enumerate(_ANSWERS, start=1):
        row = moves.filter(before=before).sort("after")
        enough = row["people"].sum() >= SMALL_CELL
        table[answer] = (row["share"] / row["share"].sum()).to_list() if enough else None
    return table
