"""Both editions, as HTML and as PDF.

The technical PDF takes as long as all the rest together. So this process lays it out, while a
second one draws the charts, which arrive as the layout needs them, and then makes the other files.
"""

import re
import sys
from collections.abc import Callable, Collection, Iterator
from contextlib import closing, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from reportgen.processes import Pool
from reportgen.render.drawing import Drawing
from reportgen.render.fonts import font_faces
from reportgen.render.page import embed_fonts, fill_page
from reportgen.render.pdf import PdfUnavailable, make_pdf, prepare_pdf
from reportgen.render.wording import Wording
from reportgen.results.dossier import Results
from reportgen.results.file import dump_results

EDITIONS = ("technical", "clinician")
CLINICIAN_PAGES = 6


@dataclass(frozen=True)
class Rendered:
    files: dict[str, bytes]
    notice: str | None = None  # why there is no PDF, and the remedy


class Studio:
    """Draws each chart once, for whichever documents it is then asked for."""

    def __init__(self, wording: Wording) -> None:
        self._wording, self._drawn = wording, dict[str, Drawing]()

    @cached_property
    def _charts(self) -> dict[str, Any]:
        from reportgen.render.charts.catalogue import dossier_charts

        return dossier_charts(self._wording)

    def draw(self, name: str) -> Drawing:
        from reportgen.render.charts.svg import draw

        if name not in self._charts:
            raise ValueError(f"this dossier has no chart '{name}'")
        if name not in self._drawn:
            self._drawn |= draw({name: self._charts[name]})
        return self._drawn[name]

    def html(self) -> dict[str, bytes]:
        drawings, environment = {n: self.draw(n) for n in self._charts}, self._wording.environment
        return embed_fonts(
            {
                f"{e}.html": fill_page(environment, f"{e}/report.html", drawings, False)
                for e in EDITIONS
            }
        )

    def clinician_pdf(self) -> bytes:
        return Printable(self._wording, "clinician").pdf(self.draw)


class Printable:
    """An edition's page for print, which names its charts so that they can be drawn meanwhile."""

    def __init__(self, wording: Wording, edition: str) -> None:
        self._wording, self._edition = wording, edition
        self._page = fill_page(wording.environment, f"{edition}/report.html", {}, True)
        self.charts = list(dict.fromkeys(re.findall(r'<img src="chart:(\w+)"', self._page)))

    def pdf(self, draw: Callable[[str], Drawing]) -> bytes:
        results, is_technical = self._wording.results, self._edition == "technical"
        return make_pdf(
            self._page,
            results.provenance.created,
            {"results.json": dump_results(results)} if is_technical else {},
            {name: partial(draw, name) for name in self.charts},
            f"{self._edition} dossier {self._wording.id}",
            None if is_technical else _keeps_to_its_pages,
        )


def _keeps_to_its_pages(pages: list[Any]) -> bool:
    """Page 1 stands alone, and the whole is six pages at most."""
    return len(pages) <= CLINICIAN_PAGES and all("detail" in page.anchors for page in pages[1:2])


_studio: list[Studio] = []
_helper: ContextVar[Pool | None] = ContextVar("helper", default=None)


def _warm_up(for_pdf: bool) -> None:
    from reportgen.render.charts import catalogue, svg  # noqa: F401

    svg.prepare_charts()
    font_faces()
    with suppress(PdfUnavailable):
        if for_pdf:
            prepare_pdf()


def _open_studio(results: Results, overrides: Path | None) -> None:
    _studio[:] = [Studio(Wording(results, overrides))]


def _in_studio(method: Callable[..., Any], *arguments: Any) -> Any:
    return method(_studio[0], *arguments)


def may_fork() -> bool:
    """Once used, both libraries have threads, and hang in a forked child."""
    return not {"vl_convert", "weasyprint"} & set(sys.modules)


@contextmanager
def helper_ready(formats: Collection[str]) -> Iterator[None]:
    """Starts the second process early, so that it loads its libraries on an idle core."""
    with closing(Pool(1, may_fork())) as helper:
        helper.submit(_warm_up, "pdf" in formats)
        token = _helper.set(helper)
        try:
            yield
        finally:
            _helper.reset(token)


def render_editions(wording: Wording, formats: Collection[str]) -> Rendered:
    ready = _helper.get()
    if not ready and "pdf" not in formats:
        return Rendered(Studio(wording).html())
    with closing(ready or Pool(1, may_fork())) as helper:
        helper.submit(_open_studio, wording.results, wording.overrides)
        if "pdf" not in formats:
            return Rendered(helper.submit(_in_studio, Studio.html).result())
        page = Printable(wording, "technical")
        drawings = {name: helper.submit(_in_studio, Studio.draw, name) for name in page.charts}
        try:
            prepare_pdf()
        except PdfUnavailable as reason:
            return Rendered(helper.submit(_in_studio, Studio.html).result(), str(reason))
        clinician = helper.submit(_in_studio, Studio.clinician_pdf)
        html = helper.submit(_in_studio, Studio.html) if "html" in formats else None
        technical = page.pdf(lambda name: drawings[name].result())
        pdfs = {"technical.pdf": technical, "clinician.pdf": clinician.result()}
        return Rendered(pdfs | (html.result() if html else {}))
