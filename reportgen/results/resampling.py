"""Refits under each way of balancing the classes."""

from reportgen.results.base import Estimate, Result
from reportgen.results.performance import Performance
from reportgen.results.ranking import BriefRanking
from reportgen.study.schema import SamplerName


class ClassCounts(Result):
    """Of a training fold, on average."""

    events: int
    others: int


class BeforeSplitting(Result):
    """What the sampler scores when copies of test patients leak into training. Not valid."""

    auroc: Estimate
    sensitivity: Estimate
    f1: Estimate


class SamplerFit(Result):
    """Holds the reason in `skipped`, or everything else."""

    name: SamplerName
    skipped: str | None = None
    before: ClassCounts | None = None
    after: ClassCounts | None = None
    performance: Performance | None = None
    # Paired with no resampling, in intervals that hold for all samplers at once.
    auroc_change: Estimate | None = None
    ranking: BriefRanking | None = None
    agreement: float | None = None  # top-weighted Kendall's tau with the unresampled ranking
    before_splitting: BeforeSplitting | None = None


class Resampling(Result):
    samplers: tuple[SamplerFit, ...]
