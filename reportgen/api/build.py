"""From a table to a dossier."""

from collections.abc import Iterable, Sequence
from typing import Any

from reportgen.api.dossier import Dossier, choose
from reportgen.api.request import StudyLike, Table, make_request
from reportgen.engine.run import analyse, needs_ranking
from reportgen.engine.session import open_fits
from reportgen.progress import Progress
from reportgen.results.dossier import Results
from reportgen.study.section import Label


def build(
    data: Table | None = None,
    outcome: str | None = None,
    model: Any = None,
    *,
    study: StudyLike | None = None,
    positive: Label | Sequence[Label] | None = None,
    risk_column: str | None = None,
    training_data: Table | None = None,
    validation_data: Table | None = None,
    sheet: str | None = None,
    threshold: float | None = None,
    only: str | Iterable[str] | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    trust_pickle: bool = False,
    keep_models: bool = False,
    progress: Progress | None = None,
) -> Dossier:
    """Validate a model on a table. Arguments override the study.

    `model` is "tree", "forest", "boosting" or "logistic", an estimator, or a model's file. An
    unfitted one is cross-validated; a fitted one is scored untouched, with `data` as held out.
    Raises `InputError`, with the cause and the remedy, for anything that the caller can correct.
    """
    sections = None if only is None else choose(only, Results.model_fields, "analysis")
    request = make_request(
        data,
        outcome,
        model,
        study=study,
        positive=positive,
        risk_column=risk_column,
        training_data=training_data,
        validation_data=validation_data,
        sheet=sheet,
        threshold=threshold,
        jobs=jobs,
        scheduler=scheduler,
        trust_pickle=trust_pickle,
        progress=progress or Progress(),
    )
    with open_fits(request, needs_ranking(sections)) as fits:
        results = analyse(fits, sections)
        if not keep_models:
            return Dossier(results)
        from reportgen.engine.export import export_models

        return Dossier(results, export_models(fits, results.workflow.model.fingerprint))
