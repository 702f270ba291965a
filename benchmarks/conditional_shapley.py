"""The error of conditional Shapley values against exact ones, beside that of ordinary SHAP.

Run it as `python benchmarks/conditional_shapley.py [--seeds N] [--neighbours K] [--weights W]`.

The models are linear, so a coalition's worth is the model at the conditional mean, which is known
in closed form for a mixture of Gaussians.
"""

import argparse
from dataclasses import dataclass
from itertools import product
from math import comb
from unittest.mock import patch

import numpy as np
from scipy.special import softmax
from scipy.stats import multivariate_normal

from reportgen.data.cohort import Feature, Flags, Floats
from reportgen.engine.analyses.dependence import BACKGROUND_ROWS, MOST_CONDITIONED
from reportgen.engine.explain.conditional import NEIGHBOURS, log_weights, reweight_shapley
from reportgen.engine.explain.probing import spread_over
from reportgen.engine.explain.space import Space

REFERENCE_ROWS, EXPLAINED_ROWS = 2000, 40


@dataclass(frozen=True)
class Case:
    """Equicorrelated Gaussians about one centre, or about two that lie `gap` apart on each axis."""

    name: str
    width: int
    correlation: float
    gap: float = 0
    # The first feature is then a yes/no that says which centre a row belongs to.
    labelled: bool = False
    # Further independent features, with small coefficients, that are not conditioned on.
    bystanders: int = 0

    @property
    def covariance(self) -> Floats:
        return self.correlation + (1 - self.correlation) * np.eye(self.width)

    @property
    def coefficients(self) -> Floats:
        return np.concatenate([np.linspace(1.5, 0.5, self.width), np.full(self.bystanders, 0.1)])

    def draw(self, count: int, random: np.random.Generator) -> Floats:
        upper = random.integers(2, size=(count, 1))
        rows = random.multivariate_normal(np.zeros(self.width), self.covariance, count)
        rows += self.gap * upper
        if self.labelled:
            rows[:, :1] = upper
        return np.hstack([rows, random.normal(size=(count, self.bystanders))])

    def expected(self, rows: Floats, known: Flags) -> Floats:
        """The mean of the features given the known ones."""
        measured = known & (np.arange(self.width) >= self.labelled)
        inner = self.covariance[np.ix_(measured, measured)]
        slopes = np.linalg.solve(inner, self.covariance[measured])
        means, evidence = [], np.zeros((2, len(rows)))
        for upper in (0, 1):
            offsets = rows[:, measured] - self.gap * upper
            means.append(self.gap * upper + offsets @ slopes)
            if measured.any():
                evidence[upper] = multivariate_normal(cov=inner).logpdf(offsets)
            if self.labelled:
                means[-1][:, 0] = upper
                evidence[upper, known[0] & (rows[:, 0] != upper)] = -np.inf
        return np.einsum("cr,crf->rf", softmax(evidence, axis=0), means)

    def exact(self, rows: Floats) -> Floats:
        """By summing over every coalition."""
        values, width = np.zeros((len(rows), self.width)), self.width
        for members in product((False, True), repeat=width):
            known, size = np.array(members), sum(members)
            worth = self.expected(rows[:, :width], known) @ self.coefficients[:width]
            joining, leaving = (
                1 / width / (comb(width - 1, n) or 1) for n in (abs(size - 1), size)
            )
            values += worth[:, None] * np.where(known, joining, -leaving)
        return values


CASES = (
    Case("5 Gaussian, ρ = 0", 5, 0),
    Case("5 Gaussian, ρ = 0.5", 5, 0.5),
    Case("5 Gaussian, ρ = 0.8", 5, 0.8),
    Case("10 Gaussian, ρ = 0", 10, 0),
    Case("10 Gaussian, ρ = 0.8", 10, 0.8),
    Case("5 bimodal (two clusters)", 5, 0, gap=3),
    Case("1 yes/no and 4 numbers", 5, 0, gap=2, labelled=True),
    Case("35, of which 10 at ρ = 0.8", MOST_CONDITIONED, 0.8, bystanders=25),
)

# The logarithms of the weights in use, and of simpler ones.
WEIGHTS = {
    "shrunk-ratio": log_weights,
    "ratio": lambda whole, part, known, _: log_weights(whole, part, known, np.inf),
    "density": lambda whole, _, known, __: -len(known) * np.log(whole),
    "inverse-distance": lambda whole, *_: -np.log(whole),
}


def measure(case: Case, seed: int, neighbours: int = NEIGHBOURS) -> tuple[float, float, float]:
    """The mean absolute errors of ordinary and weighted values, and the effective sample size."""
    random = np.random.default_rng(seed)
    reference, rows = case.draw(REFERENCE_ROWS, random), case.draw(EXPLAINED_ROWS, random)
    features = [
        Feature(f"x{i}", "binary" if i < case.labelled else "numeric", f"x{i}")
        for i in range(rows.shape[1])
    ]
    background = reference[spread_over(reference @ case.coefficients, BACKGROUND_ROWS)]
    space = Space(features, reference, np.arange(case.width))
    rows, background, own = rows[:, : case.width], background[:, : case.width], case.width
    slopes = case.coefficients[:own]
    found = reweight_shapley(lambda x: x @ slopes, rows, background, space, random, neighbours)
    independent, exact = slopes * (rows - background.mean(axis=0)), case.exact(rows)
    ordinary, weighted = (
        float(np.abs(values - exact).mean()) for values in (independent, independent + found.shift)
    )
    return ordinary, weighted, found.effective_rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--neighbours", type=int, default=NEIGHBOURS)
    parser.add_argument("--weights", choices=WEIGHTS, default="shrunk-ratio")
    options = parser.parse_args()
    print("| Features | Ordinary | Weighted | Weighted ÷ ordinary | Effective rows |")
    print("| --- | --- | --- | --- | --- |")
    for case in CASES:
        with patch("reportgen.engine.explain.conditional.log_weights", WEIGHTS[options.weights]):
            runs = [measure(case, seed, options.neighbours) for seed in range(options.seeds)]
        ordinary, weighted, effective = np.mean(runs, axis=0)
        figures = f"{ordinary:.3f} | {weighted:.3f} | {weighted / ordinary:.2f} | {effective:.0f}"
        print(f"| {case.name} | {figures} |")


if __name__ == "__main__":
    main()
