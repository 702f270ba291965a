"""The verdict: the first of these that applies."""

from reportgen.findings.rules import apply_rules
from reportgen.results.dossier import Measurements, Results
from reportgen.results.findings import Finding, Status, Verdict, VerdictCode

GROUNDS: dict[VerdictCode, dict[str, Status]] = {
    "suspected_leak": {
        "suspected_leak": "fail",
        "earlier_oversampling": "fail",
        "overlapping_tables": "fail",
    },
    "not_shown_to_beat_chance": {"no_better_than_chance": "fail"},
    "no_net_benefit": {"no_net_benefit": "fail"},
    "goals_missed": {"goals_missed": "fail"},
    "too_little_evidence": {
        "too_few_events": "fail",
        "goals_missed": "warn",
        "no_net_benefit": "warn",
    },
}


def conclude(measured: Measurements) -> Results:
    findings = apply_rules(measured)
    return Results(**dict(measured), findings=findings, verdict=_verdict(measured, findings))


def _verdict(measured: Measurements, findings: tuple[Finding, ...]) -> Verdict:
    status = {finding.code: finding.status for finding in findings}
    for code, grounds in GROUNDS.items():
        if because := tuple(name for name, needed in grounds.items() if status[name] == needed):
            return Verdict(code=code, because=because)
    if not measured.goals.checks:
        return Verdict(code="no_goals_stated")
    independent = measured.workflow.independent
    return Verdict(code="goals_met_on_independent_data" if independent else "goals_met_internally")
