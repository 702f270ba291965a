"""Whether a dossier may be released. It is no part of results.json."""

from reportgen.results.base import Result
from reportgen.results.comparison import Comparison
from reportgen.results.findings import Finding


class Gate(Result):
    goals_met: bool
    failing: tuple[Finding, ...]
    left_out: tuple[Finding, ...]  # the checks that `--only` kept from running in full
    comparison: Comparison | None = None

    @property
    def passed(self) -> bool:
        regressed = self.comparison and self.comparison.regressions
        return self.goals_met and not (self.failing or self.left_out or regressed)
