"""The whole of results.json: the only link between the engine and the reports."""

from reportgen.results.base import Estimate, Result, Skipped
from reportgen.results.blanks import Blanks
from reportgen.results.characteristics import Characteristics
from reportgen.results.cohort import CohortSummary
from reportgen.results.comparators import Comparators
from reportgen.results.curves import Curves
from reportgen.results.dependence import Dependence
from reportgen.results.effects import Effects
from reportgen.results.examples import Examples
from reportgen.results.explanation_quality import ExplanationQuality
from reportgen.results.findings import Finding, Verdict
from reportgen.results.ladder import Ladder
from reportgen.results.learning_curve import LearningCurve
from reportgen.results.pathway import Pathway
from reportgen.results.performance import Goals, Performance
from reportgen.results.provenance import Provenance
from reportgen.results.ranking import Ranking
from reportgen.results.resampling import Resampling
from reportgen.results.sample_size import SampleSize
from reportgen.results.settings import Settings
from reportgen.results.shift import Shift
from reportgen.results.subgroups import Breakdown, Subgroups
from reportgen.results.subsets import Subsets
from reportgen.results.surrogate import Surrogate
from reportgen.results.uncertainty import Uncertainty
from reportgen.results.workflow import Workflow
from reportgen.study import Study

FORMAT_VERSION = 1


class Measurements(Result):
    """What the engine measured. An optional section is None where `--only` left it out."""

    format_version: int = FORMAT_VERSION
    study: Study
    provenance: Provenance
    cohort: CohortSummary
    workflow: Workflow
    performance: Performance
    within_site_auroc: Estimate
    goals: Goals
    sample_size: SampleSize

    characteristics: Characteristics | None = None
    shift: Shift | Skipped | None = None
    curves: Curves | None = None
    subgroups: Subgroups | None = None
    sites: Breakdown | Skipped | None = None
    ranking: Ranking | Skipped | None = None
    ladder: Ladder | Skipped | None = None
    settings: Settings | Skipped | None = None
    resampling: Resampling | Skipped | None = None
    comparators: Comparators | Skipped | None = None
    learning_curve: LearningCurve | Skipped | None = None
    blanks: Blanks | Skipped | None = None
    subsets: Subsets | Skipped | None = None
    pathway: Pathway | Skipped | None = None
    effects: Effects | Skipped | None = None
    surrogate: Surrogate | Skipped | None = None
    dependence: Dependence | Skipped | None = None
    uncertainty: Uncertainty | Skipped | None = None
    examples: Examples | Skipped | None = None
    explanation_quality: ExplanationQuality | Skipped | None = None

    @property
    def breakdowns(self) -> list[Breakdown]:
        """By site, and by each subgroup."""
        by_site = [self.sites] if isinstance(self.sites, Breakdown) else []
        return [*by_site, *(self.subgroups.breakdowns if self.subgroups else ())]

    @property
    def left_out(self) -> tuple[str, ...]:
        return tuple(name for name in OPTIONAL_SECTIONS if getattr(self, name) is None)


class Results(Measurements):
    findings: tuple[Finding, ...]
    verdict: Verdict


OPTIONAL_SECTIONS = tuple(
    name for name, field in Measurements.model_fields.items() if field.default is None
)
