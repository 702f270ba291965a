"""The one look of every chart, and the parts that charts share.

Users' names reach a chart only as values under fixed field names, never as fields or expressions.
A mark's `tip` is what the HTML shows on hover or focus. Channels are given as objects, as
Altair reads its whole schema for each one that is given as text.
"""

from collections.abc import Sequence
from typing import Any

import altair as alt

from reportgen.render.fonts import FAMILY
from reportgen.render.labels import shorten
from reportgen.results.base import Estimate

INK, MUTED, RULE = "#172133", "#566173", "#e3e7ec"
BLUE, ORANGE, SKY, GREY = "#14609e", "#c94f1c", "#8bbde0", "#c5cbd4"
# Neighbours differ in lightness as well as hue, for greyscale and for colour blindness.
FEATURE_COLOURS = (BLUE, "#e8915c", "#0f6b58", "#e6c04d", "#6b4c93", SKY)
# An A4 column is 658 px wide. 11.5 px prints at 8.6 pt.
WIDTH, LABEL_WIDTH, ROW, TEXT = 640, 190, 22, 11.5
Row = dict[str, Any]

CONFIG = {
    "font": FAMILY,
    "background": "white",
    "padding": {"left": 1, "right": 6, "top": 4, "bottom": 2},
    "view": {"stroke": None},
    "concat": {"spacing": 26},
    "axis": {
        "domain": False,
        "ticks": False,
        "gridColor": RULE,
        "labelColor": INK,
        "labelFontSize": TEXT,
        "labelPadding": 5,
        "labelSeparation": 6,
        "titleColor": MUTED,
        "titleFontSize": TEXT,
        "titleFontWeight": "normal",
        "aria": False,
    },
    "legend": {
        "orient": "top",
        "title": None,
        "labelColor": INK,
        "labelFontSize": TEXT,
        "labelLimit": LABEL_WIDTH,
        "symbolOpacity": 1,
        "offset": 8,
        "aria": False,
    },
    "text": {"color": INK, "fontSize": TEXT},
}


def table(rows: Sequence[Row]) -> alt.Chart:
    return alt.Chart({"values": list(rows)})


def distinct(labels: Sequence[str], most: int = 36) -> list[str]:
    """Labels that fit an axis. Equal ones get trailing spaces, or they would share a row."""
    seen: list[str] = []
    for label in labels:
        label = shorten(label, most)
        while label in seen:
            label += " "
        seen.append(label)
    return seen


def row_axis(labels: Sequence[str], shown: bool = True) -> alt.Y:
    axis = (
        alt.Axis(labelLimit=LABEL_WIDTH, minExtent=LABEL_WIDTH, labelPadding=8) if shown else None
    )
    return alt.Y("label:N", title=None, scale=alt.Scale(domain=list(labels)), axis=axis)


def number_axis(
    field: str, title: str, domain: Sequence[float] | None = None, style: str = "~f", ticks: int = 5
) -> dict[str, Any]:
    """The arguments of an X or a Y. `style` is a d3 format, such as `~%`."""
    scale = alt.Scale(domain=list(domain), clamp=True) if domain else alt.Scale(zero=False)
    axis = alt.Axis(format=style, tickCount=ticks, labelFlush=True)
    return {"shorthand": f"{field}:Q", "title": title, "scale": scale, "axis": axis}


def series_colour(names: Sequence[str], colours: Sequence[str], **legend: Any) -> alt.Color:
    scale = alt.Scale(domain=list(names), range=list(colours[: len(names)]))
    return alt.Color("series:N", scale=scale, legend=alt.Legend(**legend))


def interval_row(label: str, estimate: Estimate | None, tip: str) -> Row:
    parts = estimate.model_dump(exclude={"reason"}) if estimate else {}
    return {"label": label, "tip": tip, **parts}


def forest(
    rows: Sequence[Row],
    title: str,
    width: float,
    *,
    labelled: bool = True,
    style: str = "~f",
    domain: Sequence[float] | None = None,
    reference: float | None = None,
    row_height: float = ROW,
) -> alt.LayerChart:
    """A dot and its interval on each row. A row without a value stays empty."""
    y = row_axis([row["label"] for row in rows], labelled)
    base = table([row for row in rows if row.get("value") is not None])
    layers = [
        base.mark_rule(color=BLUE, strokeWidth=1.6, aria=False).encode(
            alt.X(**number_axis("low", title, domain, style, max(int(width // 45), 2))),
            y,
            alt.X2("high:Q"),
        ),
        base.mark_circle(color=BLUE, size=60, opacity=1).encode(
            y, alt.X("value:Q"), alt.Description("tip:N")
        ),
    ]
    if reference is not None:
        layers.insert(0, guide(x=reference))
    return alt.layer(*layers).properties(width=width, height=row_height * len(rows))


def guide(**position: float) -> alt.Chart:
    """A dashed line across the plot, at an x or a y."""
    ((channel, value),) = position.items()
    line = table([{"at": value}]).mark_rule(color=MUTED, strokeDash=[3, 3], aria=False)
    return line.encode({"x": alt.X, "y": alt.Y}[channel]("at:Q"))


def hover_points(base: alt.Chart, x: str, y: str) -> alt.Chart:
    """Unseen targets along a line, for the HTML only."""
    points = base.mark_circle(size=90, opacity=0)
    return points.encode(alt.X(f"{x}:Q"), alt.Y(f"{y}:Q"), alt.Description("tip:N"))
