"""What an activity tells about its place and who is in it. It applies at once, ahead of the inbox."""

from typing import Literal

from adapters.teams import payloads, shapes
from adapters.teams.payloads import PLATFORM, Conversation, Json
from memory.access import people, places
from memory.database.session import Session
from memory.store import Store
from memory.text.strings import storable
from memory.values.records import Place, Ref

CHANNEL_TYPES = ("standard", "private", "shared")


def bot_change(change: shapes.Change) -> Literal["added", "removed"] | None:
    if change.type == "installationUpdate":
        # An upgrade's `add-upgrade` and `remove-upgrade` change nothing.
        return "added" if change.action == "add" else "removed" if change.action == "remove" else None
    if isinstance(change, shapes.TeamDeleted) or _has_bot(change, change.members_removed):
        return "removed"
    return "added" if change.event_type == "teamRestored" or _has_bot(change, change.members_added) else None


def _has_bot(change: shapes.Change, members: tuple[shapes.Account, ...]) -> bool:
    return any(member.id == change.recipient.id for member in members)


async def note(store: Store, where: Conversation, activity: shapes.Activity) -> None:
    async with store.queueing() as session:
        place = await places.ensure(session, where.place, where.kind)
        details = _details(where, activity)
        if changed := {name for name, value in details.items() if place.details.get(name) != value}:
            place = await places.describe(session, place.id, details=details)
        if changed & {"type", "team_id"}:
            await places.announce_change(session, place.id)
        if isinstance(activity, shapes.Change):
            await _changed(session, place, activity)


def _details(where: Conversation, activity: shapes.Activity) -> Json:
    team = activity.team or shapes.Team()
    details = {
        "service_url": activity.service_url,
        "bot_id": activity.recipient.id,
        "team_id": team.id if where.kind == "channel" else None,
        "group_id": team.aad_group_id,
        "type": _channel_type(where, activity.channel),
        "hears_all": _is_overheard(activity),
        "app_version": activity.app_version,
    }
    return {name: value for name, value in details.items() if value}


def _channel_type(where: Conversation, channel: shapes.Channel | None) -> str | None:
    # An announcement about one channel arrives in another.
    if channel is None or ("id" in channel.model_fields_set and channel.id != where.place.id):
        return None
    return name if (name := (channel.type or "").lower()) in CHANNEL_TYPES else None


def _is_overheard(activity: shapes.Activity) -> bool:
    return (
        isinstance(activity, shapes.Message)
        and activity.type == "message"
        and not activity.recipient.is_targeted
        and all(entity.mentioned_id != activity.recipient.id for entity in activity.entities)
    )


async def deleted_places(store: Store, where: Conversation, change: shapes.Change) -> list[Ref]:
    """The channel that an activity says was deleted, or all those of a deleted team."""
    tenant = where.place.tenant
    if isinstance(change, shapes.ChannelDeleted):
        return [payloads.ref(tenant, change.deleted_id)]
    if not isinstance(change, shapes.TeamDeleted):
        return []
    async with store.reading() as session:
        return [one.ref for one in await places.having(session, PLATFORM, tenant, {"team_id": change.deleted_id})]


async def _changed(session: Session, place: Place, change: shapes.Change) -> None:
    tenant, team_id = place.ref.tenant, place.details.get("team_id")
    in_team = await places.having(session, PLATFORM, tenant, {"team_id": team_id}) if team_id else [place]
    for one in in_team:
        await places.announce_change(session, one.id)
    for member in (*change.members_added, *change.members_removed):
        await people.announce_change(session, payloads.ref(tenant, member.aad_object_id or member.id))
    if bot_was := bot_change(change):
        # The app is added to a private or shared channel by itself, and to the standard ones all together.
        for one in [place] if place.details.get("type") in ("private", "shared") else in_team:
            await places.set_removed(session, one.id, bot_was == "removed")
    channel = change.channel or shapes.Channel()
    about = next((one for one in in_team if one.ref.id == channel.id), None)
    if about is not None and change.event_type in ("channelDeleted", "channelRestored"):
        await places.set_removed(session, about.id, change.event_type == "channelDeleted")
    if about is not None and change.event_type == "channelRenamed" and channel.name:
        await places.describe(session, about.id, name=storable(channel.name))
