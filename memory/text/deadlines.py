"""Deadlines as people write them: "until Friday", "by 3 March at 15:00", "in 2 hours"."""

import calendar
import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from memory.text import periods
from memory.text.periods import DAY, MONTH, MONTHS, WEEKDAYS, YEAR

_END_OF_DAY = time(23, 59, 59)
_LONGEST = 2000
# A date without a year that passed this lately is in the past, and not in the coming year.
_LATELY = timedelta(days=60)
_WEEKDAY = r"(?P<weekday>mon|tues?|wed|thu(?:rs?)?|fri|sat|sun)(?:day|nesday|urday)?"
_UNITS = {"minute": 1, "min": 1, "hour": 60, "day": 1440, "week": 7 * 1440}
_TIME = r"(?:(?P<hour>\d\d?)(?::(?P<minute>[0-5]\d)(?: ?(?P<half>[ap])m)?| ?(?P<alone>[ap])m)|(?P<noon>noon))\b"
_LEADING_TIME, _TRAILING_TIME = re.compile(rf"(?:at )?{_TIME}(?: on)? ?"), re.compile(rf",? (?:at )?{_TIME}")
_FROM_NOW = re.compile(rf"in (?P<count>\d{{1,3}}|an?) (?P<unit>{'|'.join(_UNITS)})s?\b")
_UNTIL = re.compile(r"\b(?:until|till?|through|thru|expires(?: on)?) (?:the )?")
_BY = re.compile(r"\b(?:by|before|until|till?|due(?: on| by)?|deadline(?: is)?):? (?:the )?")
# A task needs no "by".
_WHEN = re.compile(r"\b(?:on (?:the )?|(?=(?:today|tonight|tomorrow|next|this|in|at)\b))")
# What recurs or is over does not run out: "open Monday through Friday", "was down until Friday".
_NO_END = re.compile(r"\b(?:every|each|always|usually|weekly|daily|was|were|had|did)\b")
_WEEK_SPAN = re.compile(rf"\b{_WEEKDAY}s? $")


@dataclass(frozen=True)
class Deadline:
    at: datetime
    # That of whoever set it. None is UTC.
    zone: str | None = None

    @property
    def local(self) -> datetime:
        return self.at.astimezone(periods.zone(self.zone))

    @property
    def is_a_day(self) -> bool:
        return self.local.time() == _END_OF_DAY

    def __str__(self) -> str:
        return f"{self.local:%a %Y-%m-%d}" if self.is_a_day else f"{self.local:%a %Y-%m-%d %H:%M %Z}"


def _weekday(found: re.Match[str], today: date) -> date:
    number = [name[:3] for name in WEEKDAYS].index(found["weekday"][:3])
    if found["which"] == "next ":
        return today + timedelta(days=7 - today.weekday() + number)
    return today + timedelta(days=(number - today.weekday()) % 7)


def _last_of(year: int, month: int) -> date:
    year, month = year + (month - 1) // 12, (month - 1) % 12 + 1
    return date(year, month, calendar.monthrange(year, month)[1])


def _end_of(found: re.Match[str], today: date) -> date:
    later = found["next"] is not None
    if found["unit"] == "week":
        return today + timedelta(days=7 * later + max(4 - today.weekday(), -2 * later))
    months = {"month": 1, "quarter": 3, "year": 12}[found["unit"]]
    return _last_of(today.year, ((today.month - 1) // months + 1 + later) * months)


def _dated(found: re.Match[str], today: date) -> date:
    def of(year: int) -> date:
        return date(year, month, int(day)) if day else _last_of(year, month)

    month, day = MONTHS.index(found["month"][:3]) + 1, found.groupdict().get("day")
    if found["year"]:
        return of(int(found["year"]))
    return next(one for year in range(today.year - 1, today.year + 2) if (one := of(year)) > today - _LATELY)


def _day_of_month(found: re.Match[str], today: date) -> date:
    day = int(found["day"])
    return _last_of(today.year, today.month + (day < today.day)).replace(day=day)


_FORMS: list[tuple[re.Pattern[str], Callable[[re.Match[str], date], date]]] = [
    (re.compile(rf"(?:{pattern})(?![\w'’-])"), read)
    for pattern, read in (
        (r"\d{4}-\d\d-\d\d", lambda found, _: date.fromisoformat(found[0])),
        (rf"(?:{_WEEKDAY},? (?:the )?)?{DAY} (?:of )?{MONTH}{YEAR}?", _dated),
        (rf"(?:{_WEEKDAY},? )?{MONTH} {DAY}{YEAR}?", _dated),
        (rf"end of {MONTH}{YEAR}?", _dated),
        (rf"(?:{_WEEKDAY},? (?:the )?)?(?P<day>\d\d?)(?:st|nd|rd|th)(?! (?:of|[a-z]+ (?:is|of))\b)", _day_of_month),
        (rf"(?:(?:eod|end of(?: day)?) )?(?P<which>this |next |){_WEEKDAY}", _weekday),
        (r"(?:(?:eod|end of(?: day)?) )?tomorrow", lambda _, today: today + timedelta(days=1)),
        (r"today|tonight|eod|end of (?:the )?day|this (?:afternoon|evening)", lambda _, today: today),
        (r"end of (?:the |this |(?P<next>next ))?(?P<unit>week|month|quarter|year)", _end_of),
        (r"eow", lambda _, today: today + timedelta(days=max(4 - today.weekday(), 0))),
        (r"next week", lambda _, today: today + timedelta(days=7 - today.weekday())),
    )
]


def _time(found: re.Match[str]) -> time:
    if found["noon"]:
        return time(12)
    hour, half = int(found["hour"]), found["half"] or found["alone"]
    return time(hour % 12 + 12 * (half == "p") if half else hour, int(found["minute"] or 0))


def _moment(text: str, start: int, now: datetime, *, needs_a_day: bool) -> tuple[datetime, int] | None:
    """The moment that is written at `start`, and where that ends."""
    if not needs_a_day and (ahead := _FROM_NOW.match(text, start)):
        minutes = (int(ahead["count"]) if ahead["count"].isdigit() else 1) * _UNITS[ahead["unit"]]
        if minutes < _UNITS["day"]:
            return datetime.fromtimestamp(now.timestamp() + 60 * minutes, now.tzinfo), ahead.end()
        return datetime.combine((now + timedelta(minutes=minutes)).date(), _END_OF_DAY, now.tzinfo), ahead.end()
    clock = _LEADING_TIME.match(text, start)
    for pattern, read in _FORMS:
        if day := pattern.match(text, clock.end() if clock else start):
            clock = clock or _TRAILING_TIME.match(text, day.end())
            at = datetime.combine(read(day, now.date()), _time(clock) if clock else _END_OF_DAY, now.tzinfo)
            return at, max(day.end(), clock.end() if clock else 0)
    if clock is None or needs_a_day:
        return None
    at = datetime.combine(now.date(), _time(clock), now.tzinfo)
    return at + timedelta(days=at <= now), clock.end()


def _search(text: str, now: datetime, *, of_task: bool) -> tuple[datetime, str] | None:
    said = periods.lowered(text[:_LONGEST])
    for opening in (one for pattern in ((_BY, _WHEN) if of_task else (_UNTIL,)) for one in pattern.finditer(said)):
        sentence = re.split(r"[.;!\n] ?", said[max(opening.start() - 200, 0) : opening.start()])[-1]
        try:
            found = _moment(said, opening.end(), now, needs_a_day=not of_task)
        except (ValueError, OverflowError, StopIteration):
            continue
        if found is None or found[0] <= now or found[0].year > now.year + 100:
            continue
        if of_task or not (_NO_END.search(sentence + said[found[1] : found[1] + 12]) or _WEEK_SPAN.search(sentence)):
            return found[0], said[opening.start() : found[1]].strip()
    return None


def find(text: str, now: datetime, *, of_task: bool) -> Deadline | None:
    """When a task is due or a statement runs out, counted from `now` and in its zone. A day counts whole."""
    found = _search(text, now, of_task=of_task)
    return Deadline(found[0].replace(microsecond=0), getattr(now.tzinfo, "key", None)) if found else None


def wording(text: str, now: datetime, *, of_task: bool) -> str | None:
    """The words that `find` goes by."""
    return found[1] if (found := _search(text, now, of_task=of_task)) else None


def parse(value: str, zone: str | None) -> Deadline:
    """An ISO date or time. Without an offset, it is in `zone`. Raises ValueError."""
    is_a_day = len(value) == len("2026-03-01")
    at = datetime.combine(date.fromisoformat(value), _END_OF_DAY) if is_a_day else datetime.fromisoformat(value)
    if not 1970 < at.year < 3000:
        raise ValueError("the year is out of range")
    return Deadline(at if at.tzinfo else at.replace(tzinfo=periods.zone(zone)), zone)
