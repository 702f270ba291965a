"""Forest plots of subgroups and of sites."""

from collections.abc import Sequence

import altair as alt

from reportgen.render.charts.theme import distinct, forest, interval_row
from reportgen.render.labels import shorten
from reportgen.render.numbers import figure
from reportgen.render.wording import Wording
from reportgen.results.subgroups import Breakdown, SubgroupMetric

MOST_ROWS = 24
METRICS: tuple[SubgroupMetric, ...] = ("auroc", "sensitivity", "observed_expected")


def breakdown_chart(
    breakdowns: Sequence[Breakdown], wording: Wording, pooled: bool = False
) -> alt.HConcatChart:
    overall = wording.results.performance
    groups = [
        (
            group.level if pooled else f"{shorten(breakdown.label, 20)}: {group.level}",
            group.performance,
        )
        for breakdown in breakdowns
        for group in breakdown.groups
        if group.performance
    ][:MOST_ROWS]
    groups.append(("Pooled" if pooled else "Everyone", {m: getattr(overall, m) for m in METRICS}))
    labels, panels = distinct([label for label, _ in groups]), list[alt.LayerChart]()
    for metric in METRICS:
        name = wording.names.metrics[metric]
        rows = [
            interval_row(label, own[metric], f"{label}: {name} {figure(own[metric], metric)}")
            for label, (_, own) in zip(labels, groups, strict=True)
        ]
        reference = 1 if metric == "observed_expected" else getattr(overall, metric).value
        style = "~%" if metric == "sensitivity" else "~f"
        panels.append(
            forest(rows, name, 128, labelled=not panels, style=style, reference=reference)
        )
    return alt.hconcat(*panels)
