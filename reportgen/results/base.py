"""The pieces that every result is made of."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict

Judgement = Literal["met", "not_met", "too_close"]

# Counts of 1 to 10 are withheld, after the CMS cell-size rule, and so are names that rare.
SMALLEST_SHOWN = 11


class Result(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class Estimate(Result):
    """A value with its 95% interval, or no value and the reason."""

    value: float | None
    low: float | None = None
    high: float | None = None
    reason: str | None = None

    @classmethod
    def absent(cls, reason: str) -> Self:
        return cls(value=None, reason=reason)

    def above(self, limit: float) -> bool:
        """Whether the whole interval lies above the limit."""
        return self.low is not None and self.low > limit

    def below(self, limit: float) -> bool:
        return self.high is not None and self.high < limit

    def excludes(self, value: float) -> bool:
        return self.above(value) or self.below(value)


class Skipped(Result):
    """An analysis that did not run. The reason is a plain sentence that both editions can print."""

    skipped: str
