"""Asks a model about many altered patients, in few calls and bounded memory."""

import numpy as np

from reportgen.data.cohort import Floats, Integers
from reportgen.engine.model import Model

# Small enough to stay in the processor's cache, and large enough to repay a pipeline's overhead.
BATCH_CELLS = 1_000_000
FEWEST_IN_BATCH = 2000
BAND = (5, 95)


def risks_of_variants(model: Model, rows: Floats, columns: Integers, variants: Floats) -> Floats:
    """Rows × variants: each row's risk with `columns` set to each of its variants in turn."""
    count, flat = variants.shape[1], variants.reshape(-1, len(columns))
    batch, risks = max(BATCH_CELLS // rows.shape[1], FEWEST_IN_BATCH), np.empty(len(flat))
    for start in range(0, len(flat), batch):
        part = np.arange(start, min(start + batch, len(flat)))
        altered = rows[part // count]
        altered[:, columns] = flat[part]
        risks[part] = model.risk(altered)
    return risks.reshape(len(rows), count)


def spread_over(risk: Floats, count: int) -> Integers:
    """Positions at even steps along the sorted risks, so that a small sample has its rare ones."""
    count = min(count, len(risk))
    steps = (np.arange(count) + 0.5) * len(risk) / count
    return np.argsort(risk, kind="stable")[steps.astype(np.intp)]


def tidy(number: float, digits: int = 5) -> float:
    # Adding zero turns -0.0 into 0.0.
    return round(float(number), digits) + 0.0
