"""Files that are shared in chat become documents. Each is listed at once by its name, and read by a job of its own."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from typing import Literal

from bot.chat import attachments
from bot.chat.events import File, FileDeleted, Message, ReadFile
from bot.chat.platform import RateLimitedError, RefusedError
from bot.remember import drafts
from bot.turn.bot import Bot
from memory.access import places
from memory.content import archive, documents, erasure
from memory.content.documents import Document, Unread
from memory.database.session import Reader, Session
from memory.errors import UnavailableError
from memory.formats import names, parts
from memory.formats.parts import Parsed, UnreadableError
from memory.provenance import gaps, tombstones
from memory.values.records import Place

# A question waits this long for a file that was just shared in its place.
_PATIENCE_SECONDS = 30
# More parts than this are embedded in the background, and found by their words until then.
_EMBEDDED_AT_ONCE = 20
_WAITING = Unread("Its turn has not come yet. Ask again in a moment.")

# Of a file that is unread: someone may be waiting for it, it is queued, or it is tried whenever it is seen again.
_Due = Literal["now", "queued", "when seen"]


def _state(due: _Due | None) -> dict[str, str] | None:
    return {"due": due} if due else None


def _refusal(file: File) -> UnreadableError | None:
    """What can be told without fetching it."""
    if file.form == "external":
        return parts.kept_elsewhere()
    if file.form == "upload" and not names.is_readable(file.name, file.media_type):
        return names.why_not(file.name, file.media_type)
    return parts.too_large() if (file.size or 0) > parts.LARGEST_BYTES else None


async def follow(bot: Bot, session: Session, place: Place, message: Message, author_id: int, *, late: bool) -> None:
    """Brings a message's documents in line with its files. It needs the place's lock."""
    known = {one.key: one for one in await documents.shared_in(session, place.id, [message.id])}
    for key in known.keys() - {file.id for file in message.files}:
        await _erase(session, known[key])
    if not (bot.settings.files and drafts.is_archived(bot.settings, message)):
        return
    for file in {file.id: file for file in message.files}.values():
        document = known.get(file.id)
        if document is None:
            where = message.id, message.thread_id, file.url or message.url
            document = Document(place.id, file.id, file.name, author_id, message.said_at, *where)
            if await _is_barred(session, document, message):
                continue
        elif document.state != _state("when seen"):
            continue
        if refusal := _refusal(file):
            await documents.put(session, document, Unread(str(refusal)))
            continue
        await documents.put(session, replace(document, state=_state("queued" if late else "now")), _WAITING)
        now = datetime.now(UTC)
        await bot.enqueue(
            session,
            ReadFile(place=place.ref, message_id=message.id, file=file, shared_by=message.author, at=now, late=late),
        )


async def _is_barred(session: Reader, document: Document, message: Message) -> bool:
    subject = tombstones.subject_of_document(document.key, message.id)
    fates = await tombstones.on_messages(session, document.place_id, [message.id, subject])
    said = [(document.author_id, at) for at in (message.said_at, message.edited_at) if at]
    is_erased = any(fate.deleted or fate.withheld for fate in fates.values())
    return is_erased or any(await gaps.barred(session, document.place_id, said))


async def _find(session: Reader, place: Place, message_id: str, file_id: str) -> Document | None:
    return next((one for one in await documents.shared_in(session, place.id, [message_id]) if one.key == file_id), None)


async def read(bot: Bot, place: Place, event: ReadFile) -> None:
    async with bot.store.reading() as session:
        listed = await _find(session, place, event.message_id, event.file.id)
    # What a canvas gains during a pause is not kept.
    if listed is None or not bot.settings.files or (place.paused and listed.state is None):
        return
    if bot.file_slots.locked():
        raise RateLimitedError(1)
    async with bot.file_slots:
        try:
            fetched = await bot.platforms[place.ref.platform].download(place, event.file)
            listed = replace(listed, name=fetched.name, url=fetched.url or listed.url)
            content = await bot.store.parser.parse(fetched.name, fetched.content, fetched.media_type)
        except UnreadableError as error:
            await _store(bot, place, event, listed, Unread(str(error)))
        except RefusedError as error:
            await _store(bot, place, event, listed, Unread(str(error)), "when seen")
        except UnavailableError:
            if listed.state is not None:
                await _store(bot, place, event, listed, Unread("It could not be fetched yet. I keep trying."), "queued")
            raise
        else:
            await _store(bot, place, event, listed, content)


async def _store(
    bot: Bot, place: Place, event: ReadFile, document: Document, content: Parsed | Unread, due: _Due | None = None
) -> None:
    is_short = isinstance(content, Unread) or len(content.parts) <= _EMBEDDED_AT_ONCE
    async with bot.store.transaction(embed=is_short) as session:
        await session.lock(place.id)
        # It may have been erased while it was being read.
        if await _find(session, place, event.message_id, event.file.id):
            await documents.put(session, replace(document, state=_state(due)), content)


async def until_read(bot: Bot, place: Place) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(_PATIENCE_SECONDS):
            while bot.settings.files and await _any_awaited(bot, place):
                await asyncio.sleep(0.1)


async def _any_awaited(bot: Bot, place: Place) -> bool:
    async with bot.store.reading() as session:
        return await documents.any_recent(session, place.id, _state("now"))


async def deleted(bot: Bot, event: FileDeleted) -> None:
    async with bot.store.transaction() as session:
        place = await places.ensure(session, event.place)
        await session.lock(place.id)
        if document := await _find(session, place, event.message_id, event.file_id):
            await _erase(session, document)


async def _erase(session: Session, document: Document) -> None:
    place_id, message_id = document.place_id, document.message_id or ""
    await erasure.drop_document(session, place_id, document.key, message_id)
    await tombstones.leave(session, place_id, "deleted", tombstones.subject_of_document(document.key, message_id))
    await archive.cut_paragraph(session, place_id, message_id, attachments.of_file(document.name))
