"""One prediction, explained: for a composite in the dossier, or a real patient on a sheet."""

from typing import Literal

from reportgen.results.base import Estimate, Result

# A number, a category, or None for a blank.
Value = float | str | None
# A main reason moves the risk this much, and a third one by this share of the first's move.
SMALLEST_REASON, THIRD_SHARE = 0.001, 0.1
# Two accounts of a prediction differ once one is this many times the other.
TIMES_APART = 3


class Range(Result):
    """The middle 90% of the risks under some variation, widened to hold the model's own."""

    low: float
    high: float
    flips: float  # how often the decision changes


class Contribution(Result):
    name: str
    value: Value
    # Both in units of risk, against the average patient.
    shapley: float
    local: float | None
    # Risk per unit, or for a yes/no the step from no to yes. For smooth models only.
    gradient: float | None
    disputed_by: tuple[Literal["local", "gradient"], ...]


class Change(Result):
    name: str
    before: Value
    after: Value


class Counterfactual(Result):
    status: Literal["found", "none_found", "nothing_modifiable"]
    changes: tuple[Change, ...] = ()
    risk: float | None = None


class Similar(Result):
    """How the most similar past patients fared. `few` names the side whose count is withheld."""

    patients: int
    events: int | None = None
    rate: Estimate | None = None
    few: Literal["events", "others"] | None = None


class Prediction(Result):
    risk: float
    flagged: bool
    refit_range: Range | None
    error_range: Range | None
    base: float  # the background's mean risk; with the contributions and `others`, it makes `risk`
    contributions: tuple[Contribution, ...]  # largest first
    others: float
    local_fit: float | None  # the local linear fit's R²; None where the model is flat nearby
    counterfactual: Counterfactual
    similar: Similar | None
    # Ways of being unlike the training data.
    outside: tuple[str, ...]
    unusual: bool
    blank: tuple[str, ...]  # leading features that were not recorded

    @property
    def reasons(self) -> tuple[Contribution, ...]:
        felt = [part for part in self.contributions[:3] if abs(part.shapley) >= SMALLEST_REASON]
        slight = len(felt) == 3 and abs(felt[2].shapley) < THIRD_SHARE * abs(felt[0].shapley)
        return tuple(felt[:2] if slight else felt)

    @property
    def flat_nearby(self) -> bool:
        examined = [(p.shapley, p.local) for p in self.contributions if p.local is not None]
        return TIMES_APART * sum(abs(b) for _, b in examined) < sum(abs(a) for a, _ in examined)

    @property
    def disputed(self) -> tuple[Contribution, ...]:
        return tuple(part for part in self.contributions if part.disputed_by)

    def disputed_by(self, rival: str) -> tuple[Contribution, ...]:
        return tuple(part for part in self.contributions if rival in part.disputed_by)


class Method(Result):
    """What the explanations of one run share."""

    smooth: bool
    rebalanced: bool  # whether the model's risks stand on another scale than true ones
    background_rows: int
    local_samples: int
    refits: int
    no_refits: str | None  # why there are none
