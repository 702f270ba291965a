"""Example patients, each blended from a crowd of similar real ones."""

import numpy as np

from reportgen.data.cohort import Floats
from reportgen.engine.disclosure import nameable
from reportgen.engine.explain.peers import Peers, unusual_combination
from reportgen.engine.explain.probing import spread_over
from reportgen.engine.explain.subject import Subject
from reportgen.engine.explain.values import differs, round_like, safe_grid
from reportgen.engine.metrics import log_odds
from reportgen.engine.samplers import CannotFit
from reportgen.results.base import SMALLEST_SHOWN

# An even crowd's median lies between two patients' values, where they differ.
BLENDED, ANCHORS, ANCHORS_AT_CUT_OFF = 20, 60, 20
LOW_PERCENTILE, HIGH_PERCENTILE = 20, 97


def compose_patients(subject: Subject) -> Floats:
    """A low-risk composite, the one nearest the threshold, and a high-risk one."""
    subject.need_used()
    peers = Peers(subject)
    if len(peers.values) < 2 * BLENDED:
        raise CannotFit("There are too few patients to blend examples from.")
    cut_off = log_odds(np.array(subject.cut_off))
    borderline = np.argsort(np.abs(log_odds(peers.risk) - cut_off), kind="stable")
    anchors = np.union1d(spread_over(peers.risk, ANCHORS), borderline[:ANCHORS_AT_CUT_OFF])
    crowds = peers.values[peers.closest(peers.values[anchors], BLENDED)]
    blends = np.column_stack([_blend(subject, c, crowds[:, :, c]) for c in range(crowds.shape[2])])
    # A blend that equals a real patient, or could be none, is used only if nothing else is left.
    original = np.array([not _singles_out(blend, subject.values) for blend in blends])
    preferences = original & ~unusual_combination(subject, blends), original
    blends = next((blends[kept] for kept in preferences if kept.sum() >= 3), blends)
    odds = log_odds(subject.model.risk(blends))
    blends, odds = blends[np.argsort(odds, kind="stable")], np.sort(odds)
    low, high = log_odds(np.percentile(peers.risk, [LOW_PERCENTILE, HIGH_PERCENTILE]))
    middle = 1 + np.abs(odds[1:-1] - cut_off).argmin()
    lower = np.abs(odds[:middle] - low).argmin()
    higher = middle + 1 + np.abs(odds[middle + 1 :] - high).argmin()
    return blends[[lower, middle, higher]]


def _singles_out(blend: Floats, real: Floats) -> bool:
    for column, value in enumerate(blend):
        if not len(real := real[~differs(real[:, column], value)]):
            return False
    return len(real) < SMALLEST_SHOWN


def _blend(subject: Subject, column: int, crowds: Floats) -> Floats:
    """Each crowd's rounded median or commonest nameable category; blank if most are blank."""
    feature, values = subject.features[column], subject.values[:, column]
    present = (~np.isnan(crowds)).sum(axis=1)
    if feature.kind == "numeric":
        if not len(limits := safe_grid(feature, values, 1)):
            return np.full(len(crowds), np.nan)
        ordered, each = np.sort(crowds, axis=1), np.arange(len(crowds))
        medians = (ordered[each, (present - 1) // 2] + ordered[each, present // 2]) / 2
        blend = round_like(medians, values).clip(limits[0], limits[-1])
    else:
        if not len(codes := np.flatnonzero(nameable(feature, values))):
            return np.full(len(crowds), np.nan)
        blend = codes[(crowds[:, :, None] == codes).sum(axis=1).argmax(axis=1)]
    return np.where(present >= SMALLEST_SHOWN, blend, np.nan)
