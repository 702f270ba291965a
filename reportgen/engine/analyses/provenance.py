"""When and with what the dossier was made."""

import base64
import datetime
import io
import os
import platform
from importlib.metadata import version

from reportgen.errors import InputError
from reportgen.results.provenance import Provenance
from reportgen.study import Study

LIBRARIES = ("reportgen", "scikit-learn", "imbalanced-learn", "shap", "numpy", "pandas")
LOGO_PIXELS = (600, 160)


def record_provenance(study: Study) -> Provenance:
    return Provenance(
        created=_now(),
        versions={"Python": platform.python_version()}
        | {name: version(name) for name in LIBRARIES},
        logo=_logo(study.branding.logo) if study.branding.logo else None,
    )


def _now() -> datetime.datetime:
    if not (epoch := os.environ.get("SOURCE_DATE_EPOCH")):
        return datetime.datetime.now(datetime.UTC).replace(microsecond=0)
    try:
        return datetime.datetime.fromtimestamp(int(epoch), datetime.UTC)
    except (ValueError, OverflowError, OSError) as error:
        raise InputError("SOURCE_DATE_EPOCH must be whole seconds since 1970.") from error


def _logo(path: str) -> str:
    """Only the pixels are kept, so neither another kind of file nor its metadata gets through."""
    from PIL import Image

    try:
        with Image.open(path, formats=["PNG", "JPEG", "GIF", "WEBP"]) as image:
            image.thumbnail(LOGO_PIXELS)
            pixels = Image.frombytes("RGBA", image.size, image.convert("RGBA").tobytes())
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise InputError(
            f"branding.logo: cannot read an image at {path}. Give a PNG, JPEG, GIF or WebP file."
        ) from error
    pixels.save(png := io.BytesIO(), "PNG", optimize=True)
    return base64.b64encode(png.getvalue()).decode()
