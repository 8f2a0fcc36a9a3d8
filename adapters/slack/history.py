"""Reads what a Slack conversation holds now, for catching up."""

from decimal import Decimal

from adapters.slack.api import Json, SlackApi, next_cursor
from adapters.slack.payloads import Workspace
from bot.chat.events import CatchUp
from bot.chat.platform import Changes, RefusedError
from memory.values.records import Place


def _is_there(raw: Json) -> bool:
    """A deleted message that has replies stays as a tombstone."""
    return raw.get("subtype") != "tombstone"


def _seconds(ts: object) -> float:
    return float(ts) if isinstance(ts, str) and ts.replace(".", "", 1).isdecimal() else 0


def _has_others_replies(raw: Json, workspace: Workspace) -> bool:
    """Many threads hold nothing but a reply of our own, and each would cost a call."""
    repliers = raw.get("reply_users")
    return bool(raw.get("reply_count")) and not (repliers and workspace.bot_ids.issuperset(repliers))


async def changes(api: SlackApi, workspace: Workspace, place: Place, request: CatchUp) -> Changes:
    """A new reply shows only as its parent's `latest_reply`, so parents are read from further back."""
    since, thread = request.since.timestamp(), {"ts": request.thread_id} if request.thread_id else {}
    span = {
        "oldest": f"{since if thread else request.earliest.timestamp():.6f}",
        "latest": f"{request.until.timestamp():.6f}",
    }
    method = "conversations.replies" if thread else "conversations.history"
    try:
        page = await api.in_background(
            method, channel=place.ref.id, cursor=request.cursor, limit=500, include_all_metadata=True, **span, **thread
        )
    except RefusedError as error:
        if error.code != "thread_not_found":
            raise
        return Changes()
    raws: list[Json] = page.get("messages") or []
    recent = [raw for raw in raws if _seconds(raw.get("ts")) >= since]
    parents = [] if thread else [raw for raw in raws if _has_others_replies(raw, workspace)]
    last_replies = {raw["ts"]: _seconds(raw.get("latest_reply")) or request.until.timestamp() for raw in parents}
    return Changes(
        messages=await workspace.messages(place.ref.id, recent, place.kind),
        listed=[raw["ts"] for raw in recent if _is_there(raw)],
        threads=[ts for ts, at in last_replies.items() if at >= since],
        lively=[ts for ts, at in last_replies.items() if at >= request.missed_since.timestamp()],
        cursor=next_cursor(page),
        is_silent=not raws,
    )


async def is_deleted(api: SlackApi, place: Place, message_id: str, thread_id: str | None) -> bool:
    """Only a whole answer that lacks the message says so."""
    if not _seconds(message_id):
        return False
    try:
        found = await _around(api, place, message_id, thread_id)
    except RefusedError as error:
        if error.code != "thread_not_found" or thread_id is None:
            return False
        # A parent that is gone leaves no tombstone only when all its replies are gone too.
        try:
            return await _around(api, place, thread_id, None) == []
        except RefusedError:
            return False
    return found is not None and not any(map(_is_there, found))


async def _around(api: SlackApi, place: Place, ts: str, thread_id: str | None) -> list[Json] | None:
    """The message with this `ts`, if it is there. None if Slack holds part of the answer back."""
    method, thread = ("conversations.replies", {"ts": thread_id}) if thread_id else ("conversations.history", {})
    span = {"oldest": str(Decimal(ts) - Decimal("0.001")), "latest": str(Decimal(ts) + Decimal("0.001"))}
    found, cursor = [], None
    while True:
        page = await api.in_background(method, channel=place.ref.id, cursor=cursor, limit=100, **span, **thread)
        cursor = next_cursor(page)
        if (
            page.get("is_limited")
            or not isinstance(page.get("messages"), list)
            or (page.get("has_more") and not cursor)
        ):
            return None
        found += [raw for raw in page["messages"] if raw.get("ts") == ts]
        if not cursor:
            return found
