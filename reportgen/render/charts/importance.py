"""Charts of what the model, and each refit of it, relies on."""

from collections.abc import Sequence

import altair as alt

from reportgen.render.charts.theme import (
    BLUE,
    FEATURE_COLOURS,
    GREY,
    ORANGE,
    ROW,
    distinct,
    forest,
    interval_row,
    number_axis,
    row_axis,
    series_colour,
    table,
)
from reportgen.render.numbers import decimal, figure, percent
from reportgen.render.wording import Wording
from reportgen.results.ladder import Ladder
from reportgen.results.ranking import BriefRanking, RankedFeature, Ranking
from reportgen.results.resampling import Resampling

TECHNICAL_ROWS, CLINICIAN_ROWS, MOST_STEPS = 10, 6, 16
OTHERS = "All others"


def reliance_chart(ranking: Ranking, wording: Wording) -> alt.LayerChart:
    top, rest = ranking.used[:CLINICIAN_ROWS], ranking.used[CLINICIAN_ROWS:]
    shares = [(wording.labels.label(f.name), f.shapley_share.value, BLUE) for f in top]
    shares += [(OTHERS, sum(f.shapley_share.value for f in rest), GREY)] if rest else []
    effects = [wording.names.plain_direction(feature).striptags() for feature in top] + [""]
    labels = distinct([label for label, _, _ in shares])
    rows = [
        {
            "label": label,
            "share": share,
            "colour": colour,
            "text": percent(share, 0),
            "effect": effect,
            "tip": f"{label}: {percent(share, 0)}. {effect}",
        }
        for label, (_, share, colour), effect in zip(labels, shares, effects, strict=False)
    ]
    base = table(rows).encode(row_axis(labels))
    x = alt.X(
        "share:Q",
        axis=None,
        scale=alt.Scale(domain=[0, 1.3 * max(r["share"] for r in rows)], nice=False),
    )
    return alt.layer(
        base.mark_bar(size=13).encode(
            x, alt.Color("colour:N", scale=None), alt.Description("tip:N")
        ),
        base.mark_text(align="left", dx=5, fontWeight=600, aria=False).encode(
            x, alt.Text("text:N")
        ),
        base.mark_text(align="left", x=175, limit=268, aria=False).encode(alt.Text("effect:N")),
    ).properties(width=165, height=20 * len(rows))


def ranking_chart(
    features: Sequence[RankedFeature], ranking: Ranking, wording: Wording
) -> alt.LayerChart:
    top = [feature for feature in features if feature.shapley][:TECHNICAL_ROWS]
    labels = distinct([wording.labels.label(feature.name) for feature in top])
    scores = ["Shapley value", wording.names.second_scores[ranking.second_score]]
    rows = [
        {"label": label, "series": score, "tip": f"{label}, {score}: {percent(share.value)}"}
        | share.model_dump()
        for label, feature in zip(labels, top, strict=True)
        for score, share in zip(
            scores, (feature.shapley_share, feature.impurity_share), strict=True
        )
    ]
    offset = alt.YOffset("series:N", scale=alt.Scale(domain=scores, paddingOuter=0.35))
    base = table(rows).encode(row_axis(labels), offset, series_colour(scores, (BLUE, ORANGE)))
    x = alt.X("low:Q", title="Share of total importance", axis=alt.Axis(format="~%", tickCount=6))
    shape = alt.Shape("series:N", scale=alt.Scale(domain=scores, range=["circle", "diamond"]))
    return alt.layer(
        base.mark_rule(strokeWidth=1.5, strokeOpacity=0.6, aria=False).encode(x, alt.X2("high:Q")),
        base.mark_point(filled=True, size=60, opacity=1).encode(
            shape, alt.X("value:Q"), alt.Description("tip:N")
        ),
    ).properties(width=430, height=26 * len(top))


def _coloured_features(wording: Wording) -> list[str]:
    """The same features, in the same colours, in every stacked chart."""
    ladder, ranking = wording.results.ladder, wording.results.ranking
    ranked = [feature.name for feature in ranking.used] if isinstance(ranking, Ranking) else []
    removed = [s.removed for s in ladder.steps if s.removed] if isinstance(ladder, Ladder) else []
    names = ranked[:3] + removed + ranked
    if isinstance(resampling := wording.results.resampling, Resampling):
        names += [
            f.name for fit in resampling.samplers if fit.ranking for f in fit.ranking.features
        ]
    return list(dict.fromkeys(names))[: len(FEATURE_COLOURS)]


def _stacked(
    rankings: dict[str, BriefRanking], wording: Wording, width: float, as_shares: bool
) -> alt.Chart:
    features = _coloured_features(wording)
    names = distinct([*map(wording.labels.label, features), OTHERS])
    rows = []
    for label, ranking in rankings.items():
        scores = {feature.name: feature.shapley for feature in ranking.features}
        parts = [scores.get(feature, 0) for feature in features]
        start = 0.0
        for name, part in zip(names, [*parts, ranking.total - sum(parts)], strict=True):
            if part > 1e-7:
                part /= ranking.total if as_shares else 1
                tip = f"{label}, {name}: {percent(part) if as_shares else decimal(part, 3)}"
                rows.append(
                    {
                        "label": label,
                        "series": name,
                        "start": start,
                        "end": start + part,
                        "tip": tip,
                    }
                )
                start += part
    axis = (
        ("Share of Shapley importance", (0, 1), "~%")
        if as_shares
        else ("Mean absolute Shapley value (risk)",)
    )
    return (
        table(rows)
        .mark_bar(size=15, stroke="white", strokeWidth=0.8)
        .encode(
            alt.X(**number_axis("start", *axis)),
            row_axis(list(rankings)),
            series_colour(
                names, (*FEATURE_COLOURS[: len(features)], GREY), columns=3 if as_shares else 2
            ),
            alt.X2("end:Q"),
            alt.Description("tip:N"),
        )
        .properties(width=width, height=ROW * len(rankings))
    )


def ladder_chart(ladder: Ladder, wording: Wording) -> alt.HConcatChart:
    steps, inputs = ladder.steps[:MOST_STEPS], len(wording.results.cohort.features)
    labels = distinct(
        [
            f"− {wording.labels.label(s.removed)}" if s.removed else f"All {inputs:,} inputs"
            for s in steps
        ]
    )
    by_label = dict(zip(labels, steps, strict=True))
    areas = [
        interval_row(
            label, step.performance.auroc, f"{label}: AUROC {figure(step.performance.auroc)}"
        )
        for label, step in by_label.items()
    ]
    return alt.hconcat(
        _stacked({label: step.ranking for label, step in by_label.items()}, wording, 255, False),
        forest(areas, "AUROC (95% CI)", 155, labelled=False, reference=0.5),
    )


def sampler_rankings_chart(resampling: Resampling, wording: Wording) -> alt.Chart:
    rankings = {wording.names.samplers[f.name]: f.ranking for f in resampling.samplers if f.ranking}
    return _stacked(rankings, wording, 430, as_shares=True)
