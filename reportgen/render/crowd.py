"""Performance as whole patients out of one round number, as the clinician edition gives it."""

from dataclasses import dataclass
from typing import Protocol

from reportgen.render.numbers import Figure, count
from reportgen.results.base import Estimate
from reportgen.results.cohort import CohortSummary

FEWEST_CASES = 10


class Decisions(Protocol):
    @property
    def sensitivity(self) -> Estimate: ...

    @property
    def specificity(self) -> Estimate: ...


@dataclass(frozen=True)
class Tally:
    number: int
    low: int
    high: int

    @property
    def figure(self) -> Figure:
        return Figure(count(self.number), f"{count(self.low)} to {count(self.high)}")

    def rest_of(self, total: int) -> "Tally":
        return Tally(total - self.number, total - self.high, total - self.low)


@dataclass(frozen=True)
class Outcomes:
    found: Tally
    missed: Tally
    false_alarms: Tally
    cleared: Tally


@dataclass(frozen=True)
class Crowd:
    size: int
    cases: int

    @classmethod
    def like(cls, cohort: CohortSummary) -> "Crowd":
        """A thousand patients, or more where the rarer outcome would round to almost no one."""
        rate, size = cohort.scored_events / cohort.scored_rows, 1000
        while min(rate, 1 - rate) * size < FEWEST_CASES:
            size *= 10
        return cls(size, round(rate * size))

    @property
    def others(self) -> int:
        return self.size - self.cases

    def outcomes(self, decisions: Decisions) -> Outcomes:
        found = _tally(decisions.sensitivity, self.cases)
        cleared = _tally(decisions.specificity, self.others)
        return Outcomes(found, found.rest_of(self.cases), cleared.rest_of(self.others), cleared)


def _tally(share: Estimate, total: int) -> Tally:
    return Tally(*(_whole(part or 0, total) for part in (share.value, share.low, share.high)))


def _whole(share: float, total: int) -> int:
    """Rounding never makes a share look like none or all."""
    margin = int(0 < share < 1)
    return min(max(round(share * total), margin), total - margin)
