"""`status` and `journal`, and the questions that mean them."""

import re
from collections.abc import Sequence
from datetime import datetime, time, timedelta

from bot.chat.replies import Button, Card, Line, Reply, Section
from bot.commands import control
from bot.english import speech
from bot.turn import cards
from bot.turn.turn import Turn
from memory.access import places
from memory.content import read, tasks
from memory.content.read import Filters
from memory.text import periods, words
from memory.text.periods import Period
from memory.text.strings import one_line
from memory.values import kinds
from memory.values.audience import Audience
from memory.values.records import Entry
from memory.views import journal

_MOST_OPEN = 10
_MOST_PLACES = 15
_MOST_LINES = 8
_WAKING = re.compile(
    r"(?:(?:ok|so|hi|hey|morning|good morning)[ ,!.]+)*(?:where were we|where did we (?:leave off|stop|get to)"
    r"|where do (?:we|things) stand"
    r"|where are we(?: at)?|what(?:'s| is)(?: still)? (?:open|outstanding|the status)|catch me up)(?: again| here"
    r"| now)?[?!. ]*"
)
_LOOKING_BACK = re.compile(
    r"what (?:has |have )?(?:happened|went on|did (?:i|we) (?:miss|do|discuss)|was (?:discussed|said|going on))"
    r"|recap|summar|catch me up"
)
_LOOKING_BACK_WORDS = set(
    words.of_text(
        "happened went miss discuss discussed said going recap summarise summarize summary catch up channel chat"
        " give around"
    )
)
_LOGGED = {kinds.DECISION: "Decided", kinds.FAILURE: "Failed", kinds.TASK: "Task opened", kinds.HANDOFF: "Handed off"}


async def answers(turn: Turn, question: str) -> bool:
    """Replies to "where were we?" and "what happened here on Tuesday?". False for any other question."""
    said = speech.normal(question)
    private = turn.message.unseen
    if _WAKING.fullmatch(said):
        await _status(turn, "answer", private=private)
        return True
    period = periods.find(said, turn.now)
    if period is None or not _LOOKING_BACK.search(said):
        return False
    # "What happened to the build yesterday?" is about the build.
    if set(words.of_text(said[: period.span[0]] + said[period.span[1] :])) - _LOOKING_BACK_WORDS:
        return False
    await _journal(turn, period, "answer", private=private)
    return True


async def status(turn: Turn, _: str) -> None:
    await _status(turn, "command", private=True)


async def status_page(turn: Turn) -> None:
    await _status(turn, "page", private=True, amends=True)


async def show_journal(turn: Turn, arguments: str) -> None:
    await _journal(turn, periods.parse(arguments.rstrip(".!?") or "today", turn.now), "command", private=True)


def _covered(turn: Turn, audience: Audience) -> list[int]:
    """In a direct chat, all the person's channels."""
    return sorted(audience.places - {turn.place.id}) if turn.place.kind == "direct" else [turn.place.id]


async def _status(turn: Turn, purpose: str, *, private: bool, amends: bool = False) -> None:
    audience = await turn.audience(private=private)
    here = Filters() if turn.place.kind == "direct" else Filters(place_id=turn.place.id)
    midnight = datetime.combine(turn.now.date(), time(), turn.zone)
    async with turn.bot.store.transaction() as session:
        waiting = {
            kind: await tasks.still_open(session, audience, kind, here, _MOST_OPEN + 1, of=turn.person)
            for kind in (kinds.TASK, kinds.HANDOFF, kinds.QUESTION)
        }
        if turn.place.kind != "direct":
            # What agents save is organisation-wide, under the channel's topic.
            by_agents = Filters(feature_name=turn.place.topic, place_id=places.ORGANISATION_ID)
            found = await tasks.still_open(session, audience, kinds.TASK, by_agents, _MOST_OPEN + 1)
            waiting[kinds.TASK] += [item for item in found if item not in waiting[kinds.TASK]]
        logs = await journal.logs(
            session, audience, _covered(turn, audience), Period(midnight, midnight + timedelta(days=1)), 5
        )
        last = await read.latest(session, audience, Filters(kinds.HANDOFF, place_id=here.place_id), 1)
        last = [item for item in last if item.data.get("stage") and item not in waiting[kinds.HANDOFF]]
        sections = [
            _waiting(turn, "Open tasks", waiting[kinds.TASK]),
            _waiting(turn, "Handoffs not yet accepted", waiting[kinds.HANDOFF]),
            *[_waiting(turn, "Open questions", waiting[kinds.QUESTION])] * bool(waiting[kinds.QUESTION]),
            *([_section(log, "Today") for log in logs] or [Section(title="Today", lines=(Line(text="Nothing yet."),))]),
            *(Section(title="At the last handoff", lines=(_line(str(item.data["stage"]), item),)) for item in last),
        ]
        shown = [*(item for found in waiting.values() for item in found), *last, *_quoted(logs)]
        await turn.reply(
            session,
            purpose,
            Reply(sections=tuple(sections), notes=(control.PAUSED,) * turn.place.paused),
            shown,
            private=private,
            amends=amends,
            names=[log.place for log in logs],
        )


def _waiting(turn: Turn, title: str, found: list[Entry]) -> Section:
    more = [Line(text=f"There are more. /recall kind:{found[0].kind} finds them.")] if len(found) > _MOST_OPEN else []
    return Section(
        title=title,
        cards=tuple(_card(turn, item) for item in found[:_MOST_OPEN]),
        lines=tuple(more if found else [Line(text="None.")]),
    )


def _card(turn: Turn, item: Entry) -> Card:
    if item.address.context_type != kinds.HANDOFF:
        return cards.card(item, turn.zone, buttons=[cards.done_button(item)])
    accept = Button(label="Accept", action="accept", arguments=(item.id, item.version_id or 0))
    about = item.data.get("goal") or item.data.get("stage") or item.address.feature_name
    text = f"For {item.data.get('owner', 'anyone')}: {about}"
    return cards.card(item, turn.zone, buttons=[accept]).model_copy(update={"text": one_line(text, 300)})


async def _journal(turn: Turn, period: Period, purpose: str, *, private: bool) -> None:
    audience = await turn.audience(private=private)
    first, last = (
        period.start.astimezone(turn.zone).date(),
        (period.end - timedelta(microseconds=1)).astimezone(turn.zone).date(),
    )
    when = f"{first:%A} {first}" if first >= last else f"{first} to {last}"
    async with turn.bot.store.transaction() as session:
        logs = await journal.logs(session, audience, _covered(turn, audience), period, _MOST_PLACES + 1)
        reply = Reply(
            text=f"The journal for {when} ({turn.zone})."
            if logs
            else f"The journal has nothing for {when} ({turn.zone}).",
            sections=tuple(_section(log, "") for log in logs[:_MOST_PLACES]),
            notes=("Quieter channels are left out. Ask in one of them for its own journal.",)
            * (len(logs) > _MOST_PLACES),
        )
        await turn.reply(session, purpose, reply, _quoted(logs), private=private, names=[log.place for log in logs])


def _quoted(logs: Sequence[journal.Log]) -> list[Entry]:
    return [
        one
        for log in logs
        for one in (*log.saved, *log.closed, *(line for line, _ in log.threads), *(line for _, line in log.subjects))
    ]


def _line(text: str, source: Entry) -> Line:
    return Line(text=one_line(text, 200) + f" (#{source.id})" * source.is_item, url=source.url)


def _section(log: journal.Log, prefix: str) -> Section:
    others = f" and {len(log.people) - 4} more" if len(log.people) > 4 else ""
    activity = (
        f"{log.messages} {'message' if log.messages == 1 else 'messages'} from {', '.join(log.people[:4])}{others}"
    )
    lines = [Line(text=activity)] * bool(log.people)
    lines += [_line(f"Thread of {length}: {line.text}", line) for line, length in log.threads]
    lines += [_line(f"Topic: {subject}", line) for subject, line in log.subjects]
    groups = [
        (verb, [item for item in log.saved if item.address.context_type == kind]) for kind, verb in _LOGGED.items()
    ]
    groups += [
        ("Task closed", log.closed),
        ("Saved", [item for item in log.saved if item.address.context_type not in (*_LOGGED, kinds.QUESTION)]),
    ]
    for verb, found in groups:
        lines += [
            _line(f"{verb}: {item.data.get('content') or item.data.get('goal') or item.text}", item)
            for item in found[:_MOST_LINES]
        ]
        lines += [Line(text=f"{verb}: {len(found) - _MOST_LINES} more")] * (len(found) > _MOST_LINES)
    name = f"#{log.place.name}" if log.place.name else "a chat"
    return Section(title=f"{prefix} in {name}" if prefix else name.capitalize(), lines=tuple(lines))
