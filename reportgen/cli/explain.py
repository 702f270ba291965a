"""The command that explains real patients' predictions."""

from pathlib import Path

import click

from reportgen.cli.dossier import PATH, TRUST_PICKLE

MOST_LISTED = 10


@click.command()
@click.argument("study", type=PATH, metavar="STUDY.toml")
@click.option(
    "--patients", type=PATH, required=True, metavar="FILE", help="A table with a row for each."
)
@click.option(
    "--out",
    type=PATH,
    default="patient-sheets",
    show_default=True,
    metavar="DIR",
    help="Where to write. Not a dossier's folder.",
)
@click.option("--data", type=PATH, metavar="FILE", help="The table, in place of the study's.")
@click.option("--formats", default="html,pdf", show_default=True, help="What to write.")
@TRUST_PICKLE
def explain(
    study: Path, patients: Path, out: Path, data: Path | None, formats: str, trust_pickle: bool
) -> None:
    """Write a one-page sheet for each patient. The sheets hold patient data."""
    from reportgen.api import explain as api
    from reportgen.api.dossier import choose
    from reportgen.render.numbers import counted

    choose(formats, api.SHEET_FORMATS, "format")
    api.check_sheet_destination(out)
    sheets = api.explain(study, patients, data=data, trust_pickle=trust_pickle)
    written = sheets.save(out, formats)
    click.echo(
        f"Explained {counted(len(sheets.results.sheets), 'patient')} with the model "
        f"{sheets.results.model.fingerprint[:12]}. The sheets hold patient data, and are "
        "numbered in the table's order.\n"
    )
    click.echo("\n".join(f"  {path}" for path in written[:MOST_LISTED]))
    if len(written) > MOST_LISTED:
        click.echo(f"  and {len(written) - MOST_LISTED:,} more")
    if sheets.notice:
        click.echo(f"\n{sheets.notice}", err=True)
