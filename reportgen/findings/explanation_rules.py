"""Rules over the results on uncertainty. docs/explanations.md gives each rule."""

from reportgen.findings.rules import NotApplicable, Outcome, flag, need
from reportgen.results.dossier import Measurements
from reportgen.results.uncertainty import UNSTABLE_SHARE, Noise, Refits, Uncertainty


def unstable_decisions(results: Measurements) -> Outcome:
    uncertainty, movements = need(results.uncertainty, Uncertainty), {}
    if isinstance(uncertainty.refits, Refits):
        movements["refits"] = uncertainty.refits.movement
    if isinstance(uncertainty.noise, Noise):
        movements["noise"] = uncertainty.noise.together
    if not movements:
        raise NotApplicable("The model cannot be rebuilt, and no measurement error could be tried.")
    return flag("warn", (name for name, m in movements.items() if m.flips.above(UNSTABLE_SHARE)))
