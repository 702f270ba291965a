import numpy as np
import pytest

from reportgen.data.cohort import Feature
from reportgen.engine.explain.values import safe_grid


@pytest.mark.parametrize("seed", range(10))
def test_rounding_never_takes_a_grid_outside_the_data(seed):
    random = np.random.default_rng(seed)
    days = (3 + random.exponential(10 ** random.uniform(0, 4), 2000)).round(seed % 3)
    grid = safe_grid(Feature("days", "numeric", "days"), days, 12)
    assert days.min() <= grid[0] < grid[-1] <= days.max()
