"""What each event reached and cost, and the model's calls, cost and failures."""

import polars as pl

from vaxdes.report.sections import Content
from vaxdes.report.view import View
from vaxdes.report.words import NOTHING, number

TITLE, ORDER, TABLES = "Costs and failures", 80, ("events", "failure_rates", "failures")

_ROWS = 60


def build(view: View) -> Content:
    calls, usage = view.manifest.calls, view.manifest.usage
    tokens = usage.get("input_tokens", 0) + usage.get("output_tokens", 0)
    cost = usage.get("cost") if calls.sent else 0
    failures = view.table("failure_rates").group_by("arm", "stance").agg(pl.sum("asked", "failed"))
    causes = view.results.scan("failures").group_by("question", "cause").agg(times=pl.len())
    return {
        "events": _events(view),
        "most": _ROWS,
        "calls": {
            "Calls sent": calls.sent,
            "Found in the cache": calls.cached,
            "Left unanswered": calls.failed,
            "Tokens": tokens if usage else NOTHING,
            "Cost of the calls": "unknown" if cost is None else f"USD {number(cost, digits=3)}",
        },
        "failures": failures.rows_by_key(["arm", "stance"], named=True, unique=True),
        "failed": failures["failed"].sum(),
        "causes": causes.sort("times", "cause", descending=True).head(10).collect(),
    }


def _events(view: View) -> list[dict[str, object]]:
    """The mean over replicates, with those in which a triggered event never fired as 0."""
    return (
        view.results.scan("events")
        .group_by("arm", "event", "kind")
        .agg(
            pl.sum("contacts", "cost") / view.replicates,
            day=pl.col("time").filter(occurrence=1).median(),
            fired=pl.col("replicate").n_unique(),
        )
        .sort(pl.col("arm").cast(pl.Enum(view.arms)), "day", "event")
        .collect()
        .to_dicts()
    )
