"""Both editions, as HTML and as PDF.

The technical PDF takes as long as all the rest together. So this process lays it out, while a
second one draws the charts, which arrive as the layout needs them, and then makes the other files.
"""

import sys
from collections.abc import Callable, Collection, Mapping
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from reportgen.processes import Pool
from reportgen.render.drawing import Drawing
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

    def chart_names(self) -> list[str]:
        return list(self._charts)

    def draw(self, name: str) -> Drawing:
        from reportgen.render.charts.svg import draw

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
        return _pdf(self._wording, "clinician", self._charts, self.draw)


def _pdf(
    wording: Wording, edition: str, charts: Mapping[str, Any], draw: Callable[[str], Drawing]
) -> bytes:
    # A chart that is None is only referred to by the page, and is asked for during layout.
    page = fill_page(wording.environment, f"{edition}/report.html", dict.fromkeys(charts), True)
    attached = {"results.json": dump_results(wording.results)} if edition == "technical" else {}
    late = {name: lambda name=name: draw(name) for name in charts}
    identifier = f"{edition} dossier {wording.id}"
    fits = _keeps_to_its_pages if edition == "clinician" else None
    return make_pdf(page, wording.results.provenance.created, attached, late, identifier, fits)


def _keeps_to_its_pages(pages: list[Any]) -> bool:
    """Page 1 stands alone, and the whole is six pages at most."""
    return len(pages) <= CLINICIAN_PAGES and all("detail" in page.anchors for page in pages[1:2])


_studio: list[Studio] = []


def _open_studio(results: Results, overrides: Path | None) -> None:
    _studio.append(Studio(Wording(results, overrides)))


def _in_studio(method: Callable[..., Any], *arguments: Any) -> Any:
    return method(_studio[0], *arguments)


def may_fork() -> bool:
    """Once used, both libraries have threads, and hang in a forked child."""
    return not {"vl_convert", "weasyprint"} & set(sys.modules)


def render_editions(wording: Wording, formats: Collection[str]) -> Rendered:
    if "pdf" not in formats:
        return Rendered(Studio(wording).html())
    with closing(Pool(1, may_fork(), _open_studio, wording.results, wording.overrides)) as helper:
        names = helper.submit(_in_studio, Studio.chart_names)
        try:
            prepare_pdf()
        except PdfUnavailable as reason:
            return Rendered(helper.submit(_in_studio, Studio.html).result(), str(reason))
        drawings = {name: helper.submit(_in_studio, Studio.draw, name) for name in names.result()}
        clinician = helper.submit(_in_studio, Studio.clinician_pdf)
        html = helper.submit(_in_studio, Studio.html) if "html" in formats else None
        technical = _pdf(wording, "technical", drawings, lambda name: drawings[name].result())
        pdfs = {"technical.pdf": technical, "clinician.pdf": clinician.result()}
        return Rendered(pdfs | (html.result() if html else {}))
