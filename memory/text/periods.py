"""Periods as people write them: "yesterday", "last week", "in March", "on 8 May 2023", "7d"."""

import calendar
import functools
import re
import string
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from memory.errors import InputError

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
MONTH = (
    r"(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?"
YEAR = r"(?:,? ?(?P<year>(?:19|20)\d\d))"
_UNIT = r"(?P<unit>day|week|month|year)"
_COUNTS = {"a": 1, "one": 1, "two": 2, "couple of": 2, "three": 3, "few": 3, "four": 4, "five": 5, "six": 6}
_COUNT = rf"(?P<count>\d{{1,3}}|{'|'.join(_COUNTS)})"
_DAYS = {"day": 1, "week": 7, "month": 30, "year": 365}
_MINUTES = {
    name: minutes
    for names, minutes in (
        ("m min mins minute minutes", 1),
        ("h hr hrs hour hours", 60),
        ("d day days", 1440),
        ("w wk wks week weeks", 7 * 1440),
        ("mo mos month months", 30 * 1440),
        ("y yr yrs year years", 365 * 1440),
    )
    for name in names.split()
}
_RELATIVE = (
    r"(?:(?:the )?day before yesterday|yesterday|today|tonight|tomorrow|this (?:morning|afternoon)"
    rf"|last (?:night|{'|'.join(WEEKDAYS)}))"
)
_RELATIVE_DAY = re.compile(rf"({_RELATIVE})(?:['’]s)?", re.IGNORECASE)
# What must stay as it was typed. The last form is code whose end was clipped.
_VERBATIM = (
    r"```.*?(?:```|\Z)|~~~.*?(?:~~~|\Z)|``[^\n]+?``|`[^`\n]+`|`[^`\n]+…\Z",
    # Links.
    r"\[[^\[\]\n]*\]\([^()\s]*\)|(?:://|\bwww\.|\bmailto:)\S+",
    # A call's arguments, an index, and a template's field.
    r"(?<=\w)\([^()\n]*\)|(?<=[\w\])])\[[^\[\]\n]*\]|\{[^{}\n]*\}",
)
# A word is prose only if nothing joins it to a longer name, a path, an address or an assignment.
_APART_BEFORE = r"(?<![\w/\\@#$%&=+<])(?<![^.]\.)(?<!^\.)(?<!::)(?<!\s:)(?<!^:)(?<!\w->)(?<!= )(?:(?<!-)|(?<=\w--))"
_APART_AFTER = r"(?![\w/\\@=(\[]|[.+:-]\w|::|->\w| ==? )"
_IN_PROSE = re.compile(
    rf"{'|'.join(_VERBATIM)}"
    rf"|{_APART_BEFORE}(?P<days>{_RELATIVE}(?:/{_RELATIVE}){{0,3}}(?:['’]s)?+){_APART_AFTER}(?! \(\d)",
    re.IGNORECASE | re.DOTALL,
)
# Of ASCII alone, so that every position is kept.
_LOWER_CASE = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
_Days = tuple[date, date]


@dataclass(frozen=True)
class Period:
    start: datetime
    end: datetime
    # Where in the text it was written.
    span: tuple[int, int] = (0, 0)


def lowered(text: str) -> str:
    return text.translate(_LOWER_CASE)


def zone(name: str | None) -> tzinfo:
    try:
        return ZoneInfo(name) if name else UTC
    except (ZoneInfoNotFoundError, ValueError, OSError):
        return UTC


def _one(day: date) -> _Days:
    return day, day + timedelta(days=1)


def _month(year: int, month: int) -> _Days:
    return date(year, month, 1), date(year, month, calendar.monthrange(year, month)[1]) + timedelta(days=1)


def _dated(found: re.Match[str], today: date) -> _Days:
    """With no year, the latest such date that is not in the future."""
    month, day = MONTHS.index(found["month"][:3]) + 1, found.groupdict().get("day")
    year = int(found["year"] or today.year - ((month, int(day or 1)) > (today.month, today.day)))
    return _one(date(year, month, int(day))) if day else _month(year, month)


def _calendar(found: re.Match[str], today: date) -> _Days:
    back = found["which"] != "this"
    if found["unit"] == "week":
        monday = today - timedelta(days=today.weekday() + 7 * back)
        return monday, monday + timedelta(days=7)
    if found["unit"] == "month":
        inside = today.replace(day=1) - timedelta(days=back)
        return _month(inside.year, inside.month)
    if found["unit"] == "quarter":
        year, quarter = divmod(today.year * 4 + (today.month - 1) // 3 - back, 4)
        return date(year, quarter * 3 + 1, 1), _month(year, quarter * 3 + 3)[1]
    return date(today.year - back, 1, 1), date(today.year - back + 1, 1, 1)


def _length(found: re.Match[str]) -> timedelta:
    count = found["count"] or "1"
    return timedelta(days=(_COUNTS.get(count) or int(count)) * _DAYS[found["unit"]])


def _ago(found: re.Match[str], today: date) -> _Days:
    slack = timedelta(days=_DAYS[found["unit"]] // 2)
    return today - _length(found) - slack, today - _length(found) + slack + timedelta(days=1)


def _weekday(found: re.Match[str], today: date) -> _Days:
    back = (today.weekday() - WEEKDAYS.index(found["weekday"])) % 7
    return _one(today - timedelta(days=back or 7 * (found["which"] == "last")))


_FORMS: list[tuple[re.Pattern[str], Callable[[re.Match[str], date], _Days]]] = [
    (re.compile(rf"(?<![\w.-])(?:{pattern})(?![\w-])"), read)
    for pattern, read in (
        (r"\d{4}-\d\d-\d\d", lambda found, _: _one(date.fromisoformat(found[0]))),
        (rf"{DAY} (?:of )?{MONTH}{YEAR}?", _dated),
        (rf"{MONTH} {DAY}{YEAR}?", _dated),
        (rf"{MONTH}{YEAR}", _dated),
        (rf"(?:in|during|last|of|early|late|mid) {MONTH}{YEAR}?", _dated),
        (r"(?:the )?day before yesterday", lambda _, today: _one(today - timedelta(days=2))),
        (r"yesterday|last night", lambda _, today: _one(today - timedelta(days=1))),
        (r"today|this (?:morning|afternoon)", lambda _, today: _one(today)),
        (r"(?P<which>this|last) (?P<unit>week|month|quarter|year)", _calendar),
        (
            rf"(?:last|past) (?:{_COUNT} )?{_UNIT}s?",
            lambda found, today: (today - _length(found), _one(today)[1]),
        ),
        (rf"{_COUNT} {_UNIT}s? ago", _ago),
        (rf"(?P<which>last|on) (?P<weekday>{'|'.join(WEEKDAYS)})", _weekday),
        (
            r"(?:in|during) (20\d\d)",
            lambda found, _: (date(int(found[1]), 1, 1), date(int(found[1]) + 1, 1, 1)),
        ),
    )
]


def find(text: str, now: datetime) -> Period | None:
    """The period that a sentence names, counted from `now` and in its time zone."""
    said = lowered(text)
    for pattern, read in _FORMS:
        if found := pattern.search(said):
            try:
                start, end = read(found, now.date())
            except (ValueError, OverflowError):
                return None
            midnight = time(tzinfo=now.tzinfo)
            return Period(datetime.combine(start, midnight), datetime.combine(end, midnight), found.span())
    return None


def pin_down(text: str, said_at: datetime) -> str:
    """Adds the date to each "yesterday" and the like in prose, which would otherwise drift as the text ages."""

    @functools.cache
    def day(named: str) -> date:
        period = find(named, said_at)
        return period.start.date() if period else said_at.date() + timedelta(days=named == "tomorrow")

    def dated(found: re.Match[str]) -> str:
        return f"{found[0]} ({day(found[1].lower())})"

    return _IN_PROSE.sub(lambda found: _RELATIVE_DAY.sub(dated, found[0]) if found["days"] else found[0], text)


def parse(value: str, now: datetime) -> Period:
    """A value that is nothing but a period or a moment, as given to a filter or a command."""
    text = " ".join(value.lower().split())
    if (short := re.fullmatch(r"(\d{1,3}) ?([a-z]+)", text)) and short[2] in _MINUTES:
        return Period(now - timedelta(minutes=int(short[1]) * _MINUTES[short[2]]), now)
    if re.fullmatch(r"\d{4}-\d\d-\d\d[t ].+", text):
        try:
            moment = datetime.fromisoformat(text.upper())
            moment = (moment if moment.tzinfo else moment.replace(tzinfo=now.tzinfo)).astimezone(UTC)
            if 1 < moment.year < 9999:
                return Period(moment, moment)
        except (ValueError, OverflowError):
            pass
    spaced = re.sub(r"(?<=[a-z])[-_]|[-_](?=[a-z])", " ", text)
    for attempt in (spaced, f"in {spaced}", f"on {spaced}", f"this {spaced}"):
        if (period := find(attempt[:100], now)) and period.span == (0, len(attempt)) and period.start.year > 1:
            return period
    raise InputError(f"I can't read “{value[:40]}” as a time. Write it like 2026-03-01, 7d, yesterday or last-week.")


def end_of(text: str, now: datetime) -> datetime:
    """For "until". A day is included whole. `7d` runs up to now, and as an end means where it begins."""
    period = parse(text, now)
    return period.start if period.end == now else period.end
