"""Loads a user's model from a file without running code that the file brings."""

import importlib
import json
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.exceptions import InconsistentVersionWarning

from reportgen.engine.model import describe_error
from reportgen.errors import InputError

PICKLE_SUFFIXES = (".joblib", ".pkl", ".pickle")
SUFFIXES = (".skops", ".json", ".ubj", ".txt", *PICKLE_SUFFIXES)
RISK_OBJECTIVES = (
    *("binary", "cross_entropy", "multiclass", "multiclassova"),
    *("binary:logistic", "reg:logistic", "multi:softprob", "multi:softmax"),
)

# Types that hold only data, beyond those that skops trusts by itself.
TRUSTED_TYPES = """
    builtins.object collections.OrderedDict functools.partial numpy.asarray numpy.dtype
    imblearn.pipeline.Pipeline
    imblearn.combine._smote_enn.SMOTEENN
    imblearn.combine._smote_tomek.SMOTETomek
    imblearn.ensemble._forest.BalancedRandomForestClassifier
    imblearn.over_sampling._adasyn.ADASYN
    imblearn.over_sampling._random_over_sampler.RandomOverSampler
    imblearn.over_sampling._smote.base.SMOTE
    imblearn.over_sampling._smote.base.SMOTEN
    imblearn.over_sampling._smote.base.SMOTENC
    imblearn.over_sampling._smote.filter.BorderlineSMOTE
    imblearn.under_sampling._prototype_selection._edited_nearest_neighbours.EditedNearestNeighbours
    imblearn.under_sampling._prototype_selection._random_under_sampler.RandomUnderSampler
    imblearn.under_sampling._prototype_selection._tomek_links.TomekLinks
    lightgbm.basic.Booster lightgbm.sklearn.LGBMClassifier
    xgboost.core.Booster xgboost.sklearn.XGBClassifier
    sklearn._loss._loss.CyHalfBinomialLoss sklearn._loss._loss.CyHalfMultinomialLoss
    sklearn._loss.link.Interval sklearn._loss.link.LogitLink sklearn._loss.link.MultinomialLogit
    sklearn._loss.loss.HalfBinomialLoss sklearn._loss.loss.HalfMultinomialLoss
    sklearn.calibration._CalibratedClassifier sklearn.calibration._SigmoidCalibration
    sklearn.calibration._TemperatureScaling
    sklearn.compose._column_transformer.make_column_selector
    sklearn.ensemble._hist_gradient_boosting.binning._BinMapper
    sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor
    sklearn.feature_selection._univariate_selection.chi2
    sklearn.feature_selection._univariate_selection.f_classif
    sklearn.metrics._classification.accuracy_score
    sklearn.metrics._classification.balanced_accuracy_score
    sklearn.metrics._classification.brier_score_loss
    sklearn.metrics._classification.f1_score sklearn.metrics._classification.log_loss
    sklearn.metrics._classification.precision_score sklearn.metrics._classification.recall_score
    sklearn.metrics._dist_metrics.EuclideanDistance64
    sklearn.metrics._ranking.average_precision_score sklearn.metrics._ranking.roc_auc_score
    sklearn.metrics._scorer._CurveScorer
    sklearn.metrics._scorer._PassthroughScorer sklearn.metrics._scorer._Scorer
    sklearn.model_selection._split.KFold sklearn.model_selection._split.RepeatedStratifiedKFold
    sklearn.model_selection._split.StratifiedKFold
    sklearn.neighbors._ball_tree.BallTree sklearn.neighbors._kd_tree.KDTree
    sklearn.neural_network._stochastic_optimizers.AdamOptimizer
    sklearn.utils._metadata_requests.MetadataRequest
    sklearn.utils._metadata_requests.MethodMetadataRequest
    sklearn.tree._tree.Tree sklearn.utils._bunch.Bunch sklearn.utils.validation.check_array
""".split()  # noqa: SIM905


class LightGBMFile:
    """A LightGBM booster as a classifier: the library reads its text format only as a booster."""

    def __init__(self, booster: Any) -> None:
        self.booster_ = booster
        self.classes_ = np.arange(max(booster.num_model_per_iteration(), 2))
        self.n_features_in_ = booster.num_feature()
        if booster.feature_name()[0] != "Column_0":
            self.feature_names_in_ = booster.feature_name()

    def predict_proba(self, rows: Any) -> np.ndarray:
        risk = self.booster_.predict(rows)
        return risk if risk.ndim == 2 else np.column_stack([1 - risk, risk])


def load_estimator(path: Path, trust_pickle: bool) -> Any:
    suffix = path.suffix.lower()
    if not path.is_file():
        raise InputError(f"There is no model file at {path}. Check the path.")
    if suffix not in SUFFIXES:
        raise InputError(
            f"Cannot tell the format of {path.name}. Save the model as skops (.skops), XGBoost "
            "JSON (.json) or LightGBM text (.txt)."
        )
    if suffix in PICKLE_SUFFIXES and not trust_pickle:
        raise InputError(
            f"{path.name} is a pickle, which can run any code as it loads. If you trust its "
            "source, add --trust-pickle. Or save the model with skops."
        )
    try:
        with warnings.catch_warnings():
            # A model from another scikit-learn can load quietly and then predict nonsense.
            warnings.simplefilter("error", InconsistentVersionWarning)
            return _read(path, suffix)
    except InconsistentVersionWarning as warning:
        raise InputError(
            f"{path.name} was saved by scikit-learn {warning.original_sklearn_version}, and may "
            f"give wrong risks under {warning.current_sklearn_version}. Save it again with this "
            "version, or put its risks in a column and use --risk-column."
        ) from warning
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"Cannot load a model from {path.name} ({describe_error(error)}). Save it again."
        ) from error


def _read(path: Path, suffix: str) -> Any:
    if suffix == ".skops":
        import skops.io

        if unknown := sorted(set(skops.io.get_untrusted_types(file=path)) - set(TRUSTED_TYPES)):
            raise InputError(
                f"{path.name} holds types that could run code: {', '.join(unknown)}. If you trust "
                "it, pass the model from Python, or save it with joblib and add --trust-pickle."
            )
        return skops.io.load(path, trusted=TRUSTED_TYPES)
    if suffix in PICKLE_SUFFIXES:
        import joblib

        return joblib.load(path)
    if suffix == ".txt":
        return _extra("lightgbm").Booster(model_str=path.read_text(encoding="utf-8"))
    return _extra("xgboost").Booster(model_file=path)


def as_classifier(estimator: Any) -> Any:
    """Gives a bare XGBoost or LightGBM booster the methods of a classifier."""
    if type(estimator).__name__ != "Booster":
        return estimator
    if type(estimator).__module__.startswith("lightgbm"):
        _check_objective(
            estimator.dump_model(num_iteration=1).get("objective", "custom").split()[0]
        )
        return LightGBMFile(estimator)
    objective = json.loads(estimator.save_config())["learner"]["objective"]["name"]
    _check_objective(objective)
    classifier = _extra("xgboost").XGBClassifier(enable_categorical=True)
    classifier.load_model(estimator.save_raw("ubj"))
    if not estimator.attr("scikit_learn"):
        # A classifier predicts from its best round, and a bare booster from all its trees.
        classifier.get_booster().set_attr(best_iteration=None)
    classifier.from_booster_ = True
    return classifier


def _check_objective(objective: str) -> None:
    if objective not in RISK_OBJECTIVES:
        raise InputError(
            f"This booster was trained for '{objective}', which gives no risks. Give a "
            "classifier, or put risks in a column for --risk-column."
        )


def _extra(library: str) -> Any:
    try:
        return importlib.import_module(library)
    except ImportError as error:
        raise InputError(
            f"This model needs {library}. In reportgen's folder, run: pip install '.[{library}]'"
        ) from error
