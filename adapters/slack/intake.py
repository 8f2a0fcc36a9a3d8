"""Turns what Slack sends into events in the inbox."""

from datetime import UTC, datetime
from uuid import uuid4

from adapters.slack import markup, membership, shapes
from adapters.slack.payloads import HOME, Workspace, moment, place_kind
from bot.chat import events
from bot.chat.replies import read_button
from bot.turn.bot import Bot


async def take(bot: Bot, workspace: Workspace, payload: shapes.Payload) -> None:
    """Everything is committed by the time this returns. It calls no Slack method, to stay within three seconds."""
    match payload:
        case shapes.Callback():
            # In a shared channel, the body's own team_id can be the other side's.
            installed = payload.authorizations[0].team_id if payload.authorizations else payload.team_id
            if installed not in (None, workspace.id):
                return
            await membership.note(bot.store, workspace, payload)
            event = _from_event(workspace, payload.event)
        case shapes.Command():
            event = _from_command(workspace, payload)
        case shapes.Interaction():
            event = _from_interaction(workspace, payload)
        case _:
            return
    if event is not None:
        await bot.receive(event)


def _from_event(workspace: Workspace, event: shapes.Event) -> events.Event | None:
    match event:
        case shapes.MemberMoved(type="member_joined_channel") if event.user in workspace.bot_ids:
            at = moment(event.event_ts) if event.event_ts else datetime.now(UTC)
            return events.Invited(place=workspace.ref(event.channel), at=at)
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
            return _from_change(workspace, event)
        case shapes.Posted():
            return _from_post(workspace, event)
    return None


def _from_post(workspace: Workspace, event: shapes.Posted) -> events.Event | None:
    message = workspace.message_of(event.channel, event, place_kind(event.channel, event.channel_type))
    # Editing a mention into a message sends app_mention, beside the edit itself.
    if message is None or (event.type == "app_mention" and message.edited_at):
        return None
    return events.Said(message=message)


def _from_change(workspace: Workspace, event: shapes.MessageChanged) -> events.Event | None:
    now, before = event.message, event.previous_message
    # A link preview or a new reply changes a message too, but not its text.
    if isinstance(now, shapes.Notice) or (now.text == before.text if before else now.edited is None):
        return None
    message = workspace.message_of(event.channel, now, place_kind(event.channel, event.channel_type))
    if message is None:
        return None
    # `edited.ts` counts whole seconds, so two quick edits would share it.
    stamps = [moment(ts) for ts in (event.event_ts, event.ts) if ts]
    return events.Edited(
        message=message.model_copy(update={"edited_at": max([*stamps, message.edited_at or message.said_at])})
    )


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
