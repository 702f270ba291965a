"""One typeface for pages and charts, carried inside each file."""

import base64
import io
from functools import lru_cache
from importlib.resources import files
from pathlib import Path

FAMILY = "Source Sans Pro"
FOLDER = Path(str(files("font_source_sans_pro") / "files"))
FACES = {400: FOLDER / "SourceSansPro-Regular.ttf", 600: FOLDER / "SourceSansPro-Semibold.ttf"}
# What scripts, counters and the templates may print. Most dossiers need nothing else.
USUAL = frozenset([*map(chr, range(32, 127)), *"\n\u00a0±²µ·×÷–—‘’“”…→−≤≥"])


def font_faces(text: str = "") -> str:
    """CSS that embeds only the usual glyphs, and any more that this text needs."""
    return _faces(USUAL.union(text))


@lru_cache(maxsize=1)
def _faces(characters: frozenset[str]) -> str:
    return "".join(
        f'@font-face{{font-family:"{FAMILY}";font-weight:{weight};src:url(data:font/woff;base64,'
        f"{base64.b64encode(_subset(path, characters)).decode()})}}"
        for weight, path in FACES.items()
    )


def _subset(path: Path, characters: frozenset[str]) -> bytes:
    from fontTools import subset

    options = subset.Options(layout_features=["kern"], hinting=False, flavor="woff")
    font = subset.load_font(path, options, dontLoadGlyphNames=True)
    subsetter = subset.Subsetter(options)
    subsetter.populate(unicodes=set(map(ord, characters)))
    subsetter.subset(font)
    subset.save_font(font, woff := io.BytesIO(), options)
    return woff.getvalue()
