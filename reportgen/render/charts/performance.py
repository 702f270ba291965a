"""Charts of discrimination, calibration and net benefit."""

from collections.abc import Sequence

import altair as alt

from reportgen.render.charts.theme import (
    BLUE,
    MUTED,
    ORANGE,
    SKY,
    Row,
    forest,
    guide,
    hover_points,
    interval_row,
    number_axis,
    series_colour,
    table,
)
from reportgen.render.numbers import figure, percent, risk
from reportgen.render.wording import Wording
from reportgen.results.curves import Curves, Point
from reportgen.results.learning_curve import LearningCurve
from reportgen.results.resampling import Resampling

PANEL = {"width": 258, "height": 190}
WHOLE = (0, 1)


def _diagonal(top: float) -> alt.Chart:
    line = table([{"x": 0, "y": 0}, {"x": top, "y": top}])
    return line.mark_line(color=MUTED, strokeDash=[3, 3], strokeWidth=1, aria=False).encode(
        alt.X("x:Q"), alt.Y("y:Q")
    )


def _curve(points: Sequence[Point], x: str, y: str, at: Row, chance: alt.Chart) -> alt.LayerChart:
    base = table(
        [{"x": p.x, "y": p.y, "tip": f"{x} {percent(p.x)}: {y} {percent(p.y)}"} for p in points]
    )
    axes = alt.X(**number_axis("x", x, WHOLE, "~%")), alt.Y(**number_axis("y", y, WHOLE, "~%"))
    chosen = table([at] if at["y"] is not None else [])
    return alt.layer(
        base.mark_line(color=BLUE, aria=False).encode(*axes),
        chance,
        hover_points(base, "x", "y"),
        chosen.mark_circle(color=ORANGE, size=70, opacity=1).encode(
            alt.X("x:Q"), alt.Y("y:Q"), alt.Description("tip:N")
        ),
    ).properties(**PANEL)


def discrimination_chart(curves: Curves, wording: Wording) -> alt.HConcatChart:
    own, cohort = wording.results.performance, wording.results.cohort
    found, alarms = own.sensitivity.value or 0, 1 - (own.specificity.value or 0)
    tip = f"At the threshold: sensitivity {percent(found)}, false positives {percent(alarms)}"
    on_roc, on_precision = (
        {"x": alarms, "y": found, "tip": tip},
        {"x": found, "y": own.ppv.value, "tip": tip},
    )
    rate = guide(y=cohort.scored_events / cohort.scored_rows)
    roc = (Point(x=0, y=0), *curves.roc)
    return alt.hconcat(
        _curve(roc, "False positive rate", "Sensitivity", on_roc, _diagonal(1)),
        _curve(curves.precision_recall, "Sensitivity", "PPV", on_precision, rate),
    )


def calibration_chart(curves: Curves, wording: Wording) -> alt.HConcatChart:
    rows = [
        interval_row(
            "",
            p.observed,
            f"Predicted {risk(p.predicted)}: observed {figure(p.observed, 'percent')}",
        )
        | {"x": p.predicted}
        for p in curves.calibration
    ]
    highest = max(max(row["x"], row["high"]) for row in rows)
    top, base = next(t for t in (0.05, 0.1, 0.2, 0.4, 0.6, 0.8, 1) if highest <= t), table(rows)
    x = alt.X(**number_axis("x", "Predicted risk", (0, top), "~%"))
    y = alt.Y(**number_axis("low", "Observed rate", (0, top), "~%"))
    calibration = alt.layer(
        base.mark_area(color=SKY, fillOpacity=0.45, aria=False).encode(x, y, alt.Y2("high:Q")),
        _diagonal(top),
        base.mark_line(color=BLUE, point=len(rows) < 3, aria=False).encode(
            alt.X("x:Q"), alt.Y("value:Q")
        ),
        hover_points(base, "x", "value"),
    )
    sides = {"With the outcome": "share_of_events", "Without": "share_of_others"}
    bars = [
        {
            "series": side,
            "start": part.start,
            "end": part.end,
            "share": sign * share,
            "tip": f"{side}, risk {risk(part.start)} to {risk(part.end)}: {percent(share)}",
        }
        for sign, (side, field) in zip((1, -1), sides.items(), strict=True)
        for part in curves.distribution
        if (share := getattr(part, field))
    ]
    axis = alt.Axis(labelExpr="format(abs(datum.value), '~%')", tickCount=5)
    distribution = (
        table(bars)
        .mark_rect(stroke="white", strokeWidth=0.5)
        .encode(
            alt.X(**number_axis("start", "Predicted risk", (0, curves.distribution[-1].end), "~%")),
            alt.Y("share:Q", title="Share of each group", axis=axis),
            series_colour(list(sides), (ORANGE, SKY)),
            x2=alt.X2("end:Q"),
            y2=alt.Y2Datum(0),
            description=alt.Description("tip:N"),
        )
    )
    threshold = guide(x=wording.results.workflow.threshold.applied)
    return alt.hconcat(
        calibration.properties(**PANEL), (distribution + threshold).properties(**PANEL)
    )


def decision_chart(curves: Curves, wording: Wording) -> alt.LayerChart:
    strategies = ("Model", "Act on everyone", "Act on no one")
    model: list[Row] = [
        interval_row("", p.model, f"Threshold {risk(p.threshold)}: net benefit {figure(p.model)}")
        | {"x": p.threshold, "series": strategies[0]}
        for p in curves.decision
    ]
    rivals: list[Row] = [
        {"x": point.threshold, "value": value, "series": name}
        for point in curves.decision
        for name, value in zip(strategies[1:], (point.act_on_all, 0), strict=True)
    ]
    top = max(row.get("high") or row["value"] for row in model + rivals)
    x = alt.X(**number_axis("x", "Threshold", (0, model[-1]["x"]), "~%", 8))
    scale = alt.Scale(domain=[-0.2 * top, top], nice=False)
    y = alt.Y("value:Q", title="Net benefit", scale=scale, axis=alt.Axis(tickCount=5))
    dashes = alt.Scale(domain=strategies, range=[[1, 0], [6, 3], [1, 0]])
    return alt.layer(
        table(model)
        .mark_area(color=SKY, fillOpacity=0.45, clip=True, aria=False)
        .encode(alt.X("x:Q"), alt.Y("low:Q"), alt.Y2("high:Q")),
        table(model + rivals)
        .mark_line(clip=True, aria=False)
        .encode(
            x,
            y,
            series_colour(strategies, (BLUE, ORANGE, MUTED), symbolType="stroke"),
            alt.StrokeDash("series:N", scale=dashes),
        ),
        guide(x=wording.results.workflow.threshold.value),
        hover_points(table([row for row in model if row["value"] >= -0.2 * top]), "x", "value"),
    ).properties(width=570, height=150)


def learning_chart(curve: LearningCurve) -> alt.LayerChart:
    rows = [
        interval_row(label, point.auroc, f"{label}: AUROC {figure(point.auroc)}")
        for point in curve.points
        for label in [f"{point.training_rows:,} training rows"]
    ]
    return forest(rows, "AUROC (95% CI)", 430)


def samplers_chart(resampling: Resampling, wording: Wording) -> alt.HConcatChart:
    panels: list[alt.LayerChart] = []
    for metric in ("auroc", "sensitivity", "observed_expected"):
        name, rows = wording.names.metrics[metric], []
        for fit in resampling.samplers:
            if fit.performance:
                label, estimate = wording.names.samplers[fit.name], getattr(fit.performance, metric)
                rows.append(
                    interval_row(label, estimate, f"{label}: {name} {figure(estimate, metric)}")
                )
        style, reference = (
            "~%" if metric == "sensitivity" else "~f",
            {"observed_expected": 1}.get(metric),
        )
        panels.append(
            forest(rows, name, 128, labelled=not panels, style=style, reference=reference)
        )
    return alt.hconcat(*panels)
