"""Detects rows made by SMOTE and its kin: each lies on the line between two others of its class."""

import numpy as np
import pandas as pd

from reportgen.data.cohort import Flags, Floats, Integers, Variable

ROWS_TRIED = 40
ROWS_SEARCHED = 20_000
COLUMNS_USED = 30
NEIGHBOURS = 25
PAIRS_CHECKED = 4
# In nats: about a thousand pairs of neighbours are searched for each row tried.
EVIDENCE_NEEDED = np.log(1000 / 0.05)
SHARE_NEEDED = 0.15


def is_interpolated(variables: list[Variable], outcome: Flags, in_second: Flags) -> bool:
    # SMOTE takes no missing values, so a column that has some was not interpolated.
    complete = [
        variable.values
        for variable in variables
        if variable.feature.kind == "numeric" and not np.isnan(variable.values).any()
    ][:COLUMNS_USED]
    tables = [rows for rows in (~in_second, in_second) if rows.any()]
    return len(complete) > 1 and any(_shows_lines(complete, rows, outcome) for rows in tables)


def _shows_lines(columns: list[Floats], rows: Flags, outcome: Flags) -> bool:
    spans = [_line_spans(_neighbourhood(columns, rows & side)) for side in (outcome, ~outcome)]
    fewer, more = sorted(float(np.mean(span > 0)) for span in spans)
    # Columns computed from each other put both classes on lines, but in a few columns only.
    in_many_columns = max(np.mean(span >= 6) for span in spans) >= SHARE_NEEDED
    return more >= SHARE_NEEDED and bool(fewer <= more / 4 or in_many_columns)


def _neighbourhood(columns: list[Floats], chosen: Flags) -> Floats:
    """The distinct rows, or in a large table those nearest the middle, from the middle outward."""
    rows = np.flatnonzero(chosen)
    distance = np.zeros(len(rows))
    for column in columns:
        values = column[rows]
        distance += ((values - values.mean()) / (values.std() or 1)) ** 2
    nearest = rows[np.argsort(distance)[:ROWS_SEARCHED]]
    points = np.column_stack([column[nearest] for column in columns])
    return points[~pd.DataFrame(points).duplicated().to_numpy()]


def _line_spans(points: Floats) -> Integers:
    """For each row tried, in how many columns it lies between two others: 0 if on no line."""
    if len(points) < 12:
        return np.zeros(1, np.intp)
    # The outer rows of a cut neighbourhood have lost their neighbours.
    reach = len(points) // 10 if len(points) > ROWS_SEARCHED / 2 else len(points)
    tried = np.unique(np.linspace(0, reach - 1, ROWS_TRIED).astype(int))
    spread = np.where(points.std(axis=0) > 0, points.std(axis=0), 1)
    # The sampler may have measured distance on the raw columns or on scaled ones.
    near = np.hstack([_nearest(points, tried), _nearest(points / spread, tried)])
    rounding = _rounding(points)
    return np.array(
        [
            _line_span(points, row, np.setdiff1d(others, row), spread, rounding)
            for row, others in zip(tried, near, strict=True)
        ]
    )


def _nearest(points: Floats, tried: Integers) -> Integers:
    centred = points - points.mean(axis=0)
    distances = (centred**2).sum(axis=1) - 2 * centred[tried] @ centred.T
    count = min(NEIGHBOURS, len(points) - 1)
    return np.argpartition(distances, count, axis=1)[:, : count + 1]


def _rounding(points: Floats) -> Floats:
    """For each column, how far saving may have moved a value."""
    step = np.zeros(points.shape[1])
    for decimals in range(5, -1, -1):
        step[(np.abs(points - points.round(decimals)) < 1e-9).all(axis=0)] = 10.0**-decimals
    return np.maximum(step, 1e-5 * np.abs(points).max(axis=0) + 1e-12)


def _line_span(points: Floats, row: int, others: Integers, spread: Floats, rounding: Floats) -> int:
    offsets = points[others] - points[row]
    directions = offsets / spread
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    cosines = np.triu(directions @ directions.T)
    opposed = np.argsort(cosines, axis=None)[:PAIRS_CHECKED]
    for one, other in zip(*np.unravel_index(opposed, cosines.shape), strict=True):
        start, line = offsets[one] / rounding, (offsets[other] - offsets[one]) / rounding
        if cosines[one, other] > -0.5:
            break
        along = -(start @ line) / (line @ line)
        if 0 < along < 1 and (np.abs(start + along * line) <= 1).all():
            evidence = _evidence(points, row, np.minimum(along, 1 - along) * np.abs(line))
            # One column only fixes the place on the line: the others confirm it.
            if evidence.sum() - evidence.max() > EVIDENCE_NEEDED:
                return int((evidence > 0).sum())
    return 0


def _evidence(points: Floats, row: int, steps: Floats) -> Floats:
    """How unlikely each value is to fall on the line by chance. A common value says little."""
    sharing = (points == points[row]).sum(axis=0)
    by_rarity = np.where(sharing > 1, np.log(len(points) / sharing), np.inf)
    return np.minimum(np.log(np.maximum(steps, 1)), by_rarity)
