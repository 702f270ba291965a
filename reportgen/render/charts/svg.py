"""Draws each chart once, as SVG that any of the documents can hold."""

import re
from collections.abc import Mapping
from functools import cache
from html import unescape
from typing import Any

from altair.utils.schemapi import debug_mode

from reportgen.render.charts.theme import CONFIG, forest
from reportgen.render.drawing import Drawing
from reportgen.render.fonts import FOLDER

TAG = re.compile(r"<(\w+) ([^<>]*?)(/?)>")
ATTRIBUTE = re.compile(r'([\w:-]+)="([^"]*)"')
NOISE = ("class", "role", "aria-label", "aria-roledescription", "aria-hidden", "pointer-events")
LONG_DECIMAL = re.compile(r"(\.\d\d)\d+(?![\de])")
GEOMETRY = ("d", "transform", "x2", "y2")


def draw(charts: Mapping[str, Any]) -> dict[str, Drawing]:
    return {name: draw_one(name, specify(chart)) for name, chart in charts.items()}


def themed(chart: Any) -> Any:
    return chart.configure(**CONFIG)


def specify(chart: Any) -> dict[str, Any]:
    # The charts are validated against Vega-Lite's schema in the tests, not on each build.
    return chart.to_dict(validate=False) | {"config": CONFIG}


@cache
def _converter() -> Any:
    import vl_convert

    vl_convert.register_font_directory(str(FOLDER))
    return vl_convert


def prepare_charts() -> None:
    """Does now what the first chart would have to wait for."""
    row = {"label": "a", "tip": "a", "value": 1, "low": 0, "high": 2}
    with debug_mode(False):
        draw({"": forest([row], "a", 100) | forest([row], "b", 100, reference=1)})


def draw_one(name: str, specification: dict[str, Any]) -> Drawing:
    svg = _converter().vegalite_to_svg(specification, allowed_base_urls=[])
    opening, body = svg.removesuffix("</svg>").split(">", 1)
    size, tips, numbers = dict(ATTRIBUTE.findall(opening)), [], dict[str, str]()

    def rename(found: re.Match[str]) -> str:
        # Vega counts its ids through the whole process.
        return numbers.setdefault(found[0], f"{name}-{len(numbers)}")

    def tidy(tag: re.Match[str], for_print: bool) -> str:
        element, attributes = tag[1], dict(ATTRIBUTE.findall(tag[2]))
        tip = attributes.get("aria-label") if element != "g" else None
        unseen = attributes.get("opacity") == "0" and for_print
        is_empty = attributes.get("class") in ("background", "foreground")
        if tag[3] and (unseen or is_empty):
            return ""
        for key in attributes.keys() & GEOMETRY:
            attributes[key] = LONG_DECIMAL.sub(r"\1", attributes[key])
        for key in attributes.keys() & {"id", "clip-path"}:
            attributes[key] = re.sub(r"(clip|gradient_)\d+", rename, attributes[key])
        kept = "".join(f' {key}="{value}"' for key, value in attributes.items() if key not in NOISE)
        if tip and tag[3] and not for_print:
            tips.append(unescape(tip))
            return f"<{element}{kept}><title>{tip}</title></{element}>"
        return f"<{element}{kept}{tag[3]}>"

    on_screen = _without_bare_groups(TAG.sub(lambda tag: tidy(tag, False), body))
    in_print = _without_bare_groups(TAG.sub(lambda tag: tidy(tag, True), body))
    return Drawing(size["width"], size["height"], on_screen, in_print, tuple(dict.fromkeys(tips)))


def _without_bare_groups(svg: str) -> str:
    """Most of Vega's groups do nothing, and each one costs the PDF writer time."""
    kept, is_bare = [], list[bool]()
    for part in re.split(r"(</?g(?: [^<>]*)?/?>)", svg):
        if part == "</g>":
            bare = is_bare.pop()
        elif bare := part in ("<g>", "<g/>", '<g transform="translate(0,0)">'):
            is_bare += [True] * (part != "<g/>")
        elif part.startswith("<g ") and not part.endswith("/>"):
            is_bare.append(False)
        if not bare:
            kept.append(part)
    return "".join(kept)
