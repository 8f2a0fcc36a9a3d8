"""Saves a message that someone points at: by "Remember this", "remember that", a reaction or a pin."""

from dataclasses import replace
from datetime import timedelta

from bot.chat import tags
from bot.chat.events import Attachment, Message
from bot.chat.replies import Reply
from bot.remember import drafts
from bot.remember.confirmation import Confirmation
from bot.turn import actors, quoting
from bot.turn.evidence import Evidence
from bot.turn.turn import Turn
from memory.access import people, places
from memory.content import archive, curation, publishing, quotations, write
from memory.errors import InputError, NotAllowedError
from memory.provenance import tombstones
from memory.values.audience import Audience
from memory.values.entries import ArchivedMessage, Item
from memory.values.filters import Filters

_NO_BOTS = "A bot's words can't become a fact. If it is true, say it yourself with `remember: …`."
_NOTHING_ABOVE = "I can't tell which message you mean. Choose Remember this on it, or write `remember: …`."
_NOT_READABLE = "I can't read that message, or it is one of my own. Save its words with `remember: …`."
# Outside a thread, an older message is not what "this" means.
_JUST_ABOVE = timedelta(days=1)
_LINES_ABOVE = 20


async def chosen(turn: Turn, target: Message, *, pinned: bool) -> None:
    try:
        await _keep(turn, await turn.platform.resolve(target))
    except (InputError, NotAllowedError):
        if not pinned:
            raise


async def reacted_to(turn: Turn, message_id: str) -> None:
    target = await _fetch(turn, message_id, turn.message.thread_id)
    if target is None:
        raise InputError(_NOT_READABLE)
    await _keep(replace(turn, message=turn.message.model_copy(update={"thread_id": target.thread_id})), target)


async def pointed_at(turn: Turn, tag: tags.Tag) -> None:
    """What the message itself shows, or else the one above it."""
    message = turn.message
    for one in message.attachments:
        # A quote may be cut short, so the message that it quotes is better.
        is_here = one.kind in ("quote", "linked") and one.place == message.place
        if is_here and one.message_id and (target := await _fetch(turn, one.message_id, message.thread_id)):
            return await _keep(turn, target, tag)
    if message.attachments or message.files:
        shown = tuple([await _with_words(turn, one) for one in message.attachments])
        return await _keep(turn, message.model_copy(update={"attachments": shown}), tag)
    evidence = Evidence(turn.bot, Audience.alone(turn.place.id))
    above = await _above(turn, evidence)
    if isinstance(above, Item):
        return await turn.tell("command", Reply(text=f"That is saved already, as #{above.id}."), private=False)
    if above.from_bot:
        raise InputError(_NO_BOTS)
    fetched = await turn.platform.message(turn.place, above.message_id, above.thread_id)
    return await _keep(turn, fetched or await _as_message(turn, above), tag)


async def _with_words(turn: Turn, link: Attachment) -> Attachment:
    """A link's preview comes later, or never. What is fetched in its stead is screened as the preview would be."""
    if link.kind != "linked" or link.has_words or link.place is None or link.message_id is None:
        return link
    async with turn.bot.store.reading() as session:
        source = await places.find(session, link.place)
    if source is None or not turn.bot.settings.allows(source):
        return link
    if (found := await turn.platform.message(source, link.message_id, None)) is None:
        return link
    author = await actors.identify(turn.bot, source, found, needs_status=False)
    whose = {"author": author.ref, "author_name": author.name, "from_bot": found.from_bot}
    return link.model_copy(update=whose | {"text": found.text, "said_at": found.said_at})


async def _above(turn: Turn, evidence: Evidence) -> ArchivedMessage | Item:
    """A message that was all tags is in no transcript, so its item stands for it."""
    message, place = turn.message, turn.place
    since = message.said_at - _JUST_ABOVE
    lines = (await evidence.thread(place, message.thread_id)).lines if message.thread_id else []
    async with turn.bot.store.reading() as session:
        if message.thread_id:
            items = await evidence.saved_in_thread(session, place, message.thread_id)
        else:
            lines = await evidence.between(session, place, since, message.said_at)
            lines = [line for line in lines if line.thread_id is None]
            items = await evidence.latest_items(session, Filters(place_id=place.id, since=since), _LINES_ABOVE)
            items = [item for item in items if item.source and item.source.thread_id is None]
    said: list[ArchivedMessage | Item] = [
        *(
            line
            for line in lines
            if line.message_id != message.id and (place.kind == "direct" or line.role != "question")
        ),
        *(item for item in items if item.source and item.source.message_id and not item.inferred),
    ]
    # Of a message and its own item, the message.
    earlier = [one for one in said if one.said_at < message.said_at]
    if not earlier:
        raise InputError(_NOTHING_ABOVE)
    return max(earlier, key=lambda one: one.said_at)


async def _fetch(turn: Turn, message_id: str, thread_id: str | None) -> Message | None:
    """From the platform, or where that can't be asked, from the archive."""
    if found := await turn.platform.message(turn.place, message_id, thread_id):
        return found
    async with turn.bot.store.reading() as session:
        line = await Evidence(turn.bot, Audience.alone(turn.place.id)).message(session, turn.place, message_id)
    return await _as_message(turn, line) if line else None


async def _as_message(turn: Turn, line: ArchivedMessage) -> Message:
    async with turn.bot.store.reading() as session:
        author = await people.get(session, line.author_id)
        repeats = await quotations.any_in(session, line.id)
        fate = await tombstones.on_message(session, line.place_id, line.message_id)
    if repeats:
        # As one text, the repeated words could not be erased with their source.
        raise InputError("That message quotes another. Choose Remember this on it.")
    where = {"place": turn.place.ref, "id": line.message_id, "thread_id": line.thread_id, "url": line.url}
    said = {"author": author.ref, "text": line.text, "said_at": line.said_at, "edited_at": fate.edited_at}
    return Message.model_validate(where | said | {"from_bot": line.from_bot})


async def _keep(turn: Turn, target: Message, tag: tags.Tag | None = None) -> None:
    """Saves a whole message, under its author's name and date. `tag` gives it a kind and options."""
    target, place, tag = await quoting.screened(turn.bot, target), turn.place, tag or tags.Tag("")
    tagged = tags.of(target)
    words = drafts.kept_words(target, tagged)
    _check_words(target, words)
    author = await actors.identify(turn.bot, place, target, needs_status=bool(tagged.tags))
    # A message with tags may never have reached the bot. Those are saved as they would have been.
    from_tags = drafts.of_tags(tagged.tags, place, author, target)
    whole = replace(drafts.of_tag(replace(tag, text=words.text), place, author, target), method="message")
    if words.credited is not None:
        whole = await _credited(turn, whole, words.credited)
    confirmation = await Confirmation.prepare(turn, from_tags or [whole])
    actor = await turn.actor() if tag.everyone else None
    async with turn.bot.store.transaction() as session:
        await session.lock(place.id)
        if (await tombstones.on_message(session, place.id, target.id)).bars(target.edited_at):
            raise InputError("That message was erased from memory or has changed. Save it anew with `remember: …`.")
        written = await drafts.save(session, from_tags, publish=False)
        if not from_tags:
            written.saved.append(saved := await curation.keep(session, turn.person, whole))
            if saved.version_id is not None:
                sources = await quoting.sources(session, place, words.shown)
                await quotations.record(session, saved.item_id, saved.version_id, sources)
            await archive.unlist(session, place.id, target.id)
            if actor is not None:
                written.published[saved.item_id] = (await publishing.share(session, actor, saved.item_id)).item_id
        await confirmation.send(turn, session, written, "command")


def _check_words(target: Message, words: drafts.Words) -> None:
    if target.from_bot or (not words.text and any(one.from_bot for one in target.attachments)):
        raise InputError(_NO_BOTS)
    if words.text:
        return
    if target.files:
        raise InputError("That is a file. Ask me about it, or save what matters in it with `remember: …`.")
    if any(one.repeats_a_message for one in target.attachments):
        raise InputError("I can't use that message here. Choose Remember this on it, where it was said.")
    raise InputError("That message has no text to remember. Describe it with `remember: …`.")


async def _credited(turn: Turn, draft: write.Draft, forward: Attachment) -> write.Draft:
    assert forward.author is not None
    async with turn.bot.store.writing() as session:
        author = await people.ensure(session, forward.author, forward.author_name or forward.author.id)
    return replace(draft, author=author, said_at=forward.said_at or draft.said_at)
