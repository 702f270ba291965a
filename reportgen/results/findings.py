"""What the rules concluded. docs/findings.md describes each code."""

from typing import Literal

from reportgen.results.base import Result

Status = Literal["pass", "warn", "fail", "skipped"]
VerdictCode = Literal[
    "suspected_leak",
    "not_shown_to_beat_chance",
    "no_net_benefit",
    "goals_missed",
    "too_little_evidence",
    "no_goals_stated",
    "goals_met_internally",
    "goals_met_on_independent_data",
]


class Finding(Result):
    code: str
    status: Status
    # The features, goals, samplers or other things that the finding is about.
    subjects: tuple[str, ...] = ()
    reason: str | None = None  # why it was skipped


class Verdict(Result):
    code: VerdictCode
    because: tuple[str, ...] = ()  # codes of findings
