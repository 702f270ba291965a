"""HTML to a tagged, archival PDF, without touching the network or the user's files."""

import contextlib
import datetime
import io
import sys
from functools import cache
from typing import Any

from reportgen.render.fonts import FACES, FAMILY

PANGO_COMMANDS = {
    "darwin": "brew install pango",
    "win32": "pacman -S mingw-w64-x86_64-pango  (in MSYS2)",
}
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


def make_pdf(
    html: str, created: datetime.datetime, attachments: dict[str, bytes] | None = None
) -> bytes:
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
    return weasyprint.HTML(string=html, url_fetcher=fetcher).write_pdf(
        stylesheets=[faces], font_config=configuration, pdf_variant="pdf/a-3a", attachments=attached
    )
