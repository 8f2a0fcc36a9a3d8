"""Teams' conversations, members and messages as typed values."""

import html
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote, urlencode

from adapters.teams import markup
from bot.chat.events import Message
from memory.access.people import Profile
from memory.values.records import Place, PlaceKind, Ref

Json = dict[str, Any]
PLATFORM = "teams"


def ref(tenant: str, teams_id: str) -> Ref:
    if not isinstance(teams_id, str) or not teams_id.isprintable() or not 0 < len(teams_id) < 500:
        raise ValueError("not a Teams id")
    return Ref(PLATFORM, tenant, teams_id)


def circle(tenant: str, team_id: str) -> str:
    """A standard channel is open to its team, not to the company."""
    return f"{PLATFORM}:{tenant}:{team_id}"


@dataclass(frozen=True)
class Conversation:
    place: Ref
    kind: PlaceKind
    thread_id: str | None

    @classmethod
    def read(cls, tenant: str, conversation_id: str, conversation_type: str | None) -> "Conversation":
        place_id, _, root = conversation_id.partition(";messageid=")
        # A message action can come from a chat between two people, which is `personal` too, but isn't the bot's.
        alone = conversation_type == "personal" and not place_id.startswith("19:")
        kind: PlaceKind = "channel" if conversation_type == "channel" or root else "direct" if alone else "group"
        return cls(ref(tenant, place_id), kind, root or None)

    def thread_of(self, message_id: str) -> str | None:
        return None if self.thread_id == message_id else self.thread_id


def link(place: Place, message: Message) -> str | None:
    """A chat with the bot alone has no links."""
    if place.kind == "direct" or message.unseen:
        return None
    query: dict[str, str | None] = {"context": '{"contextType":"chat"}'}
    if place.kind == "channel":
        query = {
            "tenantId": place.ref.tenant,
            "groupId": place.details.get("group_id"),
            "parentMessageId": message.thread,
        }
    address = f"https://teams.microsoft.com/l/message/{quote(place.ref.id, safe=':@')}/{quote(message.id, safe='')}"
    return f"{address}?{urlencode({name: value for name, value in query.items() if value})}"


def profile(tenant: str, member: Json) -> Profile:
    """A full member is one whom Teams says is a user of our tenant. Anyone else is a guest."""
    full = (
        str(member.get("userRole")).lower() == "user"
        and str(member.get("tenantId") or tenant).lower() == tenant
        and "#ext#" not in str(member.get("userPrincipalName")).lower()
    )
    person = ref(tenant, member.get("aadObjectId") or member.get("objectId") or member["id"])
    return Profile(person, member.get("name") or person.id, "member" if full else "guest")


def mentioned_in(entities: list[Json], bot_id: str) -> list[markup.Mentioned]:
    found = []
    for entity in entities:
        who = entity.get("mentioned") or {}
        label = html.unescape(re.sub(r"</?at[^>]*>", "", entity.get("text") or who.get("name") or "")).strip()
        teams_id = str(who.get("id"))
        found.append(
            markup.Mentioned(who.get("aadObjectId") or teams_id, label, teams_id == bot_id, teams_id.startswith("19:"))
        )
    return found


def written_at(message_id: str) -> datetime | None:
    """A message's id is the millisecond it was posted."""
    return datetime.fromtimestamp(int(message_id) / 1000, UTC) if re.fullmatch(r"[12][0-9]{12}", message_id) else None


def from_graph(place: Ref, kind: PlaceKind, raw: Json, app_id: str) -> Message | None:
    """Graph and message actions share this shape. None for a notice, a deleted message or one of our own."""
    sender = raw.get("from") or {}
    author = sender.get("user") or sender.get("application")
    if (
        not author
        or raw.get("deletedDateTime")
        or raw.get("deleted")
        or raw.get("messageType") not in (None, "message")
    ):
        return None
    if not sender.get("user") and (
        str(author.get("id")).removeprefix("28:") == app_id or author.get("displayName") == "Teamlore"
    ):
        return None
    mentioned = []
    for mention in raw.get("mentions") or ():
        sort, who = next(((sort, who) for sort, who in mention["mentioned"].items() if isinstance(who, dict)), ("", {}))
        is_bot = str(who.get("id")).removeprefix("28:") == app_id
        mentioned.append(markup.Mentioned(str(who.get("id")), mention["mentionText"], is_bot, sort == "conversation"))
    body = raw.get("body") or {}
    text, mentions = markup.to_plain(body.get("content") or "", mentioned, is_html=body.get("contentType") == "html")
    return Message(
        place=place,
        place_kind=kind,
        id=ref(place.tenant, raw["id"]).id,
        thread_id=raw.get("replyToId") if kind == "channel" and raw.get("replyToId") != raw["id"] else None,
        author=ref(place.tenant, author["id"]),
        author_name=author.get("displayName"),
        text=text,
        mentions=mentions,
        said_at=raw.get("createdDateTime") or written_at(raw["id"]) or datetime.now(UTC),
        # A message action gives only the time of any change.
        edited_at=raw.get("lastEditedDateTime", raw.get("lastModifiedDateTime")),
        to_bot=bool(sender.get("user")) and any(who.is_bot for who in mentioned),
        from_bot=not sender.get("user"),
    )
