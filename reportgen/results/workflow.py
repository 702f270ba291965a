"""Which model the dossier is about, and how it was tested."""

import datetime
from typing import Literal

from reportgen.results.base import Result
from reportgen.study.schema import ModelKind, SamplerName

DesignName = Literal["cross_validation", "by_site", "by_date", "separate_table", "held_out"]
ShapleyMethod = Literal["tree", "tree_rescaled", "linear", "agnostic"]


class ModelSummary(Result):
    origin: Literal["recipe", "fitted", "risks"]
    kind: ModelKind | None = None  # for the built-in recipes
    name: str  # the estimator's classes, or the column of risks
    params: dict[str, str]
    shrinkage: float = 0
    sampler: SamplerName = "none"
    # Whether reportgen filled blanks and coded categories, or the model took raw columns.
    prepared: bool = False
    # SHA-256 of the model's file, or else of its description and the risks that it gives.
    fingerprint: str


class Threshold(Result):
    value: float
    source: Literal["study", "model", "training_rate", "observed_rate"]
    # What the model's own output is compared with: `value`, unless the fit was resampled.
    applied: float


class Workflow(Result):
    model: ModelSummary
    design: DesignName
    folds: int
    repeats: int
    split_date: datetime.date | None = None
    threshold: Threshold
    # Neighbour searches past this many rows run within blocks of similar rows.
    exact_neighbours_limit: int

    @property
    def independent(self) -> bool:
        return self.design in ("by_date", "separate_table", "held_out")
