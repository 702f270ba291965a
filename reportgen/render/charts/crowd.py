"""A thousand dots: who is found, missed, falsely flagged and cleared."""

from itertools import accumulate, groupby

import altair as alt

from reportgen.render.charts.theme import BLUE, ORANGE, SKY, table
from reportgen.render.wording import Wording

COLUMNS, ROWS, PITCH = 50, 20, 8
KINDS = {"found": BLUE, "missed": ORANGE, "false_alarms": SKY, "cleared": "#dfe3e8"}


def crowd_chart(wording: Wording) -> alt.Chart:
    crowd = wording.crowd
    outcomes = crowd.outcomes(wording.results.performance)
    tallies = {kind: getattr(outcomes, kind) for kind in KINDS}
    ends = [
        round(n * COLUMNS * ROWS / crowd.size)
        for n in accumulate(t.number for t in tallies.values())
    ]
    dots = [
        next(k for k, end in zip(KINDS, ends, strict=True) if dot < end) for dot in range(ends[-1])
    ]
    # A run of dots is one dotted line, which keeps the files small and the PDF quick.
    runs = []
    for (column, kind), run in groupby(enumerate(dots), lambda dot: (dot[0] // ROWS, dot[1])):
        places = [dot % ROWS for dot, _ in run]
        runs.append(
            {
                "x": (column + 0.5) * PITCH,
                "top": (places[0] + 0.5) * PITCH,
                "bottom": (places[-1] + 0.5) * PITCH + 1,
                "colour": KINDS[kind],
                "tip": f"{tallies[kind].figure} {wording.names.decisions[kind]}",
            }
        )
    return (
        table(runs)
        .mark_rule(strokeWidth=PITCH - 1.6, strokeCap="round", strokeDash=[0.01, PITCH - 0.01])
        .encode(
            alt.X("x:Q", scale=None),
            alt.Y("top:Q", scale=None),
            alt.Color("colour:N", scale=None),
            alt.Y2("bottom:Q"),
            alt.Description("tip:N"),
        )
        .properties(width=COLUMNS * PITCH, height=ROWS * PITCH)
    )
