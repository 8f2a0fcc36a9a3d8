"""What an agent with no context needs first, within a token budget."""

from typing import Any

from memory.agents.shapes import Boot, BootRequest, Brief
from memory.content import read, tasks
from memory.database import Session
from memory.values import kinds
from memory.values.audience import Audience
from memory.values.records import Entry
from memory.views import budget

# In the order that the budget is spent.
SECTIONS = {
    "rules": (kinds.RULE,),
    "tasks": (kinds.TASK, kinds.QUESTION),
    "handoff": (kinds.HANDOFF,),
    "plan": (kinds.PLAN,),
    "decisions": (kinds.DECISION,),
    "failures": (kinds.FAILURE,),
    "patterns": (kinds.PATTERN, kinds.LESSON),
    "feedback": (kinds.FEEDBACK,),
}
_LATEST_ONLY = ("handoff", "plan")
_ENVELOPE_TOKENS = 70
_SHORTEST_CUT = 30


def brief(entry: Entry) -> Brief:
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
    )


def cost(item: Brief) -> int:
    return budget.tokens(item.model_dump_json()) + 6


def fitted(item: Brief, room: int) -> Brief | None:
    """The item, cut if need be. None if too little of it would be left."""
    while (excess := cost(item) - room) > 0:
        if (allowed := budget.tokens(item.text) - excess) < _SHORTEST_CUT:
            return None
        item = item.model_copy(update={"text": budget.shorten(item.text, allowed)})
    return item


async def gather(session: Session, audience: Audience, request: BootRequest) -> Boot:
    left = request.budget - _ENVELOPE_TOKENS
    # One long item may not crowd out all that follows it.
    most = max(request.budget // 3, 200)
    found: list[Brief] = []
    left_out = {}
    full = False
    for section, context_types in SECTIONS.items():
        where = _condition(section, request.feature_name)
        values: dict[str, Any] = {"types": context_types, "topic": request.feature_name}
        latest_only = section in _LATEST_ONLY
        total = await read.count(session, audience, where, **values)
        total = min(total, 1) if latest_only else total
        order = "e.said_at DESC" if latest_only else "e.importance DESC, e.said_at DESC"
        limit = 0 if full else min(total, left // 50 + 1)
        for entry in await read.select(session, audience, where, f"ORDER BY {order} LIMIT :n", n=limit, **values):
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


def _condition(section: str, topic: str | None) -> str:
    where = "e.context_type = ANY(:types) AND e.context_type <> 'message'"
    if topic is not None:
        # An organisation-wide rule holds whatever the topic.
        where += (
            f" AND (lower(e.feature_name) = lower(:topic) OR {'e.place_id = 1' if section == 'rules' else 'false'})"
        )
    return f"{where} AND {tasks.IS_OPEN}" if section == "tasks" else where
