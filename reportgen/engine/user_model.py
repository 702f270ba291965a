"""Works out what a user's estimator is, what it takes and which of its classes is the outcome."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.stats import mannwhitneyu
from sklearn.calibration import CalibratedClassifierCV
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from reportgen.data.cohort import Cohort
from reportgen.data.model_columns import ModelNeeds
from reportgen.data.words import label_key
from reportgen.engine import anatomy
from reportgen.engine.clones import untrained_copy
from reportgen.engine.columnwise import distinct_values
from reportgen.engine.encoding import RawInputs
from reportgen.engine.model import Model
from reportgen.engine.model_files import as_classifier, load_estimator
from reportgen.engine.recipes import Recipe
from reportgen.errors import InputError
from reportgen.study.schema import ModelOptions
from reportgen.study.section import fold_name

# The one-sided p-value below which risks are taken to run against the outcome.
BACKWARDS = 0.01


@dataclass(frozen=True)
class UserModel:
    given: Any
    estimator: Any  # without the wrappers that only hold a threshold or freeze it
    is_fitted: bool
    names: tuple[str, ...] | None  # the columns that it takes, if it takes only these
    file_hash: str | None

    @classmethod
    def open(cls, given: Any, options: ModelOptions, trust_pickle: bool) -> "UserModel":
        """From an estimator if one is given, or else from the study's file."""
        file_hash = None
        if given is None:
            path = Path(str(options.file))
            given = load_estimator(path, trust_pickle)
            file_hash = hashlib.sha256(path.read_bytes()).hexdigest()
        estimator = given = as_classifier(given)
        while isinstance(estimator, (FrozenEstimator, *anatomy.THRESHOLD_WRAPPERS)):
            estimator = anatomy.wrapped(estimator)
        _check_gives_risks(estimator)
        fitted = _is_fitted(estimator)
        names = _fitted_inputs(estimator, options) if fitted else _inputs(estimator, options)
        return cls(given, estimator, fitted, names, file_hash)

    @property
    def needs(self) -> ModelNeeds | None:
        """None for an unfitted estimator that is to get prepared numbers, not raw columns."""
        if self.is_fitted:
            names = anatomy.fitted_names(self.estimator) or self.names or ()
            known = anatomy.known_categories(self.estimator, names)
            return ModelNeeds(True, {n: known[n] for n in self.names or () if n in known})
        native = anatomy.takes_categories(self.estimator)
        if native or any(isinstance(part, Pipeline) for part in anatomy.parts(self.estimator)):
            return ModelNeeds(False, native=native)
        return None

    @property
    def named(self) -> tuple[str, ...]:
        """Columns that it asks for by name, and which no guess may therefore leave out."""
        return () if self.names else anatomy.named_columns(self.estimator)[0]

    def model(self, cohort: Cohort) -> Model:
        """The fitted estimator, untouched, on the cohort's columns."""
        inputs = RawInputs(cohort.features, self.names or (), {}, self._takes_frame)
        columns, matched = tuple(range(len(cohort.features))), self._matched_classes(cohort)
        probe = distinct_values(cohort.values)
        model = Model(self.estimator, inputs, columns, matched or (1,), probe=probe)
        if matched is None:
            _check_class_one_is_positive(model, cohort)
        return model

    def threshold(self, cohort: Cohort) -> float | None:
        """The risk from which the model itself flags a patient."""
        for layer in anatomy.layers(self.given):
            if isinstance(layer, CalibratedClassifierCV):
                break
            if isinstance(layer, anatomy.THRESHOLD_WRAPPERS):
                value = getattr(layer, "best_threshold_", getattr(layer, "threshold", None))
                is_risk = layer.response_method != "decision_function"
                if isinstance(value, float | np.floating) and is_risk and 0 < value < 1:
                    return float(value if self._flags_outcome(layer, cohort) else 1 - value)
        return None

    def recipe(self, cohort: Cohort) -> Recipe | None:
        """An untrained copy. None where the training settings are not known."""
        estimator = untrained_copy(self.estimator, self.is_fitted, cohort)
        if estimator is None:
            return None
        if self.needs is None:
            return Recipe(estimator)
        if self.names is None and anatomy.picks_by_position(estimator):
            _check_positions_hold(cohort)
        spelt = {fold_name(name): name for name in self.named}
        names = self.names or tuple(spelt.get(fold_name(f.name), f.name) for f in cohort.features)
        return Recipe(
            estimator, raw_names=names, as_frame=self._takes_frame, is_clone=self.is_fitted
        )

    @property
    def _takes_frame(self) -> bool:
        return not self.is_fitted or anatomy.fitted_names(self.estimator) is not None

    def _flags_outcome(self, wrapper: Any, cohort: Cohort) -> bool:
        """Whether the wrapper's threshold is on the outcome's class, rather than on the other."""
        label = getattr(wrapper, "pos_label", None)
        if hasattr(wrapper, "best_threshold_"):
            label = wrapper._curve_scorer._get_pos_label()
        if not self.is_fitted:
            return label is None or label_key(label) not in map(label_key, cohort.negative_labels)
        column = 1 if label is None else list(self.estimator.classes_).index(label)
        return column in (self._matched_classes(cohort) or (1,))

    def _matched_classes(self, cohort: Cohort) -> tuple[int, ...] | None:
        """The positive ones, by label. None for classes 0 and 1 that stand for other labels."""
        classes = list(self.estimator.classes_)
        known = [label_key(label) for label in classes]
        positive = {label_key(label) for label in cohort.positive_labels}
        labels = positive | {label_key(label) for label in cohort.negative_labels}
        # A yes/no outcome does not say which of a model's further classes count as yes.
        if labels <= set(known) and (len(known) == 2 or cohort.study.outcome.positive):
            return tuple(np.flatnonzero(np.isin(known, list(positive))).tolist())
        if known == ["0", "1"]:
            return None
        raise InputError(
            f"The model's classes ({', '.join(map(str, classes[:12]))}) are not the outcome's "
            f"labels ({', '.join([*cohort.positive_labels, *cohort.negative_labels][:12])}). Code "
            "the outcome column as it was when the model was trained, and give --positive."
        )


def _check_gives_risks(estimator: Any) -> None:
    if isinstance(estimator, type):
        raise InputError(f"Give an estimator, {estimator.__name__}(), rather than its class.")
    if not hasattr(estimator, "predict_proba"):
        raise InputError(
            f"This {type(estimator).__name__} gives no risks: it has no predict_proba. Wrap a "
            "classifier in CalibratedClassifierCV, or put risks in a column for --risk-column."
        )


def _is_fitted(estimator: Any) -> bool:
    if hasattr(estimator, "classes_"):
        if any(np.ndim(label) for label in estimator.classes_) or len(estimator.classes_) < 2:
            raise InputError(
                "The model must predict one outcome that has two or more classes. Give such a "
                "model, or put its risks in a column for --risk-column."
            )
        return True
    try:
        check_is_fitted(estimator)
    except NotFittedError:
        return False
    except (TypeError, AttributeError):
        pass
    raise InputError(
        f"This {type(estimator).__name__} is no scikit-learn classifier. It needs classes_ if it "
        "is fitted, and to derive from BaseEstimator if it is not."
    )


def _inputs(estimator: Any, options: ModelOptions) -> tuple[str, ...] | None:
    named, is_closed = anatomy.named_columns(estimator)
    return options.inputs or (named if is_closed else None)


def _fitted_inputs(estimator: Any, options: ModelOptions) -> tuple[str, ...]:
    if names := anatomy.fitted_names(estimator):
        # A column that the pipeline drops, such as an id, is no predictor.
        named, is_closed = anatomy.named_columns(estimator)
        return tuple(name for name in names if name in named or not is_closed)
    width = getattr(estimator, "n_features_in_", len(options.inputs))
    if not options.inputs or len(options.inputs) != width:
        raise InputError(
            f"The model takes {width or 'some'} columns but does not name them, and matching by "
            "position could mix them up. Fit it on a DataFrame, or list all its columns in order "
            "under model.inputs in a study."
        )
    return options.inputs


def _check_positions_hold(cohort: Cohort) -> None:
    if cohort.review.left_out:
        raise InputError(
            f"The pipeline picks columns by position, and leaving out "
            f"'{cohort.review.left_out[0].column}' may shift them. Pick them by name, or list the "
            "pipeline's columns in order under model.inputs in a study."
        )


def _check_class_one_is_positive(model: Model, cohort: Cohort) -> None:
    """A label encoder numbers labels alphabetically, so its class 1 may be the healthy one."""
    risk, outcome = model.risk(cohort.values), cohort.outcome
    if mannwhitneyu(risk[outcome], risk[~outcome], alternative="less").pvalue < BACKWARDS:
        raise InputError(
            f"The model's classes are 0 and 1, and its class 1 is less likely where the outcome "
            f"is '{cohort.positive_labels[0]}', so it seems to mean the opposite. Code the outcome "
            "column as 0 and 1, as in training, and give the positive one with --positive."
        )
