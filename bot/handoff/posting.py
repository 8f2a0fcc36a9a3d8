"""Stores a handoff with its open steps, closes what it found finished, and posts it."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

from bot.chat.replies import Button, Reply
from bot.handoff.sheet import OPEN, SINGLE, Point, Sheet
from bot.turn import cards
from bot.turn.evidence import Evidence
from bot.turn.turn import Turn
from memory.access import people, permissions
from memory.content import corrections, tasks, write
from memory.database.session import Session
from memory.errors import InputError, NotAllowedError, UnavailableError
from memory.provenance import origins
from memory.text import deadlines, periods
from memory.text.strings import fingerprint
from memory.values.details import Owner
from memory.values.entries import Item, as_data, deadline_in
from memory.values.records import Actor, Origin

_MOST_UNDOS = 10


async def post(turn: Turn, session: Session, evidence: Evidence, sheet: Sheet) -> None:
    await session.lock(turn.place.id)
    if not await origins.intact(session, await evidence.origins(session), sheet.read_at):
        raise UnavailableError("A message changed while its handoff was written.")
    for name, kind in OPEN.items():
        kept = [await _as_item(turn, session, evidence, sheet, kind, point) for point in sheet.points[name]]
        sheet.points[name] = list({point.item_id: point for point in kept if point is not None}.values())
    closed = [point.item_id for point in sheet.points["finished"] if await _close(turn, session, evidence, point)]
    source = write.SaidIn(turn.place.id, None, sheet.thread_id, sheet.url)
    made_from = frozenset(sheet.made_from)
    draft = write.Draft(sheet.address, _data(sheet), turn.person, sheet.read_at, 4, source, "inferred", made_from)
    saved = await write.save(session, draft)
    if saved is None or saved.outcome == "outdated":
        raise InputError("That handoff has been erased or followed by another meanwhile. Ask for a new one.")
    rolls = "“done” with a number closes a question or a step, and the rest roll forward."
    reply = Reply(
        mention=sheet.recipient,
        text=f"Handoff of {sheet.name}, from {turn.person.name}.",
        sections=sheet.sections(),
        notes=(f"Saved as #{saved.item_id}. {rolls if any(map(sheet.points.get, OPEN)) else ''}".strip(), *sheet.notes),
        buttons=(
            Button(label="Accept", action="accept", arguments=(saved.item_id, *filter(None, [saved.version_id]))),
            *(cards.reopen_button(one, f"Reopen #{one}", sole=False) for one in closed[:_MOST_UNDOS] if one),
        ),
    )
    # The post is found again by this time, which is the item's too.
    evidence.read_at = sheet.read_at
    where = turn.message.model_copy(update={"thread_id": sheet.thread_id})
    await replace(turn, message=where).reply(session, "command", reply, evidence, private=False)


async def _as_item(
    turn: Turn, session: Session, evidence: Evidence, sheet: Sheet, kind: str, point: Point
) -> Point | None:
    """None if it is open no longer."""
    if point.item_id is not None:
        item = next(iter(await evidence.items_among(session, [point.item_id])), None)
        if item is not None and item.place_id == turn.place.id:
            await _follow(turn, session, evidence, item, point)
        return point if item and not item.closed else None
    said = point.said
    whence = f"{kind} {said.source.message_id}" if said else sheet.read_at if point.is_typed else ""
    key = fingerprint(f"{whence} {point.text}")
    draft = write.Draft(
        replace(sheet.address, context_type=kind, context_key=key),
        as_data(point.text, **point.owner.as_data()),
        await people.get(session, said.author_id) if said else turn.person,
        said.at if said else sheet.read_at,
        source=said.source if said else write.SaidIn(turn.place.id, None, sheet.thread_id, sheet.url),
        method="inferred" if point.made_from else "direct",
        origins=point.made_from,
    )
    said_at = draft.said_at.astimezone(periods.zone(draft.author.timezone))
    # Only "by" is a deadline here, as a step's other times are mostly of what happened.
    if re.search(r"\b(?:by|before|due)\b", deadlines.wording(point.text, said_at, of_task=True) or ""):
        draft = replace(draft, deadline=deadline_in(point.text, kind, said_at))
    if await write.exists(session, draft.address) or not (
        saved := await write.put(session, draft, changed_by=turn.person)
    ):
        return None
    made_from = point.made_from | {Origin(turn.place.id, item_id=saved.item_id)}
    which = {"item_id": saved.item_id, "address": draft.address, "inferred": bool(point.made_from)}
    return point.model_copy(update=which | {"made_from": made_from})


async def _follow(turn: Turn, session: Session, evidence: Evidence, item: Item, point: Point) -> None:
    """The item takes the owner and the words that the handoff gives it, if the asker may change it."""
    actor = Actor(turn.person, evidence.audience)
    with suppress(NotAllowedError):
        permissions.check_change(actor, item)
        if Owner.of(item) != point.owner:
            await tasks.give_to(session, turn.person, item, point.owner)
        if point.is_typed:
            await corrections.correct(session, actor, item.id, point.text)


async def _close(turn: Turn, session: Session, evidence: Evidence, point: Point) -> bool:
    still_open = [item for item in await evidence.items_among(session, [point.item_id or 0]) if not item.closed]
    for item in still_open:
        await tasks.mark_closed(session, item, turn.person.id)
    return bool(still_open)


def _data(sheet: Sheet) -> dict[str, Any]:
    """No links are stored: whether a source may be shown depends on who reads it."""
    data: dict[str, Any] = {"title": f"Handoff: {sheet.address.feature_name}"}
    for name, points in sheet.points.items():
        texts = [point.written for point in points]
        data[name] = " ".join(texts) if name in SINGLE else texts
    data["context_pointers"] = [
        {"feature_name": one.feature_name, "context_type": one.context_type, "context_key": one.context_key}
        for name, points in sheet.points.items()
        for point in points
        if name != "finished" and (one := point.address)
    ]
    recipient = sheet.recipient
    return data | (Owner(recipient.label.lstrip("@"), recipient.id).as_data() if recipient else {})
