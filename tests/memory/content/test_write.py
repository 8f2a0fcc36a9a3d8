from datetime import UTC, datetime, timedelta

import pytest

from memory.content import archive, curation, erasure, publishing, read
from memory.errors import InputError, NotAllowedError, NotFoundError
from memory.values.audience import Audience
from memory.views import lookup
from tests.support import sql, tables_holding

EARLIER = datetime.now(UTC) - timedelta(days=1)


async def change(seeds, action, actor, *arguments):
    async with seeds.store.transaction() as session:
        return await action(session, actor, *arguments)


async def test_the_version_said_last_is_current_whenever_it_arrives(seeds):
    place = await seeds.place()
    new = await seeds.item(place, "port 81", key="port")
    old = await seeds.item(place, "port 80", key="port", at=EARLIER)
    assert (old.item_id, old.outcome) == (new.item_id, "outdated")
    assert await seeds.found("port") == ["port 81"]


async def test_only_saying_it_anew_undoes_a_forget(seeds):
    place = await seeds.place()
    saved = await seeds.item(place, "port 80", message="m1")
    await change(seeds, curation.forget, await seeds.actor(place), saved.item_id)
    await seeds.item(place, "port 80", message="m1", at=EARLIER)
    await seeds.item(place, "port 80", message="m0", at=EARLIER)
    assert await seeds.found("port") == []
    assert (await seeds.item(place, "port 80")).outcome == "new"


async def test_only_saying_it_anew_brings_back_what_was_erased(seeds, database_url):
    place = await seeds.place()
    await seeds.message(place, "wombat talk", message="m1")
    saved = await seeds.item(place, "wombat = 80", key="wombat", message="m1")
    await change(seeds, erasure.erase, await seeds.actor(place), saved.item_id)
    assert await seeds.item(place, "wombat = 80", key="wombat", at=EARLIER) is None
    assert await seeds.message(place, "wombat talk", message="m1") == []
    assert await tables_holding(database_url, "wombat") == []
    assert await sql(database_url, "SELECT count(*) FROM word_counts WHERE passages > 0") == [(0,)]
    assert (await seeds.item(place, "wombat = 81", key="wombat")).outcome == "new"


async def test_writing_over_an_item_gives_no_right_to_erase_it(seeds):
    place = await seeds.place()
    await seeds.item(place, "port 80", key="port")
    saved = await seeds.item(place, "port 81", key="port", by="Bo")
    with pytest.raises(NotAllowedError):
        await change(seeds, erasure.erase, await seeds.actor(place, "Bo"), saved.item_id)
    await change(seeds, erasure.erase, await seeds.actor(place, "Cy", admin=True), saved.item_id)
    async with seeds.store.reading() as session:
        with pytest.raises(NotFoundError):
            await read.get(session, Audience.shared(), saved.item_id)


async def test_a_published_copy_hides_its_original_only_from_those_who_see_it(seeds, store):
    board = await seeds.place("board", public=False)
    ana = await seeds.actor(board)
    original = await seeds.item(board, "port 80", key="port")
    copy = await change(seeds, publishing.share, ana, original.item_id)

    async def ids(audience):
        return [hit.entry.id for hit in await lookup.search(store, audience, "port")]

    await seeds.item(board, "port 80", key="port")
    assert (await ids(ana.audience), await ids(Audience.alone(board.id))) == ([copy.item_id], [original.item_id])
    await change(seeds, curation.forget, ana, original.item_id)
    assert await ids(ana.audience) == []
    await change(seeds, curation.restore, ana, original.item_id)
    assert await ids(Audience.shared()) == [copy.item_id]
    await seeds.item(board, "port 81", key="port")
    assert await seeds.found("port", ana.audience) == ["port 81"]
    assert await seeds.found("port") == []


async def test_expiry_takes_old_messages_and_leaves_their_items(seeds, store):
    place = await seeds.place()
    await seeds.message(place, "old gate talk", message="m1", at=EARLIER - timedelta(days=9))
    await seeds.message(place, "new gate talk")
    await seeds.item(place, "gate code", message="m1", at=EARLIER - timedelta(days=9))
    async with store.transaction() as session:
        assert await archive.expire(session, 5) == 1
    assert await seeds.found("gate") == ["gate code", "new gate talk"]


@pytest.mark.parametrize(("how", "cause"), [({"kind": "message"}, "reserved"), ({"key": "k" * 201}, "1 to 200")])
async def test_a_bad_address_is_refused(seeds, how, cause):
    with pytest.raises(InputError, match=cause):
        await seeds.item(await seeds.place(), "x", **how)
