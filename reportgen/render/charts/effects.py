"""A small panel for each leading feature's effect on the risk."""

import altair as alt

from reportgen.render.charts.theme import (
    BLUE,
    INK,
    SKY,
    TEXT,
    Row,
    distinct,
    guide,
    hover_points,
    number_axis,
    table,
)
from reportgen.render.labels import Labels, shorten
from reportgen.render.numbers import decimal, measurement
from reportgen.results.effects import EffectCurve, Effects

PANEL_WIDTH, PANEL_HEIGHT, LEVEL_WIDTH, NUMBER_WIDTH = 190, 92, 75, 28


def effects_chart(effects: Effects, labels: Labels) -> alt.ConcatChart:
    panels = [_panel(curve, labels) for curve in effects.curves]
    return alt.concat(*panels, columns=2 if len(panels) == 4 else 3, spacing=16)


def _panel(curve: EffectCurve, labels: Labels) -> alt.LayerChart:
    label, feature = labels.label(curve.name), labels.predictors[curve.name]
    places = [p.at if isinstance(p.at, str) else measurement(p.at) for p in curve.points]
    rows = [
        {key: 100 * getattr(point, key) for key in ("effect", "low", "high")}
        | {"at": point.at, "label": name}
        | {"tip": f"{label} {place}: {decimal(100 * point.effect, 1, signed=True)} points"}
        for point, place, name in zip(curve.points, places, distinct(places, 16), strict=True)
    ]
    panel = _line(rows, feature.unit) if feature.kind == "numeric" else _levels(rows)
    title = alt.Title(
        shorten(label, 34), anchor="start", fontSize=TEXT, fontWeight=600, color=INK, offset=4
    )
    return panel.properties(title=title, height=PANEL_HEIGHT)


def _line(rows: list[Row], unit: str | None) -> alt.LayerChart:
    base, ends = table(rows), (rows[0]["at"], rows[-1]["at"])
    x = alt.X(**number_axis("at", shorten(unit or "Value", 30), ends, "~r", 4))
    y = alt.Y(**number_axis("low", "Points", ticks=4))
    return alt.layer(
        base.mark_area(color=SKY, fillOpacity=0.4, aria=False).encode(x, y, alt.Y2("high:Q")),
        guide(y=0),
        base.mark_line(color=BLUE, aria=False).encode(x, alt.Y("effect:Q")),
        hover_points(base, "at", "effect"),
    ).properties(width=PANEL_WIDTH - NUMBER_WIDTH - 8)


def _levels(rows: list[Row]) -> alt.LayerChart:
    levels = alt.Scale(domain=[row["label"] for row in rows])
    axis = alt.Axis(labelLimit=LEVEL_WIDTH)
    base = table(rows).encode(alt.Y("label:N", title=None, scale=levels, axis=axis))
    x = alt.X(**number_axis("low", "Points", ticks=3))
    return alt.layer(
        base.mark_rule(color=SKY, strokeWidth=4, aria=False).encode(x, alt.X2("high:Q")),
        guide(x=0),
        base.mark_circle(color=BLUE, size=45, opacity=1).encode(
            alt.X("effect:Q"), alt.Description("tip:N")
        ),
    ).properties(width=PANEL_WIDTH - LEVEL_WIDTH)
