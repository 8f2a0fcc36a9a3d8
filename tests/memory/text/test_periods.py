from datetime import datetime, timedelta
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


@pytest.mark.parametrize(
    ("values", "length"),
    [
        (["30m", "30M", "30min", "30 mins", "30 minutes"], timedelta(minutes=30)),
        (["3mo", "3 mo", "3months", "3 month"], timedelta(days=90)),
        (["2h", "2 hours"], timedelta(hours=2)),
        (["2w", "2 weeks", "14 days"], timedelta(days=14)),
        (["1y", "1 year"], timedelta(days=365)),
    ],
)
def test_m_is_minutes_and_mo_is_months(values, length):
    assert {periods.parse(value, WEDNESDAY) for value in values} == {periods.Period(WEDNESDAY - length, WEDNESDAY)}


@pytest.mark.parametrize(
    "marked",
    [
        "We ship today^.",
        "Today^: the freeze. Or today^? No, today^!",
        "the freeze (today^) holds",
        "today's^ deploy and today’s^ retro",
        '*today^*, "today^" and “today^”',
        "ETA:today^, or...today^—we hope--today^",
        "done today^.\n- today^ - really",
        "run `make` today^ and `make test` this morning^",
        "see https://x.example/a today^",
        "today^/tonight^",
        "a stray ` today^",
    ],
)
def test_a_day_in_prose_is_pinned_once(marked):
    pinned = periods.pin_down(marked.replace("^", ""), WEDNESDAY)
    assert pinned == marked.replace("^", " (2026-06-17)") == periods.pin_down(pinned, WEDNESDAY)


def test_each_day_is_pinned_to_its_own_date():
    assert (
        periods.pin_down("Yesterday, last Monday and Tomorrow", WEDNESDAY)
        == "Yesterday (2026-06-16), last Monday (2026-06-15) and Tomorrow (2026-06-18)"
    )


@pytest.mark.parametrize(
    "text",
    [
        "date.today()",
        "call today() or Date::today or $clock->today",
        "`git log --since yesterday`",
        "``a ` today``",
        "```\nprint today\n```",
        "~~~\nprint today\n~~~",
        "```\nan unclosed block, today",
        "clipped `git log --since yesterday --until…",
        "https://x.example/today and https://x.example/?days=1,today",
        "www.x.example/(today)",
        "[notes from today](https://x.example)",
        "/var/log/today, today/index and C:\\logs\\today",
        "today.csv, report-today, today-report, .today and today_total",
        "today@x.example, ana+today@x.example and ana@today.example",
        "--today, $today, #today, :today:, <today> and {{ today }}",
        "since=yesterday, today = now and day = today",
        'range(start, today) and row["today"]',
    ],
)
def test_code_links_and_names_are_never_pinned(text):
    assert periods.pin_down(text, WEDNESDAY) == text
