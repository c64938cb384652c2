"""What happened on the social platform: exposure, cascades and echo chambers."""

import polars as pl

from vaxdes.report import plots
from vaxdes.report.chart import Chart, Spec
from vaxdes.report.sections import Content
from vaxdes.report.trajectories import trajectories
from vaxdes.report.view import View
from vaxdes.report.words import clipped

TITLE, ORDER, TABLES = "The platform", 55, ("posts", "actions")

_METRICS = (
    *("rumor_exposure", "exposure", "rumor_views", "posts"),
    *("cascade_size", "cascade_depth", "echo_chamber", "follow_assortativity"),
)
_SIZES = {1: "1 post", 4: "2 to 4", 19: "5 to 19", 99: "20 to 99"}
_LARGER = "100 or more"
_ATTENTION = {"pass": "Let pass", "light": "Glanced at", "reply": "Read closely"}
_SHOWN_POSTS, _SHOWN_CHARACTERS = 2, 200


def build(view: View) -> Content | None:
    posts = view.sample("posts").collect()
    if posts.is_empty():
        return None
    content = trajectories(view, _METRICS)
    content["charts"] |= {"cascades": _cascades(view, posts), "attention": _attention(view)}
    return content | {"totals": _totals(view, posts), "top": _most_viewed(view)}


def _in_order(view: View, frame: pl.DataFrame) -> pl.DataFrame:
    return frame.sort(pl.col("arm").cast(pl.Enum(view.arms)), maintain_order=True)


def _totals(view: View, posts: pl.DataFrame) -> pl.DataFrame:
    """Means per replicate."""
    counts = {
        "Posts": pl.len(),
        "Reposts": (pl.col("type") == "repost").sum(),
        "Views": pl.col("views").sum(),
        "Likes": pl.col("likes").sum(),
        "Labeled": pl.col("labeled").count(),
        "Down-ranked": pl.col("downranked").count(),
        "Removed": pl.col("removed").count(),
    }
    totals = posts.group_by("arm").agg(
        (count / view.taken).round().cast(pl.Int64).alias(name) for name, count in counts.items()
    )
    return _in_order(view, totals).rename({"arm": "Arm"})


def _shares(view: View, counts: pl.DataFrame, labels: list[str], unit: str) -> Spec:
    share = 100 * pl.col("len") / pl.col("len").sum().over("arm")
    frame = _in_order(view, counts.filter(pl.col("arm").is_in(view.drawn))).sort(
        pl.col("label").cast(pl.Enum(labels)), maintain_order=True
    )
    return plots.bars(frame.select("label", series="arm", value=share), view.colors, unit)


def _cascades(view: View, posts: pl.DataFrame) -> Chart:
    labels = [*_SIZES.values(), _LARGER]
    sizes = posts.group_by("arm", "replicate", "cascade_id").len()
    band = pl.sum_horizontal(pl.col("len") > most for most in _SIZES)
    counts = sizes.group_by("arm", label=band.replace_strict(range(len(labels)), labels)).len()
    note = "A cascade is an original post with every repost and comment that descends from it."
    return Chart("Cascades, by size", _shares(view, counts, labels, "% of cascades"), note)


def _attention(view: View) -> Chart:
    views = view.sample("actions").filter(action="view_post")
    counts = views.group_by("arm", label=pl.col("attention").replace(_ATTENTION)).len().collect()
    spec = _shares(view, counts, list(_ATTENTION.values()), "% of views")
    return Chart("Attention paid to posts", spec, "Only a post that is read closely can persuade.")


def _most_viewed(view: View) -> pl.DataFrame:
    originals = (
        view.first("posts")
        .filter(type="original")
        .sort("views", descending=True, maintain_order=True)
    )
    top = originals.group_by("arm", maintain_order=True).head(_SHOWN_POSTS).collect()
    return _in_order(view, top.filter(pl.col("arm").is_in(view.drawn))).select(
        Arm="arm",
        Post=clipped(pl.col("content"), _SHOWN_CHARACTERS),
        By="author_kind",
        Views="views",
        Likes="likes",
        Reposts="reposts",
    )
