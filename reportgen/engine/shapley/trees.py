"""Reads the trees of any supported library into one set of arrays."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numba import njit
from sklearn.ensemble import (
    ExtraTreesClassifier,
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.tree import DecisionTreeClassifier

from reportgen.data.cohort import Floats, Integers


class Nodes(NamedTuple):
    """A row goes left if its value is at most the threshold. A leaf's `left` is negative."""

    left: Any
    right: Any
    feature: Any
    threshold: Any
    blank_goes_left: Any
    value: Any


NODE_TYPES = (np.int32, np.int32, np.int32, np.float64, np.bool_, np.float64)


@dataclass(frozen=True)
class Trees:
    nodes: Nodes  # of all the trees; children are counted from their tree's start
    starts: Integers  # where each tree starts, and where the last one ends
    in_log_odds: bool
    precision: type  # what the library rounds its input to before comparing


def _join(trees: list[Nodes], in_log_odds: bool, precision: type) -> Trees:
    columns = zip(zip(*trees, strict=True), NODE_TYPES, strict=True)
    nodes = Nodes(*(np.concatenate(part, dtype=kind, casting="unsafe") for part, kind in columns))
    starts = np.cumsum([0, *(len(tree.left) for tree in trees)])
    return Trees(nodes, starts, in_log_odds, precision)


def read_trees(estimator: Any, positive: tuple[int, ...]) -> Trees | None:
    """None for anything but a plain tree model with numeric splits."""
    if isinstance(
        estimator, DecisionTreeClassifier | RandomForestClassifier | ExtraTreesClassifier
    ):
        members = [member.tree_ for member in getattr(estimator, "estimators_", [estimator])]
        weights = np.zeros(members[0].value.shape[2])
        weights[list(positive)] = 1 / len(members)
        return _join([_sklearn(t, t.value[:, 0] @ weights) for t in members], False, np.float32)
    if len(estimator.classes_) != 2:
        return None
    sign = 1 if positive == (1,) else -1
    if isinstance(estimator, GradientBoostingClassifier):
        # The exponential loss works in half log-odds.
        rate = sign * estimator.learning_rate * (2 if estimator.loss == "exponential" else 1)
        members = [member.tree_ for member in estimator.estimators_[:, 0]]
        return _join([_sklearn(t, t.value[:, 0, 0] * rate) for t in members], True, np.float32)
    if isinstance(estimator, HistGradientBoostingClassifier) and estimator.is_categorical_ is None:
        trees = [_histogram(stage[0].nodes, sign) for stage in estimator._predictors]
        return _join(trees, True, np.float64)
    if hasattr(estimator, "get_booster"):
        return _xgboost(estimator, sign)
    if hasattr(estimator, "booster_"):
        return _lightgbm(estimator.booster_, sign)
    return None


def tree_sums(trees: Trees, rows: Floats) -> Floats:
    """Each row's total over the leaves that it reaches."""
    rounded = np.ascontiguousarray(np.asarray(rows, trees.precision), np.float64)
    return _descend(trees.nodes, trees.starts, rounded)


@njit(cache=True, nogil=True)
def _descend(nodes: Nodes, starts: Integers, rows: Floats) -> Floats:
    sums = np.zeros(len(rows))
    for root in starts[:-1]:
        for row in range(len(rows)):
            node = root
            while nodes.left[node] >= 0:
                own = rows[row, nodes.feature[node]]
                is_left = (
                    nodes.blank_goes_left[node] if own != own else own <= nodes.threshold[node]
                )
                node = root + (nodes.left[node] if is_left else nodes.right[node])
            sums[row] += nodes.value[node]
    return sums


def split_gains(estimator: Any, width: int) -> Floats | None:
    """Each input's total decrease in impurity, or for boosting in loss. None without trees."""
    if isinstance(estimator, HistGradientBoostingClassifier) and estimator.is_categorical_ is None:
        nodes = np.concatenate([tree.nodes for stage in estimator._predictors for tree in stage])
        splits = nodes[nodes["is_leaf"] == 0]
        return np.bincount(splits["feature_idx"], splits["gain"], width).astype(float)
    if hasattr(estimator, "booster_"):
        return estimator.booster_.feature_importance("gain")
    if hasattr(estimator, "get_booster"):
        booster = _used_rounds(estimator)
        if estimator.booster == "gblinear":
            return None
        gains = booster.get_score(importance_type="total_gain")
        names = booster.feature_names or [f"f{column}" for column in range(width)]
        return np.array([gains.get(name, 0.0) for name in names])
    if isinstance(estimator, RandomForestClassifier | ExtraTreesClassifier):
        # The forest's own property gives the same, after checks that cost more than the sum.
        gains = [tree.tree_.compute_feature_importances() for tree in estimator.estimators_]
        return np.sum(gains, axis=0)
    if isinstance(estimator, DecisionTreeClassifier):
        return estimator.tree_.compute_feature_importances()
    return getattr(estimator, "feature_importances_", None)


def _sklearn(tree: Any, value: Floats) -> Nodes:
    children = tree.children_left, tree.children_right
    return Nodes(*children, tree.feature, tree.threshold, tree.missing_go_to_left, value)


def _histogram(nodes: np.ndarray, sign: int) -> Nodes:
    left = np.where(nodes["is_leaf"], -1, nodes["left"].astype(np.int32))
    fields = ("right", "feature_idx", "num_threshold", "missing_go_to_left")
    return Nodes._make([left, *(nodes[field] for field in fields), sign * nodes["value"]])


def _used_rounds(estimator: Any) -> Any:
    booster = estimator.get_booster()
    stopped = "best_iteration" in booster.attributes() and estimator.booster != "gblinear"
    return booster[: booster.best_iteration + 1] if stopped else booster


def _xgboost(estimator: Any, sign: int) -> Trees | None:
    booster = _used_rounds(estimator)
    if not np.isnan(estimator.missing):
        return None
    model = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]
    if model["name"] != "gbtree" or any(any(t["split_type"]) for t in model["model"]["trees"]):
        return None
    trees = []
    for tree in model["model"]["trees"]:
        # A leaf keeps its value where a split keeps its condition, and a split is strict.
        condition = np.array(tree["split_conditions"], np.float32)
        just_below = np.nextafter(condition, np.float32(-np.inf))
        layout = tree["left_children"], tree["right_children"], tree["split_indices"]
        trees.append(Nodes(*layout, just_below, tree["default_left"], sign * condition))
    return _join(trees, True, np.float32)


def _lightgbm(booster: Any, sign: int) -> Trees | None:
    model, trees = booster.dump_model(), []
    if model["average_output"] or booster.params.get("linear_tree"):
        return None
    for tree in model["tree_info"]:
        nodes = list(_walk(tree["tree_structure"]))
        if any(n.get("decision_type") == "==" or n.get("missing_type") == "Zero" for n in nodes):
            return None
        position = {id(node): number for number, node in enumerate(nodes)}
        rows = [
            (-1, -1, 0, 0.0, False, sign * node["leaf_value"])
            if "leaf_value" in node
            else (
                position[id(node["left_child"])],
                position[id(node["right_child"])],
                node["split_feature"],
                node["threshold"],
                # A feature that had no blanks in training reads a blank as zero.
                node["default_left"] if node["missing_type"] == "NaN" else node["threshold"] >= 0,
                0.0,
            )
            for node in nodes
        ]
        trees.append(Nodes._make(zip(*rows, strict=True)))
    return _join(trees, True, np.float64)


def _walk(node: dict[str, Any]) -> Iterator[dict[str, Any]]:
    yield node
    if "left_child" in node:
        yield from _walk(node["left_child"])
        yield from _walk(node["right_child"])
