"""Each of these goes round every entry point, as a new one that forgot to mask would."""

from datetime import UTC, datetime

from bot.chat import events
from bot.turn import jobs
from memory.content import archive, corrections, edits, write
from memory.queue import inbox
from memory.text.masking import MASK
from memory.values.entries import as_data
from memory.values.records import Address
from tests.support import tables_holding

SECRET = "ghp_" + "a1B2c3" * 6
# Its title would be cut in the middle of the secret.
TEXT = f"the token for the release pipeline of the billing service is {SECRET}"


async def test_no_writer_can_store_a_secret(seeds, store, database_url):
    place, now = await seeds.place(), datetime.now(UTC)
    actor = await seeds.actor(place)
    saved = await seeds.item(place, TEXT, key=SECRET, topic=SECRET)
    plain = await seeds.item(place, "one", key="edited", message="tagged")
    await seeds.message(place, TEXT)
    await seeds.message(place, "harmless", message="edited")
    message = events.Message(place=place.ref, id="m", author=actor.person.ref, text="", said_at=now)
    async with store.transaction() as session:
        await corrections.correct(session, actor, saved.item_id, f"{TEXT} now")
        await archive.rewrite(session, place, archive.Line("edited", None, actor.person.id, TEXT, now))
        source = write.SaidIn(place.id, "tagged")
        draft = write.Draft(Address(place.id, place.topic, "reference", "edited"), as_data(TEXT), actor.person, now)
        await edits.follow(session, source, actor.person, now, TEXT, [draft])
        await inbox.add(
            session, jobs.job_for(events.Said(message=message.model_copy(update={"text": TEXT})), place, "q")
        )

    assert (saved.masked, plain.masked) == (True, False)
    assert await tables_holding(database_url, SECRET[:12]) == []
    assert await tables_holding(database_url, MASK) == ["entries", "inbox", "versions"]
