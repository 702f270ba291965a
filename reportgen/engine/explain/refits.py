"""The whole pipeline, trained again on bootstrap samples of the training patients."""

from dataclasses import dataclass

import numpy as np

from reportgen.data.cohort import Flags, Floats, Integers
from reportgen.engine.bench import Bench
from reportgen.engine.fits import Fits
from reportgen.engine.metrics import reaches
from reportgen.engine.model import Model
from reportgen.engine.samplers import CannotFit
from reportgen.engine.training import Training

SMALL_TABLE_CELLS, REFITS_IF_SMALL, REFITS_IF_LARGE = 500_000, 50, 20
REFITS_PER_TASK = 5


@dataclass(frozen=True)
class Refit:
    model: Model
    cut_off: float


def patient_counts(cluster: Integers, random: np.random.Generator) -> Integers:
    """How often each row is drawn when whole patients are drawn with replacement."""
    patients, patient = np.unique(cluster, return_inverse=True)
    drawn = random.integers(len(patients), size=len(patients))
    return np.bincount(drawn, minlength=len(patients))[patient]


def refit_on_bootstraps(fits: Fits) -> list[Refit]:
    fits.need_refitting()
    small = len(fits.design.training) * len(fits.all_columns) <= SMALL_TABLE_CELLS
    count = fits.cohort.study.explanations.bootstraps or (
        REFITS_IF_SMALL if small else REFITS_IF_LARGE
    )
    batches = np.array_split(np.arange(count), count // REFITS_PER_TASK)
    refits = [refit for batch in fits.map(_refit, [(b,) for b in batches]) for refit in batch]
    if len(refits) < count / 2:
        raise CannotFit("The model could not be rebuilt on most other samples of these patients.")
    return refits


def _refit(bench: Bench, numbers: Integers) -> list[Refit]:
    assert bench.recipe is not None
    cohort, rows, refits = bench.cohort, bench.design.training, []
    for number in numbers.tolist():
        sample = rows.repeat(patient_counts(cohort.cluster[rows], bench.random(10, number)))
        training = Training(cohort, sample, cohort.study.validation.seed + number)
        if training.outcome.all() or not training.outcome.any():
            continue
        try:
            model = bench.recipe.fit(training, sampler=cohort.study.model.sampler)
        except CannotFit:
            continue
        refits.append(Refit(model, bench.cut_off(model, training)))
    return refits


def score_refits(refits: list[Refit], rows: Floats) -> tuple[Floats, Flags]:
    """Risks and decisions, as refits × rows."""
    risks = np.array([refit.model.risk(rows) for refit in refits])
    return risks, reaches(risks, np.array([[refit.cut_off] for refit in refits]))
