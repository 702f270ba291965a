"""One training set, prepared once for all the fits that use it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reportgen.data.cohort import Cohort, Flags, Floats, Integers
from reportgen.engine.encoding import Encoder, centre_and_scale
from reportgen.engine.samplers import Resampler


@dataclass
class Training:
    cohort: Cohort
    rows: Integers  # may repeat, as in a bootstrap sample
    seed: int

    @property
    def values(self) -> Floats:
        return self.cohort.values[self.rows]

    @cached_property
    def outcome(self) -> Flags:
        return self.cohort.outcome[self.rows]

    @cached_property
    def encoder(self) -> Encoder:
        return Encoder.learn(self.cohort.features, self.values, self.outcome)

    @cached_property
    def numbers(self) -> Floats:
        return self.encoder.encode(self.values)

    @cached_property
    def scaling(self) -> tuple[Floats, Floats]:
        return centre_and_scale(self.numbers)

    @cached_property
    def resampler(self) -> Resampler:
        discrete = np.array([feature.kind != "numeric" for feature in self.cohort.features])
        return Resampler(self.numbers, self.outcome, discrete, *self.scaling, self.seed)
