"""Every key of a study file. docs/study.md describes them."""

import datetime
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import Field, field_validator, model_validator

from reportgen.errors import did_you_mean
from reportgen.study.section import Label, Probability, Section, fold_name
from reportgen.study.table import FeatureOptions, TableOptions

ModelKind = Literal["tree", "forest", "boosting", "logistic"]
SamplerName = Literal[
    "none",
    "random_over",
    "smote",
    "adasyn",
    "random_under",
    "neighbourhood_cleaning",
    "smote_tomek",
    "smote_enn",
]
GoalMetric = Literal[
    "auroc",
    "sensitivity",
    "specificity",
    "ppv",
    "npv",
    "accuracy",
    "f1",
    "brier",
    "calibration_slope",
    "calibration_intercept",
    "observed_expected",
    "net_benefit",
]
NoteSection = Literal[
    "summary", "data", "workflow", "performance", "ranking", "settings", "resampling", "behaviour"
]
MODEL_KINDS: tuple[ModelKind, ...] = get_args(ModelKind)
SAMPLERS: tuple[SamplerName, ...] = get_args(SamplerName)
PROPORTIONS = ("auroc", "sensitivity", "specificity", "ppv", "npv", "accuracy", "f1", "brier")


class Outcome(Section):
    column: str
    positive: tuple[Label, ...] = ()
    label: str | None = None


class About(Section):
    """What only the author can say. Reports print it as text."""

    intended_use: str | None = None
    not_for: str | None = None
    population: str | None = None
    exclusions: str | None = None
    ascertainment: str | None = None
    action: str | None = None
    owner: str | None = None
    version: str | None = Field(None, coerce_numbers_to_str=True)
    monitoring: str | None = None
    contact: str | None = None
    source: str | None = None
    patients: str = "patients"
    currency: str = ""
    illustrative: bool = False
    tripod: dict[str, str] = Field(default_factory=dict)


class ModelOptions(Section):
    kind: ModelKind | None = None
    file: str | None = None
    risk_column: str | None = None
    params: dict[str, Any] = Field(default_factory=dict)
    shrinkage: float | None = Field(None, ge=0)
    sampler: SamplerName = "none"
    threshold: Probability | None = None
    # The columns that a saved model takes, in order, where it does not name them itself.
    inputs: tuple[str, ...] = ()

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if sum(source is not None for source in (self.kind, self.file, self.risk_column)) > 1:
            raise ValueError("Give only one of kind, file and risk_column.")
        return self


class Validation(Section):
    design: Literal["cross_validation", "by_site", "by_date"] | None = None
    folds: int = Field(5, ge=2, le=20)
    repeats: int | None = Field(None, ge=1, le=100)
    seed: int = Field(0, ge=0, lt=2**31)
    data: str | None = None
    sheet: str | None = None
    split_date: datetime.date | None = None
    prevalence: Probability | None = None
    existing_score: str | None = None
    anticipated_r2: Probability | None = None


class Ladder(Section):
    steps: int = Field(8, ge=0, le=50)


class Resampling(Section):
    samplers: tuple[SamplerName, ...] = SAMPLERS
    before_splitting: bool = False


class Subsets(Section):
    # Without groups, how many top features to try singly. Giving it asks for the sweep.
    top: int | None = Field(None, ge=1, le=30)
    budget: int = Field(4095, ge=3, le=65535)


class Pathway(Section):
    # The share of the cases that reach a level which it must refer onward.
    sensitivity: Probability = 0.95


class Shapley(Section):
    rows: int = Field(200, ge=10, le=5000)
    background: int = Field(100, ge=10, le=1000)
    # Predictions spent on one ranking of a model that is no plain tree or linear model.
    budget: int = Field(1_500_000, ge=10_000)


class Explanations(Section):
    quality: bool = False
    bootstraps: int | None = Field(None, ge=10, le=1000)


class Group(Section):
    features: tuple[str, ...] = Field(min_length=1)
    label: str | None = None
    phrase: str | None = None
    cost: float | None = Field(None, ge=0)


class Setting(Section):
    name: str
    groups: tuple[str, ...] = Field(min_length=1)


class Expectation(Section):
    feature: str
    outranks: str | None = None
    direction: Literal["raises", "lowers"] | None = None
    top: int | None = Field(None, ge=1)

    @model_validator(mode="after")
    def _one_claim(self) -> Self:
        if sum(claim is not None for claim in (self.outranks, self.direction, self.top)) != 1:
            raise ValueError("Give exactly one of outranks, direction and top.")
        return self


class Goal(Section):
    min: float | None = None
    max: float | None = None

    @model_validator(mode="after")
    def _is_a_range(self) -> Self:
        if self.min is None and self.max is None:
            raise ValueError("Give min or max, as in { min = 0.85 }.")
        if self.min is not None and self.max is not None and self.min >= self.max:
            raise ValueError("min must be below max.")
        return self


class Release(Section):
    # How much worse than the previous release each measure may be.
    tolerance: dict[GoalMetric, Annotated[float, Field(ge=0, lt=1)]] = Field(
        default={"auroc": 0.02, "sensitivity": 0.05, "specificity": 0.05}
    )


class Branding(Section):
    name: str | None = None
    logo: str | None = None
    accent: str = Field("#14609e", pattern=r"^#[0-9a-fA-F]{6}$")
    paper: Literal["a4", "letter"] = "a4"
    notes: dict[NoteSection, str] = Field(default_factory=dict)


class Study(Section):
    title: str | None = None
    data: str | None = None
    sheet: str | None = None
    ignore: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    subgroups: tuple[str, ...] | None = None
    patient_id: str | None = None
    site: str | None = None
    date: str | None = None
    outcome: Outcome
    about: About = Field(default_factory=About)
    table: TableOptions = Field(default_factory=TableOptions)
    model: ModelOptions = Field(default_factory=ModelOptions)
    validation: Validation = Field(default_factory=Validation)
    ladder: Ladder = Field(default_factory=Ladder)
    resampling: Resampling = Field(default_factory=Resampling)
    subsets: Subsets = Field(default_factory=Subsets)
    pathway: Pathway = Field(default_factory=Pathway)
    shapley: Shapley = Field(default_factory=Shapley)
    explanations: Explanations = Field(default_factory=Explanations)
    features: dict[str, FeatureOptions] = Field(default_factory=dict)
    groups: dict[str, Group] = Field(default_factory=dict)
    settings: tuple[Setting, ...] = ()
    expectations: tuple[Expectation, ...] = ()
    goals: dict[GoalMetric, Goal] = Field(default_factory=dict)
    release: Release = Field(default_factory=Release)
    branding: Branding = Field(default_factory=Branding)

    @field_validator("goals")
    @classmethod
    def _goals_are_proportions(cls, goals: dict[GoalMetric, Goal]) -> dict[GoalMetric, Goal]:
        for metric, goal in goals.items():
            limits = [limit for limit in (goal.min, goal.max) if limit is not None]
            if metric in PROPORTIONS and not all(0 <= limit <= 1 for limit in limits):
                raise ValueError(f"{metric} runs from 0 to 1: write 85% as 0.85.")
        return goals

    @model_validator(mode="after")
    def _settings_name_groups(self) -> Self:
        known = {fold_name(name) for name in self.groups}
        for setting in self.settings:
            for name in setting.groups:
                if fold_name(name) not in known:
                    raise ValueError(
                        f"The setting '{setting.name}' names the group '{name}', but there is no "
                        f"[groups.{name}].{did_you_mean(name, self.groups)}"
                    )
        if len({fold_name(setting.name) for setting in self.settings}) < len(self.settings):
            raise ValueError("Two settings have the same name. Rename one.")
        return self

    def groups_of(self, setting: Setting) -> tuple[str, ...]:
        """The setting's groups, spelt and ordered as under [groups]."""
        typed = {fold_name(name) for name in setting.groups}
        return tuple(name for name in self.groups if fold_name(name) in typed)
