"""The command line. Heavy imports wait inside the commands, so that `--help` is instant."""

import atexit
import gc
from typing import Any

import click

from reportgen.cli.dossier import build, demo, init, render
from reportgen.cli.explain import explain
from reportgen.cli.release import check, send, verify
from reportgen.errors import InputError


class BadInput(click.ClickException):
    exit_code = 2


class Commands(click.Group):
    def invoke(self, context: click.Context) -> Any:
        try:
            return super().invoke(context)
        except InputError as error:
            raise BadInput(str(error)) from error
        except MemoryError as error:
            raise BadInput("Out of memory. Try --jobs 1, fewer columns or fewer rows.") from error
        except KeyboardInterrupt:
            click.echo("\nInterrupted. No file was left half written.", err=True)
            context.exit(130)


@click.group(
    cls=Commands,
    commands=[demo, init, build, render, explain, check, verify, send],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="reportgen")
def main() -> None:
    """Turn a clinical table and a classifier into a validation dossier.

    Exit status: 0 done, 1 a check or verification failed, 2 bad input.
    """
    # Imports and page layout make millions of objects that live to the end. Looking through them
    # for garbage, then and at exit, would take a sixth of a small run.
    gc.set_threshold(1_000_000, 20, 100)
    atexit.register(gc.freeze)
