"""How each event is filed in the inbox."""

import re
from typing import NamedTuple, assert_never

from bot.chat import events
from memory.queue.inbox import BARRIER, NewJob, Priority
from memory.values.records import Place, PlaceKind


class _Filing(NamedTuple):
    # Within its place: what tells it from a retry, and which jobs it must not overtake.
    identity: str
    ordering_key: str
    # The message whose text it holds.
    message_id: str | None = None
    priority: Priority = Priority.EVENT
    # Unless given, the event's type.
    kind: str | None = None


def may_pause_or_resume(message: events.Message) -> bool:
    """Its mention of the bot is still in the platform's markup, so this goes by its few words."""
    said = re.findall(r"\w+", message.text[:200].lower())
    return message.to_bot and len(said) <= 4 and not {"pause", "resume"}.isdisjoint(said)


def _filing(event: events.Event, kind: PlaceKind) -> _Filing:
    def conversation(message_id: str, thread_id: str | None) -> str:
        # In a chat, the top level is itself one conversation.
        return thread_id or (message_id if kind == "channel" else "")

    match event:
        case events.Said(message=message, by_edit=True):
            return _Filing(f"asked/{message.id}", conversation(message.id, message.thread_id), message.id)
        case events.Said(message=message) if may_pause_or_resume(message):
            return _Filing(f"create/{message.id}", BARRIER, message.id, kind=BARRIER)
        case events.Said(message=message, late=True):
            ordering_key = conversation(message.id, message.thread_id)
            return _Filing(f"create/{message.id}", ordering_key, message.id, Priority.BACKGROUND)
        case events.Said(message=message) | events.Clicked(message=message) | events.Looked(message=message):
            return _Filing(f"create/{message.id}", conversation(message.id, message.thread_id), message.id)
        case events.Edited(message=message):
            # An undelete must outlive the deletion before it, which discards what waits for that message.
            holds = None if event.undeleted else message.id
            return _Filing(f"edit/{message.id}/{message.edited_at}", conversation(message.id, message.thread_id), holds)
        case events.Redrawn(message=message):
            return _Filing(f"redraw/{message.id}/{event.at}", conversation(message.id, message.thread_id), message.id)
        case events.Reacted(reaction=reaction):
            identity = f"react/{event.message_id}/{reaction.person.id}/{reaction.emoji}/{event.at}/{event.removed}"
            return _Filing(identity, f"react/{event.message_id}")
        case events.Pointed(message=message):
            return _Filing(f"create/{message.id}", conversation(event.target_id, message.thread_id))
        case events.ReadFile():
            # Apart from its thread, which goes on meanwhile. History's files are read one at a time.
            identity = f"file/{event.message_id}/{event.file.id}/{event.at}"
            if event.late:
                return _Filing(identity, "files", event.message_id, Priority.BACKGROUND)
            return _Filing(identity, f"file/{event.file.id}", event.message_id)
        case events.FileDeleted():
            return _Filing(f"unshare/{event.message_id}/{event.file_id}", f"unshare/{event.file_id}")
        case events.Deleted():
            return _Filing(f"delete/{event.message_id}/{event.at}", conversation(event.message_id, event.thread_id))
        case events.Kept(message=message, target=target):
            return _Filing(f"create/{message.id}", conversation(target.id, target.thread_id), target.id)
        case events.Invited():
            return _Filing(f"invite/{event.at}", "invite")
        case events.PlaceDeleted():
            return _Filing(f"gone/{event.at}", "gone")
        case events.ReadBack():
            return _Filing(f"read/{event.until}/{event.thread_id}/{event.cursor}", "read", priority=Priority.BACKGROUND)
        case events.CatchUp():
            return _Filing(f"catch_up/{event.until}/{event.step}", "catch_up", priority=Priority.BACKGROUND)
        case events.Reread():
            return _Filing(f"reread/{event.after}", "reread", priority=Priority.BACKGROUND)
        case events.Proposed(message=message):
            ordering_key = f"proposed/{conversation(message.id, message.thread_id)}"
            return _Filing(f"proposed/{message.id}", ordering_key, message.id, Priority.BACKGROUND)
        case events.Compare():
            return _Filing(f"compare/{event.after}", "compare", priority=Priority.BACKGROUND)
        case events.Learn():
            return _Filing(f"learn/{event.run}/{event.after_id}", "learn", priority=Priority.BACKGROUND)
        case events.Scheduled():
            return _Filing(f"scheduled/{event.schedule_id}/{event.at}", f"scheduled/{event.schedule_id}")
        case events.Remind():
            return _Filing(f"remind/{event.item_id}/{event.due_at}", f"remind/{event.person.id}")
        case events.Post():
            # Apart from the thread's events, so that a reply doesn't wait for the next question's answer.
            thread = event.thread_id if kind == "channel" else ""
            return _Filing(f"post/{event.reply_id}", f"post/{thread}", priority=Priority.REPLY)
        case _:
            assert_never(event)


def job_for(event: events.Event, place: Place, queue: str) -> NewJob:
    filing, message, author = _filing(event, place.kind), events.spoken(event), events.author_of(event)
    return NewJob(
        identity=f"{place.id}/{filing.identity}",
        kind=filing.kind or event.type,
        priority=filing.priority,
        queue=queue,
        ordering_key=f"{queue}/{place.id}/{filing.ordering_key}",
        payload=event.model_dump_json(exclude_none=True),
        place_id=place.id,
        message_id=filing.message_id,
        author=str(author) if author else None,
        unseen=bool(message and message.unseen),
    )
