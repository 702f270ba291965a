"""Both editions, as HTML and as PDF."""

from collections.abc import Collection
from dataclasses import dataclass

from reportgen.render.charts.catalogue import dossier_charts
from reportgen.render.charts.svg import draw
from reportgen.render.page import embed_fonts, fill_page
from reportgen.render.pdf import PdfUnavailable, load_weasyprint, make_pdf
from reportgen.render.wording import Wording
from reportgen.results.file import dump_results

EDITIONS = ("technical", "clinician")


@dataclass(frozen=True)
class Rendered:
    files: dict[str, bytes]
    notice: str | None = None  # why there is no PDF, and the remedy


def render_editions(wording: Wording, formats: Collection[str]) -> Rendered:
    results, notice = wording.results, None
    drawings = draw(dossier_charts(wording))

    def pages(for_print: bool) -> dict[str, str]:
        return {
            edition: fill_page(wording.environment, f"{edition}/report.html", drawings, for_print)
            for edition in EDITIONS
        }

    files = {}
    if "pdf" in formats:
        try:
            load_weasyprint()
            for edition, page in pages(for_print=True).items():
                attached = {"results.json": dump_results(results)} if edition == "technical" else {}
                files[f"{edition}.pdf"] = make_pdf(page, results.provenance.created, attached)
        except PdfUnavailable as reason:
            notice = str(reason)
    if "html" in formats or notice:
        files |= embed_fonts({f"{edition}.html": p for edition, p in pages(False).items()})
    return Rendered(files, notice)
