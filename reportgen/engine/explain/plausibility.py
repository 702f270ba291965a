"""Whether a row could be a real patient's."""

import numpy as np

from reportgen.data.cohort import Flags, Floats, Integers
from reportgen.engine.explain.space import MOST_LEVELS
from reportgen.engine.explain.subject import Subject
from reportgen.engine.explain.values import recorded

MOST_COLUMNS, NUMBER_BANDS = 40, 5
# A pair of values that no one has is impossible if chance would have given it to this many.
EXPECTED_BY_CHANCE = 12


class Plausibility:
    """Distance finds rows far from everyone. Pairs find a non-smoker with years of smoking."""

    def __init__(self, subject: Subject, columns: Integers, usual_share: float) -> None:
        self.space = subject.space(columns)
        self.limit = np.quantile(self.space.own_remoteness, usual_share) + 1e-9
        real = subject.values[:, columns]
        self._numeric = [subject.features[column].kind == "numeric" for column in columns]
        self._marks = list(map(_marks, real.T, self._numeric))
        blocks = self._bands(real)
        owners = np.repeat(np.arange(len(blocks)), [block.shape[1] for block in blocks])
        bands, known = (np.hstack(blocks).astype(np.float32), ~np.isnan(real[:, owners]))
        # Chance is reckoned among those who have both values recorded.
        among, both = bands.T @ known, known.T.astype(np.float32) @ known
        expected = among * among.T / both.clip(min=1)
        never = (bands.T @ bands == 0) & (owners[:, None] != owners)
        self._impossible = (never & (expected >= EXPECTED_BY_CHANCE)).astype(np.float32)

    def clashes(self, narrow: Floats) -> Floats:
        """How many impossible pairs each row holds. Rows hold only these columns."""
        bands = np.hstack(self._bands(narrow)).astype(np.float32)
        return (bands @ self._impossible * bands).sum(axis=1) / 2

    def implausible(self, narrow: Floats) -> Flags:
        return (self.space.remoteness(narrow) > self.limit) | (self.clashes(narrow) > 0)

    def _bands(self, narrow: Floats) -> list[Flags]:
        return [
            (values > marks[:-1]) & (values <= marks[1:]) if numeric else values == marks
            for values, marks, numeric in zip(
                narrow.T[:, :, None], self._marks, self._numeric, strict=True
            )
        ]


def _marks(values: Floats, numeric: bool) -> Floats:
    """The edges of a number's bands, or the commonest categories."""
    seen = recorded(values)
    if not numeric:
        return np.argsort(-np.bincount(seen.astype(np.intp)))[:MOST_LEVELS].astype(float)
    cuts = np.quantile(seen, np.arange(1, NUMBER_BANDS) / NUMBER_BANDS) if len(seen) else seen
    return np.unique([-np.inf, *cuts, np.inf])
