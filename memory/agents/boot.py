"""What an agent with no context needs first, within a token budget."""

import functools

from sqlalchemy import func

from memory.agents.layout import SECTIONS, cost, fitted
from memory.agents.shapes import Boot, BootRequest, Brief
from memory.content import read, rows
from memory.database.expressions import Condition, param
from memory.database.session import Reader
from memory.database.statements import Read
from memory.database.tables import ENTRIES
from memory.values import caveats
from memory.values.audience import Audience
from memory.values.entries import Item
from memory.values.records import ORGANISATION_ID

_LATEST_ONLY = ("handoff", "plan")
_ENVELOPE_TOKENS = 70


def brief(entry: Item) -> Brief:
    return Brief(
        id=entry.id,
        feature_name=entry.address.feature_name,
        context_type=entry.address.context_type,
        context_key=entry.address.context_key,
        text=entry.text,
        author=entry.author,
        date=entry.said_at.date().isoformat(),
        url=entry.url,
        inferred=entry.inferred,
        caveats=caveats.of(entry),
    )


async def gather(session: Reader, audience: Audience, request: BootRequest) -> Boot:
    left = request.budget - _ENVELOPE_TOKENS
    # One long item may not crowd out all that follows it.
    most = max(request.budget // 3, 200)
    found: list[Brief] = []
    left_out = {}
    full = False
    for section in SECTIONS:
        count, listing = _statements(section, request.feature_name is not None)
        total = await session.one(count, topic=request.feature_name, **audience.bindings)
        total = min(total, 1) if section in _LATEST_ONLY else total
        limit = 0 if full else min(total, left // 50 + 1)
        for entry in await listing.all(session, audience, topic=request.feature_name, limit=limit, skip=0):
            if (item := fitted(brief(entry), min(left, most))) is None:
                break
            found.append(item)
            left, total = left - cost(item), total - 1
        if total:
            left_out[section], full = total, True
    return Boot(
        feature_name=request.feature_name,
        budget=request.budget,
        tokens=request.budget - left,
        items=found,
        left_out=left_out,
    )


@functools.cache
def _statements(section: str, has_topic: bool) -> tuple[Read[int], rows.Listing[Item]]:
    """One that counts a section's items, and one that lists them."""
    where: list[Condition] = [ENTRIES.c.context_type.in_(SECTIONS[section]), ~rows.IS_EXPIRED]
    if has_topic:
        on_topic = func.lower(ENTRIES.c.feature_name) == func.lower(param("topic"))
        # An organisation-wide rule holds whatever the topic.
        where.append(on_topic | (ENTRIES.c.place_id == ORGANISATION_ID) if section == "rules" else on_topic)
    if section == "tasks":
        where.append(~rows.IS_CLOSED)
    order = [ENTRIES.c.said_at.desc()] if section in _LATEST_ONLY else read.WEIGHTIEST_FIRST
    return rows.count_items(*where), rows.items(*where, order=order, paged=True)
