"""Search, import and memory at 10,000 and 100,000 messages, and search at 1,000,000."""

from dataclasses import replace
from pathlib import Path
from typing import Any
from unittest import mock

from benchmarks.measures import mean, percentiles, resident_mb
from benchmarks.product import Bench, connection
from benchmarks.recall import corpus as corpora
from benchmarks.recall import systems
from benchmarks.recall.corpus import Question
from benchmarks.recall.quality import Table
from benchmarks.workspace import Workspace, workspace
from memory.access import places
from memory.search import candidates
from memory.settings import StoreSettings
from memory.store import Store
from memory.values.audience import Audience
from memory.values.filters import Filters
from memory.views import lookup
from tests.fakes.slack import BOT_USER, Channel

_COMPARED = 100
_REPLIES = 40
_COPIES = 9
_APART = 10**7
# Each copy has channels of its own, and each vector is its original blended with another real one.
_MULTIPLY = f"""
    INSERT INTO places (id, platform, tenant, external_id, name, topic, open_to)
    SELECT id + 1000 * copy, platform, tenant, external_id || '-' || copy, name || '/' || copy, topic, open_to
    FROM places, generate_series(1, {_COPIES}) copy WHERE id > 1;
    INSERT INTO entries (id, tier, place_id, source_place_id, feature_name, context_type, context_key, text, author_id,
                         said_at, message_id, role)
    SELECT id + {_APART} * copy, tier, place_id + 1000 * copy, place_id + 1000 * copy, feature_name, context_type,
           context_key, text, author_id, said_at, message_id || '/' || copy, role
    FROM generate_series(1, {_COPIES}) copy, entries WHERE role = 'chat' ORDER BY 1;
    INSERT INTO passages OVERRIDING SYSTEM VALUE
    SELECT p.id + {_APART} * copy, entry_id + {_APART} * copy, p.place_id + 1000 * copy, is_item, start, stop, words,
           traits
    FROM generate_series(1, {_COPIES}) copy, passages p JOIN entries e ON e.id = entry_id
    WHERE role = 'chat' ORDER BY 1;
    INSERT INTO vectors
    SELECT p.id, 1, p.place_id, false, l2_normalize(own.embedding + own.embedding + other.embedding)
    FROM passages p JOIN vectors own ON own.passage_id = p.id % {_APART}
    JOIN vectors other ON other.passage_id = p.id * 7919 % 99991 + 1 WHERE p.id > {_APART} ORDER BY 1"""


async def _agreement(dsn: str, questions: list[Question]) -> float:
    """The share of the top 10 without the vector index that is in the top 10 with it. Equal texts count as one."""
    async with Store.open(StoreSettings.load({}, database_url=dsn)) as store:
        async with store.reading() as session:
            place = await places.named(session, Audience.shared(), questions[0].channel or "")

        async def top(question: Question) -> set[str]:
            hits = await lookup.search(
                store, Audience.shared(), question.text, Filters(place_id=place.id if place else None)
            )
            return {hit.entry.text for hit in hits}

        indexed = [await top(question) for question in questions]
        with mock.patch.object(candidates, "reads_all", return_value=True):
            exact = [await top(question) for question in questions]
    return mean([len(one & other) / len(other) for one, other in zip(indexed, exact, strict=True) if other])


async def _searches(bench: Bench, dsn: str, questions: list[Question], size: int, compared: int) -> Table:
    audiences = {"wide": questions, "small channel": [replace(one, channel=corpora.SMALL_CHANNEL) for one in questions]}
    table: Table = {}
    async with bench.serve(dsn) as served:
        for name, asked in audiences.items():
            table[f"{size:,}, {name}"] = percentiles((await systems.over_http(served, asked)).seconds)
    for name, asked in audiences.items():
        table[f"{size:,}, {name}"]["share of exact"] = await _agreement(dsn, asked[:compared])
    return table


def with_channels(space: Workspace, names: set[str]) -> tuple[str, str]:
    """Makes them public channels. Returns someone who is in them all, and one of them."""
    members = {asker := space.slack.user("Asker"), BOT_USER}
    for name in names:
        channel = Channel(corpora.channel_id(name), name, "public_channel", members)
        space.slack.fake.channels[channel.id] = channel
    return asker, corpora.channel_id(min(names))


async def _replies(bench: Bench, dsn: str, channels: set[str], questions: list[Question]) -> dict[str, Any]:
    """With Slack, Teams and a language model all loaded."""
    async with workspace(bench.folder) as space:
        asker, channel = with_channels(space, channels)
        async with bench.serve(dsn, **space.settings) as served:
            space.slack.server = served
            seconds = [(await space.ask(asker, channel, one.text))[1] for one in questions[:_REPLIES]]
            return percentiles(seconds[3:]) | {"resident MB": resident_mb(served.process.pid)}


async def _multiply(dsn: str) -> None:
    async with connection(dsn) as database:
        index = await database.fetchval("SELECT indexdef FROM pg_indexes WHERE indexname = 'vectors_1_messages'")
        await database.execute(f"DROP INDEX vectors_1_messages; SET maintenance_work_mem = '4GB'; {_MULTIPLY}")
        await database.execute(index)
        await database.execute("VACUUM ANALYZE")


async def growth(bench: Bench, data: Path, *, million: bool) -> Table:
    table: Table = {}
    for size in (10_000, 100_000):
        corpus, dsn = corpora.chat(data, size), await bench.store()
        seconds, peak = await bench.import_file(dsn, corpora.as_export(corpus, bench.folder / "export.zip"))
        table[f"{size:,}, import"] = {"written a second": round(size / seconds), "resident MB": peak}
        table |= await _searches(bench, dsn, corpus.questions, size, _COMPARED)
        channels = {message.channel for message in corpus.messages}
        table[f"{size:,}, event to reply"] = await _replies(bench, dsn, channels, corpus.questions)
    if million:
        await _multiply(dsn)
        table |= await _searches(bench, dsn, corpus.questions, 1_000_000, _COMPARED // 4)
    return table
