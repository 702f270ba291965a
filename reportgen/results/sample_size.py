"""Whether there were enough patients."""

from reportgen.results.base import Result

# Events, and non-events, needed to measure performance with useful precision (Collins 2016).
FEWEST_TO_VALIDATE = 100


class Riley(Result):
    parameters: int
    anticipated_r2: float
    for_shrinkage: int
    for_optimism: int
    for_overall_risk: int
    needed: int


class SampleSize(Result):
    development: Riley | None  # None without training rows
