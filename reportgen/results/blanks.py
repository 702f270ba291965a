"""What the model does, unchanged, when a test is left blank."""

from reportgen.results.base import Estimate, Result
from reportgen.results.performance import Headline


class Blank(Result):
    name: str  # a group, or a feature where the study has no groups
    # All three are None where the model gives no risk for a blank.
    performance: Headline | None = None
    auroc_change: Estimate | None = None
    decisions_changed: Estimate | None = None


class Blanks(Result):
    tests: tuple[Blank, ...]
    by_group: bool
