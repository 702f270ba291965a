"""The outcome of a release check: as text, Markdown and JUnit XML, and as a page of changes."""

from functools import cached_property
from typing import Any

from reportgen.render.formats import render_as
from reportgen.render.numbers import PERCENT_METRICS
from reportgen.render.wording import Wording
from reportgen.results.gate import Gate


class GateReport:
    def __init__(self, gate: Gate, wording: Wording, previous: Wording | None) -> None:
        self._gate, self._wording, self._previous = gate, wording, previous

    @cached_property
    def _values(self) -> dict[str, Any]:
        template = self._wording.environment.get_template
        values: dict[str, Any] = {"gate": self._gate, "previous": self._previous, "changes": None}
        values["words"] = template("release/gate.html").make_module(
            values | {"percent_metrics": PERCENT_METRICS}
        )
        if self._gate.comparison:
            values["changes"] = template("release/changes.html").make_module(
                values | {"comparison": self._gate.comparison}
            )
        return values

    def text(self) -> str:
        return self._render("release/check.txt")

    def markdown(self) -> bytes:
        return self._render("release/check.md").encode()

    def junit(self) -> bytes:
        return self._render("release/check.xml").encode()

    def html(self) -> bytes:
        from reportgen.render.page import embed_fonts

        return embed_fonts({"page": self._page(for_print=False)})["page"]

    def pdf(self) -> bytes:
        from reportgen.render.pdf import make_pdf

        return make_pdf(self._page(for_print=True), self._wording.results.provenance.created)

    def _render(self, template: str) -> str:
        return render_as(self._wording.environment, template, **self._values)

    def _page(self, for_print: bool) -> str:
        from reportgen.render.page import fill_page

        environment = self._wording.environment
        return fill_page(environment, "release/comparison.html", {}, for_print, **self._values)
