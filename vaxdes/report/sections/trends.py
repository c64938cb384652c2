"""Each metric by day: its level in each arm, and each arm's effect."""

from vaxdes.report.sections import Content
from vaxdes.report.trajectories import trajectories
from vaxdes.report.view import View

TITLE, ORDER, TABLES = "Over time", 10, ("metrics",)

_SHOWN = ("support_rate", "oppose_rate", "mean_opinion", "uptake", "polarization")


def build(view: View) -> Content:
    metrics = dict.fromkeys((view.scenario.outcome.metric, *_SHOWN, *view.scenario.metrics))
    return trajectories(view, list(metrics)[:10])
