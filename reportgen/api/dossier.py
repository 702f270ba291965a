"""A finished dossier: its results, tables, charts and files."""

import re
from collections.abc import Collection, Iterable
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jinja2 import TemplateError

from reportgen.errors import InputError, did_you_mean
from reportgen.release.folder import CHECKSUMS, check_folder, own_files, write_folder
from reportgen.render.model_card import model_card
from reportgen.render.wording import Wording
from reportgen.results.dossier import Results
from reportgen.results.file import dump_results, load_results

if TYPE_CHECKING:
    from collections.abc import Iterator

    import pandas as pd

RESULTS, CARD = "results.json", "model-card.md"
FORMAT_FILES = {
    "html": ("clinician.html", "technical.html"),
    "pdf": ("clinician.pdf", "technical.pdf"),
    "json": (RESULTS,),
}
FORMATS, EDITION_FORMATS = tuple(FORMAT_FILES), {"html", "pdf"}
DOSSIER_FILES = {CARD, *(name for names in FORMAT_FILES.values() for name in names)}
MODEL_FILE = re.compile(r"(main|setting-\d+[-\w]*)\.(skops|json)")


class Dossier:
    """Holds aggregates only, unless it was built with `keep_models=True`."""

    def __init__(self, results: Results, models: dict[str, bytes] | None = None) -> None:
        self.results, self._models = results, models
        self.notice: str | None = None  # after `save`: why there is no PDF, and the remedy

    @cached_property
    def _wording(self) -> Wording:
        return Wording(self.results)

    @property
    def id(self) -> str:
        """The short id that every page carries."""
        return self._wording.id

    @property
    def summary(self) -> str:
        """The verdict and the headline figures, as plain text."""
        return self._wording.render("summary.txt").strip()

    @cached_property
    def tables(self) -> "dict[str, pd.DataFrame]":
        from reportgen.api.tables import result_tables

        return result_tables(self.results)

    @cached_property
    def charts(self) -> dict[str, Any]:
        """Altair charts by name."""
        from reportgen.render.charts.catalogue import dossier_charts
        from reportgen.render.charts.svg import themed

        return {name: themed(chart) for name, chart in dossier_charts(self._wording).items()}

    def save(
        self,
        out: str | Path = "dossier",
        formats: str | Iterable[str] = FORMATS,
        templates: str | Path | None = None,
    ) -> list[Path]:
        """Write the files, in place of an earlier dossier's. Returns their paths."""
        out, formats = Path(out), choose(formats, FORMATS, "format")
        earlier = check_destination(out, set(formats) - {"json"})
        with template_faults(templates):
            wording = Wording(self.results, Path(templates)) if templates else self._wording
            files = {CARD: model_card(wording).encode()} | self._editions(wording, formats)
        # Other formats of this same dossier stay. Those of an older one would contradict it.
        is_same = CARD in earlier and self.id.encode() in (out / CARD).read_bytes()
        keep = earlier - {CHECKSUMS} if is_same else set()
        if _holds(out / RESULTS, self.results):
            keep.add(RESULTS)
        elif "json" in formats:
            files[RESULTS] = dump_results(self.results)
        return write_folder(out, files, earlier, keep - set(files))

    def save_models(self, out: str | Path) -> list[Path]:
        """Write the main model and each setting's. A model can hold patient data."""
        if self._models is None:
            raise InputError("This dossier holds no models. Build it with keep_models=True.")
        return write_folder(Path(out), self._models, check_model_destination(Path(out)))

    def _editions(self, wording: Wording, formats: Collection[str]) -> dict[str, bytes]:
        if EDITION_FORMATS.isdisjoint(formats):
            return {}
        from reportgen.render.editions import render_editions

        rendered = render_editions(wording, formats)
        self.notice = rendered.notice
        return rendered.files

    def __repr__(self) -> str:
        return self.summary

    def _repr_html_(self) -> str:
        return self._wording.render("notebook.html")


def load(path: str | Path) -> Dossier:
    """Open a results.json, or the folder that holds one."""
    path = Path(path)
    return Dossier(load_results(path / RESULTS if path.is_dir() else path))


def about_to_save(formats: Collection[str]) -> AbstractContextManager[None]:
    """Around a build and its one `save`, this makes the save a second quicker."""
    if EDITION_FORMATS.isdisjoint(formats):
        return nullcontext()
    from reportgen.render.editions import helper_ready

    return helper_ready(formats)


def choose(typed: str | Iterable[str], known: Collection[str], kind: str) -> tuple[str, ...]:
    """Names from a list, or from text with commas."""
    parts = typed.split(",") if isinstance(typed, str) else typed
    names = tuple(name for part in parts if (name := part.strip().lower().replace("-", "_")))
    for name in names or ("",):
        if name not in known:
            raise InputError(f"There is no {kind} '{name}'.{did_you_mean(name, known)}")
    return names


def check_destination(out: Path, formats: Iterable[str]) -> set[str]:
    """The earlier dossier's files. Raises if the folder cannot take a new one."""
    earlier = own_files(out, lambda listed: CARD in listed and set(listed) <= DOSSIER_FILES)
    check_folder(out, [CARD, *(name for kind in formats for name in FORMAT_FILES[kind])], earlier)
    return earlier


def check_model_destination(out: Path) -> set[str]:
    if (out / CARD).exists():
        raise InputError(f"{out} holds a dossier, which is meant for email. Save models elsewhere.")
    earlier = own_files(
        out, lambda listed: "main.json" in listed and all(map(MODEL_FILE.fullmatch, listed))
    )
    check_folder(out, ["main.skops", "main.json"], earlier)
    return earlier


def _holds(path: Path, results: Results) -> bool:
    try:
        return dump_results(load_results(path)) == dump_results(results)
    except InputError:
        return False


@contextmanager
def template_faults(folder: str | Path | None) -> "Iterator[None]":
    try:
        yield
    except (TemplateError, TypeError, ValueError, ArithmeticError) as error:
        if folder is None or isinstance(error, InputError):
            raise
        where = f" in {error.name}, line {error.lineno}" if hasattr(error, "lineno") else ""  # type: ignore[union-attr]
        raise InputError(f"A template from {folder} failed{where}: {error}. Correct it.") from error
