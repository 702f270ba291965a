"""How the risk moves with each leading feature, and which features act together."""

from typing import Literal

from reportgen.results.base import Result

# An interaction counts once it is this large beside the standard deviation of the risks.
NOTABLE_INTERACTION = 0.1


class EffectPoint(Result):
    """The accumulated local effect, in units of risk from the average patient's."""

    at: float | str  # a rounded number, or a category
    effect: float
    low: float
    high: float


class EffectCurve(Result):
    name: str
    points: tuple[EffectPoint, ...]
    shape: Literal["rises", "falls", "turns", "flat", "by_category"]
    # Whether the step from the lowest point to the highest is shown to hold over the replicates.
    settled: bool

    @property
    def span(self) -> float:
        effects = [point.effect for point in self.points]
        return max(effects) - min(effects)


class Interaction(Result):
    first: str
    second: str
    strength: float  # the root mean square of the second-order effect, in units of risk
    relative: float  # that, over the standard deviation of the risks


class Effects(Result):
    curves: tuple[EffectCurve, ...]
    # What the 90% bands vary: the training sample, or only the patients averaged over.
    band: Literal["refits", "patients"]
    replicates: int
    rows: int
    pairs_examined: int
    interactions: tuple[Interaction, ...]  # strongest first

    @property
    def notable(self) -> tuple[Interaction, ...]:
        return tuple(pair for pair in self.interactions if pair.relative >= NOTABLE_INTERACTION)
