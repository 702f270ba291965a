"""The scored patients by outcome, and their missing values."""

from reportgen.results.base import Result


class Quartiles(Result):
    lower: float
    median: float
    upper: float


class Counts(Result):
    """By outcome. None is a withheld count."""

    events: int | None
    others: int | None

    @property
    def is_zero(self) -> bool:
        return self.events == self.others == 0

    @property
    def shown(self) -> int:
        return (self.events or 0) + (self.others or 0)


class LevelCounts(Counts):
    level: str


class Characteristic(Result):
    name: str
    among_events: Quartiles | None = None
    among_others: Quartiles | None = None
    levels: tuple[LevelCounts, ...] = ()
    missing: Counts
    missing_depends_on_outcome: bool


class Characteristics(Result):
    """Of each patient's first scored row."""

    events: int
    others: int
    features: tuple[Characteristic, ...]
