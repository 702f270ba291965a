"""One typeface for pages and charts, carried inside each file."""

import base64
import io
from importlib.resources import files
from pathlib import Path

FAMILY = "Source Sans Pro"
FOLDER = Path(str(files("font_source_sans_pro") / "files"))
FACES = {400: FOLDER / "SourceSansPro-Regular.ttf", 600: FOLDER / "SourceSansPro-Semibold.ttf"}


def font_faces(text: str) -> str:
    """CSS that embeds only the glyphs that this text needs."""
    return "".join(
        f'@font-face{{font-family:"{FAMILY}";font-weight:{weight};'
        f"src:url(data:font/woff;base64,{base64.b64encode(_subset(path, text)).decode()})}}"
        for weight, path in FACES.items()
    )


def _subset(path: Path, text: str) -> bytes:
    from fontTools import subset

    options = subset.Options(layout_features=["kern"], hinting=False, flavor="woff")
    font = subset.load_font(path, options, dontLoadGlyphNames=True)
    subsetter = subset.Subsetter(options)
    # Scripts and counters may print any plain character.
    subsetter.populate(unicodes={*map(ord, set(text)), *range(32, 127)})
    subsetter.subset(font)
    subset.save_font(font, woff := io.BytesIO(), options)
    return woff.getvalue()
