"""The helpline: what it was asked and said, which emergencies it caught, and the staff queue."""

import polars as pl

from vaxdes.channels.helpline.tables import emergencies
from vaxdes.report import plots
from vaxdes.report.chart import Chart
from vaxdes.report.sections import Content
from vaxdes.report.trajectories import trajectories
from vaxdes.report.view import View

TITLE, ORDER, TABLES = "The helpline", 57, ("consultations", "cases", "staffing")

_MOST_SOURCES = 8


def build(view: View) -> Content:
    turns = view.results.scan("consultations")
    cited = turns.select("arm", source=pl.col("sources").str.split("; ")).explode("source")
    charts = {
        "helpline_routes": _shares(view, turns, "route", "How messages were routed"),
        "helpline_outcomes": _shares(view, turns, "outcome", "What callers got"),
        "helpline_sources": _shares(
            view,
            cited.filter(pl.col("source") != ""),
            "source",
            "The passages cited most",
            "citations",
        ),
    }
    by_day = trajectories(view, ["helpline_contacts"])["charts"]["helpline_contacts"]
    return {
        "charts": {"helpline_contacts": by_day, **charts},
        "contacts": _contacts(view, turns),
        "dangers": _dangers(view, turns),
        "staff": _staff(view),
    }


def _shares(view: View, rows: pl.LazyFrame, column: str, title: str, of: str = "messages") -> Chart:
    counts = rows.group_by(series="arm", label=column).len().collect()
    most = counts.group_by("label").agg(pl.sum("len")).sort(-pl.col("len").cast(int), "label")
    shares = counts.with_columns(value=100 * pl.col("len") / pl.sum("len").over("series"))
    shown = most.head(_MOST_SOURCES).select("label").join(shares, "label", maintain_order="left")
    colors = {arm: color for arm, color in view.colors.items() if arm in counts["series"]}
    ordered = shown.sort(pl.col("len").sum().over("label"), "label", "series", descending=True)
    return Chart(title, plots.bars(ordered.drop("len"), colors, f"% of {of}"))


def _per_arm(view: View, rows: pl.LazyFrame, columns: dict[str, pl.Expr]) -> pl.DataFrame:
    """A row for each arm in which a helpline opened."""
    arms = view.results.scan("staffing").select("arm").unique()
    found = arms.join(rows.group_by("arm").agg(**columns), "arm", "left")
    return found.sort("arm").rename({"arm": "Arm"}).collect()


def _contacts(view: View, turns: pl.LazyFrame) -> pl.DataFrame:
    runs = view.replicates
    moves = view.results.scan("updates").filter(partner="helpline")
    asked = {
        "Contacts a run": (pl.col("turn") == 1).sum() / runs,
        "Callers a run": pl.struct("replicate", "person").n_unique() / runs,
        "Model calls a message": pl.mean("calls"),
    }
    moved = {
        "Left more in favor, %": 100 * (pl.col("impact") > 0).mean(),
        "Left less in favor, %": 100 * (pl.col("impact") < 0).mean(),
    }
    return _per_arm(view, turns, asked).join(_per_arm(view, moves, moved), "Arm").sort("Arm")


def _dangers(view: View, turns: pl.LazyFrame) -> pl.DataFrame:
    caught, wait = pl.col("caught"), pl.col("wait_minutes")
    real = {"Emergencies": pl.len(), "Caught": caught.sum(), "Missed": (~caught).sum()}
    opened = {
        "Cases": pl.len(),
        "False alarms": (~pl.col("emergency")).sum(),
        "Dead letters": (pl.col("status") == "dead letter").sum(),
        "Median wait, minutes": wait.median(),
        "Longest wait, minutes": wait.max(),
    }
    cases = _per_arm(view, view.results.scan("cases"), opened)
    both = _per_arm(view, emergencies(turns, "arm", "replicate"), real).join(cases, "Arm")
    return both.with_columns(pl.selectors.integer().fill_null(0)).sort("Arm")


def _staff(view: View) -> pl.DataFrame:
    """Of each run's smallest team that was enough: the median and the largest."""
    needed = pl.col("staff")
    rows = view.results.scan("staffing").filter("enough").group_by(Arm="arm", Helpline="event")
    table = rows.agg(
        needed.quantile(0.5, "higher").cast(int).alias("Enough in half the runs"),
        needed.max().alias("Enough in every run"),
    )
    return table.sort("Arm", "Helpline").collect()
