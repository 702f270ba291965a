"""Runs the analyses, and turns them into results."""

from collections.abc import Callable, Collection
from functools import partial
from pathlib import PureWindowsPath
from typing import Any

from reportgen.engine.analyses.blanks import leave_blank
from reportgen.engine.analyses.characteristics import describe_patients
from reportgen.engine.analyses.cohort import summarise_cohort
from reportgen.engine.analyses.comparators import compare_rivals
from reportgen.engine.analyses.curves import trace_curves
from reportgen.engine.analyses.dependence import weigh_dependence
from reportgen.engine.analyses.effects import trace_effects
from reportgen.engine.analyses.examples import compose_examples
from reportgen.engine.analyses.explanation_quality import grade_explanations
from reportgen.engine.analyses.ladder import climb_ladder
from reportgen.engine.analyses.learning_curve import trace_learning
from reportgen.engine.analyses.pathway import follow_pathway
from reportgen.engine.analyses.provenance import record_provenance
from reportgen.engine.analyses.ranking import rank_features
from reportgen.engine.analyses.resampling import compare_samplers, sampler_batches, sampler_specs
from reportgen.engine.analyses.sample_size import size_sample
from reportgen.engine.analyses.settings import refit_settings
from reportgen.engine.analyses.shift import compare_populations
from reportgen.engine.analyses.subgroups import compare_sites, compare_subgroups, within_sites
from reportgen.engine.analyses.subsets import count_combinations, sweep_subsets
from reportgen.engine.analyses.surrogate import grow_surrogate
from reportgen.engine.analyses.uncertainty import measure_uncertainty
from reportgen.engine.analyses.workflow import describe_workflow
from reportgen.engine.disclosure import disclose
from reportgen.engine.fits import Fits
from reportgen.engine.goals import check_goals
from reportgen.engine.samplers import CannotFit
from reportgen.findings.verdict import conclude
from reportgen.results.base import Skipped
from reportgen.results.dossier import OPTIONAL_SECTIONS, Measurements, Results
from reportgen.results.file import as_stored
from reportgen.study.file import map_paths

LONG_RUN_SECONDS = 20
WITHOUT_RANKING = {
    "comparators",
    "learning_curve",
    "curves",
    "subgroups",
    "sites",
    "characteristics",
    "shift",
}


def _analyses(requested: Collection[str]) -> dict[str, Callable[[Fits], Any]]:
    """In running order: refits that are explained come before those that can reuse them."""
    return {
        "ranking": rank_features,
        "ladder": climb_ladder,
        "settings": refit_settings,
        "resampling": compare_samplers,
        "subsets": partial(sweep_subsets, requested="subsets" in requested),
        "pathway": follow_pathway,
        "comparators": compare_rivals,
        "learning_curve": trace_learning,
        "blanks": leave_blank,
        "effects": trace_effects,
        "surrogate": grow_surrogate,
        "dependence": weigh_dependence,
        "uncertainty": measure_uncertainty,
        "examples": compose_examples,
        "explanation_quality": partial(
            grade_explanations, requested="explanation_quality" in requested
        ),
        "curves": trace_curves,
        "subgroups": compare_subgroups,
        "sites": compare_sites,
        "characteristics": describe_patients,
        "shift": compare_populations,
    }


def needs_ranking(only: Collection[str] | None) -> bool:
    """Whether any of these analyses uses the main model's Shapley values."""
    return only is None or not set(only) & set(OPTIONAL_SECTIONS) <= WITHOUT_RANKING


def analyse(fits: Fits, only: Collection[str] | None) -> Results:
    analyses = {n: run for n, run in _analyses(only or ()).items() if only is None or n in only}
    study = fits.cohort.study
    provenance, sample_size = record_provenance(study), size_sample(fits)
    fits.progress.plan(len(analyses) + 2)
    fits.progress.begin("performance")
    performance = fits.main.scored.performance
    _announce(fits, analyses, "subsets" in (only or ()))
    if "resampling" in analyses:
        fits.look_ahead(sampler_batches(fits))
    sections = {}
    for name, run in analyses.items():
        fits.progress.begin(name)
        try:
            sections[name] = run(fits)
        except CannotFit as reason:
            sections[name] = Skipped(skipped=str(reason))
    measured = Measurements(
        # A Windows path ends at either kind of slash.
        study=map_paths(study, lambda path: PureWindowsPath(path).name),
        provenance=provenance,
        cohort=summarise_cohort(fits),
        workflow=describe_workflow(fits),
        performance=performance,
        within_site_auroc=within_sites(fits),
        goals=check_goals(fits, fits.main.scored),
        sample_size=sample_size,
        **sections,
    )
    return as_stored(conclude(disclose(measured)))


def _announce(fits: Fits, analyses: Collection[str], subsets_requested: bool) -> None:
    if fits.bench.recipe is None:
        return
    study = fits.cohort.study
    refits = {
        "ladder": min(study.ladder.steps, len(fits.all_columns) - 1),
        "settings": len(study.settings),
        "resampling": len(sampler_specs(fits)) - 1,
        "subsets": count_combinations(fits, subsets_requested),
    }
    count = sum(refits.get(name, 0) for name in analyses) * len(fits.design.splits)
    try:
        seconds = count and count * fits.one(fits.spec()).seconds_per_fit / fits.workers.count
    except CannotFit:
        return
    if seconds >= LONG_RUN_SECONDS or count >= 5000:
        time = f"{seconds / 60:.0f} minutes" if seconds >= 90 else f"{seconds:.0f} seconds"
        fits.progress.say(f"About {count:,} fits to go, roughly {time}.")
