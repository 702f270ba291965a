"""HTML to a tagged, archival PDF, without touching the network or the user's files."""

import contextlib
import datetime
import io
import sys
from collections.abc import Callable, Mapping
from functools import cache, cached_property
from typing import Any
from xml.etree import ElementTree

from reportgen.render.drawing import Drawing
from reportgen.render.fonts import FACES, FAMILY

PANGO_COMMANDS = {
    "darwin": "brew install pango",
    "win32": "pacman -S mingw-w64-x86_64-pango  (in MSYS2)",
}
TIGHTER = ("", "9.7pt", "9pt", "8.5pt")
DEBIAN_PANGO = "sudo apt-get install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0"


class PdfUnavailable(Exception):
    """Pango is missing. The message gives the command that installs it."""


@cache
def load_weasyprint() -> Any:
    try:
        # Without Pango the import prints its own advice before it raises.
        with contextlib.redirect_stdout(io.StringIO()):
            import weasyprint
    except OSError as error:
        command = PANGO_COMMANDS.get(sys.platform, DEBIAN_PANGO)
        raise PdfUnavailable(
            f"No PDF was made, as Pango is missing. To get it: {command}"
        ) from error
    return weasyprint


@cache
def _fonts() -> tuple[Any, Any]:
    weasyprint = load_weasyprint()
    configuration = weasyprint.text.fonts.FontConfiguration()
    faces = "".join(
        f'@font-face{{font-family:"{FAMILY}";font-weight:{weight};src:url("{path.as_uri()}")}}'
        for weight, path in FACES.items()
    )
    return configuration, weasyprint.CSS(string=faces, font_config=configuration)


class _LateChart:
    """Stands in WeasyPrint's cache of images for a chart that may still be being drawn."""

    def __init__(self, wait_for: Callable[[], Drawing]) -> None:
        self._wait_for = wait_for

    @cached_property
    def _image(self) -> Any:
        weasyprint, tree = load_weasyprint(), ElementTree.fromstring(self._wait_for().svg("", True))
        context = weasyprint.layout.LayoutContext(None, lambda: None, _fonts()[0], None, None)
        return weasyprint.images.SVGImage(tree, None, None, context)

    def get_intrinsic_size(self, *arguments: Any) -> Any:
        return self._image.get_intrinsic_size(*arguments)

    def draw(self, *arguments: Any) -> None:
        self._image.draw(*arguments)


def prepare_pdf() -> None:
    """Does now what the first PDF would have to wait for."""
    _fonts()


def make_pdf(
    html: str,
    created: datetime.datetime,
    attachments: Mapping[str, bytes] | None = None,
    charts: Mapping[str, Callable[..., Drawing]] | None = None,
    identifier: str | None = None,
    fits: Callable[[list[Any]], bool] | None = None,
) -> bytes:
    """`charts` are those that the page refers to as images at `chart:NAME`.

    The identifier stands in plain in the file, where `verify` and `send` look for it.
    The type is set smaller until the pages pass `fits`.
    """
    weasyprint, (configuration, faces) = load_weasyprint(), _fonts()
    fetcher = weasyprint.URLFetcher(allowed_protocols={"data"})
    attached = [
        weasyprint.Attachment(
            file_obj=io.BytesIO(content),
            name=name,
            description="The figures behind this report",
            created=created,
            modified=created,
            relationship="Data",
        )
        for name, content in (attachments or {}).items()
    ]
    options = {
        "pdf_variant": "pdf/a-3a",
        "pdf_identifier": identifier.encode() if identifier else None,
        "attachments": attached,
        "cache": {f"chart:{name}": _LateChart(draw) for name, draw in (charts or {}).items()},
    }
    page = weasyprint.HTML(string=html, url_fetcher=fetcher)
    for size in TIGHTER:
        sizing = weasyprint.CSS(string=size and f"html {{ font-size: {size} !important }}")
        document = page.render(configuration, stylesheets=[faces, sizing], **options)
        if fits is None or fits(document.pages):
            break
    return document.write_pdf(**options)
