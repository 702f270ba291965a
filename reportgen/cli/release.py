"""The commands that release a dossier: check, verify and send."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from reportgen.cli.dossier import PATH, TEMPLATES

if TYPE_CHECKING:
    from reportgen.api.release import Outcome


@click.command()
@click.argument("results", type=PATH, metavar="RESULTS.json")
@click.option("--against", type=PATH, metavar="OLD.json", help="The previous release's results.")
@click.option("--junit", type=PATH, metavar="FILE", help="Write the checks as JUnit XML.")
@click.option("--markdown", type=PATH, metavar="FILE", help="Write a summary in Markdown.")
@click.option("--html", type=PATH, metavar="FILE", help="Write what changed as a page.")
@click.option("--pdf", type=PATH, metavar="FILE", help="Write what changed as a PDF.")
@TEMPLATES
def check(
    results: Path, against: Path | None, templates: Path | None, **outputs: Path | None
) -> None:
    """Say whether a dossier is fit to release, and why.

    It passes if the verdict is that the goals were met, no finding fails, and --only left out no
    check. With --against, no measure may be worse by more than the study's tolerance.
    """
    from reportgen.api import release

    named = {kind: path for kind, path in outputs.items() if path}
    _finish(release.check(results, against, named, templates))


@click.command()
@click.argument("folder", type=PATH, metavar="DIR")
@click.option("--model", type=PATH, metavar="FILE", help="Confirm that it is about this model.")
@click.option(
    "--data", type=PATH, multiple=True, metavar="FILE", help="Confirm this table. Repeatable."
)
def verify(folder: Path, model: Path | None, data: tuple[Path, ...]) -> None:
    """Name any file of a dossier that is changed or missing."""
    from reportgen.api import release

    _finish(release.verify(folder, model, data))


@click.command(options_metavar="")
@click.argument("folder", type=PATH, metavar="DIR")
@click.argument("more", nargs=-1, metavar="--to ADDRESS... [OPTIONS]")
@click.option("--to", multiple=True, metavar="ADDRESS...", help="The recipients.")
@click.option(
    "--edition",
    type=click.Choice(["clinician", "technical"], case_sensitive=False),
    default="clinician",
    show_default=True,
    help="Which PDF to attach.",
)
@click.option(
    "--from", "sender", metavar="ADDRESS", help="The sender.  [default: $REPORTGEN_SMTP_FROM]"
)
@click.option(
    "--draft", type=PATH, metavar="FILE.eml", help="Write it for your mail client; send nothing."
)
@TEMPLATES
def send(folder: Path, more: tuple[str, ...], to: tuple[str, ...], **options: Any) -> None:
    """Verify a dossier, then email one edition's PDF with a summary.

    The mail server comes from REPORTGEN_SMTP_HOST, _PORT, _USER, _PASSWORD and _CA_FILE.
    """
    from reportgen.api import release

    if more and not to:
        raise click.UsageError("Put --to before the recipients.")
    _finish(release.send(folder, (*to, *more), **options))


def _finish(outcome: "Outcome") -> None:
    click.echo(outcome.text, nl=False)
    click.get_current_context().exit(0 if outcome.passed else 1)
