"""pandas data are matched to A by their labels, or refused."""

import pandas as pd
import pytest

from lassodual import InputError
from lassodual.data.labels import aligned


@pytest.mark.parametrize(
    ("theirs", "ours", "per", "expected"),
    [
        ("cab", "abc", "column", [20, 30, 10]),
        ("cab", "abc", "row", [20, 30, 10]),
        ([2, 0, 1], "012", "column", [20, 30, 10]),
        ([7, 9, 4], [4, 7, 9], "row", [30, 10, 20]),
        ("aab", "aab", "row", [10, 20, 30]),
        (range(3), "abc", "column", [10, 20, 30]),
        (range(3), "123", "column", [10, 20, 30]),
        ([7, 9, 4], range(3), "row", [10, 20, 30]),
    ],
)
def test_labels_count_where_both_sides_have_them(theirs, ours, per, expected):
    series = pd.Series([10, 20, 30], list(theirs))
    assert list(aligned(series, tuple(ours), "v", per)) == expected
    assert list(aligned(series.to_frame("task"), pd.Index(list(ours)), "v", per).task) == expected


@pytest.mark.parametrize(
    ("theirs", "ours", "message"),
    [
        ("abd", "abc", "A has the row label 'c', and y has not"),
        ("abc", "aab", "y has the row label 'c', and A has not"),
        ("aba", "aab", "repeat"),
        ([2, 0, 1], range(3), "only count"),
        (range(3), [2, 0, 1], "only count"),
    ],
)
def test_doubtful_labels_are_refused(theirs, ours, message):
    with pytest.raises(InputError, match=message):
        aligned(pd.Series([10, 20, 30], list(theirs)), pd.Index(list(ours)), "y", "row")
