"""What an activity tells about its place and who is in it. It applies at once, ahead of the inbox."""

from typing import Literal

from adapters.teams import payloads
from adapters.teams.payloads import PLATFORM, Conversation, Json
from memory.access import people, places
from memory.database.session import Session
from memory.store import Store
from memory.text.strings import storable
from memory.values.records import Place, Ref

CHANNEL_TYPES = ("standard", "private", "shared")


def bot_change(body: Json) -> Literal["added", "removed"] | None:
    if body.get("type") == "installationUpdate":
        # An upgrade's `add-upgrade` and `remove-upgrade` change nothing.
        return "added" if body.get("action") == "add" else "removed" if body.get("action") == "remove" else None
    if _event_type(body) in ("teamDeleted", "teamHardDeleted") or _has_bot(body, "membersRemoved"):
        return "removed"
    return "added" if _event_type(body) == "teamRestored" or _has_bot(body, "membersAdded") else None


def _event_type(body: Json) -> str | None:
    return (body.get("channelData") or {}).get("eventType")


def _has_bot(body: Json, name: str) -> bool:
    return any(member.get("id") == body["recipient"]["id"] for member in body.get(name) or ())


async def note(store: Store, where: Conversation, body: Json) -> None:
    async with store.writing() as session:
        place = await places.ensure(session, where.place, where.kind)
        details = _details(where, body)
        if any(place.details.get(name) != value for name, value in details.items()):
            place = await places.describe(session, place.id, details=details)
        if body.get("type") in ("conversationUpdate", "installationUpdate"):
            await _changed(session, place, body)


def _details(where: Conversation, body: Json) -> Json:
    data = body.get("channelData") or {}
    team, channel = data.get("team") or {}, data.get("channel") or {}
    # An announcement about one channel arrives in another.
    own = channel if channel.get("id", where.place.id) == where.place.id else {}
    mentions_bot = any(
        (entity.get("mentioned") or {}).get("id") == body["recipient"]["id"] for entity in body.get("entities") or ()
    )
    overheard = body.get("type") == "message" and not mentions_bot and not body["recipient"].get("isTargeted")
    details = {
        "service_url": body["serviceUrl"],
        "bot_id": body["recipient"]["id"],
        "team_id": team.get("id") if where.kind == "channel" else None,
        "group_id": team.get("aadGroupId"),
        "type": str(own.get("type")).lower() if str(own.get("type")).lower() in CHANNEL_TYPES else None,
        "hears_all": overheard,
    }
    return {name: value for name, value in details.items() if value}


async def deleted_places(store: Store, where: Conversation, body: Json) -> list[Ref]:
    """The channel that an activity says was deleted, or all those of a deleted team."""
    data, tenant = body.get("channelData") or {}, where.place.tenant
    if _event_type(body) == "channelDeleted":
        return [payloads.ref(tenant, data["channel"]["id"])]
    if _event_type(body) not in ("teamDeleted", "teamHardDeleted"):
        return []
    async with store.reading() as session:
        return [one.ref for one in await places.having(session, PLATFORM, tenant, {"team_id": data["team"]["id"]})]


async def _changed(session: Session, place: Place, body: Json) -> None:
    tenant, team_id = place.ref.tenant, place.details.get("team_id")
    in_team = await places.having(session, PLATFORM, tenant, {"team_id": team_id}) if team_id else [place]
    for one in in_team:
        await places.announce_change(session, one.id)
    for member in (*(body.get("membersAdded") or ()), *(body.get("membersRemoved") or ())):
        await people.announce_change(session, payloads.ref(tenant, member.get("aadObjectId") or member["id"]))
    if change := bot_change(body):
        # The app is added to a private or shared channel by itself, and to the standard ones all together.
        for one in [place] if place.details.get("type") in ("private", "shared") else in_team:
            await places.set_removed(session, one.id, change == "removed")
    channel = (body.get("channelData") or {}).get("channel") or {}
    about = next((one for one in in_team if one.ref.id == channel.get("id")), None)
    if about is not None and _event_type(body) in ("channelDeleted", "channelRestored"):
        await places.set_removed(session, about.id, _event_type(body) == "channelDeleted")
    if about is not None and _event_type(body) == "channelRenamed" and channel.get("name"):
        await places.describe(session, about.id, name=storable(channel["name"]))
