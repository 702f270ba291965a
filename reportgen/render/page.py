"""One page template, as HTML for a screen and as HTML for print."""

from collections.abc import Mapping
from typing import Any

from jinja2 import Environment

from reportgen.render.drawing import Drawing
from reportgen.render.fonts import font_faces
from reportgen.render.wording import CONTROL_CHARACTERS

FONT_SLOT = "/*fonts*/"


def fill_page(
    environment: Environment,
    template: str,
    drawings: Mapping[str, Drawing],
    for_print: bool,
    **values: Any,
) -> str:
    """A page for the screen still needs `embed_fonts`; `make_pdf` brings its own."""
    # Imported macros see only globals, and this dict is the one that they were given.
    environment.globals["page"].update(drawings=drawings, for_print=for_print)  # type: ignore[attr-defined]
    return CONTROL_CHARACTERS.sub("", environment.get_template(template).render(values))


def embed_fonts(pages: Mapping[str, str]) -> dict[str, bytes]:
    faces = font_faces("".join(pages.values())) if pages else ""
    return {name: page.replace(FONT_SLOT, faces, 1).encode() for name, page in pages.items()}
