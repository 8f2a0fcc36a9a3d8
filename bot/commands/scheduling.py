"""`schedule` and `unschedule`."""

import re

from bot.chat.events import Mention
from bot.chat.replies import Button, Line, Reply, Section
from bot.commands import control
from bot.turn.turn import Turn
from memory.access import audit, people
from memory.database.session import Reader
from memory.errors import InputError, NotAllowedError
from memory.queue import schedules
from memory.queue.schedules import DAYS, Schedule, Timing
from memory.text import periods
from memory.values.records import Ref

_MOST = 10
_USAGE = (
    "Write it like `schedule digest weekdays 09:00` or `schedule handoff daily 17:00 to @name`. "
    "The days are `daily`, `weekdays` or a weekday."
)
_TIME = re.compile(r"(?<!\S)(?P<hour>\d\d?)(?:[:.](?P<minute>\d\d))? ?(?P<half>[ap]m)?(?!\S)")
_FILLERS = {"a", "the", "every", "each", "on", "at", "to", "for", "please"}


def _timing(turn: Turn, said: str) -> tuple[schedules.Kind, Timing]:
    if (clock := _TIME.search(said)) is None:
        raise InputError(f"At what time? {_USAGE}")
    hour, minute = int(clock["hour"]), int(clock["minute"] or 0)
    if hour > (12 if clock["half"] else 23) or minute > 59:
        raise InputError(f"There is no such time of day. {_USAGE}")
    hour = hour % 12 + 12 * (clock["half"] == "pm") if clock["half"] else hour
    rest = [word.removesuffix("s") for word in said.replace(clock[0], " ", 1).split() if word not in _FILLERS]
    named = {"day": "daily", "daily": "daily", "weekday": "weekdays"}
    named |= {word: day for day in DAYS if day.endswith("day") for word in (day, day[:3], day[:4].removesuffix("s"))}
    kinds, days = [word for word in rest if word not in named], [named[word] for word in rest if word in named]
    if kinds not in (["digest"], ["handoff"]) or len(days) != 1:
        raise InputError(f"I can't read that. {_USAGE}")
    timing = Timing(days[0], hour * 60 + minute, getattr(turn.zone, "key", None))
    return "digest" if kinds == ["digest"] else "handoff", timing


async def schedule(turn: Turn, arguments: str) -> None:
    if not arguments:
        return await _list(turn)
    control.check_listening(turn)
    _check_member(turn)
    if not await turn.platform.has_joined(turn.place):
        raise InputError("I am not in this conversation, so I could not post here. Invite me first.")
    who = next((one for one in turn.message.mentions if one.kind == "person" and one.label in arguments), None)
    kind, timing = _timing(
        turn, arguments.replace(who.label if who else "\0", " ").lower().replace(",", " ").rstrip(".! ")
    )
    if who is not None and kind == "digest":
        raise InputError(
            "A digest is posted where it is scheduled. For their own, they can ask me in a direct message."
        )
    return await _add(turn, kind, timing, who)


def _check_member(turn: Turn) -> None:
    if not turn.person.is_member and turn.place.kind != "direct":
        raise NotAllowedError("Guests can't change this place's schedules. Ask a full member.")


async def _add(turn: Turn, kind: schedules.Kind, timing: Timing, who: Mention | None) -> None:
    place, ref = turn.place, turn.person.ref
    async with turn.bot.store.transaction() as session:
        await session.lock(place.id)
        existing = await schedules.in_place(session, place.id)
        if same := next((one for one in existing if (one.kind, one.timing) == (kind, timing)), None):
            raise InputError(f"That is scheduled already. `/teamlore unschedule {same.id}` ends it.")
        if len(existing) >= _MOST:
            raise InputError(f"A place has at most {_MOST} schedules. End one with `/teamlore unschedule ID`.")
        to = None
        if who is not None:
            to = (await people.ensure(session, Ref(ref.platform, ref.tenant, who.id), who.label.lstrip("@"))).id
        added = await schedules.add(session, place.id, turn.person.id, kind, timing, to, turn.bot.clock())
        await audit.record(session, turn.person.id, f"scheduled a {kind}", place.id, None)
        text = f"Scheduled: {await _described(session, added)} With nothing to say, I post nothing."
        undo = Button(label="Undo", action="unschedule", arguments=(added.id,))
        # Everyone who will get it should know who asked for it.
        await turn.reply(session, "command", Reply(text=text, buttons=(undo,)), private=False)


async def _described(session: Reader, one: Schedule) -> str:
    to = f" to {(await people.get(session, one.recipient_id)).name}" if one.recipient_id else ""
    owner, due_at = await people.get(session, one.person_id), one.due_at.astimezone(periods.zone(one.zone))
    what = f"a {one.kind}{to}, {one.timing}, by {owner.name}"
    return f"{what}. Its ID is {one.id}, and it next runs on {due_at:%a %Y-%m-%d}."


async def _list(turn: Turn) -> None:
    async with turn.bot.store.reading() as session:
        found = [await _described(session, one) for one in await schedules.in_place(session, turn.place.id)]
    listed = Section(title="Scheduled here", lines=tuple(Line(text=f"A{text[1:]}") for text in found))
    reply = Reply(sections=(listed,), notes=("`/teamlore unschedule ID` ends one.",))
    await turn.tell("command", reply if found else Reply(text=f"Nothing is scheduled here. {_USAGE}"))


async def unschedule(turn: Turn, arguments: str) -> None:
    if (number := re.fullmatch(r"#?([0-9]{1,18})[.!]?", arguments)) is None:
        raise InputError("Which one? `/teamlore schedule` lists them, and `/teamlore unschedule 3` ends one.")
    async with turn.bot.store.transaction() as session:
        found = await schedules.get(session, int(number[1]))
        if found is None or not (found.place_id == turn.place.id or found.person_id == turn.person.id):
            raise InputError("There is no such schedule here. `/teamlore schedule` lists them.")
        if found.person_id != turn.person.id:
            _check_member(turn)
        await schedules.remove(session, found.id)
        await audit.record(session, turn.person.id, f"ended a scheduled {found.kind}", found.place_id, None)
        text = f"{turn.person.name} ended schedule {found.id}, the {found.kind} {found.timing}."
        await turn.reply(session, "command", Reply(text=text), private=found.place_id != turn.place.id)
