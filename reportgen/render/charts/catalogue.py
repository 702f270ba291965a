"""Every chart that a dossier's results allow, by the name that the templates use."""

from typing import Any

from altair.utils.schemapi import debug_mode

from reportgen.render.charts import importance, performance
from reportgen.render.charts.behaviour import behaviour_charts
from reportgen.render.charts.crowd import crowd_chart
from reportgen.render.charts.groups import breakdown_chart
from reportgen.render.charts.tests_worth import worth_chart
from reportgen.render.wording import Wording
from reportgen.results.ladder import Ladder
from reportgen.results.learning_curve import LearningCurve
from reportgen.results.ranking import Ranking
from reportgen.results.resampling import Resampling
from reportgen.results.subgroups import Breakdown
from reportgen.results.subsets import Subsets


def dossier_charts(wording: Wording) -> dict[str, Any]:
    # Altair otherwise checks each object against the schema as it is made, which is slow.
    with debug_mode(False):
        return _charts(wording) | behaviour_charts(wording) | _clinician_charts(wording)


def _clinician_charts(wording: Wording) -> dict[str, Any]:
    charts, ranking = {"crowd": crowd_chart(wording)}, wording.results.ranking
    if isinstance(ranking, Ranking) and ranking.used:
        charts["reliance"] = importance.reliance_chart(ranking, wording)
    return charts


def _charts(wording: Wording) -> dict[str, Any]:
    results, charts = wording.results, dict[str, Any]()
    if curves := results.curves:
        charts["discrimination"] = performance.discrimination_chart(curves, wording)
        charts["calibration"] = performance.calibration_chart(curves, wording)
        charts["decision"] = performance.decision_chart(curves, wording)
    if isinstance(results.learning_curve, LearningCurve):
        charts["learning_curve"] = performance.learning_chart(results.learning_curve)
    if results.subgroups and any(map(_is_judged, results.subgroups.breakdowns)):
        charts["subgroups"] = breakdown_chart(results.subgroups.breakdowns, wording)
    if isinstance(results.sites, Breakdown) and _is_judged(results.sites):
        charts["sites"] = breakdown_chart((results.sites,), wording, pooled=True)
    if isinstance(ranking := results.ranking, Ranking) and ranking.used:
        charts["ranking"] = importance.ranking_chart(ranking.features, ranking, wording)
        if ranking.without_dominant and ranking.without_dominant[0].shapley:
            without = importance.ranking_chart(ranking.without_dominant, ranking, wording)
            charts["ranking_without"] = without
    if isinstance(results.ladder, Ladder) and len(results.ladder.steps) > 1:
        charts["ladder"] = importance.ladder_chart(results.ladder, wording)
    if isinstance(results.resampling, Resampling):
        charts["samplers"] = performance.samplers_chart(results.resampling, wording)
        charts["sampler_rankings"] = importance.sampler_rankings_chart(results.resampling, wording)
    if isinstance(results.subsets, Subsets):
        charts["worth"] = worth_chart(results.subsets, wording)
    return charts


def _is_judged(breakdown: Breakdown) -> bool:
    return any(group.is_judged for group in breakdown.groups)
