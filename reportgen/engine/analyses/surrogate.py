"""A born-again tree (Breiman and Shang 1996): a small tree grown on the model's own decisions."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from reportgen.data.cohort import Feature, Flags, Floats, Integers
from reportgen.engine.design import assign_folds
from reportgen.engine.disclosure import nameable
from reportgen.engine.encoding import Encoder
from reportgen.engine.explain.probing import risks_of_variants, tidy
from reportgen.engine.explain.subject import MOST_REFERENCE_ROWS, Subject, subject_of
from reportgen.engine.explain.values import is_whole, round_like
from reportgen.engine.fits import Fits
from reportgen.engine.intervals import Sample
from reportgen.engine.metrics import reaches
from reportgen.engine.samplers import CannotFit
from reportgen.results.base import SMALLEST_SHOWN
from reportgen.results.surrogate import (
    FAITHFUL_EACH,
    FAITHFUL_OVERALL,
    Fork,
    Leaf,
    Question,
    Surrogate,
)

MOST_LEAVES, MOST_DEPTH, MOST_COLUMNS = 6, 4, 20
# A generated row is a real one with this share of its values taken from other patients.
GENERATED_ROWS, SMEARED = 4000, 0.25


def grow_surrogate(fits: Fits) -> Surrogate:
    subject = subject_of(fits)
    columns = subject.need_used()[:MOST_COLUMNS]
    growing, held_out = _divide(subject)
    real = subject.cohort.values[growing]
    tree = _grow(subject, real, columns)
    if isinstance(tree, Leaf):
        raise CannotFit("No short list of questions tells apart the patients that the model flags.")
    values = subject.cohort.values[held_out]
    flagged = reaches(subject.model.risk(values), subject.cut_off)
    agrees = follow(tree, subject.features, values) == flagged
    sample = Sample(flagged, subject.cohort.cluster[held_out])
    overall, if_flagged, if_cleared = (
        sample.wilson(sample.ratio(agrees & among, among))
        for among in (np.ones_like(flagged), flagged, ~flagged)
    )
    each_holds = if_flagged.above(FAITHFUL_EACH) and if_cleared.above(FAITHFUL_EACH)
    return Surrogate(
        tree=tree,
        real_rows=len(real),
        generated_rows=GENERATED_ROWS,
        held_out_rows=len(held_out),
        agreement=overall,
        agreement_flagged=if_flagged,
        agreement_cleared=if_cleared,
        faithful=overall.above(FAITHFUL_OVERALL) and each_holds,
    )


def _divide(subject: Subject) -> tuple[Integers, Integers]:
    """The design's own split if it has just one, or else two halves of whole patients."""
    design = subject.fits.design
    if len(design.splits) == 1 and len(design.training):
        return subject.rows, subject.random(16).permutation(design.scored)[:MOST_REFERENCE_ROWS]
    flagged, cluster = reaches(subject.risk, subject.cut_off), subject.cohort.cluster[subject.rows]
    half = assign_folds(flagged, cluster, 2, subject.random(16))
    return subject.rows[half == 0], subject.rows[half == 1]


def _grow(subject: Subject, real: Floats, columns: Integers) -> Fork | Leaf:
    random, shape = subject.random(17), (GENERATED_ROWS, len(columns))
    narrow, parents = real[:, columns], real[random.integers(len(real), size=GENERATED_ROWS)]
    donors = np.take_along_axis(narrow, random.integers(len(real), size=shape), axis=0)
    smeared = np.where(random.random(shape) < SMEARED, donors, parents[:, columns])
    generated_risk = risks_of_variants(subject.model, parents, columns, smeared[:, None])[:, 0]
    risk = subject.model.risk(real)
    flagged = reaches(np.concatenate([risk, generated_risk]), subject.cut_off)
    if flagged.all() or not flagged.any():
        raise CannotFit("The model makes the same decision for everyone.")
    features = tuple(subject.features[column] for column in columns)
    encoder = Encoder.learn(features, narrow, flagged[: len(real)])
    # The real rows together weigh as much as the generated ones.
    weights = np.repeat([GENERATED_ROWS / len(real), 1], [len(real), GENERATED_ROWS])
    learner = DecisionTreeClassifier(
        max_leaf_nodes=MOST_LEAVES,
        max_depth=MOST_DEPTH,
        min_weight_fraction_leaf=min(SMALLEST_SHOWN / len(real), 0.5),
        random_state=0,
    ).fit(encoder.encode(np.vstack([narrow, smeared])), flagged, weights)
    reader = _Reader(learner.tree_, encoder, narrow, risk, subject.cut_off)
    return reader.node(0, np.ones(len(real), bool))


@dataclass(frozen=True)
class _Reader:
    """Puts a fitted tree into rounded clinical units, keeping only forks that may be shown."""

    tree: Any
    encoder: Encoder
    real: Floats
    risk: Floats
    cut_off: float

    def node(self, number: int, here: Flags) -> Fork | Leaf:
        median = np.median(self.risk[here])
        leaf = Leaf(flagged=bool(reaches(np.array(median), self.cut_off)), risk=tidy(median, 3))
        branches = [self.tree.children_right[number], self.tree.children_left[number]]
        if branches[0] < 0:
            return leaf
        column = self.tree.feature[number]
        question, upper_is_yes = self._question(column, self.tree.threshold[number])
        if not upper_is_yes:
            branches.reverse()
        says_yes = answers(question, self.encoder.features[column], self.real[:, column])
        sides = here & says_yes, here & ~says_yes
        sizes = [side.sum() for side in sides]
        if min(sizes) < SMALLEST_SHOWN:
            return self.node(branches[int(np.argmax(sizes))], here)
        yes, no = map(self.node, branches, sides)
        if isinstance(yes, Leaf) and isinstance(no, Leaf) and yes.flagged == no.flagged:
            return leaf
        return Fork(question=question, yes=yes, no=no)

    def _question(self, column: int, threshold: float) -> tuple[Question, bool]:
        feature, values = self.encoder.features[column], self.real[:, column]
        typical = self.encoder.typical[column]
        if feature.kind == "numeric":
            start = np.ceil(threshold) if is_whole(values) else threshold
            at_least = round_like(np.array([start]), values, finer=1)[0]
            blank_is_yes = bool(typical >= at_least)
            return Question(name=feature.name, at_least=at_least, blank_is_yes=blank_is_yes), True
        upper = self.encoder.slots.get(column, np.arange(2))[: len(feature.levels)] > threshold
        named = nameable(feature, values)
        # Ask about the side that has fewer levels, counting those that cannot be named.
        upper_is_yes = bool(upper.sum() <= (~upper).sum())
        codes = np.flatnonzero(named & (upper == upper_is_yes))
        levels = tuple(feature.levels[code] for code in codes)
        question = Question(name=feature.name, levels=levels, blank_is_yes=typical in codes)
        return question, upper_is_yes


def answers(question: Question, feature: Feature, values: Floats) -> Flags:
    if question.at_least is None:
        said = np.isin(values, [feature.levels.index(level) for level in question.levels])
    else:
        said = values >= question.at_least
    return np.where(np.isnan(values), question.blank_is_yes, said)


def follow(node: Fork | Leaf, features: tuple[Feature, ...], values: Floats) -> Flags:
    """The decisions of the flowchart exactly as it is drawn."""
    if isinstance(node, Leaf):
        return np.full(len(values), node.flagged)
    column = [feature.name for feature in features].index(node.question.name)
    says_yes = answers(node.question, features[column], values[:, column])
    return np.where(says_yes, follow(node.yes, features, values), follow(node.no, features, values))
