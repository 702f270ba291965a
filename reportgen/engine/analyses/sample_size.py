"""Riley's minimum sample size for developing a model (Riley and others 2019)."""

import math

from reportgen.engine.fits import Fits
from reportgen.errors import InputError
from reportgen.results.sample_size import Riley, SampleSize

SHRINKAGE, OPTIMISM, RISK_MARGIN = 0.9, 0.05, 0.05
# Riley's advice where nothing is known: the model will explain 15% of what it could.
DEFAULT_EXPLAINED = 0.15


def size_sample(fits: Fits) -> SampleSize:
    if not len(fits.design.training) or fits.cohort.given_risk is not None:
        return SampleSize(development=None)
    members = fits.training.encoder.members
    parameters = sum(max(len(members[c]) - 1, 1) if c in members else 1 for c in fits.all_columns)
    rate, r2 = fits.training.outcome.mean(), fits.cohort.study.validation.anticipated_r2
    return SampleSize(development=riley(parameters, float(rate), r2))


def riley(parameters: int, prevalence: float, anticipated_r2: float | None) -> Riley:
    most = 1 - (prevalence**prevalence * (1 - prevalence) ** (1 - prevalence)) ** 2
    r2 = anticipated_r2 or DEFAULT_EXPLAINED * most
    if r2 >= SHRINKAGE * most:
        raise InputError(
            f"validation.anticipated_r2 is a Cox–Snell R², which cannot pass {most:.2f} at this "
            f"outcome rate. Give a value below {SHRINKAGE * most:.2f}."
        )

    def rows_for(shrinkage: float) -> int:
        return math.ceil(parameters / ((shrinkage - 1) * math.log(1 - r2 / shrinkage)))

    needs = {
        "for_shrinkage": rows_for(SHRINKAGE),
        "for_optimism": rows_for(r2 / (r2 + OPTIMISM * most)),
        "for_overall_risk": math.ceil((1.96 / RISK_MARGIN) ** 2 * prevalence * (1 - prevalence)),
    }
    return Riley(
        parameters=parameters, anticipated_r2=round(r2, 4), needed=max(needs.values()), **needs
    )
