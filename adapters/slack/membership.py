"""Applies announced changes of membership and privacy at once, ahead of anything waiting in the inbox.

An announcement opens no place, and one that comes out of order only discards what was known.
"""

from adapters.slack import shapes
from adapters.slack.payloads import PLATFORM, Workspace, moment, place_kind
from memory.access import people, places, rosters, tenants, web_tokens
from memory.database.session import Session
from memory.store import Store

_MEMBERS_CHANGED = {
    "member_joined_channel",
    "member_left_channel",
    "channel_join",
    "channel_leave",
    "group_join",
}
_PLACE_CHANGED = {
    "channel_shared",
    "channel_unshared",
    "channel_convert_to_public",
    "channel_rename",
    "group_rename",
}
_CLOSED = {"channel_convert_to_private", "channel_deleted", "group_deleted"}
_BOT_REMOVED = {"channel_left", "group_left"}
_ABOUT_A_PLACE = _MEMBERS_CHANGED | _PLACE_CHANGED | _CLOSED | _BOT_REMOVED


async def note(store: Store, workspace: Workspace, callback: shapes.Callback) -> None:
    event = callback.event
    name = event.subtype if event.type == "message" else event.type
    hinted = event.channel_type == "group" or callback.is_ext_shared_channel
    if isinstance(event, shapes.UserChanged):
        async with store.transaction() as session:
            await _person_changed(session, workspace, event)
    elif isinstance(event, shapes.ChannelRenumbered):
        async with store.transaction() as session:
            await places.renumber(session, workspace.ref(event.old_channel_id), event.new_channel_id)
    elif (name in _ABOUT_A_PLACE or hinted) and event.channel:
        async with store.queueing() as session:
            await _place_changed(session, workspace, callback, event.channel, name)


async def _person_changed(session: Session, workspace: Workspace, event: shapes.UserChanged) -> None:
    """Slack sends this for every change of a profile. Only names and membership status matter."""
    now = workspace.profile_of(event.user)
    known = await people.find(session, now.ref)
    await people.rename(session, now.ref, now.name, moment(event.event_ts) if event.event_ts else None, now.handles)
    if (
        known is not None
        and known.is_member
        and now.status == "member"
        and (known.admin, known.name) == (now.admin, now.name)
    ):
        return
    await people.announce_change(session, now.ref)
    if known is not None and known.status != now.status:
        await tenants.announce_change(session, PLATFORM, workspace.id)
        if now.status == "gone":
            # Not to be trusted later, as the account may be opened again.
            await people.record(session, [now])
            await web_tokens.end_all(session, known.id)


async def _place_changed(
    session: Session, workspace: Workspace, callback: shapes.Callback, channel: str, name: str | None
) -> None:
    event = callback.event
    place = await places.ensure(session, workspace.ref(channel), place_kind(channel, event.channel_type))
    # An ordinary message also tells that its channel is private or shared, in case the announcement was missed.
    close = name in _CLOSED or (event.channel_type == "group" and place.open_to is not None)
    if name in _ABOUT_A_PLACE or close:
        await places.announce_change(session, place.id, close=close)
    if callback.is_ext_shared_channel or name == "channel_shared":
        await places.set_members_only(session, place.id, False, now := await places.now(session))
        await places.set_shared(session, place.id, True, now)
    if isinstance(event, shapes.MemberMoved):
        await _move(session, place.id, event)
    if name in ("channel_convert_to_public", "channel_rename"):
        await tenants.expire_listing(session, PLATFORM, workspace.id)
    if name in _BOT_REMOVED or (isinstance(event, shapes.MemberMoved) and event.user in workspace.bot_ids):
        await places.set_removed(session, place.id, name != "member_joined_channel")


async def _move(session: Session, place_id: int, event: shapes.MemberMoved) -> None:
    if event.user and event.event_ts:
        joined = event.type == "member_joined_channel"
        await rosters.move(session, place_id, event.user, joined=joined, at=moment(event.event_ts))
    else:
        await rosters.void(session, place_id)
