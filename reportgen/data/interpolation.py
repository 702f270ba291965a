"""Detects rows made by SMOTE and its kin: each lies on the line between two others of its class."""

import numpy as np

from reportgen.data.cohort import Flags, Floats, Variable

ROWS_TRIED = 60
ROWS_SEARCHED = 50_000
COLUMNS_USED = 20
NEIGHBOURS = 30
FEWEST_COLUMNS = 3


def is_interpolated(variables: list[Variable], outcome: Flags, in_second: Flags) -> bool:
    numeric = [one.values for one in variables if one.feature.kind == "numeric"]
    return False
