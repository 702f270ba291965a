"""The ways of balancing the classes in one training set."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from reportgen.data.cohort import Flags, Floats, Integers
from reportgen.engine.neighbours import Neighbours, nearest
from reportgen.study.schema import SamplerName

SMOTE_NEIGHBOURS = 5
CLEANING_NEIGHBOURS = 3


class CannotFit(Exception):
    """A refit cannot be done. The message is a plain sentence for the report."""


@dataclass(frozen=True)
class Resample:
    kept: Integers  # real rows, which may repeat
    synthetic: Floats  # encoded rows of the rarer class
    outcome: Flags  # of the kept rows, then of the synthetic ones


@dataclass
class Resampler:
    """Resamples encoded rows by standardised distance, sharing work between the samplers."""

    numbers: Floats
    outcome: Flags
    discrete: Flags  # by column
    centre: Floats
    scale: Floats
    seed: int

    def run(self, name: SamplerName) -> Resample:
        resample = self._run(name)
        if min(resample.outcome.sum(), (~resample.outcome).sum()) < 2:
            raise CannotFit("It removed nearly every patient of one outcome.")
        return resample

    def _run(self, name: SamplerName) -> Resample:
        # Importing imbalanced-learn takes a third of a second, so only resampling pays for it.
        from imblearn.over_sampling import ADASYN, RandomOverSampler
        from imblearn.under_sampling import RandomUnderSampler

        match name:
            case "random_over":
                return self._pick(RandomOverSampler(random_state=self.seed))
            case "random_under":
                return self._pick(RandomUnderSampler(random_state=self.seed))
            case "neighbourhood_cleaning":
                near = nearest(self._standardise(self.numbers), CLEANING_NEIGHBOURS)
                return self._real(np.flatnonzero(neighbourhood_cleaning(self.outcome, near)))
            case "adasyn":
                neighbours = Neighbours(SMOTE_NEIGHBOURS + 1)
                return self._synthesise(ADASYN(n_neighbors=neighbours, random_state=self.seed))
            case "smote_tomek":
                return self._clean(outside_tomek_links(self._smote.outcome, self._near_after_smote))
            case "smote_enn":
                return self._clean(edited_neighbours(self._smote.outcome, self._near_after_smote))
        return self._smote

    def _standardise(self, numbers: Floats) -> Floats:
        return (numbers - self.centre) / self.scale

    def _real(self, kept: Integers) -> Resample:
        return Resample(kept, self.numbers[:0], self.outcome[kept])

    def _pick(self, sampler: Any) -> Resample:
        sampler.fit_resample(np.zeros((len(self.outcome), 1)), self.outcome.view(np.int8))
        return self._real(sampler.sample_indices_)

    def _synthesise(self, sampler: Any) -> Resample:
        if min(self.outcome.sum(), (~self.outcome).sum()) <= SMOTE_NEIGHBOURS:
            raise CannotFit(
                f"It needs {SMOTE_NEIGHBOURS + 1} patients with the rarer outcome to learn from."
            )
        try:
            points, outcome = sampler.fit_resample(
                self._standardise(self.numbers), self.outcome.view(np.int8)
            )
        except RuntimeError as error:
            raise CannotFit("The outcomes do not overlap, so it has no hard cases.") from error
        except ValueError as error:
            if "No samples will be generated" not in str(error):
                raise
            raise CannotFit("The outcomes are too nearly balanced for it to add any.") from error
        synthetic = points[len(self.numbers) :] * self.scale + self.centre
        # A synthetic patient takes the nearest value that a yes/no or a category can have.
        synthetic[:, self.discrete] = np.abs(np.rint(synthetic[:, self.discrete]))
        return Resample(np.arange(len(self.numbers)), synthetic, outcome.astype(bool))

    @cached_property
    def _smote(self) -> Resample:
        from imblearn.over_sampling import SMOTE

        neighbours = Neighbours(SMOTE_NEIGHBOURS + 1)
        return self._synthesise(SMOTE(k_neighbors=neighbours, random_state=self.seed))

    @cached_property
    def _near_after_smote(self) -> Integers:
        numbers = np.vstack([self.numbers, self._smote.synthetic])
        return nearest(self._standardise(numbers), CLEANING_NEIGHBOURS)

    def _clean(self, keep: Flags) -> Resample:
        real, smote = len(self.numbers), self._smote
        kept = np.flatnonzero(keep[:real])
        return Resample(kept, smote.synthetic[keep[real:]], smote.outcome[keep])


# imbalanced-learn's cleaning rules each search for neighbours again. These take one shared search.


def edited_neighbours(outcome: Flags, near: Integers) -> Flags:
    """Keep the rows whose neighbours all share their outcome."""
    return (outcome[near] == outcome[:, None]).all(axis=1)


def outside_tomek_links(outcome: Flags, near: Integers) -> Flags:
    """Drop pairs of opposite outcome that are each other's nearest neighbour."""
    closest = near[:, 0]
    return (closest[closest] != np.arange(len(outcome))) | (outcome[closest] == outcome)


def neighbourhood_cleaning(outcome: Flags, near: Integers) -> Flags:
    """Drop common-class rows that their neighbours outvote, or that help outvote a rare row."""
    rare = outcome if outcome.mean() <= 0.5 else ~outcome
    keep = rare | (rare[near].sum(axis=1) < 2)
    # As in imbalanced-learn, a rare row votes for itself with its two nearest neighbours.
    outvoted = rare & ~rare[near[:, :2]].any(axis=1)
    keep[near[outvoted].ravel()] = False
    return keep | rare
