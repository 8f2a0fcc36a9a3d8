"""Fills in what Teams leaves out of a message: its subject, and whose words a forward or a quote holds."""

import asyncio
from contextlib import suppress

from adapters.teams import contents
from adapters.teams.directory import Directory
from adapters.teams.graph import Graph
from bot.chat.events import Attachment, Message
from bot.chat.platform import RefusedError
from memory.access import people
from memory.errors import UnavailableError
from memory.store import Store
from memory.values.records import Place

# A message is of use without Graph's part, and a question may be waiting.
_PATIENCE_SECONDS = 3


async def from_graph(graph: Graph, place: Place, message: Message) -> Message:
    """For a message that came as an activity. Graph is asked only if it may know more."""
    begins_a_thread = place.kind == "channel" and message.thread_id is None
    is_blank = not (message.text or message.attachments or message.files)
    has_forward = any(one.kind == "forward" for one in message.attachments)
    if message.unseen or place.kind == "direct" or not (begins_a_thread or is_blank or has_forward):
        return message
    whole = None
    with suppress(RefusedError, UnavailableError, TimeoutError):
        async with asyncio.timeout(_PATIENCE_SECONDS):
            whole = await graph.message(place, message.id, message.thread_id)
    if whole is None:
        return message
    kinds = {one.kind for one in whole.attachments}
    shown = [*whole.attachments, *(one for one in message.attachments if one.kind not in kinds)]
    files = {one.id: one for one in (*whole.files, *message.files)}
    # An app's cards are its text, and Graph may have them where the activity had none.
    text = whole.text if is_blank and message.from_bot and whole.from_bot else message.text
    completed = {"text": text, "attachments": contents.without_own_cards(shown), "files": (*files.values(),)}
    return message.model_copy(update=completed)


async def with_authors(directory: Directory, store: Store, place: Place, message: Message) -> Message:
    async def credited(one: Attachment) -> Attachment:
        author, name = one.author, one.author_name
        if author is None or one.from_bot:
            return one
        if author.id.startswith("29:"):
            # That is the connector's id for a person, and people are known by their directory id.
            try:
                author = (await directory.member(place, place.ref.id, author.id)).ref
            except (RefusedError, UnavailableError):
                return one.model_copy(update={"author": None})
        if name is None:
            async with store.reading() as session:
                person = await people.find(session, author)
            with suppress(UnavailableError):
                name = (person or await directory.person(author, place)).name
        return one.model_copy(update={"author": author, "author_name": None if name == author.id else name})

    return message.model_copy(update={"attachments": tuple([await credited(one) for one in message.attachments])})
