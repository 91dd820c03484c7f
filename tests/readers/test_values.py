"""Dates and counts as files write them."""

import pytest

from corpus.readers.dates import parse_date
from corpus.readers.values import parse_count


@pytest.mark.parametrize(
    "cell",
    [
        "2020-12-31T21:05:00+03:00",
        "2020-12-31T18:05:00.000Z",
        "Thu Dec 31 18:05:00 +0000 2020",
        "1609437900000",
        "31.12.20 18:05",
        "31/12/2020 18:05",
        "2020/12/31 18:05",
        "Dec 31, 2020 6:05 PM",
        "20201231180500",
        "2020-12-31 21:05:00 GMT+3",
        "44196,753472222",
        "44196.75347222",
        "1609437900.123",
        "2020-12-31 18:05:00 UTC",
    ],
)
def test_dates(cell):
    assert parse_date(cell) == "2020-12-31 18:05:00"


@pytest.mark.parametrize("cell", ["12", "31.02.2020", "Dec 31", "18:05", "2020-12-31 18:05 XYZ", "9" * 19])
def test_not_dates(cell):
    with pytest.raises(ValueError, match="not a date"):
        parse_date(cell)


@pytest.mark.parametrize("cell", ["1.5", "много", "-7", "9" * 20])
def test_not_counts(cell):
    with pytest.raises(ValueError, match="not a count"):
        parse_count(cell)
