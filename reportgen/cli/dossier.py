"""The commands that make a dossier: demo, init, build and render."""

from pathlib import Path
from typing import Any

import click

from reportgen.cli.progress_bar import ProgressBar
from reportgen.errors import InputError

PATH = click.Path(path_type=Path)
OUT = click.option(
    "--out", type=PATH, default="dossier", show_default=True, metavar="DIR", help="Where to write."
)
FORMATS = click.option(
    "--formats", default="html,pdf,json", show_default=True, help="What to write."
)
TEMPLATES = click.option(
    "--templates",
    type=PATH,
    metavar="DIR",
    help="A folder of templates that override the built-in ones.",
)
POSITIVE = click.option(
    "--positive",
    multiple=True,
    metavar="LABEL",
    help="A label that counts as the outcome. Repeatable.",
)
SHEET = click.option("--sheet", metavar="NAME", help="The sheet of a workbook.")
TRUST_PICKLE = click.option(
    "--trust-pickle", is_flag=True, help="Load a joblib or pickle model, which can run any code."
)


@click.command()
@OUT
@FORMATS
def demo(out: Path, formats: str) -> None:
    """Build a dossier on a diabetes cohort that needs no download."""
    from reportgen.api.demo import DEMO_STUDY, demo_table

    _build_and_save(out, formats, data=demo_table(), study=DEMO_STUDY)


@click.command()
@click.argument("data", type=PATH)
@click.option("--outcome", required=True, metavar="COLUMN", help="The column to predict.")
@POSITIVE
@SHEET
@click.option(
    "--out",
    type=PATH,
    default="study.toml",
    show_default=True,
    metavar="FILE",
    help="Where to write.",
)
def init(data: Path, outcome: str, positive: tuple[str, ...], sheet: str | None, out: Path) -> None:
    """Write a commented study for a table, to review and fill in."""
    from reportgen.api.starter import write_starter_study

    out = out / "study.toml" if out.is_dir() else out
    write_starter_study(data, outcome, positive, sheet, out)
    click.echo(f"Wrote {out}. Review it, then run: reportgen build {out}")


@click.command()
@click.argument("source", type=PATH, metavar="DATA_OR_STUDY")
@click.option("--outcome", metavar="COLUMN", help="The column to predict.")
@POSITIVE
@click.option(
    "--model",
    metavar="KIND_OR_FILE",
    help="tree (the default), forest, boosting, logistic, or a file.",
)
@click.option(
    "--risk-column", metavar="COLUMN", help="Validate this column of risks, with no model."
)
@click.option(
    "--threshold", type=float, metavar="RISK", help="Flag patients from this risk, such as 0.1."
)
@click.option("--data", type=PATH, metavar="FILE", help="The table, in place of the study's.")
@click.option(
    "--training-data",
    type=PATH,
    metavar="FILE",
    help="What the model was trained on; DATA is held out.",
)
@click.option(
    "--validation-data", type=PATH, metavar="FILE", help="A table to test on; DATA trains."
)
@SHEET
@OUT
@FORMATS
@click.option("--only", metavar="ANALYSIS,...", help="Run only these, such as ranking,ladder.")
@click.option("--jobs", type=int, metavar="N", help="Worker processes.  [default: every core]")
@TRUST_PICKLE
@click.option(
    "--save-models", type=PATH, metavar="DIR", help="Also write the fitted models, as skops."
)
@click.option(
    "--scheduler", metavar="ADDRESS", help="Fit on a Dask cluster. This sends patient rows to it."
)
@TEMPLATES
def build(source: Path, data: Path | None, positive: tuple[str, ...], **options: Any) -> None:
    """Validate a model on a table, or as a study file says, and write the dossier."""
    is_study = source.suffix.lower() == ".toml"
    if data and not is_study:
        raise InputError("--data replaces a study's table. Give a study, or drop --data.")
    given = {"study": source, "data": data} if is_study else {"data": source}
    _build_and_save(positive=positive or None, **given, **options)


@click.command()
@click.argument("results", type=PATH, metavar="RESULTS.json")
@click.option("--out", type=PATH, metavar="DIR", help="Where to write.  [default: beside RESULTS]")
@FORMATS
@TEMPLATES
def render(results: Path, out: Path | None, formats: str, templates: Path | None) -> None:
    """Write the reports again from saved results, without the data."""
    from reportgen.api.dossier import load

    dossier = load(results)
    beside = results if results.is_dir() else results.parent
    _report(dossier, dossier.save(out or beside, formats, templates))


def _build_and_save(
    out: Path,
    formats: str,
    templates: Path | None = None,
    save_models: Path | None = None,
    **options: Any,
) -> None:
    from reportgen.api import dossier as files

    chosen = files.choose(formats, files.FORMATS, "format")
    files.check_destination(out, chosen)
    if save_models:
        if save_models.resolve() == out.resolve():
            raise InputError("A model can hold patient data. Give --save-models another folder.")
        files.check_model_destination(save_models)

    with files.about_to_save(chosen), ProgressBar() as bar:
        from reportgen.api.build import build

        dossier = build(**options, keep_models=bool(save_models), progress=bar)
        bar.begin("reports")
        written = dossier.save(out, formats, templates)
        written += dossier.save_models(save_models) if save_models else []
        bar.finish()
    _report(dossier, written)


def _report(dossier: Any, written: list[Path]) -> None:
    click.echo(f"{dossier.summary}\n\n" + "\n".join(f"  {path}" for path in written))
    if dossier.notice:
        click.echo(f"\n{dossier.notice}", err=True)
