"""The templates, which hold every word of the reports, set up for one dossier."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from jinja2 import (
    BaseLoader,
    ChoiceLoader,
    FileSystemBytecodeCache,
    FileSystemLoader,
    PackageLoader,
    StrictUndefined,
)
from jinja2.ext import Extension
from jinja2.sandbox import ImmutableSandboxedEnvironment
from markupsafe import Markup

from reportgen.errors import InputError
from reportgen.render import numbers, selections
from reportgen.render.crowd import Crowd
from reportgen.render.labels import Labels, shorten
from reportgen.results.base import Skipped
from reportgen.results.dossier import Results
from reportgen.results.file import dossier_id
from reportgen.results.findings import Finding

CONTROL_CHARACTERS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]")
NUMBER_FILTERS = (
    numbers.counted,
    numbers.decimal,
    numbers.figure,
    numbers.in_words,
    numbers.measurement,
    numbers.p_value,
    numbers.percent,
    numbers.risk,
    numbers.series,
)


@dataclass(frozen=True)
class Words:
    """A finding or the verdict. Each part is HTML; `striptags()` gives plain text."""

    title: Markup  # for the technical edition
    evidence: Markup
    headline: Markup  # for the clinician edition
    plain: Markup
    section: str


def upper_first(text: str) -> str:
    """For a phrase that starts a sentence. A name such as eGFR keeps its case."""
    text = text.strip()
    first = re.match(r"[^\W\d_]+(?![\w.])", text)
    return text[:1].upper() + text[1:] if first and first[0].islower() else text


class KeepLineEndSpaces(Extension):
    """Prose that ends in a tag keeps its line end, or two sentences would run together."""

    def preprocess(self, source: str, name: str | None, filename: str | None = None) -> str:
        def keep(line: re.Match[str]) -> str:
            return f"{line[1]} +%}}" if re.sub(r"\{%.*?%\}", "", line[0]).strip() else line[0]

        is_html = bool(name and name.endswith(".html"))
        return re.sub(r"(?m)^(.*) %\}$", keep, source) if is_html else source


def base_environment(overrides: Path | None = None) -> ImmutableSandboxedEnvironment:
    """Templates with the number formats, but about no dossier yet."""
    loaders: list[BaseLoader] = [PackageLoader("reportgen")]
    if overrides is not None:
        if not overrides.is_dir():
            raise InputError(f"There is no folder of templates at {overrides}. Check the path.")
        loaders.insert(0, FileSystemLoader(overrides))
    environment = ImmutableSandboxedEnvironment(
        loader=ChoiceLoader(loaders),
        autoescape=lambda name: name is None or name.endswith(".html"),
        extensions=[KeepLineEndSpaces],
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        bytecode_cache=FileSystemBytecodeCache(pattern="reportgen-%s.cache"),
    )
    environment.filters |= {function.__name__: function for function in NUMBER_FILTERS}
    environment.filters |= {"whole": numbers.count, "upper_first": upper_first, "shorten": shorten}
    environment.filters["named"] = lambda key, names: names[key]
    environment.filters["spread"] = selections.spread
    environment.globals["page"] = {}
    environment.tests["ready"] = lambda part: part is not None and not isinstance(part, Skipped)
    return environment


class Wording:
    def __init__(self, results: Results, overrides: Path | None = None) -> None:
        self.results, self.overrides, self.labels = results, overrides, Labels(results)
        self.crowd, self.id = Crowd.like(results.cohort), dossier_id(results)
        self.environment = environment = base_environment(overrides)
        labels, study = self.labels, results.study
        named = (labels.label, labels.phrase, labels.test, labels.test_phrase)
        environment.filters |= {function.__name__: function for function in named}
        environment.globals |= {
            "r": results,
            "study": study,
            "about": study.about,
            "branding": study.branding,
            "logo": results.provenance.logo,
            "predictors": labels.predictors,
            "crowd": self.crowd,
            "dossier_id": self.id,
            "findings": {finding.code: finding for finding in results.findings},
            "words_for": self.finding,
            "verdict_words": lambda: self.verdict,
            "first_page_findings": selections.first_page_findings(results),
            "misses_a_group": selections.misses_a_group(results),
            "judged_groups": lambda most: selections.judged_groups(results, most),
            "has_long_words": selections.has_long_words(results),
            "resolved_study": lambda: selections.resolved_study(results),
            "explorer_data": lambda: selections.explorer_data(results.subsets, self.crowd, labels),  # type: ignore[arg-type]
        }
        # The names of measures, samplers and so on: `names.metrics`, `names.title`.
        self.names: Any = environment.get_template("names.html").module
        environment.globals["names"] = self.names

    def render(self, template: str, **values: Any) -> str:
        return CONTROL_CHARACTERS.sub("", self.environment.get_template(template).render(values))

    def finding(self, finding: Finding) -> Words:
        return self._words(f"findings/{finding.code}.html", finding=finding)

    @cached_property
    def verdict(self) -> Words:
        return self._words("findings/verdict.html")

    def _words(self, template: str, **values: Any) -> Words:
        module = self.environment.get_template(template).make_module(values)
        parts = ("title", "evidence", "headline", "plain")
        title, evidence, headline, plain = (
            Markup.escape(getattr(module, p)).strip() for p in parts
        )
        return Words(title, evidence, headline, plain, getattr(module, "section", "summary"))
