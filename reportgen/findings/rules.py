"""Pure rules over the results. docs/findings.md gives each rule; the templates give its words."""

from collections.abc import Iterable
from typing import TypeVar

from reportgen.results.base import Result, Skipped
from reportgen.results.cohort import TOO_GOOD
from reportgen.results.comparators import Comparators
from reportgen.results.dossier import Measurements
from reportgen.results.findings import Finding, Status
from reportgen.results.ranking import BriefRanking, Ranking
from reportgen.results.resampling import Resampling
from reportgen.results.sample_size import FEWEST_TO_VALIDATE
from reportgen.results.settings import Settings
from reportgen.results.shift import LARGE_SHIFT, Shift
from reportgen.results.subgroups import Breakdown, Subgroups
from reportgen.results.uncertainty import UNSTABLE_SHARE, Noise, Refits, Uncertainty

# Calibration that is shown to be off warns once its estimate is this many times too high or low,
# and fails once its whole interval is the second.
CALIBRATION_LIMITS = {"observed_expected": (1.1, 1.25), "calibration_slope": (1.25, 1.5)}
# A feature in the top three with this share must hold its rank in most folds.
LEADING_SHARE, HOLDS_RANK = 0.1, 0.5
OUTSIDE_SHARE, MISSING_SHIFT = 0.1, 0.25

LEFT_OUT = "Left out by --only."

Section = TypeVar("Section", bound=Result)
Outcome = tuple[Status, Iterable[str]]


class NotApplicable(Exception):
    """The rule has nothing to judge. The message is the reason."""


def need(section: object, kind: type[Section]) -> Section:
    if isinstance(section, kind):
        return section
    raise NotApplicable(section.skipped if isinstance(section, Skipped) else LEFT_OUT)


def flag(status: Status, subjects: Iterable[str]) -> Outcome:
    found = tuple(dict.fromkeys(subjects))
    return status if found else "pass", found


def unconfirmed(results: Measurements, names: Iterable[str]) -> list[str]:
    options = results.study.features
    return [name for name in names if not (name in options and options[name].known_beforehand)]


def _leading(results: Measurements) -> list[str]:
    """The three features that matter most: to the model if that is known, or else on their own."""
    if results.workflow.model.origin == "risks":
        return [results.workflow.model.name]
    if isinstance(results.ranking, Ranking):
        return [feature.name for feature in results.ranking.used[:3]]
    return [f.name for f in sorted(results.cohort.features, key=lambda f: -f.auroc_alone)[:3]]


def suspected_leak(results: Measurements) -> Outcome:
    has_inputs = results.workflow.model.origin != "risks"
    strongest = sorted(results.cohort.features if has_inputs else (), key=lambda f: -f.auroc_alone)
    suspects = [feature.name for feature in strongest if feature.near_perfect or feature.sure_sign]
    # One confirmed input that is itself all but perfect accounts for a perfect model.
    accounted_for = bool(strongest) and strongest[0].auroc_alone >= TOO_GOOD - 0.01
    is_too_good = (results.performance.auroc.value or 0) >= TOO_GOOD and not accounted_for
    leading = _leading(results) if is_too_good else []
    return flag("fail", unconfirmed(results, suspects) or unconfirmed(results, leading))


def earlier_oversampling(results: Measurements) -> Outcome:
    return flag("fail", filter(None, [results.cohort.review.earlier_oversampling]))


def overlapping_tables(results: Measurements) -> Outcome:
    if len(results.cohort.review.sources) < 2:
        raise NotApplicable("There is only one table.")
    return "fail" if results.cohort.review.rows_in_both_tables else "pass", ()


def no_better_than_chance(results: Measurements) -> Outcome:
    if not results.performance.auroc.above(0.5):
        return "fail", ()
    within = results.within_site_auroc
    return flag("fail", ["within_sites"] * (within.value is not None and not within.above(0.5)))


def no_net_benefit(results: Measurements) -> Outcome:
    if results.workflow.threshold.source == "observed_rate":
        raise NotApplicable("No threshold was given, so the figures at it only illustrate.")
    gain = results.performance.net_benefit_gain
    return "pass" if gain.above(0) else "warn" if (gain.value or 0) > 0 else "fail", ()


def goals_missed(results: Measurements) -> Outcome:
    if not results.goals.checks:
        raise NotApplicable("The study states no goals.")
    if missed := [check.metric for check in results.goals.checks if check.status == "not_met"]:
        return "fail", missed
    return flag("warn", (check.metric for check in results.goals.checks if check.status != "met"))


def too_few_events(results: Measurements) -> Outcome:
    cohort, riley = results.cohort, results.sample_size.development
    few_scored = min(cohort.patients_with_event, cohort.patients_without)
    short = ["validation"] * (few_scored < FEWEST_TO_VALIDATE)
    short += ["development"] * bool(riley and cohort.training_patients < riley.needed)
    # Enough independent patients show what a model does, however few it was trained on.
    excused = short == ["development"] and results.workflow.independent
    return flag("warn" if excused else "fail", short)


def miscalibration(results: Measurements) -> Outcome:
    performance, off, far_off = results.performance, [], False
    for name, (notable, serious) in CALIBRATION_LIMITS.items():
        estimate = getattr(performance, name)
        if estimate.excludes(1) and not 1 / notable <= estimate.value <= notable:
            off.append(name)
            far_off |= estimate.below(1 / serious) or estimate.above(serious)
    if performance.calibration_intercept.value is None:
        off.append("certain_risks")
    return flag("fail" if far_off else "warn", off)


def no_gain_over_rival(results: Measurements) -> Outcome:
    rivals = need(results.comparators, Comparators).rivals
    unbeaten = [rival for rival in rivals if rival.nets_more or not rival.auroc_gain.above(0)]
    unbeaten.sort(key=lambda rival: (not rival.auroc_gain.below(0), not rival.nets_more))
    return flag("warn", (rival.kind for rival in unbeaten))


def subgroup_gap(results: Measurements) -> Outcome:
    need(results.subgroups, Subgroups)
    breakdowns = results.breakdowns
    gapped = [breakdown for breakdown in breakdowns if breakdown.gaps]
    if not gapped and not any(sum(g.is_judged for g in b.groups) > 1 for b in breakdowns):
        raise NotApplicable(
            "The groups are too small to judge." if breakdowns else "No subgroup was examined."
        )
    gapped.sort(key=lambda breakdown: breakdown.gaps[0].precedence)
    failing = [breakdown for breakdown in gapped if _fails_a_group(results, breakdown)]
    return flag("fail" if failing else "warn", (b.column for b in failing + gapped))


def _fails_a_group(results: Measurements, breakdown: Breakdown) -> bool:
    """Whether a group in which the model misses more cases is also shown to miss that goal."""
    goal = results.study.goals.get("sensitivity")
    missed = {gap.level for gap in breakdown.gaps if gap.is_worse and gap.metric == "sensitivity"}
    return any(
        goal and goal.min and group.performance and group.performance["sensitivity"].below(goal.min)
        for group in breakdown.groups
        if group.level in missed
    )


def unstable_ranking(results: Measurements) -> Outcome:
    if not (leaders := need(results.ranking, Ranking).used[:3]):
        raise NotApplicable("The model uses none of its inputs.")
    shaky = (f for f in leaders if f.holds_rank < HOLDS_RANK)
    return flag(
        "warn", (f.name for f in shaky if f.shapley_share.value >= LEADING_SHARE or f is leaders[0])
    )


def _broken(results: Measurements, ranking: Ranking | BriefRanking) -> list[str]:
    """The positions of the study's expectations that this ranking is shown to break."""
    if not results.study.expectations:
        raise NotApplicable("The study states no clinical expectations.")
    return [str(i) for i, check in enumerate(ranking.expectations) if check.status == "not_met"]


def broken_expectation(results: Measurements) -> Outcome:
    return flag("warn", _broken(results, need(results.ranking, Ranking)))


def setting_breaks_expectation(results: Measurements) -> Outcome:
    settings = need(results.settings, Settings).settings
    return flag("warn", [fit.name for fit in settings if _broken(results, fit.ranking)])


def sampler_breaks_expectation(results: Measurements) -> Outcome:
    samplers = [fit for fit in need(results.resampling, Resampling).samplers if fit.name != "none"]
    return flag("warn", [f.name for f in samplers if f.ranking and _broken(results, f.ranking)])


def unstable_decisions(results: Measurements) -> Outcome:
    uncertainty, movements = need(results.uncertainty, Uncertainty), {}
    if isinstance(uncertainty.refits, Refits):
        movements["refits"] = uncertainty.refits.movement
    if isinstance(uncertainty.noise, Noise):
        movements["noise"] = uncertainty.noise.together
    if not movements:
        raise NotApplicable("The model cannot be rebuilt, and no measurement error could be tried.")
    return flag("warn", (name for name, m in movements.items() if m.flips.above(UNSTABLE_SHARE)))


def population_shift(results: Measurements) -> Outcome:
    shift = need(results.shift, Shift)
    moved = [
        feature.name
        for feature in shift.features
        if abs(feature.difference) >= LARGE_SHIFT
        or abs(feature.missing_difference) >= MISSING_SHIFT
        or (feature.outside or 0) >= OUTSIDE_SHARE * results.cohort.scored_rows
    ]
    return flag("warn", moved)


def _suspicions(results: Measurements, *kinds: str) -> list[str]:
    if results.workflow.model.origin == "risks":
        raise NotApplicable("The model's inputs are not known.")
    return [s.column for s in results.cohort.review.suspicions if s.kind in kinds]


def follow_up_columns(results: Measurements) -> Outcome:
    return flag("warn", unconfirmed(results, _suspicions(results, "follow_up_name")))


def doubtful_values(results: Measurements) -> Outcome:
    return flag("warn", _suspicions(results, "zeros_for_missing", "impossible_values"))


def timing_unconfirmed(results: Measurements) -> Outcome:
    if not (leading := _leading(results)):
        raise NotApplicable("The model uses none of its inputs.")
    return flag("warn", unconfirmed(results, leading))


def threshold_not_clinical(results: Measurements) -> Outcome:
    return "pass" if results.workflow.threshold.source == "study" else "warn", ()


# Most serious first: the clinician's page 1 shows the first three that are raised.
RULES = (
    suspected_leak,
    earlier_oversampling,
    overlapping_tables,
    no_better_than_chance,
    no_net_benefit,
    goals_missed,
    follow_up_columns,
    too_few_events,
    miscalibration,
    no_gain_over_rival,
    subgroup_gap,
    broken_expectation,
    population_shift,
    unstable_decisions,
    doubtful_values,
    threshold_not_clinical,
    timing_unconfirmed,
    unstable_ranking,
    setting_breaks_expectation,
    sampler_breaks_expectation,
)


def apply_rules(results: Measurements) -> tuple[Finding, ...]:
    findings = []
    for rule in RULES:
        try:
            status, subjects = rule(results)
            findings.append(Finding(code=rule.__name__, status=status, subjects=tuple(subjects)))
        except NotApplicable as reason:
            findings.append(Finding(code=rule.__name__, status="skipped", reason=str(reason)))
    return tuple(findings)
