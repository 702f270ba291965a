"""What each test is worth, and the frontier of performance against cost."""

import altair as alt

from reportgen.render.charts.theme import (
    BLUE,
    GREY,
    distinct,
    forest,
    interval_row,
    number_axis,
    table,
)
from reportgen.render.numbers import figure, measurement, series
from reportgen.render.wording import Wording
from reportgen.results.subsets import Subsets

MOST_TESTS = 14
# Combinations off the frontier are thinned to one for each cell of this grid.
GRID_COLUMNS, AUROC_STEP = 20, 0.03


def worth_chart(subsets: Subsets, wording: Wording) -> alt.HConcatChart:
    tests = sorted(subsets.tests, key=lambda test: -(test.worth.value or 0))[:MOST_TESTS]
    rows = [
        interval_row(label, test.worth, f"{label}: {figure(test.worth, 'change')}")
        for label, test in zip(distinct([test.label for test in tests]), tests, strict=True)
    ]
    row_height = max(22, 150 // len(rows))
    worth = forest(rows, "Share of AUROC above 0.5", 160, reference=0, row_height=row_height)
    return alt.hconcat(
        worth, _frontier(subsets, wording).properties(width=205, height=worth.height)
    )


def _frontier(subsets: Subsets, wording: Wording) -> alt.LayerChart:
    unit = "Cost" if subsets.has_costs else "Number of tests"
    dearest = max(combination.cost for combination in subsets.combinations) or 1
    best, others = [], {}
    for combination in subsets.combinations:
        auroc, cost = combination.performance.auroc, combination.cost
        tests = series([wording.labels.test(name) for name in combination.groups], most=12)
        row = {
            "x": cost,
            "y": auroc.value,
            "tip": f"{tests}. {unit} {measurement(cost)}, AUROC {figure(auroc)}",
        }
        if combination.on_frontier:
            best.append(row)
        else:
            others[round(cost / dearest * GRID_COLUMNS), round((auroc.value or 0) / AUROC_STEP)] = (
                row
            )
    style = "~f" if subsets.has_costs else "d"
    axes = (
        alt.X(
            **number_axis("x", unit, None, style, 5 if subsets.has_costs else min(int(dearest), 5))
        ),
        alt.Y(**number_axis("y", "AUROC")),
    )
    return alt.layer(
        table(list(others.values()))
        .mark_circle(color=GREY, size=30, opacity=1)
        .encode(*axes, alt.Description("tip:N")),
        table(best)
        .mark_line(color=BLUE, interpolate="step-after", strokeWidth=1.5, aria=False)
        .encode(*axes),
        table(best)
        .mark_circle(color=BLUE, size=55, opacity=1)
        .encode(*axes, alt.Description("tip:N")),
    )
