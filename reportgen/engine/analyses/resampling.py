"""Refits the model under each way of balancing the classes."""

from dataclasses import replace

import numpy as np
from scipy.stats import weightedtau

from reportgen.engine.bench import Bench, Spec
from reportgen.engine.design import cross_validation
from reportgen.engine.fits import Evaluation, Fits, unless_failed
from reportgen.engine.intervals import critical_z
from reportgen.engine.samplers import CannotFit
from reportgen.engine.workers import Workers
from reportgen.progress import Progress
from reportgen.results.resampling import BeforeSplitting, ClassCounts, Resampling, SamplerFit
from reportgen.study.schema import SamplerName


def sampler_specs(fits: Fits) -> list[Spec]:
    study = fits.cohort.study
    names = dict.fromkeys(("none", study.model.sampler, *study.resampling.samplers))
    return [Spec(fits.all_columns, name) for name in names]


def sampler_batches(fits: Fits) -> list[list[Spec]]:
    """Those built on SMOTE go together, as they share its rows and one neighbour search."""
    specs = sampler_specs(fits)
    return [[s for s in specs if s.sampler.startswith("smote") == side] for side in (True, False)]


def compare_samplers(fits: Fits) -> Resampling:
    fits.need_refitting()
    specs = sampler_specs(fits)
    refits = fits.attempt(specs)
    plain, z = unless_failed(refits[0]), critical_z(len(specs) - 1)
    return Resampling(
        samplers=tuple(
            SamplerFit(name=spec.sampler, skipped=str(refit))
            if isinstance(refit, CannotFit)
            else SamplerFit(
                name=spec.sampler,
                before=_class_counts(plain),
                after=_class_counts(refit),
                performance=refit.scored.performance,
                auroc_change=refit.scored.gain_over(plain.scored, z=z),
                ranking=refit.importance.brief(fits.cohort),
                agreement=_agreement(refit, plain),
                before_splitting=_before_splitting(fits, spec.sampler),
            )
            for spec, refit in zip(specs, refits, strict=True)
        )
    )


def _class_counts(refit: Evaluation) -> ClassCounts:
    events, others = np.mean(refit.trained_on, axis=0).round().astype(int).tolist()
    return ClassCounts(events=events, others=others)


def _agreement(refit: Evaluation, plain: Evaluation) -> float | None:
    first, second = refit.importance.mean, plain.importance.mean
    if np.ptp(first) == 0 or np.ptp(second) == 0:
        return None
    return round(float(weightedtau(first, second).statistic), 4)


def _before_splitting(fits: Fits, sampler: SamplerName) -> BeforeSplitting | None:
    """Commits the mistake on purpose: resample the whole table, then cross-validate."""
    cohort, training = fits.cohort, fits.training
    if not cohort.study.resampling.before_splitting or sampler == "none":
        return None
    try:
        resample = training.resampler.run(sampler)
    except CannotFit:
        return None
    values = np.vstack(
        [training.values[resample.kept], training.encoder.decode(resample.synthetic)]
    )
    rows = np.arange(len(values))
    leaky = replace(cohort, values=values, outcome=resample.outcome, cluster=rows, patient=rows)
    bench = Bench(
        leaky, cross_validation(leaky, rows, fits.design.repeats), fits.bench.recipe, None
    )
    with Workers(bench, jobs=1) as workers:
        scored = Fits(bench, workers, Progress()).one(Spec(fits.all_columns), explain=False).scored
    return BeforeSplitting(**{name: scored.estimate(name) for name in BeforeSplitting.model_fields})
