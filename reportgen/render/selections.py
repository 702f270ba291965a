"""What the templates pick out of the results, where Jinja would be clumsy."""

from collections.abc import Sequence
from typing import Any, TypeVar

from reportgen.render.crowd import Crowd
from reportgen.render.labels import Labels
from reportgen.results.dossier import Results
from reportgen.results.findings import Finding
from reportgen.results.subgroups import Breakdown, Subgroup
from reportgen.results.subsets import Subsets

Item = TypeVar("Item")
FIRST_PAGE_FINDINGS = 3
LONGEST_WORD = 24
# The study's sections that decide the figures, and that no other table of the report shows.
RESOLVED = ("outcome", "table", "model", "validation", "ladder", "subsets", "shapley")


def first_page_findings(results: Results) -> list[Finding]:
    """Failures, then warnings, but nothing that page 1 has already said."""
    said = {"goals_missed", "threshold_not_clinical"}
    if results.verdict.code != "too_little_evidence":
        said |= set(results.verdict.because[:1])
    raised = [f for f in results.findings if f.status in ("fail", "warn") and f.code not in said]
    urgent = {"subgroup_gap"} if misses_a_group(results) else set()
    raised.sort(key=lambda finding: (finding.status != "fail", finding.code not in urgent))
    return raised[:FIRST_PAGE_FINDINGS]


def misses_a_group(results: Results) -> bool:
    """Whether the model is shown to find fewer of one group's cases."""
    gaps = (gap for breakdown in results.breakdowns for gap in breakdown.gaps)
    return any(gap.is_worse and gap.metric == "sensitivity" for gap in gaps)


def judged_groups(results: Results, most: int) -> list[tuple[Breakdown, Subgroup]]:
    """Groups that have figures, in their own order. Those with a gap are the last to be cut."""

    def precedence(place: int) -> tuple[int, tuple[bool, int, float] | tuple[()]]:
        breakdown, group = groups[place]
        own = [gap.precedence for gap in breakdown.gaps if gap.level == group.level]
        return (0, min(own)) if own else (1 if breakdown.gaps else 2, ())

    groups = [(b, group) for b in results.breakdowns for group in b.groups if group.performance]
    return [groups[place] for place in sorted(sorted(range(len(groups)), key=precedence)[:most])]


def spread(items: Sequence[Item], most: int) -> list[Item]:
    """At most this many, evenly spaced, with the first and the last."""
    if len(items) <= most:
        return list(items)
    return [items[round(step * (len(items) - 1) / (most - 1))] for step in range(most)]


def has_long_words(results: Results) -> bool:
    """Whether any of the user's names could push a table off the page."""
    prose = results.study.model_dump(
        include={"title", "outcome", "about", "groups", "settings", "branding"}
    )
    texts = [
        str(list(prose.values())),
        *(column.column for column in results.cohort.review.left_out),
    ]
    texts += [text for f in results.cohort.features for text in (f.name, f.label, *f.levels)]
    texts += [f"{b.label} {group.level}" for b in results.breakdowns for group in b.groups]
    return any(len(word) > LONGEST_WORD for text in texts for word in text.split())


def resolved_study(results: Results) -> dict[str, str]:
    def plain(value: Any) -> str:
        if isinstance(value, dict):
            pairs = ((key, item) for key, item in value.items() if item not in (None, [], {}))
            return "; ".join(f"{key} = {plain(item)}" for key, item in pairs)
        if isinstance(value, list):
            return ", ".join(map(plain, value))
        return str(value).lower() if isinstance(value, bool) else str(value)

    stored = results.study.model_dump(mode="json")
    return {section: text for section in RESOLVED if (text := plain(stored[section]))}


def explorer_data(subsets: Subsets, crowd: Crowd, labels: Labels) -> dict[str, Any]:
    """Each combination under a key such as `0110`, with one digit for each test."""
    features: dict[str, int] = {}
    combinations = {}
    for row in subsets.combinations:
        counts = crowd.outcomes(row.performance)
        key = "".join("01"[test.name in row.groups] for test in subsets.tests)
        combinations[key] = [
            *(str(tally.figure) for tally in (counts.found, counts.missed, counts.false_alarms)),
            row.goals or "skipped",
            [features.setdefault(name, len(features)) for name in row.top_features],
        ]
    return {"combinations": combinations, "texts": [labels.label(name) for name in features]}
