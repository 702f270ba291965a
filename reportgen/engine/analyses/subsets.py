"""Refits on combinations of tests: what each is worth, and which each setting should use."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from reportgen.engine.analyses.settings import columns_of, cost_of
from reportgen.engine.combinations import (
    exact_plan,
    frontier,
    members,
    pair_contexts,
    sampled_plan,
)
from reportgen.engine.fits import Evaluation, Fits
from reportgen.engine.goals import check_goals
from reportgen.engine.intervals import Z95, Measure, critical_z, estimate
from reportgen.engine.samplers import CannotFit
from reportgen.results.base import Estimate
from reportgen.results.subsets import Advice, Combination, Obtainable, StandIn, Subsets

DEFAULT_TOP, TOP_FEATURES_KEPT, MOST_STAND_INS = 5, 5, 10
# How many risks to hold at once while the sweep runs.
BATCH_CELLS = 500_000
OTHERS = "All other inputs"


@dataclass(frozen=True)
class Candidate:
    name: str
    label: str
    columns: tuple[int, ...]
    cost: float | None


def count_combinations(fits: Fits, requested: bool) -> int:
    study = fits.cohort.study
    top = study.subsets.top or DEFAULT_TOP * requested
    tests = len(study.groups) or min(top + 1 if top else 0, len(fits.all_columns))
    return min(2**tests - 1, study.subsets.budget)


def sweep_subsets(fits: Fits, requested: bool) -> Subsets:
    fits.need_refitting()
    if not count_combinations(fits, requested):
        raise CannotFit("The study does not say which inputs are obtained together as tests.")
    return Sweep(fits, _candidates(fits)).run()


def _candidates(fits: Fits) -> list[Candidate]:
    cohort, study = fits.cohort, fits.cohort.study
    if study.groups:
        return [
            Candidate(name, group.label or name, columns_of(cohort, [name]), cost_of(study, [name]))
            for name, group in study.groups.items()
        ]
    order, top = fits.one(fits.spec()).importance.order.tolist(), study.subsets.top or DEFAULT_TOP
    top += len(order) == top + 1
    singles = [(cohort.features[column], (column,)) for column in order[:top]]
    rest = [Candidate(OTHERS, OTHERS, tuple(order[top:]), None)] if order[top:] else []
    return [Candidate(f.name, f.label, columns, None) for f, columns in singles] + rest


class Sweep:
    def __init__(self, fits: Fits, tests: list[Candidate]) -> None:
        self.fits, self.tests, self.sample = fits, tests, fits.design.sample
        study, self.everything = fits.cohort.study, (1 << len(tests)) - 1
        self.budget = min(self.everything, study.subsets.budget)
        self.plan = (
            exact_plan(len(tests))
            if self.budget == self.everything
            else sampled_plan(len(tests), self.budget // 2, fits.bench.random(3))
        )
        position = {test.name: number for number, test in enumerate(tests)}
        self.settings = {
            setting.name: sum(1 << position[name] for name in study.groups_of(setting))
            for setting in study.settings
        }
        self.compared = dict.fromkeys(self._compared())
        nothing = Measure(np.zeros(1), np.zeros((fits.design.repeats, len(fits.design.scored))))
        # AUROC above 0.5: whole only where a paired comparison needs it, to save memory.
        self.measures, self.worth = {0: nothing}, [nothing] * len(tests)
        self.value: dict[int, float] = {}
        self.rows: dict[int, dict[str, object]] = {}
        # The combinations that meet the goals even allowing for how many were tried.
        self.sound: list[int] = []

    def _compared(self) -> Iterator[int]:
        for own in self.settings.values():
            yield from (own, *self._one_more(own))
        for (a, b), contexts in pair_contexts(len(self.tests)).items():
            for context in contexts:
                yield from (context | extra for extra in (0, 1 << a, 1 << b, 1 << a | 1 << b))

    def _one_more(self, mask: int) -> list[int]:
        return [mask | 1 << test for test in members(self.everything ^ mask)]

    def _names(self, mask: int) -> tuple[str, ...]:
        return tuple(self.tests[test].name for test in members(mask))

    def _cost(self, mask: int) -> float:
        costs = [self.tests[test].cost for test in members(mask)]
        return sum(1 if cost is None else cost for cost in costs)

    def _frontier(self, masks: Iterable[int]) -> list[int]:
        value = {mask: self.value[mask] for mask in masks}
        return frontier({mask: self._cost(mask) for mask in value}, value)

    def run(self) -> Subsets:
        self._try(self.plan.weights, len(self.plan.weights))
        self._try(self.compared, self.budget - len(self.value))
        # What is left of the budget goes on the neighbours of the best combinations so far.
        while len(self.value) < self.budget and self._try(
            (m ^ 1 << t for m in self._frontier(self.value) for t in range(len(self.tests))),
            self.budget - len(self.value),
        ):
            pass
        best = set(self._frontier(mask for mask, row in self.rows.items() if row["beats_chance"]))
        return Subsets(
            tests=tuple(self._obtainable(test) for test in range(len(self.tests))),
            combinations=tuple(
                Combination.model_validate(self.rows[mask] | {"on_frontier": mask in best})
                for mask in sorted(self.rows)
            ),
            possible=self.everything,
            has_costs=self.tests[0].cost is not None,
            stand_ins=self._stand_ins(),
            advice=tuple(self._advise(name, own) for name, own in self.settings.items()),
            cheapest=self._cheapest(self.everything),
        )

    def _try(self, masks: Iterable[int], most: int) -> bool:
        fresh = [m for m in dict.fromkeys(masks) if m and m not in self.value][: max(most, 0)]
        columns = [{c for test in members(m) for c in self.tests[test].columns} for m in fresh]
        batch = max(BATCH_CELLS // self.measures[0].influence.size, 1)
        refits = self.fits.stream([self.fits.spec(sorted(own)) for own in columns], batch)
        for mask, refit in zip(fresh, refits, strict=True):
            self._record(mask, refit)
        return bool(fresh)

    def _record(self, mask: int, refit: Evaluation) -> None:
        scored = refit.scored
        measure = Measure(scored.auroc.by_repeat - 0.5, scored.auroc.influence)
        self.value[mask] = measure.value
        if mask in self.compared:
            self.measures[mask] = measure
        if (weights := self.plan.weights.get(mask)) is not None:
            self.worth = [t + measure * w for t, w in zip(self.worth, weights, strict=True)]
        goals = check_goals(self.fits, scored).status
        strict = critical_z(self.budget)
        beats_chance = scored.estimate("auroc", strict).above(0.5)
        if goals == "met" and check_goals(self.fits, scored, strict).status == "met":
            self.sound.append(mask)
        top = refit.importance.used[:TOP_FEATURES_KEPT]
        self.rows[mask] = {
            "groups": self._names(mask),
            "cost": self._cost(mask),
            "performance": scored.headline,
            "goals": goals,
            "beats_chance": beats_chance,
            "top_features": tuple(self.fits.cohort.features[column].name for column in top),
        }

    def _obtainable(self, number: int) -> Obtainable:
        test, worth = self.tests[number], self.worth[number]
        variance = self.sample.variance(worth) + self.plan.sampling_variance(self.value, number)
        margin = Z95 * math.sqrt(variance)
        return Obtainable(
            name=test.name,
            label=test.label,
            features=tuple(self.fits.cohort.features[column].name for column in test.columns),
            cost=test.cost,
            worth=estimate(worth.value, worth.value - margin, worth.value + margin),
        )

    def _stand_ins(self) -> tuple[StandIn, ...]:
        pairs, known, found = pair_contexts(len(self.tests)), self.measures, []
        for (a, b), contexts in pairs.items():
            corners = [(c | 1 << a, c | 1 << b, c | 1 << a | 1 << b, c) for c in contexts]
            if all(mask in known for corner in corners for mask in corner):
                low, high = (known[p] + known[q] - known[r] - known[s] for p, q, r, s in corners)
                overlap = self.sample.wald((low + high) * 0.5, critical_z(len(pairs)))
                names = self.tests[a].name, self.tests[b].name
                found += [StandIn(first=names[0], second=names[1], overlap=overlap)]
        shown = [pair for pair in found if pair.overlap.above(0)]
        return tuple(sorted(shown, key=lambda pair: -(pair.overlap.value or 0))[:MOST_STAND_INS])

    def _cheapest(self, pool: int) -> tuple[str, ...] | None:
        within = self._frontier(mask for mask in self.sound if mask & pool == mask)
        return self._names(within[0]) if within else None

    def _advise(self, setting: str, own: int) -> Advice:
        larger = [m for m in self._one_more(own) if m in self.measures and own in self.measures]
        gains: dict[int, Estimate] = {}
        for mask in larger:
            gain = self.sample.wald(
                self.measures[mask] - self.measures[own], critical_z(len(larger))
            )
            if gain.above(0) and self.rows[mask]["beats_chance"]:
                gains[mask ^ own] = gain
        best = max(gains, key=lambda m: (gains[m].value or 0) / (self._cost(m) or 1e-9), default=0)
        return Advice(
            setting=setting,
            cheapest=self._cheapest(own),
            next_test=self._names(best)[0] if best else None,
            next_test_gain=gains.get(best),
        )
