"""Charts of how the model behaves, and how sure it is."""

from typing import Any

import altair as alt

from reportgen.render.charts.effects import effects_chart
from reportgen.render.charts.flowchart import flowchart
from reportgen.render.charts.theme import (
    BLUE,
    ORANGE,
    SKY,
    distinct,
    guide,
    number_axis,
    row_axis,
    series_colour,
    table,
)
from reportgen.render.charts.waterfall import waterfall
from reportgen.render.numbers import decimal, figure, percent, risk
from reportgen.render.wording import Wording
from reportgen.results.dependence import Dependence
from reportgen.results.effects import Effects
from reportgen.results.examples import Examples
from reportgen.results.surrogate import Surrogate
from reportgen.results.uncertainty import Referral, Refits, Uncertainty

DEPENDENCE_ROWS, SMALLEST_RISK, RISK_TICKS = 8, 0.001, (0.001, 0.01, 0.1, 1)


def behaviour_charts(wording: Wording) -> dict[str, Any]:
    results, charts = wording.results, dict[str, Any]()
    words = wording.environment.get_template("patient/words.html").module
    if isinstance(results.effects, Effects):
        charts["effects"] = effects_chart(results.effects, wording.labels)
    if isinstance(results.surrogate, Surrogate):
        charts["flowchart"] = flowchart(results.surrogate.tree, words)
    if isinstance(results.dependence, Dependence):
        charts["dependence"] = dependence_chart(results.dependence, wording)
    if isinstance(results.examples, Examples):
        for example in results.examples.patients:
            charts[f"example_{example.kind}"] = waterfall(example.prediction, words, 185, 165)
    if isinstance(uncertainty := results.uncertainty, Uncertainty):
        if isinstance(uncertainty.refits, Refits) and uncertainty.refits.bands:
            cut_off = results.workflow.threshold.applied
            charts["instability"] = instability_chart(uncertainty.refits, cut_off)
        if isinstance(uncertainty.referral, Referral):
            charts["referral"] = referral_chart(uncertainty.referral)
    return charts


def dependence_chart(dependence: Dependence, wording: Wording) -> alt.LayerChart:
    by_size = sorted(dependence.features, key=lambda f: -max(f.independent, f.conditional))
    top = [f for f in by_size[:DEPENDENCE_ROWS] if f.independent or f.conditional]
    labels, kinds = (
        distinct([wording.labels.label(f.name) for f in top]),
        ["Ordinary", "Conditional"],
    )
    rows = [
        {
            "label": label,
            "series": kind,
            "value": value,
            "other": other,
            "tip": f"{label}, {kind.lower()}: {decimal(value, 3)}",
        }
        for label, f in zip(labels, top, strict=True)
        for kind, value, other in zip(
            kinds, (f.independent, f.conditional), (f.conditional, f.independent), strict=True
        )
    ]
    base = table(rows).encode(row_axis(labels))
    x = alt.X(**number_axis("value", "Mean absolute Shapley value (risk)")).scale(zero=True)
    shape = alt.Shape("series:N", scale=alt.Scale(domain=kinds, range=["circle", "diamond"]))
    return alt.layer(
        base.mark_rule(color=SKY, strokeWidth=1.5, aria=False).encode(x, alt.X2("other:Q")),
        base.mark_point(filled=True, size=70, opacity=1).encode(
            x, shape, series_colour(kinds, (BLUE, ORANGE)), alt.Description("tip:N")
        ),
    ).properties(width=430, height=18 * len(top))


def instability_chart(refits: Refits, cut_off: float) -> alt.LayerChart:
    rows = [
        band.model_dump()
        | {"tip": f"At {risk(band.risk)}: refits give {risk(band.low)} to {risk(band.high)}"}
        for band in refits.bands
    ]
    lowest = max(min(cut_off, *(min(b.low, b.risk) for b in refits.bands)) / 1.5, SMALLEST_RISK / 4)
    scale = alt.Scale(type="log", domain=[lowest, 1], clamp=True, nice=False)
    axis = alt.Axis(format="~%", values=[tick for tick in RISK_TICKS if tick >= lowest])
    base = table(rows).encode(alt.X("risk:Q", title="The model's risk", scale=scale, axis=axis))
    y = alt.Y("low:Q", title="The refits' risks", scale=scale, axis=axis)
    return alt.layer(
        base.mark_rule(color=SKY, strokeWidth=3, aria=False).encode(y, alt.Y2("high:Q")),
        base.mark_circle(color=BLUE, size=35, opacity=1).encode(
            alt.Y("risk:Q"), alt.Description("tip:N")
        ),
        guide(x=cut_off),
        guide(y=cut_off),
    ).properties(width=235, height=140)


def referral_chart(referral: Referral) -> alt.LayerChart:
    kinds = ["Most uncertain referred", "Referred at random"]
    rows = [
        step.errors.model_dump(exclude={"reason"})
        | {
            "referred": step.referred,
            "series": kinds[0],
            "tip": f"{percent(step.referred)} referred: {figure(step.errors, 'percent')} wrong",
        }
        for step in referral.steps
    ]
    at_random = [row | {"series": kinds[1], "value": rows[0]["value"]} for row in rows]
    x = alt.X(**number_axis("referred", "Patients referred to a clinician", style="~%"))
    y = alt.Y(**number_axis("low", "Errors among the rest", style="~%", ticks=4)).scale(zero=True)
    dashes = alt.StrokeDash("series:N", scale=alt.Scale(domain=kinds, range=[[1, 0], [4, 3]]))
    return alt.layer(
        table(rows)
        .mark_area(color=SKY, fillOpacity=0.35, aria=False)
        .encode(x, y, alt.Y2("high:Q")),
        table(rows + at_random)
        .mark_line(aria=False)
        .encode(x, dashes, series_colour(kinds, (BLUE, ORANGE)), alt.Y("value:Q")),
        table(rows)
        .mark_circle(color=BLUE, size=35, opacity=1)
        .encode(x, alt.Y("value:Q"), alt.Description("tip:N")),
    ).properties(width=440, height=115)
