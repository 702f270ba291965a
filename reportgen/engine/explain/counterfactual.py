"""The nearest realistic change to modifiable features that alters the model's decision."""

import numpy as np

from reportgen.data.cohort import Flags, Floats, Integers
from reportgen.engine.explain.plausibility import Plausibility
from reportgen.engine.explain.probing import risks_of_variants, tidy
from reportgen.engine.explain.subject import Subject
from reportgen.engine.explain.values import association, differs, safe_grid, shown
from reportgen.engine.metrics import reaches
from reportgen.results.dependence import PLAUSIBLE_SHARE
from reportgen.results.prediction import Change, Counterfactual

GRID_STEPS, MOST_MODIFIABLE, DONORS, REFINEMENTS = 40, 12, 400, 3
# Realism is judged over the modifiable features and those that go with them this closely.
COMPANIONS, COMPANION_ASSOCIATION, COMPANION_CANDIDATES = 2, 0.3, 100
# Each feature changed costs this much on top of its distance, so that short changes are preferred.
COST_PER_CHANGE, MOST_CHANGES = 0.5, 4
PATIENTS_AT_ONCE, MOST_CHECKED = 25, 200


def find_counterfactuals(subject: Subject, rows: Floats) -> list[Counterfactual]:
    options = subject.cohort.study.features
    names = {name for name, feature in options.items() if feature.modifiable}
    columns = [column for column in subject.order if subject.features[column].name in names]
    if not columns:
        return [Counterfactual(status="nothing_modifiable")] * len(rows)
    search = _Search(subject, np.array(columns[:MOST_MODIFIABLE]))
    starts = range(0, len(rows), PATIENTS_AT_ONCE)
    return [found for s in starts for found in search.run(rows[s : s + PATIENTS_AT_ONCE])]


class _Search:
    """A proposal holds new values for the modifiable columns, and NaN for those that it keeps."""

    def __init__(self, subject: Subject, columns: Integers) -> None:
        self.subject, self.columns = subject, columns
        self.grids = [
            safe_grid(subject.features[c], subject.values[:, c], GRID_STEPS) for c in columns
        ]
        judged = np.array([*columns, *self._companions()])
        self.realism = Plausibility(subject, judged, PLAUSIBLE_SHARE)
        self.singles, self.borrowed = self._singles(), self._borrowed()

    def _companions(self) -> list[int]:
        subject, found = self.subject, set()
        others = [c for c in subject.order[:COMPANION_CANDIDATES] if c not in self.columns]
        for column in self.columns:
            target = subject.values[:, column]
            ties = {
                c: association(subject.features[c], subject.values[:, c], target) for c in others
            }
            closest = sorted(ties, key=lambda c: -ties[c])[:COMPANIONS]
            found |= {c for c in closest if ties[c] >= COMPANION_ASSOCIATION}
        return sorted(found)

    def _singles(self) -> Floats:
        positions = np.arange(len(self.columns))
        blocks = [np.where(positions == i, g[:, None], np.nan) for i, g in enumerate(self.grids)]
        return np.vstack(blocks)

    def _borrowed(self) -> Floats:
        """Real patients' combinations, on the grids: whole, and in random parts."""
        donors = self.subject.values[:DONORS, self.columns]
        for position, grid in enumerate(self.grids):
            values = donors[:, position]
            if self.subject.features[self.columns[position]].kind == "numeric" and len(grid):
                closest = grid[np.abs(values[:, None] - grid).argmin(axis=1)]
                donors[:, position] = np.where(np.isnan(values), np.nan, closest)
            else:
                donors[:, position] = np.where(np.isin(values, grid), values, np.nan)
        kept = self.subject.random(14).random(donors.shape) < 0.5
        return np.vstack([donors, np.where(kept, np.nan, donors)])

    def run(self, rows: Floats) -> list[Counterfactual]:
        own, flagged = rows[:, self.columns], self._flags(self.subject.model.risk(rows))
        proposals = np.vstack([self.singles, self.borrowed])
        best = self._cheapest(rows, flagged, _apply(own, proposals), own)
        one_each = np.eye(len(self.columns), dtype=bool)
        for _ in range(REFINEMENTS):
            undone = np.where(one_each, own[:, None], best[:, None])
            nearby = np.hstack([best[:, None], undone, _apply(best, self.singles)])
            best = self._cheapest(rows, flagged, nearby, best)
        risks = risks_of_variants(self.subject.model, rows, self.columns, best[:, None])[:, 0]
        return [self._describe(*each) for each in zip(own, best, risks, strict=True)]

    def _flags(self, risks: Floats) -> Flags:
        return reaches(risks, self.subject.cut_off)

    def _cheapest(self, rows: Floats, flagged: Flags, variants: Floats, fallback: Floats) -> Floats:
        risks = risks_of_variants(self.subject.model, rows, self.columns, variants)
        best = fallback.copy()
        for number, flips in enumerate(self._flags(risks) != flagged[:, None]):
            if flips.any() and len(found := self._realistic(rows[number], variants[number, flips])):
                best[number] = found[0]
        return best

    def _realistic(self, row: Floats, variants: Floats) -> Floats:
        """Cheapest first: those that are plausible, or no less so than this patient is."""
        space = self.realism.space
        narrow = np.tile(row[space.columns], (len(variants) + 1, 1))
        narrow[1:, : len(self.columns)] = variants
        points, clashes = space.place(narrow), self.realism.clashes(narrow)
        cost = np.linalg.norm(points[1:] - points[0], axis=1)
        cost += COST_PER_CHANGE * differs(variants, row[self.columns]).sum(axis=1)
        order = np.argsort(cost, kind="stable")
        order = order[clashes[1:][order] <= clashes[0]][:MOST_CHECKED]
        remoteness = space.remoteness(narrow[[0, *(order + 1)]])
        return variants[order[remoteness[1:] <= max(self.realism.limit, remoteness[0])]]

    def _describe(self, own: Floats, best: Floats, risk: float) -> Counterfactual:
        features = (self.subject.features[column] for column in self.columns)
        changes = tuple(
            Change(name=feature.name, before=shown(feature, before), after=shown(feature, after))
            for feature, before, after in zip(features, own, best, strict=True)
            if differs(before, after)
        )
        if not 0 < len(changes) <= MOST_CHANGES:
            return Counterfactual(status="none_found")
        return Counterfactual(status="found", changes=changes, risk=tidy(risk))


def _apply(current: Floats, proposals: Floats) -> Floats:
    """Patients × proposals × columns. A value that was not recorded cannot be changed."""
    kept = np.isnan(proposals) | np.isnan(current[:, None])
    return np.where(kept, current[:, None], proposals)
