from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reportgen.render import numbers
from reportgen.render.crowd import Crowd
from reportgen.results.base import Estimate


@given(st.floats(0, 1))
def test_no_risk_is_printed_as_certain(risk):
    assert numbers.risk(risk) not in ("0%", "100%")


@given(st.floats(0, 1, exclude_min=True, exclude_max=True))
def test_a_share_is_never_rounded_to_none_or_all(share):
    assert numbers.percent(share) not in ("0%", "0.0%", "100%", "100.0%")


@given(st.floats(0, 1))
def test_no_case_is_missed_only_if_none_was(share):
    estimate = Estimate(value=share, low=share, high=share)
    counts = Crowd(1000, 60).outcomes(SimpleNamespace(sensitivity=estimate, specificity=estimate))
    assert (counts.missed.number == 0) == (estimate.value == 1)
    assert abs(counts.found.number - 60 * share) <= 1


def test_a_tiny_measurement_has_no_exponent():
    assert numbers.measurement(-1.6e-5) == "−0.000016"


@pytest.mark.parametrize(
    ("estimate", "style", "expected"),
    [
        ((0.8731, 0.7612, 0.9377), "sensitivity", "87% (76 to 94%)"),
        ((0.9912, 0.9794, 0.9963), "npv", "99.1% (97.9 to 99.6%)"),
        ((0.6512, 0.6461, 0.6563), "auroc", "0.651 (0.646 to 0.656)"),
        ((-0.001, -0.052, 0.05), "change", "0.00 (−0.05 to +0.05)"),
        ((0.06, 0.002, 0.118), "change", "+0.060 (+0.002 to +0.118)"),
    ],
)
def test_digits_follow_the_interval(estimate, style, expected):
    value, low, high = estimate
    assert str(numbers.figure(Estimate(value=value, low=low, high=high), style)) == expected
