"""Shows a build's progress on a terminal, and only its messages elsewhere."""

import sys
from contextlib import ExitStack
from typing import Any, Self

import click

from reportgen.progress import Progress

STEPS = 100


class ProgressBar(Progress, ExitStack):
    def __enter__(self) -> Self:
        self._bar: Any = None
        self._stage, self._within = -1, 0.0
        return self

    def plan(self, stages: int) -> None:
        bar: Any = click.progressbar(
            length=stages * STEPS,
            file=sys.stderr,
            hidden=not sys.stderr.isatty(),
            show_eta=False,
            item_show_func=lambda stage: stage,
        )
        self._bar = self.enter_context(bar)

    def begin(self, stage: str) -> None:
        self._stage, self._within = self._stage + 1, 0.0
        self._bar.update(self._stage * STEPS - self._bar.pos, stage.replace("_", " "))
        self._bar.render_progress()

    def advance(self, share: float) -> None:
        # How many batches a stage will run is not known, so each covers part of what is left.
        self._within += (1 - self._within) * share / 2
        self._bar.update(int((self._stage + self._within) * STEPS) - self._bar.pos)

    def finish(self) -> None:
        self.begin("done")

    def say(self, message: str) -> None:
        click.echo(f"\r\033[K{message}" if sys.stderr.isatty() else message, err=True)
