"""Who someone is, and where: in chat, and away from it with a key or on the web page."""

from dataclasses import replace

from bot.chat.events import Message
from bot.chat.platform import RateLimitedError, RefusedError
from bot.turn import audiences
from bot.turn.bot import Bot
from memory.access import people, places
from memory.errors import UnavailableError
from memory.store import Store
from memory.values.records import Actor, Person, Place, Ref


async def locate(bot: Bot, ref: Ref, name: str | None = None) -> Place:
    place = await bot.place(ref)
    try:
        place = await bot.platforms[ref.platform].place(place)
    except RateLimitedError:
        # A command brings its channel's name along, and the channel stays private until it can be looked up.
        if not name:
            raise
    if place.name is None and name:
        async with bot.store.writing() as session:
            return await places.describe(session, place.id, name=name)
    return place


async def _look_up(bot: Bot, ref: Ref, place: Place) -> Person:
    person = await bot.platforms[ref.platform].person(ref, place)
    return replace(person, admin=person.admin or bot.settings.is_listed_admin(person))


async def _find_people(store: Store, refs: list[Ref]) -> list[Person | None]:
    async with store.reading() as session:
        return list(map((await people.find_all(session, refs)).get, refs))


async def identify(bot: Bot, place: Place, message: Message, *, needs_status: bool) -> Person:
    """The author. Their membership status is looked up afresh only when it will be acted on."""
    known = await bot.batches.call(_find_people, message.author)
    if not message.from_bot and (needs_status or known is None or known.name == known.ref.id):
        try:
            return await _look_up(bot, message.author, place)
        except UnavailableError:
            # To go on would be to treat a member as a guest.
            if needs_status:
                raise
    if known is None:
        async with bot.store.writing() as session:
            known = await people.ensure(session, message.author, message.author_name or message.author.id)
    return replace(known, status="guest", admin=False)


async def away_from_chat(bot: Bot, known: Person, place: Place) -> Actor | None:
    """As the platform has them now. None if their account is closed, or their platform is not served here."""
    if known.ref.platform not in bot.platforms:
        return None
    try:
        person = await _look_up(bot, known.ref, place)
        return None if person.status == "gone" else Actor(person, await audiences.of_person(bot, person, place))
    except RefusedError:
        return None
