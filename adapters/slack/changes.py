"""What a `message_changed` means. Slack sends it for an edit, a preview, a deleted file and even a new reply."""

from adapters.slack import shapes
from adapters.slack.payloads import Workspace, moment, place_kind
from bot.chat.events import Edited, Message, Redrawn


def event_of(workspace: Workspace, event: shapes.MessageChanged) -> Edited | Redrawn | None:
    said, earlier, kind = event.message, event.previous_message, place_kind(event.channel, event.channel_type)
    now = workspace.message_of(event.channel, said, kind)
    if now is None or isinstance(said, shapes.Notice):
        return None
    before = workspace.message_of(event.channel, said.model_copy(update=vars(earlier)), kind) if earlier else None
    # `edited.ts` counts whole seconds, so two quick edits would share it.
    at = max([*(moment(ts) for ts in (event.event_ts, event.ts) if ts), now.edited_at or now.said_at])
    if _written(now) != _written(before) if before else said.edited:
        return Edited(message=now.model_copy(update={"edited_at": at}))
    if before is None:
        lost_a_file = any(file.mode == "tombstone" for file in said.files)
        return Redrawn(message=now, at=at, shrank=lost_a_file) if now.attachments or said.files else None
    if (now.attachments, now.files) == (before.attachments, before.files):
        return None
    return Redrawn(message=now, at=at, shrank=not _shown(before) <= _shown(now))


def _written(message: Message) -> list[str]:
    """A tag saves the table under it, so a table is part of what its author wrote."""
    return [message.text, *(one.text for one in message.attachments if one.kind == "table")]


def _shown(message: Message) -> set[str]:
    words = {part for one in message.attachments for part in (one.title, one.text) if part}
    return words | {file.id for file in message.files}
