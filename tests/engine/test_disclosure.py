from itertools import product

from hypothesis import given, settings
from hypothesis import strategies as st

from reportgen.engine.disclosure import withhold


@settings(max_examples=200)
@given(st.lists(st.integers(0, 25), min_size=2, max_size=3).filter(lambda counts: sum(counts) > 22))
def test_no_withheld_count_follows_from_the_total(counts):
    shown = withhold(counts)
    assert all(count is None or count == 0 or count > 10 for count in shown)
    hidden = [count for count, cell in zip(counts, shown, strict=True) if cell is None]
    possible = [
        c for c in product(range(1, sum(hidden) + 1), repeat=len(hidden)) if sum(c) == sum(hidden)
    ]
    assert all(len(set(values)) > 1 for values in zip(*possible, strict=True))


def test_large_counts_and_zeros_are_shown():
    assert withhold([0, 11, 400]) == [0, 11, 400]
    assert withhold([3, 40, 400, 0]) == [None, None, 400, 0]
