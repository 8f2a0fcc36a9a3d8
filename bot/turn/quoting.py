"""What a message may repeat of another: nothing that has been erased, and no preview that its place may not see."""

from collections.abc import Iterable
from contextlib import suppress

from bot.chat import attachments
from bot.chat.events import Attachment, Message
from bot.chat.platform import RefusedError
from bot.turn import actors, audiences
from bot.turn.bot import Bot
from memory.access import people, places
from memory.content import quotations
from memory.content.quotations import Quotation
from memory.database.session import Reader, Session
from memory.errors import UnavailableError
from memory.values.audience import Audience
from memory.values.records import Place


def _repeats(attachment: Attachment) -> bool:
    return attachment.repeats_a_message and attachment.has_words


def is_from_elsewhere(attachment: Attachment, message: Message) -> bool:
    """Whether it is the preview of a link to another place. Unlike a forward, nobody chose to pass that on."""
    return _repeats(attachment) and attachment.kind == "linked" and attachment.place != message.place


async def screened(bot: Bot, message: Message) -> Message:
    if not any(map(_repeats, message.attachments)):
        return message
    audience = Audience()
    if sources := {one.place for one in message.attachments if one.place and is_from_elsewhere(one, message)}:
        for source in sources:
            with suppress(RefusedError, UnavailableError):
                await actors.locate(bot, source)
        audience = await audiences.of_reply(bot, await actors.locate(bot, message.place), message.author, private=False)
    async with bot.store.reading() as session:
        return await screened_for(session, audience, message)


async def screened_for(session: Reader, audience: Audience, message: Message) -> Message:
    """Of what may not be repeated, only the link is left."""
    if not any(map(_repeats, message.attachments)):
        return message
    shown = [
        one
        if not _repeats(one) or await _may_repeat(session, audience, one, message)
        else Attachment(kind=one.kind, url=one.url)
        for one in message.attachments
    ]
    return message.model_copy(update={"attachments": tuple(shown)})


async def _may_repeat(session: Reader, audience: Audience, attachment: Attachment, message: Message) -> bool:
    source = await places.find(session, attachment.place) if attachment.place else None
    if is_from_elsewhere(attachment, message) and not (
        source and await places.is_visible(session, audience, source.id)
    ):
        return False
    author = await people.find(session, attachment.author) if attachment.author else None
    ids = source.id if source else None, attachment.message_id, author.id if author else None
    return not await quotations.is_gone(session, *ids, attachment.said_at or message.said_at, message.said_at)


async def sources(session: Session, place: Place, shown: Iterable[Attachment]) -> tuple[Quotation, ...]:
    """What is to be recorded with a text that holds these."""
    found = []
    for one in filter(_repeats, shown):
        source = await places.find(session, one.place) if one.place else None
        author = await people.ensure(session, one.author, one.author_name or one.author.id) if one.author else None
        stays = one.kind == "linked" and source is not None and source.id != place.id
        ids = source.id if source else None, one.message_id, author.id if author else None
        found.append(Quotation(attachments.paragraph(one), *ids, stays_with_its_place=stays))
    return tuple(found)
