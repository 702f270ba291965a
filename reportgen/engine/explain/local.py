"""What the model does close to one patient: a LIME-style linear fit, and the gradient."""

import numpy as np

from reportgen.data.cohort import Flags, Floats
from reportgen.engine.explain.probing import risks_of_variants
from reportgen.engine.explain.subject import Subject
from reportgen.engine.explain.values import differs, recorded, within_reach

SAMPLES, MOST_COLUMNS = 1000, 40
# Numbers move by this many standard deviations, and this share of categories is drawn anew.
REACH, REDRAWN = 0.5, 0.25
KERNEL_WIDTH, RIDGE = 0.75, 1e-6
GRADIENT_STEP, SMOOTHNESS_ROWS, PATIENTS_AT_ONCE = 1e-3, 20, 25


class Surroundings:
    """Results are rows × features, and NaN for a feature that was not examined."""

    def __init__(self, subject: Subject) -> None:
        self.subject, self.columns = subject, subject.order[:MOST_COLUMNS]
        self.kinds = np.array([subject.features[column].kind for column in self.columns])
        self.real = subject.values[:, self.columns]
        present = [recorded(values) for values in self.real.T]
        summaries = [
            (seen.mean(), seen.std() or 1, seen.min(), seen.max()) if len(seen) else (0, 1, 0, 0)
            for seen in present
        ]
        self.mean, self.scale, self.lowest, self.highest = np.array(summaries, float).T

    def _moved(self, own: Floats, deviations: Floats | float) -> Floats:
        return within_reach(own, deviations * self.scale, self.lowest, self.highest)

    def fit(self, rows: Floats, seed: int = 0) -> tuple[Floats, Floats]:
        """Each slope times the patient's distance from the average, and each fit's R²."""
        random, shape = self.subject.random(13, seed), (SAMPLES, len(self.columns))
        # Every patient meets the same draws, so identical patients get identical fits.
        moves, redrawn = random.normal(0, REACH, shape), random.random(shape) < REDRAWN
        donors = np.take_along_axis(self.real, random.integers(len(self.real), size=shape), 0)
        fits = []
        for start in range(0, len(rows), PATIENTS_AT_ONCE):
            part = rows[start : start + PATIENTS_AT_ONCE]
            own = part[:, None, self.columns]
            variants = np.where(
                self._moves(own), self._moved(own, moves), np.where(redrawn, donors, own)
            )
            risks = risks_of_variants(self.subject.model, part, self.columns, variants)
            fits += [self._fit_one(*each) for each in zip(own[:, 0], variants, risks, strict=True)]
        return self._widen(np.array([fit[0] for fit in fits])), np.array([fit[1] for fit in fits])

    def _moves(self, own: Floats) -> Flags:
        """A blank has no neighbourhood, so it is treated as a category."""
        return (self.kinds == "numeric") & ~np.isnan(own)

    def _fit_one(self, own: Floats, variants: Floats, risks: Floats) -> tuple[Floats, float]:
        if np.ptp(risks) < 1e-12:
            return np.zeros(len(own)), np.nan
        moves = self._moves(own)
        offsets = np.where(moves, (variants - own) / self.scale, differs(variants, own))
        average = np.where(moves, (self.mean - own) / self.scale, differs(self.real, own).mean(0))
        weights = np.exp(-(offsets**2).sum(axis=1) / (KERNEL_WIDTH**2 * len(own)) / 2)
        weights /= weights.sum()
        inputs, target = offsets - weights @ offsets, risks - weights @ risks
        weighted = inputs.T * weights
        slopes = np.linalg.solve(weighted @ inputs + RIDGE * np.eye(len(own)), weighted @ target)
        unexplained = weights @ (target - inputs @ slopes) ** 2 / (weights @ target**2)
        return -slopes * average, 1 - unexplained

    def gradient(self, rows: Floats, step: float = GRADIENT_STEP) -> Floats:
        """By central differences. For a yes/no, the step from no to yes."""
        own, numeric = rows[:, self.columns], self.kinds == "numeric"
        usable = (self.kinds != "categorical") & ~np.isnan(own)
        ends = [
            np.where(usable, np.where(numeric, self._moved(own, sign * step), sign > 0), own)
            for sign in (-1, 1)
        ]
        one_each = np.eye(len(self.columns), dtype=bool)
        variants = np.hstack([np.where(one_each, end[:, None], own[:, None]) for end in ends])
        risks = risks_of_variants(self.subject.model, rows, self.columns, variants)
        lower, upper = np.hsplit(risks, 2)
        run = np.where(usable & (ends[1] > ends[0]), ends[1] - ends[0], np.nan)
        return self._widen((upper - lower) / run)

    def from_average(self, rows: Floats) -> Floats:
        return self._widen(rows[:, self.columns] - self.mean)

    def is_smooth(self) -> bool:
        """A model counts as smooth if its slopes are not zero and survive a finer step."""
        rows, numeric = self.subject.values[:SMOOTHNESS_ROWS], self.kinds == "numeric"
        if self.subject.model.method.startswith("tree") or not numeric.any():
            return self.subject.model.method == "linear"
        coarse, fine = (
            np.nan_to_num(self.gradient(rows, step)[:, self.columns] * self.scale)[:, numeric]
            for step in (10 * GRADIENT_STEP, GRADIENT_STEP)
        )
        return bool(np.abs(coarse - fine).sum() < 0.05 * np.abs(fine).sum())

    def _widen(self, narrow: Floats) -> Floats:
        wide = np.full((len(narrow), len(self.subject.features)), np.nan)
        wide[:, self.columns] = narrow
        return wide
