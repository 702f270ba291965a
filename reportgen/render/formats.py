"""Templates for formats other than HTML, in which every value that is printed stays text."""

import json
import re
from collections.abc import Callable
from pathlib import PurePosixPath
from typing import Any

from jinja2 import Environment, FileSystemBytecodeCache, pass_context
from markupsafe import Markup

# Control characters, and what XML and YAML cannot hold.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
# Marks that act anywhere, an underscore at the edge of a word, and what would start a list.
MARKDOWN_MARKS = re.compile(r"[\\`*\[\]<>&|~#$]|(?<![^\W_])_|_(?![^\W_])|^[-=]|^\+(?!\d)")
LIST_NUMBER = re.compile(r"^\d+(?=[.)](\s|$))")


def one_line(value: object) -> str:
    """Plain text. Wording that is shared with the pages arrives as HTML."""
    text = value.striptags() if isinstance(value, Markup) else str(value)
    return " ".join(UNPRINTABLE.sub(" ", text).split())


def markdown_text(value: object) -> str:
    escaped = MARKDOWN_MARKS.sub(r"\\\g<0>", one_line(value))
    return LIST_NUMBER.sub(r"\g<0>\\", escaped)


def yaml_scalar(value: object) -> str:
    """JSON is YAML too."""
    return json.dumps(value if isinstance(value, float) else one_line(value), ensure_ascii=False)


ESCAPES: dict[str, Callable[[object], str]] = {
    ".txt": one_line,
    ".md": markdown_text,
    ".yaml": yaml_scalar,
    ".xml": lambda value: Markup.escape(one_line(value)),
}


def render_as(environment: Environment, template: str, **values: Any) -> str:
    """The template's suffix chooses the escaping. Pass it shared macros: it cannot import them."""
    escape = ESCAPES[PurePosixPath(template).suffix]
    # Only under autoescape does a shared macro's HTML arrive marked as such.
    escaping = environment.overlay(
        autoescape=True,
        finalize=pass_context(lambda _, value: Markup(escape(value))),
        bytecode_cache=FileSystemBytecodeCache(pattern="reportgen-escaping-%s.cache"),
    )
    return escaping.get_template(template).render(values).strip() + "\n"
