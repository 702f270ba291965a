"""One page for each real patient, as HTML and as PDF."""

from collections.abc import Collection
from contextlib import closing
from pathlib import Path

from altair.utils.schemapi import debug_mode

from reportgen.processes import Pool
from reportgen.render.charts.svg import draw
from reportgen.render.charts.waterfall import waterfall
from reportgen.render.editions import Rendered, may_fork
from reportgen.render.labels import Labels
from reportgen.render.page import embed_fonts, fill_page
from reportgen.render.pdf import PdfUnavailable, make_pdf, prepare_pdf
from reportgen.render.wording import base_environment
from reportgen.results.sheets import Sheets

# A process takes about as long to start as this many sheets take to lay out.
SHEETS_PER_PROCESS = 8


def sheet_names(count: int) -> list[str]:
    """By position in the table, so that no file's name identifies a patient."""
    return [f"patient-{number:0{max(len(str(count)), 3)}}" for number in range(1, count + 1)]


def render_sheets(
    sheets: Sheets, formats: Collection[str], processes: int, overrides: Path | None = None
) -> Rendered:
    count = len(sheets.sheets)
    processes = min(processes, count // SHEETS_PER_PROCESS)
    if processes < 2:
        return _render(sheets, range(count), formats, overrides)
    with closing(Pool(processes, may_fork())) as pool:
        shares = (range(first, count, processes) for first in range(processes))
        pending = [pool.submit(_render, sheets, share, formats, overrides) for share in shares]
        parts = [task.result() for task in pending]
    return Rendered({n: data for part in parts for n, data in part.files.items()}, parts[0].notice)


def _render(
    sheets: Sheets, numbers: range, formats: Collection[str], overrides: Path | None
) -> Rendered:
    environment, study = base_environment(overrides), sheets.study
    labels = Labels(sheets)
    environment.filters |= {"label": labels.label, "phrase": labels.phrase}
    environment.globals |= {
        "r": sheets,
        "study": study,
        "about": study.about,
        "branding": study.branding,
        "logo": sheets.provenance.logo,
        "predictors": labels.predictors,
    }
    words, names = (
        environment.get_template("patient/words.html").module,
        sheet_names(len(sheets.sheets)),
    )
    notice = _why_no_pdf() if "pdf" in formats else None
    pages, pdfs = {}, {}
    for number in numbers:
        sheet, name = sheets.sheets[number], names[number]
        with debug_mode(False):
            drawings = draw({"waterfall": waterfall(sheet.prediction, words, 260, 340)})
        if "html" in formats or notice:
            page = fill_page(environment, "patient/sheet.html", drawings, False, sheet=sheet)
            pages[f"{name}.html"] = page
        if "pdf" in formats and not notice:
            page = fill_page(environment, "patient/sheet.html", drawings, True, sheet=sheet)
            pdfs[f"{name}.pdf"] = make_pdf(page, sheets.provenance.created)
    return Rendered(embed_fonts(pages) | pdfs, notice)


def _why_no_pdf() -> str | None:
    try:
        prepare_pdf()
    except PdfUnavailable as reason:
        return str(reason)
    return None
