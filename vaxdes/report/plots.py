"""The kinds of chart that sections share. Each takes a frame with fixed column names."""

from collections.abc import Mapping, Sequence

import polars as pl

from vaxdes.report.chart import INK, MUTED, Spec, rows

Colors = Mapping[str, str]  # by series, in the order of the legend

_DAY_AXIS = {"title": "Day", "grid": False, "tickMinStep": 1, "format": "d", "tickCount": 8}
_FIGURE = ",.3~r"
_MARKERS = 12


def number(field: str, title: str | None, **more: object) -> Spec:
    """A quantitative channel. Titles go on axes, since Vega-Lite pastes a field's into code."""
    axis = {"title": title or None, "tickCount": 5, "format": ",~r"}
    return {"field": field, "type": "quantitative", "axis": axis, **more}


def day(field: str = "day") -> Spec:
    return number(field, None, axis=_DAY_AXIS, scale={"nice": False})


def color(colors: Colors, field: str = "series") -> Spec:
    scale = {"domain": list(colors), "range": list(colors.values())}
    legend = {"legend": None} if len(colors) == 1 else {}
    return {"field": field, "type": "nominal", "scale": scale, **legend}


def tooltip(frame: pl.DataFrame) -> list[Spec]:
    return [
        {"field": name, "type": "quantitative", "format": _FIGURE}
        if kind.is_float()
        else {"field": name, "type": "nominal"}
        for name, kind in frame.schema.items()
    ]


def slider(days: Sequence[int]) -> tuple[Spec, str]:
    """The control `today`, and an expression for its place among evenly spaced days."""
    bind = {"input": "range", "min": 0, "max": days[-1], "step": 1, "name": "Day"}
    place = f"(today == {days[-1]} ? {len(days) - 1} : floor(today / {days[1]}))"
    return {"name": "today", "value": days[-1], "bind": bind}, place


def _labels(frame: pl.DataFrame) -> Spec:
    scale = {"domain": frame["label"].unique(maintain_order=True).to_list(), "paddingInner": 0.3}
    scale |= {"type": "band", "paddingOuter": 0.15}
    axis = {"title": None, "labelColor": INK, "labelPadding": 10}
    return {"field": "label", "type": "nominal", "scale": scale, "axis": axis}


def _zero(channel: str, at: float = 0, **style: object) -> Spec:
    return {
        "data": {"values": [{"at": at}]},
        "mark": {"type": "rule", "color": MUTED, **style},
        "encoding": {channel: {"field": "at", "type": "quantitative"}},
    }


def lines(
    frame: pl.DataFrame,
    colors: Colors,
    unit: str,
    markers: pl.DataFrame | None = None,
    zero: bool = False,
) -> Spec:
    """`series`, `day`, `value`, and `low` and `high` for bands. Markers have `day` and `event`."""
    shared = {"x": day(), "color": color(colors)}
    y = number("value", unit, scale={"zero": zero})
    layers = [
        {"mark": {"type": "line", "strokeWidth": 2.2}, "encoding": shared | {"y": y}},
        {
            "mark": {"type": "circle", "size": 160, "opacity": 0},
            "encoding": shared | {"y": y, "tooltip": tooltip(frame)},
        },
    ]
    if "low" in frame.columns and frame["low"].count():
        band = shared | {"y": y | {"field": "low"}, "y2": {"field": "high"}}
        layers.insert(0, {"mark": {"type": "area", "opacity": 0.14}, "encoding": band})
    if zero:
        layers.append(_zero("y"))
    if markers is not None and markers.height:
        layers[:0] = _markers(markers.head(_MARKERS))
    return {"height": 280, "data": rows(frame), "layer": layers}


def _markers(markers: pl.DataFrame) -> list[Spec]:
    """Flags above the plot, each a step lower than the last so that no pole crosses a name."""
    lines = min(markers.height, 5)
    data = rows(markers.with_columns(top=13 * (pl.int_range(pl.len()) % lines - lines)))
    top = {"y": {"expr": "datum.top"}, "color": MUTED}
    late = "scale('x', datum.day) > 0.8 * width"
    side = {"align": {"expr": f"{late} ? 'right' : 'left'"}, "dx": {"expr": f"{late} ? -4 : 4"}}
    name = {"type": "text", "fontSize": 11, "baseline": "top", "limit": 130}
    pole = {"type": "rule", "strokeDash": [2, 3], "y2": {"expr": "height"}}
    return [
        {"data": data, "mark": pole | top, "encoding": {"x": day()}},
        {
            "data": data,
            "mark": name | top | side,
            "encoding": {"x": day(), "text": {"field": "event"}},
        },
    ]


def _by_row(frame: pl.DataFrame, colors: Colors, step: int) -> tuple[Spec, int]:
    """Channels for a row per label, which series share, and the height that they need."""
    shared: Spec = {"y": _labels(frame), "color": color(colors), "tooltip": tooltip(frame)}
    deep = 1 if frame["label"].is_unique().all() else len(colors)
    if deep > 1:
        shared["yOffset"] = {"field": "series", "scale": {"domain": list(colors)}}
        shared["y"]["axis"] |= {"grid": True, "tickBand": "extent"}
    return shared, frame["label"].n_unique() * (step * deep + 16)


def forest(frame: pl.DataFrame, colors: Colors, unit: str, marks: Sequence[float] = ()) -> Spec:
    """`label`, `series`, `value`, `low` and `high`. A point with no interval is hollow."""
    shared, height = _by_row(frame, colors, 11)
    shared["x"] = x = number("value", unit)
    interval = {"x": x | {"field": "low"}, "x2": {"field": "high"}}
    point = {"type": "point", "size": 55, "opacity": 1, "strokeWidth": 1.5}
    layers = [
        _zero("x"),
        *(_zero("x", at, strokeDash=[2, 3]) for at in marks),
        {"mark": point | {"filled": False}, "encoding": shared},
        {
            "transform": [{"filter": "datum.low != null"}],
            "layer": [
                {"mark": {"type": "rule", "strokeWidth": 2.5}, "encoding": shared | interval},
                {"mark": point | {"filled": True}, "encoding": shared},
            ],
        },
    ]
    return {
        "height": height,
        "data": rows(frame),
        "layer": layers[: None if frame["low"].count() else -1],
    }


def bars(frame: pl.DataFrame, colors: Colors, unit: str) -> Spec:
    """`label`, `series` and `value`, side by side."""
    shared, height = _by_row(frame, colors, 14)
    encoding = shared | {"x": number("value", unit, stack=None)}
    return {"height": height, "data": rows(frame), "mark": "bar", "encoding": encoding}


def shares(frame: pl.DataFrame, colors: Colors, unit: str = "% of people") -> Spec:
    """`series` and `value` in percent, stacked in a bar for each `label` or else over `day`."""
    order = pl.col("series").replace_strict(list(colors), range(len(colors)))
    value = number("value", unit, stack="zero", scale={"domain": [0, 100]})
    encoding = {"color": color(colors), "order": {"field": "order"}, "tooltip": tooltip(frame)}
    spec: Spec = {"data": rows(frame.with_columns(order=order))}
    if "label" in frame.columns:
        encoding |= {"x": value, "y": _labels(frame)}
        return spec | {
            "height": 30 * frame["label"].n_unique(),
            "mark": "bar",
            "encoding": encoding,
        }
    return spec | {"height": 280, "mark": "area", "encoding": encoding | {"x": day(), "y": value}}
