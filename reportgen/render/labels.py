"""The study's own names for things."""

import re
from collections import Counter

from reportgen.results.dossier import Results
from reportgen.results.sheets import Sheets
from reportgen.results.subsets import Subsets

# Nouns that need an article in a sentence: "the Schiller test", but "age".
TAKES_ARTICLE = re.compile(r"^(?!the\b).*\s(test|score|scan|scale)$", re.IGNORECASE)
LONGEST = 70


def shorten(text: str, most: int = LONGEST) -> str:
    """A label keeps its last letters too, since long ones often differ only there."""
    text = " ".join(text.split())
    tail = most // 5 if most <= LONGEST else 0
    if len(text) <= most:
        return text
    return f"{text[: most - tail - 1].rstrip()}…{text[len(text) - tail :].lstrip()}"


class Labels:
    def __init__(self, results: Results | Sheets) -> None:
        self._study = results.study
        self.predictors = {feature.name: feature for feature in results.cohort.features}
        self._labels = {name: o.label for name, o in self._study.features.items() if o.label}
        self._labels |= {name: feature.label for name, feature in self.predictors.items()}
        self._uses = Counter(self._labels.values())
        self._tests = {name: group.label or name for name, group in self._study.groups.items()}
        if isinstance(results, Results) and isinstance(results.subsets, Subsets):
            self._tests |= {test.name: test.label for test in results.subsets.tests}

    def label(self, column: str) -> str:
        """Standing alone, as in a table or on an axis."""
        label = self._labels.get(column, column)
        return shorten(f"{label} ({column})" if self._uses[label] > 1 else label)

    def phrase(self, column: str) -> str:
        """Within a sentence."""
        options = self._study.features.get(column)
        return options.phrase if options and options.phrase else _with_article(self.label(column))

    def test(self, group: str) -> str:
        return shorten(self._tests.get(group, group))

    def test_phrase(self, group: str) -> str:
        options = self._study.groups.get(group)
        if options is None:
            return self.phrase(group)
        return options.phrase or _with_article(self.test(group))


def _with_article(label: str) -> str:
    return f"the {label}" if TAKES_ARTICLE.match(label) else label
