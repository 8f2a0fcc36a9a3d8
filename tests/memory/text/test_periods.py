from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from memory.errors import InputError
from memory.text import periods

WEDNESDAY = datetime(2026, 6, 17, 0, 30, tzinfo=ZoneInfo("Asia/Tokyo"))


@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        ("what broke Yesterday?", "2026-06-16", "2026-06-17"),
        ("last week", "2026-06-08", "2026-06-15"),
        ("last Tuesday", "2026-06-16", "2026-06-17"),
        ("last wednesday", "2026-06-10", "2026-06-11"),
        ("in March", "2026-03-01", "2026-04-01"),
        ("in November", "2025-11-01", "2025-12-01"),
        ("on 8 May, 2023", "2023-05-08", "2023-05-09"),
        ("May 8th", "2026-05-08", "2026-05-09"),
        ("last quarter", "2026-01-01", "2026-04-01"),
        ("the past 3 days", "2026-06-14", "2026-06-18"),
    ],
)
def test_a_period_is_counted_in_the_writers_zone(text, start, end):
    found = periods.find(text, WEDNESDAY)
    assert (found.start.isoformat(), found.end.isoformat()) == (f"{start}T00:00:00+09:00", f"{end}T00:00:00+09:00")


@pytest.mark.parametrize("text", ["may I deploy?", "v2026-06-17-rc", "31 February"])
def test_other_words_are_no_period(text):
    assert periods.find(text, WEDNESDAY) is None


def test_a_filters_value_is_read_whole_or_refused():
    starts = [
        periods.parse(value, WEDNESDAY).start.date().isoformat()
        for value in ("7d", "last-week", "monday", "2026-03-01")
    ]
    assert starts == ["2026-06-10", "2026-06-08", "2026-06-15", "2026-03-01"]
    with pytest.raises(InputError, match="Write it like"):
        periods.parse("01/02/2026", WEDNESDAY)
