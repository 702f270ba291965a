"""Refits the model with the tests that each care setting has."""

from collections.abc import Iterable

from reportgen.data.cohort import Cohort
from reportgen.engine.fits import Fits
from reportgen.engine.goals import check_goals
from reportgen.engine.samplers import CannotFit
from reportgen.results.settings import SettingFit, Settings
from reportgen.study import Study


def columns_of(cohort: Cohort, groups: Iterable[str]) -> tuple[int, ...]:
    return cohort.positions(tuple(f for name in groups for f in cohort.study.groups[name].features))


def cost_of(study: Study, groups: Iterable[str]) -> float | None:
    """None if the study gives no costs. Otherwise a group without one is free."""
    if all(group.cost is None for group in study.groups.values()):
        return None
    return sum(study.groups[name].cost or 0 for name in groups)


def refit_settings(fits: Fits) -> Settings:
    cohort, study = fits.cohort, fits.cohort.study
    if not study.settings:
        raise CannotFit("The study names no care settings.")
    groups = [study.groups_of(setting) for setting in study.settings]
    specs = [fits.spec(columns_of(cohort, own)) for own in groups]
    full, *refits = fits.each([fits.spec(), *specs])
    return Settings(
        settings=tuple(
            SettingFit(
                name=setting.name,
                groups=own,
                features=tuple(cohort.features[column].name for column in refit.columns),
                cost=cost_of(study, own),
                performance=refit.scored.performance,
                auroc_change=refit.scored.gain_over(full.scored),
                goals=check_goals(fits, refit.scored),
                ranking=refit.importance.brief(cohort),
            )
            for setting, own, refit in zip(study.settings, groups, refits, strict=True)
        )
    )
