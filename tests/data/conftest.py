from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from reportgen.data.load import load_cohort
from reportgen.study import parse_study


@pytest.fixture
def clinic():
    """A small clean table with a column of each kind."""
    random, rows = np.random.default_rng(0), 60
    return pd.DataFrame(
        {
            "age": random.integers(20, 90, rows),
            "sex": random.choice(["Female", "Male"], rows),
            "crp": random.gamma(2, 3, rows).round(2),
            "platelets": random.integers(900, 400_000, rows),
            "smoker": random.choice(["yes", "no"], rows),
            "unit": random.choice(["Acute care", "Médecine", "None"], rows),
            "event": np.arange(rows) % 3 // 2,
        }
    )


@pytest.fixture
def read(tmp_path):
    """Loads a frame, a path, or a file's text or bytes, with these study keys."""

    def load(source, second=None, inputs=None, positive=(), **keys):
        keys.setdefault("outcome", {"column": "event", "positive": positive})
        if isinstance(source, pd.DataFrame):
            return load_cohort(parse_study(keys), source, second, inputs)
        if not isinstance(source, Path):
            content, source = source, tmp_path / "table.csv"
            source.write_bytes(content.encode() if isinstance(content, str) else content)
        return load_cohort(parse_study(keys | {"data": str(source)}), None, second, inputs)

    return load


@pytest.fixture
def column(read, clinic):
    """Loads the clinic with one more column, whose cells repeat, and gives that feature."""

    def load(cells, name="extra", **keys):
        cells = np.resize(np.array(cells, dtype=object), len(clinic))
        cohort = read(clinic.assign(**{name: cells}).to_csv(index=False), **keys)
        assert cohort.features[-1].name == name, cohort.review.left_out
        return cohort.features[-1], cohort.values[:, -1], cohort.review

    return load
