"""How far risks and decisions can be relied on, and what referring the doubtful ones achieves."""

from reportgen.results.base import Estimate, Result, Skipped

# Decisions are unstable once more than this share of them is shown to flip.
UNSTABLE_SHARE = 0.1
HEADLINE_REFERRAL = 0.1


class Movement(Result):
    """What some variation does to the model's output."""

    mean_shift: float  # the mean absolute change in risk
    large_shift: float  # its 95th percentile
    flips: Estimate  # the share of decisions that change


class RiskBand(Result):
    """For patients at about this risk, the middle 90% of the refits' risks."""

    risk: float
    low: float
    high: float


class PatientKind(Result):
    label: str
    level: str
    unit: str | None
    flips: Estimate
    # Over everyone else's flips, in an interval that allows for all the kinds examined.
    excess: Estimate


class Refits(Result):
    count: int
    rows: int
    movement: Movement
    bands: tuple[RiskBand, ...]
    kinds_examined: int
    kinds: tuple[PatientKind, ...]  # the least stable first

    @property
    def need_data(self) -> tuple[PatientKind, ...]:
        return tuple(kind for kind in self.kinds if kind.excess.above(0))


class NoisyInput(Result):
    name: str
    error: float
    movement: Movement


class Noise(Result):
    draws: int
    rows: int
    together: Movement
    inputs: tuple[NoisyInput, ...]  # the most disruptive first


class ReferralStep(Result):
    referred: float
    # Among the patients that the model still decides. Referring at random leaves both unchanged.
    errors: Estimate
    missed: Estimate
    fall: Estimate  # in errors, against referring at random
    falls_surely: bool  # even allowing for all the shares tried


class Referral(Result):
    steps: tuple[ReferralStep, ...]  # the first refers no one

    @property
    def headline(self) -> ReferralStep:
        return next(step for step in self.steps if step.referred == HEADLINE_REFERRAL)

    @property
    def further(self) -> ReferralStep | None:
        """Where the headline share is not shown to help, the smallest share that is."""
        helping = (step for step in self.steps if step.falls_surely)
        return None if self.headline.fall.above(0) else next(helping, None)


class Uncertainty(Result):
    refits: Refits | Skipped
    noise: Noise | Skipped
    referral: Referral | Skipped
