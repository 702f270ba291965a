"""Sets a release beside the previous one, from their aggregates alone."""

from collections.abc import Callable, Mapping

from reportgen.results.base import Estimate
from reportgen.results.comparison import (
    Caveat,
    Comparison,
    FindingChange,
    GroupChange,
    MeasureChange,
    Place,
    RankChange,
    SameData,
)
from reportgen.results.dossier import Results
from reportgen.results.ranking import Ranking
from reportgen.results.review import FRAME_NAME
from reportgen.results.subgroups import SubgroupMetric
from reportgen.study.schema import GoalMetric

HEADLINE_METRICS: tuple[GoalMetric, ...] = (
    "auroc",
    "sensitivity",
    "specificity",
    "ppv",
    "npv",
    "net_benefit",
    "observed_expected",
    "calibration_slope",
)
# These measures are worse the further they lie from a value. The others are worse when lower.
IDEALS = {"brier": 0, "calibration_intercept": 0, "calibration_slope": 1, "observed_expected": 1}
LEADING_FEATURES = 8

Tolerances = Mapping[GoalMetric, float]
Estimates = Mapping[SubgroupMetric, Estimate]


def compare(before: Results, after: Results) -> Comparison:
    tolerances = after.study.release.tolerance
    old_groups, new_groups = _judged_groups(before), _judged_groups(after)
    return Comparison(
        test_data=_same_test_data(before, after),
        same_model=before.workflow.model.fingerprint == after.workflow.model.fingerprint,
        caveats=_caveats(before, after),
        measures=tuple(
            _change(m, getattr(before.performance, m), getattr(after.performance, m), tolerances)
            for m in dict.fromkeys([*HEADLINE_METRICS, *after.study.goals, *tolerances])
        ),
        ranking=_rank_changes(before, after),
        groups=tuple(
            GroupChange(column=column, level=level, moved=_moved(old, new, tolerances))
            for (column, level), new in new_groups.items()
            if (old := old_groups.get((column, level)))
        ),
        unmatched_groups=len(old_groups.keys() ^ new_groups.keys()),
        findings=_finding_changes(before, after),
        added_features=_features_only_in(after, before),
        removed_features=_features_only_in(before, after),
    )


def _change(
    metric: GoalMetric, before: Estimate, after: Estimate, tolerances: Tolerances
) -> MeasureChange:
    old, new, tolerance = before.value, after.value, tolerances.get(metric)
    difference = worse_by = None
    if old is not None and new is not None:
        # Rounded, so that a fall of exactly the tolerance is within it.
        worse_by = round(_shortfall(metric, new) - _shortfall(metric, old), 9)
        difference = new - old
    # A measure that can no longer be estimated is not shown to have held.
    has_held = worse_by is not None and worse_by <= (tolerance or 0)
    is_judged = tolerance is not None and old is not None
    return MeasureChange(
        metric=metric,
        before=before,
        after=after,
        difference=difference,
        worse_by=worse_by,
        tolerance=tolerance,
        status="not_judged" if not is_judged else "within" if has_held else "regressed",
    )


def _moved(
    before: Estimates, after: Estimates, tolerances: Tolerances
) -> tuple[MeasureChange, ...]:
    changes = (_change(m, before[m], after[m], tolerances) for m in after if m in before)
    return tuple(
        c for c in changes if c.tolerance is not None and abs(c.worse_by or 0) > c.tolerance
    )


def _shortfall(metric: GoalMetric, value: float) -> float:
    return abs(value - IDEALS[metric]) if metric in IDEALS else -value


def _same_test_data(before: Results, after: Results) -> SameData:
    old, new = before.cohort.review.sources[-1], after.cohort.review.sources[-1]
    if before.cohort.scored_rows != after.cohort.scored_rows:
        return "different"
    if (old.name == FRAME_NAME) != (new.name == FRAME_NAME):
        return "unknown"
    return "same" if _scored_part(before) == _scored_part(after) else "different"


def _scored_part(results: Results) -> object:
    """One workbook can hold several tables, and one table can be split at several dates."""
    sources, study = results.cohort.review.sources, results.study
    sheet = study.validation.sheet if len(sources) > 1 else study.sheet
    return sources[-1].sha256, sheet, results.workflow.split_date


def _caveats(before: Results, after: Results) -> tuple[Caveat, ...]:
    aspects: dict[Caveat, Callable[[Results], object]] = {
        "outcome": lambda r: (r.study.outcome.column, set(r.cohort.positive_labels)),
        "design": lambda r: r.workflow.design,
        "threshold": lambda r: round(r.workflow.threshold.value, 3),
        "goals": lambda r: r.study.goals,
        "tolerance": lambda r: r.study.release.tolerance,
    }
    changed = tuple(name for name, aspect in aspects.items() if aspect(before) != aspect(after))
    return (*changed, "order") if before.provenance.created > after.provenance.created else changed


def _rank_changes(before: Results, after: Results) -> tuple[RankChange, ...] | None:
    if not (isinstance(before.ranking, Ranking) and isinstance(after.ranking, Ranking)):
        return None
    old, new = _places(before.ranking), _places(after.ranking)
    leaders = dict.fromkeys([*list(new)[:LEADING_FEATURES], *list(old)[:LEADING_FEATURES]])
    return tuple(RankChange(name=n, before=old.get(n), after=new.get(n)) for n in leaders)


def _places(ranking: Ranking) -> dict[str, Place]:
    return {f.name: Place(rank=rank, feature=f) for rank, f in enumerate(ranking.used, 1)}


def _judged_groups(results: Results) -> dict[tuple[str, str], Estimates]:
    return {
        (breakdown.column, group.level): group.performance
        for breakdown in results.breakdowns
        for group in breakdown.groups
        if group.performance
    }


def _finding_changes(before: Results, after: Results) -> tuple[FindingChange, ...]:
    """Those with another status, or the same status about other things."""
    old = {finding.code: finding for finding in before.findings}
    return tuple(
        FindingChange(code=new.code, before=was.status if was else None, after=new.status)
        for new in after.findings
        if not (was := old.get(new.code))
        or (was.status, set(was.subjects)) != (new.status, set(new.subjects))
    )


def _features_only_in(own: Results, other: Results) -> tuple[str, ...]:
    shared = {feature.name for feature in other.cohort.features}
    return tuple(feature.name for feature in own.cohort.features if feature.name not in shared)
