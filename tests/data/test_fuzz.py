"""Whatever a table holds, reading it gives a sound cohort or an InputError."""

import numpy as np
import pyarrow as pa
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from reportgen.data.numbers import Notation, State, read_numbers
from reportgen.errors import InputError

quick = settings(
    max_examples=80,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
CELLS = st.one_of(
    st.text('0123456789.,-+<>%e/: ;"\n\t', max_size=10),
    st.text(max_size=5),
    st.sampled_from(["yes", "NA", "1e999", "2021-02-30", "3 May 99", "Total", "²", "٣"]),
    st.floats(),
    st.integers(),
    st.none(),
    st.booleans(),
    st.dates(),
)
ROLES = st.sampled_from(
    [
        {},
        {"keep": ["extra"]},
        {"date": "extra"},
        {"site": "extra"},
        {"patient_id": "extra"},
        {"subgroups": ["extra"], "ignore": ["extra"]},
        {"model": {"risk_column": "extra"}},
        {"validation": {"existing_score": "extra"}},
        {"outcome": {"column": "extra", "positive": 1}},
        {"features": {"extra": {"kind": "numeric", "missing": [0, "x"]}}},
    ]
)


def assert_sound_or_refused(read, source, **keys):
    try:
        cohort = read(source, **keys)
    except InputError:
        return
    assert cohort.values.shape == (len(cohort.outcome), len(cohort.features))
    assert not np.isinf(cohort.values).any()
    for feature, values in zip(cohort.features, cohort.values.T, strict=True):
        assert len(feature.levels) == len(feature.raw_levels)
        assert feature.kind == "numeric" or not (values >= len(feature.levels)).any()


@quick
@given(st.lists(CELLS, min_size=1, max_size=8), ROLES, st.booleans())
def test_any_cells(read, clinic, cells, keys, as_text):
    table = clinic.assign(extra=np.resize(np.array(cells, dtype=object), len(clinic)))
    assert_sound_or_refused(read, table.to_csv(index=False) if as_text else table, **keys)


@quick
@given(
    st.integers(0, 2500),
    st.integers(0, 2500),
    st.binary(max_size=4) | CELLS.map(ascii).map(str.encode),
)
def test_any_damage_to_a_file(read, clinic, start, length, insert):
    content = clinic.to_csv(index=False).encode()
    assert_sound_or_refused(read, content[:start] + insert + content[start + length :])


@quick
@given(st.text('ab1,;\t"\n .', max_size=40))
def test_any_short_text(read, text):
    assert_sound_or_refused(read, text)


@quick
@given(st.integers(-(10**11), 10**11), st.sampled_from([",.", ".,", " ,", "'.", "\u202f,"]))
def test_written_numbers_are_read_back(cents, marks):
    text = f"{cents / 100:,.2f}".translate(str.maketrans(",.", marks))
    reading = read_numbers(pa.array([text]), Notation(marks[1]))
    assert (reading.numbers[0], reading.states[0]) == (cents / 100, State.NUMBER)
