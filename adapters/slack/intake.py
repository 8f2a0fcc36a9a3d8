"""Turns what Slack sends into events in the inbox."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from uuid import uuid4

from adapters.parsing import size_of
from adapters.slack import changes, emoji, markup, membership, shapes
from adapters.slack.payloads import EPHEMERAL, HOME, PLATFORM, Workspace, moment, place_kind
from bot.chat import events
from bot.chat.replies import read_button
from bot.turn.bot import Bot
from memory.access import people, places
from memory.content import documents
from memory.store import Store
from memory.text import offloading


async def take(bot: Bot, workspace: Workspace, payload: shapes.Payload) -> None:
    """Everything is committed by the time this returns. It calls no Slack method, to stay within three seconds."""
    if isinstance(payload, shapes.Callback):
        # In a shared channel, the body's own team_id can be the other side's.
        installed = payload.authorizations[0].team_id if payload.authorizations else payload.team_id
        if installed not in (None, workspace.id):
            return
        await membership.note(bot.store, workspace, payload)
    found: Iterable[events.Event | None]
    match payload:
        case shapes.Callback(event=shapes.FileChanged() as changed):
            found = await _from_file(bot.store, changed)
        case shapes.Callback(event=shapes.Reacted() as reacted):
            found = _from_reaction(workspace, reacted)
        case _:
            found = [await offloading.by_size(size_of(payload), lambda: _from_payload(workspace, payload))]
    for event in filter(None, found):
        await bot.receive(event)


def _from_payload(workspace: Workspace, payload: shapes.Payload) -> events.Event | None:
    match payload:
        case shapes.Callback():
            return _from_event(workspace, payload.event)
        case shapes.Command():
            return _from_command(workspace, payload)
        case shapes.Interaction():
            return _from_interaction(workspace, payload)
    return None


def _from_event(workspace: Workspace, event: shapes.Event) -> events.Event | None:
    match event:
        case shapes.MemberMoved(type="member_joined_channel") if event.user in workspace.bot_ids:
            return events.Invited(place=workspace.ref(event.channel), at=_when(event.event_ts))
        case shapes.ChannelDeleted():
            return events.PlaceDeleted(place=workspace.ref(event.channel), at=datetime.now(UTC))
        case shapes.HomeOpened():
            return events.Looked(message=_at_home(workspace, shapes.Triggered(trigger_id=event.event_ts), event.user))
        case shapes.MessageDeleted():
            place = workspace.ref(event.channel)
            return events.Deleted(place=place, message_id=event.deleted_ts, thread_id=event.thread_ts)
        case shapes.ParentDeleted():
            return events.Deleted(place=workspace.ref(event.channel), message_id=event.deleted_ts)
        case shapes.MessageChanged():
            return changes.event_of(workspace, event)
        case shapes.Pinned():
            return _from_pin(workspace, event)
        case shapes.Posted():
            return _from_post(workspace, event)
    return None


def _from_post(workspace: Workspace, event: shapes.Posted) -> events.Event | None:
    message = workspace.message_of(event.channel, event, place_kind(event.channel, event.channel_type))
    # Editing a mention into a message sends app_mention, beside the edit itself.
    if message is None or (event.type == "app_mention" and message.edited_at):
        return None
    return events.Said(message=message)


def _from_reaction(workspace: Workspace, event: shapes.Reacted) -> Iterator[events.Event]:
    if event.user in workspace.bot_ids:
        return
    reaction = events.Reaction(emoji=emoji.of_name(event.reaction), person=workspace.ref(event.user))
    place, removed = workspace.ref(event.item_channel), event.type == "reaction_removed"
    yield events.Reacted(
        place=place, message_id=event.item_ts, reaction=reaction, at=_when(event.event_ts), removed=removed
    )
    if reaction.emoji == events.SAVING_EMOJI and not removed:
        trigger = shapes.Triggered(trigger_id=f"reaction/{event.item_ts}/{event.user}/{event.event_ts}")
        yield events.Pointed(message=_unseen(workspace, trigger, event.user, place.id), target_id=event.item_ts)


def _from_pin(workspace: Workspace, event: shapes.Pinned) -> events.Event | None:
    target = workspace.message_of(event.channel_id, event.message, place_kind(event.channel_id))
    if target is None or event.user in workspace.bot_ids:
        return None
    trigger = shapes.Triggered(trigger_id=f"pin/{target.id}/{event.user}/{event.event_ts}")
    pin = _unseen(workspace, trigger, event.user, event.channel_id, thread_ts=target.thread_id)
    return events.Kept(message=pin, target=target, pinned=True)


async def _from_file(store: Store, event: shapes.FileChanged) -> list[events.Event]:
    """One for each time that the file was shared."""
    found: list[events.Event] = []
    async with store.reading() as session:
        for one in await documents.of_file(session, PLATFORM, event.file_id):
            place, message_id = (await places.get(session, one.place_id)).ref, one.message_id or ""
            if event.type == "file_deleted":
                found.append(events.FileDeleted(place=place, message_id=message_id, file_id=one.key))
                continue
            file, sharer = events.File(id=one.key, name=one.name, form="stub"), await people.get(session, one.author_id)
            at = _when(event.event_ts)
            found.append(events.ReadFile(place=place, message_id=message_id, file=file, shared_by=sharer.ref, at=at))
    return found


def _when(event_ts: str | None) -> datetime:
    return moment(event_ts) if event_ts else datetime.now(UTC)


def _unseen(
    workspace: Workspace,
    trigger: shapes.Triggered,
    user: str,
    channel: str,
    *,
    name: str | None = None,
    text: str = "",
    thread_ts: str | None = None,
) -> events.Message:
    kind = place_kind(channel, "mpim" if name and name.startswith("mpdm-") else None)
    if kind == "direct" and not channel.startswith(HOME):
        # A command can come from a DM between two people. It counts as direct only once Slack says that it is ours.
        kind = "group"
    return events.Message(
        place=workspace.ref(channel),
        place_kind=kind,
        place_name=name if kind == "channel" and name != "privategroup" else None,
        id=f"trigger/{trigger.trigger_id or uuid4()}",
        thread_id=thread_ts,
        author=workspace.ref(user),
        text=markup.without_mail_links(text),
        said_at=datetime.now(UTC),
        url=workspace.link(channel),
        to_bot=True,
        unseen=True,
        private_route=True,
        route={"response_url": trigger.response_url} if trigger.response_url else {},
    )


def _from_command(workspace: Workspace, command: shapes.Command) -> events.Event:
    text = f"{command.command} {command.text or ''}".strip()
    if text.lower().startswith("/teamlore remember"):
        text = f"/{text.partition(' ')[2]}"
    return events.Said(
        message=_unseen(workspace, command, command.user_id, command.channel_id, name=command.channel_name, text=text)
    )


def _at_home(workspace: Workspace, trigger: shapes.Triggered, user: str) -> events.Message:
    return _unseen(workspace, trigger, user, HOME + user).model_copy(update={"route": {HOME: user}, "url": None})


def _from_interaction(workspace: Workspace, done: shapes.Interaction) -> events.Event | None:
    channel = None if done.view_type == "home" else done.channel
    user, thread_ts = done.user_id, done.message_thread_ts or done.container_thread_ts
    click = (
        _unseen(workspace, done, user, channel.id, name=channel.name, text=done.typed or "", thread_ts=thread_ts)
        if channel
        else _at_home(workspace, done, user)
    )
    match done:
        case shapes.Click() if button := read_button(done.action.value or ""):
            if done.is_ephemeral:
                click = click.model_copy(update={"route": click.route | {EPHEMERAL: "yes"}})
            if button[0] == "accept":
                # Accepting a handoff that began a thread is announced in that thread.
                click = click.model_copy(update={"thread_id": thread_ts or done.message_ts})
            return events.Clicked(message=click, action=button[0], arguments=button[1], on_status_page=channel is None)
        case shapes.HandoffShortcut():
            asked = click.model_copy(update={"text": "/handoff", "thread_id": thread_ts or done.message_ts})
            return events.Said(message=asked)
        case shapes.RememberShortcut():
            target = workspace.message_of(click.place.id, done.message, click.place_kind)
            # A notice or one of Teamlore's own: the person is still owed the reason.
            return events.Kept(message=click, target=target or click.model_copy(update={"from_bot": True}))
    return None
