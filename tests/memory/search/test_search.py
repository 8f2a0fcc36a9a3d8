from datetime import UTC, datetime, timedelta

import pytest

from adapters.settings import Settings
from memory.store import Store
from memory.values.audience import Audience
from memory.values.filters import Filters
from memory.views import lookup
from tests.support import Seeds, sql

FACTS = [
    "STG_DB_URL points at the Frankfurt replica",
    "PRD_DB_URL points at the Dublin primary",
    "the login loop is tracked in https://jira.example/browse/PROJ-1432",
    "the logout loop is tracked in PROJ-1433",
    "we pinned the SDK to v2.14.1 because of a leak",
    "we pinned the linter to v2.14.10",
    "测试环境的数据库在法兰克福",
    "每周五下午开产品会议",
    "本番サーバーは東京リージョンにあります",
    "経費精算の締め切りは毎月25日です",
    "call getShipmentEta rather than the old endpoint",
    "the café on the corner does our catering",
    "Kubernetes upgrades happen every quarter",
]


async def test_identifiers_other_scripts_and_typos_are_found_and_nonsense_is_not(seeds):
    place = await seeds.place()
    for fact in FACTS:
        await seeds.item(place, fact)
    firsts = {
        "stg_db_url": 0,
        "what is PROJ-1432 about?": 2,
        "proj-1433": 3,
        "2.14.1": 4,
        "why v2.14.10?": 5,
        "数据库": 6,
        "测试环境的数据库在哪里？": 6,
        "产品会议是什么时候": 7,
        "東京": 8,
        "経費の締め切りはいつですか": 9,
        "shipment eta": 10,
        "cafe": 11,
        "kuberentes": 12,
        "who brings the food for events?": 11,
    }
    assert {query: (await seeds.found(query) or [None])[0] for query in firsts} == {
        query: FACTS[position] for query, position in firsts.items()
    }
    assert await seeds.found("PROJ-1432") == [FACTS[2]]
    for query in (
        "PROJ-9999",
        "who waters the plants?",
        "今天天气怎么样",
        "猫が好きです",
        "",
        "?!",
        "'; DROP TABLE x; --\x00",
    ):
        assert await seeds.found(query) == [], query


async def test_an_exact_key_comes_first(seeds):
    place = await seeds.place()
    await seeds.item(place, "the owner of the owner list is its owner")
    await seeds.item(place, "Ana", key="owner", topic="billing")
    assert (await seeds.found("Owner"))[0] == (await seeds.found("tell me billing/owner please"))[0] == "Ana"


async def test_a_long_item_is_found_by_its_end(seeds, store):
    await seeds.item(await seeds.place(), "Release notes follow. " * 400 + "The coffee machine is descaled by Bo.")
    (hit,) = await lookup.search(store, Audience.shared(), "who maintains the espresso maker?")
    assert hit.passage.endswith("descaled by Bo.")


async def test_who_said_it_when_and_in_reply_to_what_all_count(seeds):
    place, now = await seeds.place(), datetime(2026, 6, 17, 12, tzinfo=UTC)
    await seeds.message(place, "the migration is risky", by="Ana", at=now - timedelta(days=100))
    await seeds.message(place, "the migration is fine", by="Bo", at=now - timedelta(days=7))
    await seeds.message(place, "which port does the metrics exporter use?", message="q", at=now - timedelta(days=50))
    await seeds.message(place, "9187", by="Bo", thread="q", at=now - timedelta(days=49))

    for query, word in {
        "did Ana say": "risky",
        "did Bo say": "fine",
        "was said in March": "risky",
        "was said last week": "fine",
    }.items():
        assert word in (await seeds.found(f"what {query} about the migration?", now=now))[0]
    assert "9187" in await seeds.found("metrics exporter port", now=now)


async def test_a_score_owes_nothing_to_what_the_audience_cannot_see(seeds, store):
    await seeds.item(await seeds.place(), "the Initech invoice is late")
    before = await lookup.search(store, Audience.shared(), "Initech merger invoice")
    board = await seeds.place("board", public=False)
    await seeds.item(board, "the Initech merger is on")
    assert await lookup.search(store, Audience.shared(), "Initech merger invoice") == before
    assert 0 < before[0].score < 1


async def test_five_items_in_a_small_channel_are_found_beside_twenty_thousand_similar(seeds, database_url):
    small, large = await seeds.place("small", public=False), await seeds.place("large")
    wanted = [f"deploy checklist step {number} for the payments service" for number in range(5)]
    for text in wanted:
        await seeds.item(small, text)
    await seeds.item(large, "deploy checklist for the payments service")
    # The index is built again afterwards, which is much quicker than growing it row by row.
    ((index,),) = await sql(database_url, "SELECT indexdef FROM pg_indexes WHERE indexname = 'vectors_1_items'")
    await sql(database_url, "DROP INDEX vectors_1_items")
    # Copies of one real item and its vector, which sits nearer the query than any of the five.
    await sql(
        database_url,
        """WITH model AS (SELECT e.*, p.words, p.stop, v.embedding FROM entries e JOIN passages p ON p.entry_id = e.id
                          JOIN vectors v ON v.passage_id = p.id WHERE e.place_id = $1),
           copies AS (INSERT INTO entries (tier, place_id, feature_name, context_type, context_key, text, author_id,
                                           said_at)
                      SELECT tier, place_id, feature_name, context_type, n, text, author_id, said_at
                      FROM model, generate_series(1, 20000) n RETURNING id),
           added AS (INSERT INTO passages (entry_id, place_id, is_item, start, stop, words)
                     SELECT copies.id, $1, true, 0, stop, words FROM copies, model RETURNING id)
           INSERT INTO vectors SELECT added.id, 1, $1, true, embedding FROM added, model""",
        large.id,
    )
    await sql(database_url, index)
    await seeds.store.analyse()
    for query in ("deploy checklist for the payments service", "how do we release billing?"):
        assert sorted(await seeds.found(query, Audience.alone(small.id))) == wanted
        assert sorted(await seeds.found(query, Audience.shared(small.id), Filters(place_id=small.id))) == wanted


async def test_when_embedding_fails_an_item_is_found_by_its_words_and_embedded_later(database_url, model):
    settings = Settings(database_url=database_url, embedding_url=model.url, embedding_model="bag-32")
    async with Store.open(settings) as store:
        seeds = Seeds(store)
        model.embeddings_fail = True
        await seeds.item(await seeds.place(), "the gate code is 1234")
        assert await seeds.found("what is the gate code?") == ["the gate code is 1234"]
        model.embeddings_fail = False
        assert await store.embed_waiting() == 1
    assert await sql(database_url, "SELECT vector_dims(embedding) FROM vectors") == [(32,)]


async def test_a_process_with_another_model_writes_no_vectors(store, database_url, model, caplog):
    settings = Settings(database_url=database_url, embedding_url=model.url, embedding_model="bag-384")
    async with Store.open(settings) as other:
        await Seeds(other).item(await Seeds(other).place(), "the gate code is 1234")
        assert await other.embed_waiting() == 0
    assert "teamlore reindex" in caplog.text
    assert await sql(database_url, "SELECT count(*) FROM vectors") == [(0,)]
    assert await store.embed_waiting() == 1


@pytest.mark.parametrize("audience", [Audience(), Audience(circles=frozenset({"slack:T2"}))])
async def test_an_audience_sees_nothing_by_default(seeds, audience):
    await seeds.item(await seeds.place(), "the gate code is 1234", key="gate")
    assert await seeds.found("gate", audience) == []


async def test_a_short_form_and_its_long_form_find_each_other(seeds):
    place = await seeds.place()
    for fact in ("k8s nodes are patched on Sundays", "ask Bo before you book paid time off", "laptops are patched too"):
        await seeds.item(place, fact)
    assert (await seeds.found("kubernetes"))[0].startswith("k8s")
    assert (await seeds.found("PTO"))[0].startswith("ask Bo")


async def test_someones_later_word_comes_first_unless_the_question_is_about_the_past(seeds):
    place, now = await seeds.place(), datetime(2026, 6, 17, 12, tzinfo=UTC)
    await seeds.message(place, "the ingest cluster has 12 nodes", at=now - timedelta(days=90))
    await seeds.message(place, "after the resize last night, ingest is up to 20 nodes", at=now - timedelta(days=2))
    await seeds.message(place, "lunch is at noon", at=now)
    assert "20" in (await seeds.found("how many nodes does the ingest cluster have?", now=now))[0]
    assert "12" in (await seeds.found("how many nodes did the ingest cluster have in March?", now=now))[0]
    assert "12" in (await seeds.found("the ingest cluster's nodes, originally", now=now))[0]
