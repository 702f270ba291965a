"""Which rows train and which are scored."""

import datetime
from dataclasses import dataclass

import numpy as np

from reportgen.data.cohort import Cohort, Flags, Integers
from reportgen.engine.intervals import Sample
from reportgen.errors import InputError
from reportgen.results.workflow import DesignName

LATEST_SHARE = 0.3
MOST_SITES = 100
FEWEST_OF_A_CLASS = 5


@dataclass(frozen=True)
class Split:
    train: Integers
    test: Integers
    repeat: int = 0


@dataclass(frozen=True)
class Design:
    name: DesignName
    splits: tuple[Split, ...]
    scored: Integers  # the rows that are ever held out, ascending
    training: Integers  # the rows behind the model that the dossier is about
    sample: Sample
    split_date: datetime.date | None = None

    @property
    def repeats(self) -> int:
        return self.splits[-1].repeat + 1


def choose_design(cohort: Cohort, trains: bool) -> Design:
    """The strongest design that the study allows. `trains` is false for a finished model."""
    study, rows = cohort.study, np.arange(len(cohort.outcome))
    asked = study.validation.design
    if cohort.in_second_table.any() or not trains:
        if asked:
            raise InputError(
                f"validation.design = '{asked}' needs a recipe to train and a single table. "
                "Remove that key: the held-out table is scored as it is."
            )
        if cohort.in_second_table.any():
            second = cohort.in_second_table
            return _single_split("separate_table", cohort, rows[~second], rows[second])
        return _single_split("held_out", cohort, rows[:0], rows)
    if asked == "by_date" or (not asked and study.date):
        return _by_date(cohort)
    if asked == "by_site" or (not asked and study.site):
        return _by_site(cohort)
    return cross_validation(cohort, rows, study.validation.repeats or default_repeats(len(rows)))


def default_repeats(rows: int) -> int:
    """Repeats average out the luck of the split, which fades as the table grows."""
    return 5 if rows <= 2_000 else 2 if rows <= 5_000 else 1


def cross_validation(cohort: Cohort, rows: Integers, repeats: int) -> Design:
    folds, outcome = cohort.study.validation.folds, cohort.outcome[rows]
    cluster = cohort.cluster[rows]
    fewest = min(len(np.unique(cluster[outcome])), len(np.unique(cluster[~outcome])))
    if fewest < max(folds, FEWEST_OF_A_CLASS):
        remedy = f"Set validation.folds = {fewest}, or collect" if fewest >= 5 else "Collect"
        raise InputError(
            f"Too few events for {folds} folds: the rarer outcome occurs in only {fewest} "
            f"separate patient{'' if fewest == 1 else 's'}. {remedy} more cases."
        )
    random = np.random.default_rng(cohort.study.validation.seed)
    fold = np.array([assign_folds(outcome, cluster, folds, random) for _ in range(repeats)])
    splits = tuple(
        Split(rows[fold[repeat] != number], rows[fold[repeat] == number], repeat)
        for repeat in range(repeats)
        for number in range(folds)
    )
    return Design("cross_validation", splits, rows, rows, Sample(outcome, cluster, fold))


def assign_folds(
    outcome: Flags, cluster: Integers, folds: int, random: np.random.Generator
) -> Integers:
    """Deal whole patients round the folds, those with the most events first."""
    _, patient = np.unique(cluster, return_inverse=True)
    events, size = np.bincount(patient, outcome), np.bincount(patient)
    order = np.lexsort((random.random(len(size)), size, events == size, events))[::-1]
    fold = np.empty(len(size), np.intp)
    fold[order] = np.arange(len(size)) % folds
    return fold[patient]


def _by_site(cohort: Cohort) -> Design:
    if cohort.site is None:
        raise InputError('Validation by site needs the site\'s column. Add site = "COLUMN".')
    site, rows = np.nan_to_num(cohort.site.values, nan=-1), np.arange(len(cohort.outcome))
    sites = np.unique(site)
    if not 2 <= len(sites) <= MOST_SITES:
        raise InputError(
            f"Leaving one site out needs 2 to {MOST_SITES} sites, and "
            f"'{cohort.site.feature.name}' has {len(sites)}. "
            'Set validation.design = "cross_validation".'
        )
    splits = []
    for held_out in sites:
        test = rows[site == held_out]
        # A patient seen at two sites must not train the model that scores them.
        train = rows[~np.isin(cohort.cluster, cohort.cluster[test])]
        _need_both_outcomes(cohort, train, "the other sites, once one is left out,")
        splits.append(Split(train, test))
    return Design("by_site", tuple(splits), rows, rows, Sample(cohort.outcome, cohort.cluster))


def _by_date(cohort: Cohort) -> Design:
    if cohort.date is None:
        raise InputError('A split by date needs the date\'s column. Add date = "COLUMN".')
    days = cohort.date.astype("datetime64[D]")
    if undated := int(np.isnat(days).sum()):
        raise InputError(
            f"'{cohort.study.date}' is blank in {undated:,} of the rows, which fit neither side "
            "of a split by date. Fill in or remove those rows."
        )
    split_date = cohort.study.validation.split_date or _start_of_latest(days)
    later = days >= np.datetime64(split_date)
    # A patient on both sides is scored only, so that nothing is learnt from them.
    train = np.flatnonzero(~np.isin(cohort.cluster, cohort.cluster[later]))
    return _single_split("by_date", cohort, train, np.flatnonzero(later), split_date)


def _start_of_latest(days: np.ndarray) -> datetime.date:
    """The first of a month where that leaves enough before it, as it is no patient's own date."""
    day = np.sort(days)[int(len(days) * (1 - LATEST_SHARE))]
    month = day.astype("datetime64[M]").astype("datetime64[D]")
    return (month if (days < month).mean() >= 0.5 else day).item()


def _single_split(
    name: DesignName,
    cohort: Cohort,
    train: Integers,
    test: Integers,
    split_date: datetime.date | None = None,
) -> Design:
    when = f" {split_date} (set validation.split_date to move it)"
    if name != "held_out":
        which = f"the rows before{when}" if split_date else "the training rows"
        _need_both_outcomes(cohort, train, which)
    _need_both_outcomes(cohort, test, f"the rows from{when}" if split_date else "the held-out rows")
    sample = Sample(cohort.outcome[test], cohort.cluster[test])
    return Design(name, (Split(train, test),), test, train, sample, split_date)


def _need_both_outcomes(cohort: Cohort, rows: Integers, which: str) -> None:
    events = int(cohort.outcome[rows].sum())
    if min(events, len(rows) - events) < FEWEST_OF_A_CLASS:
        raise InputError(
            f"Too few events: {which} hold {events:,} with the outcome and "
            f"{len(rows) - events:,} without. At least {FEWEST_OF_A_CLASS} of each are needed: "
            "collect more cases or choose another design."
        )
