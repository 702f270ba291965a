"""Decides whether a dossier may be released."""

from reportgen.findings.rules import LEFT_OUT
from reportgen.release.compare import compare
from reportgen.results.dossier import Results
from reportgen.results.findings import Finding
from reportgen.results.gate import Gate


def check_release(results: Results, previous: Results | None = None) -> Gate:
    return Gate(
        goals_met=results.verdict.code.startswith("goals_met"),
        failing=tuple(finding for finding in results.findings if finding.status == "fail"),
        left_out=tuple(finding for finding in results.findings if _is_left_out(finding, results)),
        comparison=compare(previous, results) if previous else None,
    )


def _is_left_out(finding: Finding, results: Results) -> bool:
    # The rule on subgroups runs without the sites, but has then seen only part of its evidence.
    lacks_sites = bool(results.study.site) and "sites" in results.left_out
    return finding.reason == LEFT_OUT or (finding.code == "subgroup_gap" and lacks_sites)
