"""The typed patient rows that the engine works on."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from reportgen.results.review import Review
from reportgen.study import Study
from reportgen.study.section import Label
from reportgen.study.table import Kind

# numpy's stubs take weighted counts for integers, so this alias leaves the type open.
Floats = NDArray[Any]
Integers = NDArray[np.intp]
Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Feature:
    """A column. Numbers are held as they are, anything else as its position in `levels`."""

    name: str
    kind: Kind
    label: str
    unit: str | None = None
    # For reports, rare ones included. A yes/no column has ("No", "Yes"), in that order.
    levels: tuple[str, ...] = ()
    # The same levels as a user's model met them: 0 and 1, True, or the commonest spelling.
    raw_levels: tuple[Label, ...] = ()
    # The table's other text cells, each with its level, or None if it was read as missing.
    spellings: tuple[tuple[str, int | None], ...] = ()
    # For a model that takes raw columns: the column's pandas type, and what stood for a blank.
    dtype: Any = field(default=None, compare=False)
    raw_blank: Any = field(default=np.nan, compare=False)
    # The levels that too few separate patients have for a report to name them.
    rare: frozenset[int] = frozenset()


@dataclass(frozen=True)
class Variable:
    feature: Feature
    values: Floats


@dataclass(frozen=True)
class Cohort:
    """The rows with an outcome, of the first table and then of the second, if there is one."""

    study: Study  # with every column name spelt as in the table
    review: Review
    features: tuple[Feature, ...]
    values: Floats  # rows × features; NaN is missing
    outcome: Flags
    positive_labels: tuple[str, ...]
    negative_labels: tuple[str, ...]
    patient: Integers  # 0, 1, ...: equal for the rows of one patient
    cluster: Integers  # 0, 1, ...: equal for rows that no split may part (a patient's, or copies)
    in_second_table: Flags
    subgroups: tuple[Variable, ...] = ()
    site: Variable | None = None
    date: NDArray[np.datetime64] | None = None
    given_risk: Floats | None = None
    existing_score: Variable | None = None

    def positions(self, names: tuple[str, ...]) -> tuple[int, ...]:
        """Where these columns stand among the features, passing over any that is no predictor."""
        return tuple(i for i, feature in enumerate(self.features) if feature.name in names)
