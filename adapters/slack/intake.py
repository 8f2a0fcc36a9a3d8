"""Turns what Slack sends into events in the inbox."""

from datetime import UTC, datetime
from uuid import uuid4

from adapters.slack import blocks, markup, membership
from adapters.slack.payloads import HOME, Json, Workspace, moment, place_kind
from bot.chat import events
from bot.chat.replies import read_button
from bot.turn.bot import Bot

SHORTCUT_REMEMBER = "remember_this"
SHORTCUT_HANDOFF = "hand_off"


async def take(bot: Bot, workspace: Workspace, body: Json) -> None:
    """Everything is committed by the time this returns. It calls no Slack method, to stay within three seconds."""
    if body.get("type") == "event_callback":
        # In a shared channel, the body's own team_id can be the other side's.
        installed = (body.get("authorizations") or [body])[0].get("team_id")
        if installed not in (None, workspace.id):
            return
        await membership.note(bot.store, workspace, body)
        event = _from_event(workspace, body["event"])
    elif "command" in body:
        event = _from_command(workspace, body)
    else:
        event = _from_interaction(workspace, body)
    if event is not None:
        await bot.receive(event)


def _from_event(workspace: Workspace, event: Json) -> events.Event | None:
    if event["type"] == "member_joined_channel" and event.get("user") in workspace.bot_ids:
        at = moment(event["event_ts"]) if "event_ts" in event else datetime.now(UTC)
        return events.Invited(place=workspace.ref(event["channel"]), at=at)
    if event["type"] in ("channel_deleted", "group_deleted"):
        return events.PlaceDeleted(place=workspace.ref(event["channel"]), at=datetime.now(UTC))
    if event["type"] == "app_home_opened" and event.get("tab") == "home":
        return events.Looked(message=_at_home(workspace, {"trigger_id": event.get("event_ts")}, event["user"]))
    if event["type"] not in ("message", "app_mention"):
        return None
    channel = event["channel"]
    if event.get("subtype") == "message_deleted":
        thread_ts = (event.get("previous_message") or {}).get("thread_ts")
        return events.Deleted(place=workspace.ref(channel), message_id=event["deleted_ts"], thread_id=thread_ts)
    if event.get("subtype") == "message_changed":
        return _from_change(workspace, event)
    message = workspace.message(channel, event, place_kind(channel, event.get("channel_type")))
    # Editing a mention into a message sends app_mention, beside the edit itself.
    if message is None or (event["type"] == "app_mention" and message.edited_at):
        return None
    return events.Said(message=message)


def _from_change(workspace: Workspace, event: Json) -> events.Event | None:
    channel, now, before = event["channel"], event["message"], event.get("previous_message")
    if now.get("subtype") == "tombstone":
        return events.Deleted(place=workspace.ref(channel), message_id=now["ts"])
    # A link preview or a new reply changes a message too, but not its text.
    if now.get("text") == before.get("text") if before else "edited" not in now:
        return None
    message = workspace.message(channel, now, place_kind(channel, event.get("channel_type")))
    if message is None:
        return None
    # `edited.ts` counts whole seconds, so two quick edits would share it.
    stamps = [moment(event[name]) for name in ("event_ts", "ts") if name in event]
    return events.Edited(
        message=message.model_copy(update={"edited_at": max([*stamps, message.edited_at or message.said_at])})
    )


def _unseen(
    workspace: Workspace, body: Json, channel: Json, user: str, text: str, thread_ts: str | None
) -> events.Message:
    name = channel.get("name")
    kind = place_kind(channel["id"], "mpim" if str(name).startswith("mpdm-") else None)
    if kind == "direct" and not channel["id"].startswith(HOME):
        # A command can come from a DM between two people. It counts as direct only once Slack says that it is ours.
        kind = "group"
    return events.Message(
        place=workspace.ref(channel["id"]),
        place_kind=kind,
        place_name=name if kind == "channel" and name != "privategroup" else None,
        id=f"trigger/{body.get('trigger_id') or uuid4()}",
        thread_id=thread_ts,
        author=workspace.ref(user),
        text=markup.without_mail_links(text),
        said_at=datetime.now(UTC),
        url=workspace.link(channel["id"]),
        to_bot=True,
        unseen=True,
        private_route=True,
        route={"response_url": body["response_url"]} if body.get("response_url") else {},
    )


def _from_command(workspace: Workspace, body: Json) -> events.Event:
    channel = {"id": body["channel_id"], "name": body.get("channel_name")}
    text = f"{body['command']} {body.get('text') or ''}".strip()
    if text.lower().startswith("/teamlore remember"):
        text = f"/{text.partition(' ')[2]}"
    return events.Said(message=_unseen(workspace, body, channel, body["user_id"], text, None))


def _at_home(workspace: Workspace, body: Json, user: str) -> events.Message:
    message = _unseen(workspace, body, {"id": HOME + user}, user, "", None)
    return message.model_copy(update={"route": {HOME: user}, "url": None})


def _from_interaction(workspace: Workspace, body: Json) -> events.Event | None:
    at_home = (body.get("view") or {}).get("type") == "home"
    if body.get("type") not in ("block_actions", "message_action") or not (at_home or body.get("channel")):
        return None
    raw, user = body.get("message") or {}, body["user"]["id"]
    thread_ts = raw.get("thread_ts") or (body.get("container") or {}).get("thread_ts")
    typed = (body.get("state") or {}).get("values", {}).get(blocks.FORM, {}).get(blocks.FORM, {}).get("value") or ""
    click = (
        _at_home(workspace, body, user)
        if at_home
        else _unseen(workspace, body, body["channel"], user, typed, thread_ts)
    )
    if body["type"] == "block_actions":
        if (button := read_button(body["actions"][0].get("value") or "")) is None:
            return None
        if button[0] == "accept":
            # Accepting a handoff that began a thread is announced in that thread.
            click = click.model_copy(update={"thread_id": thread_ts or raw.get("ts")})
        return events.Clicked(message=click, action=button[0], arguments=button[1], on_status_page=at_home)
    if body.get("callback_id") == SHORTCUT_HANDOFF:
        return events.Said(message=click.model_copy(update={"text": "/handoff", "thread_id": thread_ts or raw["ts"]}))
    if body.get("callback_id") != SHORTCUT_REMEMBER:
        return None
    target = workspace.message(click.place.id, raw, click.place_kind)
    # A notice or one of Teamlore's own: the person is still owed the reason.
    return events.Kept(message=click, target=target or click.model_copy(update={"from_bot": True}))
