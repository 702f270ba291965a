"""From the average patient's risk to this patient's, one feature at a time."""

from typing import Any

import altair as alt

from reportgen.render.charts.theme import BLUE, GREY, INK, ORANGE, Row, distinct, table
from reportgen.render.numbers import risk
from reportgen.results.prediction import Prediction

ROW_HEIGHT, LETTER, TEXT_ROOM, SMALLEST_STEP = 17, 5.2, 52, 0.0005


def waterfall(prediction: Prediction, words: Any, label_width: int, width: int) -> alt.LayerChart:
    """`words` is the template module that words each value."""
    letters = int(label_width / LETTER)
    steps = [(words.fact(p, letters).striptags(), p.shapley) for p in prediction.contributions]
    if abs(prediction.others) >= SMALLEST_STEP:
        steps.append(("All other inputs", prediction.others))
    rows, level = [_bar("Average patient", 0, prediction.base, GREY, risk(prediction.base))], 0.0
    for label, step in steps:
        start, level = prediction.base + level, level + step
        colour = ORANGE if step > 0 else BLUE
        rows.append(_bar(label, start, start + step, colour, words.points(step).striptags()))
    rows.append(_bar("This patient", 0, prediction.risk, INK, risk(prediction.risk)))
    labels = distinct([row["label"] for row in rows], letters + 1)
    base = table([row | {"label": label} for row, label in zip(rows, labels, strict=True)])
    low, high = min(row["low"] for row in rows), max(row["high"] for row in rows) or 1
    scale = alt.Scale(domain=[low, high], range=[0, width - TEXT_ROOM], nice=False)
    axis = alt.Axis(labelLimit=1.3 * label_width, minExtent=label_width)
    y = alt.Y("label:N", title=None, scale=alt.Scale(domain=labels), axis=axis)
    colour = alt.Color("colour:N", scale=None)
    return alt.layer(
        base.mark_bar(size=11, strokeWidth=0.6).encode(
            alt.X("low:Q", scale=scale, axis=None),
            y,
            colour,
            alt.Stroke("colour:N", scale=None),
            alt.X2("high:Q"),
            alt.Description("tip:N"),
        ),
        base.mark_text(align="left", dx=4, aria=False).encode(
            y, alt.X("high:Q"), alt.Text("text:N")
        ),
    ).properties(width=width, height=ROW_HEIGHT * len(rows))


def _bar(label: str, start: float, end: float, colour: str, text: str) -> Row:
    span = {"low": min(start, end), "high": max(start, end)}
    return span | {"label": label, "colour": colour, "text": text, "tip": f"{label}: {text}"}
