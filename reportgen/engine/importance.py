"""A ranking with its uncertainty, and the study's expectations held against it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import stdtrit

from reportgen.data.cohort import Cohort, Flags, Floats, Integers
from reportgen.engine.bench import Explanation
from reportgen.engine.intervals import Sample
from reportgen.results.base import Judgement
from reportgen.results.ranking import BriefRanking, ExpectationCheck, Score
from reportgen.study.schema import Expectation

BRIEF_FEATURES = 20


@dataclass(frozen=True)
class Importance:
    """Each array is replicates × features: folds, or resamples of one split's explained rows."""

    columns: tuple[int, ...]
    strength: Floats
    trend: Floats
    second: Floats
    # From the replicates' standard deviation to the half-width of a 95% interval for their mean.
    margin: float

    @classmethod
    def combine(
        cls, folds: Sequence[Explanation], columns: tuple[int, ...], sample: Sample
    ) -> "Importance":
        strength = np.vstack([fold.strength for fold in folds])
        variance = 1.0
        if len(folds) > 1:
            # Nadeau and Bengio's correction: folds share most of their training rows.
            per_repeat = len(folds) // (1 if sample.fold is None else len(sample.fold))
            variance = 1 / len(folds) + 1 / (per_repeat - 1)
        margin = float(stdtrit(len(strength) - 1, 0.975) * np.sqrt(variance))
        trend = np.vstack([fold.trend for fold in folds])
        return cls(columns, strength, trend, np.array([fold.second for fold in folds]), margin)

    @cached_property
    def mean(self) -> Floats:
        return self.strength.mean(axis=0)

    @cached_property
    def order(self) -> Integers:
        """The fit's columns, most important first."""
        columns = np.array(self.columns)
        return columns[np.argsort(-self.mean[columns], kind="stable")]

    @property
    def used(self) -> Integers:
        return self.order[self.mean[self.order] > 0]

    def is_positive(self, replicates: Floats) -> Flags:
        """Whether the interval for the mean lies above zero."""
        return replicates.mean(axis=0) - self.margin * replicates.std(axis=0, ddof=1) > 1e-15

    def _judge(self, replicates: Floats) -> Judgement:
        if self.is_positive(replicates):
            return "met"
        return "not_met" if self.is_positive(-replicates) else "too_close"

    def check(self, expectation: Expectation, cohort: Cohort) -> ExpectationCheck:
        named = [expectation.feature, *filter(None, [expectation.outranks])]
        found = [c for name in named for c in cohort.positions((name,)) if c in self.columns]
        if len(found) < len(named):
            return ExpectationCheck(status="not_applicable")
        own = self.strength[:, found[0]]
        if expectation.outranks:
            return ExpectationCheck(status=self._judge(own - self.strength[:, found[1]]))
        if expectation.top:
            leads = own[:, None] - self.strength[:, [c for c in self.columns if c != found[0]]]
            if self.is_positive(-leads).sum() >= expectation.top or not own.any():
                return ExpectationCheck(status="not_met")
            surely_in = (~self.is_positive(leads)).sum() < expectation.top
            return ExpectationCheck(status="met" if surely_in else "too_close")
        if cohort.features[found[0]].kind == "categorical":
            return ExpectationCheck(status="not_applicable")
        sign = 1 if expectation.direction == "raises" else -1
        return ExpectationCheck(status=self._judge(sign * self.trend[:, found[0]]))

    def checks(self, cohort: Cohort) -> tuple[ExpectationCheck, ...]:
        return tuple(self.check(expectation, cohort) for expectation in cohort.study.expectations)

    def brief(self, cohort: Cohort) -> BriefRanking:
        second = self.second.mean(axis=0)
        return BriefRanking(
            features=tuple(
                Score(name=cohort.features[column].name, shapley=round(self.mean[column], 8))
                for column in self.used[:BRIEF_FEATURES]
            ),
            total=round(self.mean.sum(), 8),
            first_by_impurity=cohort.features[second.argmax()].name if second.any() else None,
            expectations=self.checks(cohort),
        )
