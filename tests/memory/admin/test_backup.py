import json
import random
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import product
from pathlib import Path

import pytest

from adapters.settings import Settings
from memory.access import api_keys, people
from memory.admin.backup import KINDS, VERSION
from memory.admin.backup.export import export
from memory.admin.backup.restore import Restore
from memory.content import archive, curation, edits, erasure, publishing, write
from memory.errors import InputError, TeamloreError
from memory.store import Store
from memory.values.audience import Audience
from memory.values.records import Origin
from tests.support import Seeds, sql, teamlore

WORDS = ["gate", "code", "東京", "🙂", '"quoted"', "back\\slash", "new\nline", "\u2028", "STG_DB_URL", "é"]


async def exported(store):
    lines = []
    await export(store, lines.append)
    return lines


async def live(seeds, chance):
    """A random life: saves, messages, answers, shares, forgets, edits and erasures."""
    places = [await seeds.place("open"), await seeds.place("closed", public=False)]
    for _ in range(60):
        place, message, number = chance.choice(places), f"m{chance.randrange(15)}", chance.randrange(1, 25)
        text = " ".join(chance.choices(WORDS, k=3))
        at = datetime.now(UTC) - timedelta(microseconds=chance.choice([0, chance.randrange(10**13)]))
        actor = await seeds.actor(place, admin=True)
        answer = archive.Line(f"a{message}", message, actor.person.id, text, at, "answer")
        with suppress(TeamloreError):
            match chance.randrange(10):
                case 0 | 1 | 2:
                    method = chance.choice(["tag", "message"])
                    await seeds.item(
                        place, text, key=chance.choice([None, "a", "b"]), at=at, message=message, method=method
                    )
                case 3 | 4:
                    await seeds.message(place, text, at=at, message=message, thread=chance.choice([None, "m0"]))
                case 5 | 6 | 7:
                    action = chance.choice(
                        [publishing.share, publishing.share, curation.forget, curation.restore, erasure.erase]
                    )
                    async with seeds.store.transaction() as session:
                        await action(session, actor, number)
                case 8:
                    async with seeds.store.transaction() as session:
                        await edits.follow(session, write.SaidIn(place.id, message), actor.person, at, text, [])
                case _:
                    async with seeds.store.transaction() as session:
                        await archive.add_answer(session, place, answer, [Origin(place.id, message_id=message)])
                        await api_keys.issue(session, actor.person, place)
    async with seeds.store.transaction() as session:
        for place, number in product(places, range(15)):
            await archive.unlist(session, place.id, f"m{number}")
    return Audience.shared(*(place.id for place in places))


@pytest.mark.parametrize("seed", range(5))
async def test_export_import_export_is_identical_and_searches_alike(seeds, new_database, seed):
    audience = await live(seeds, random.Random(seed))
    first = await exported(seeds.store)
    assert {json.loads(line).get("type") for line in first} >= {"entry", "version", "mark", "change", "origin"}
    async with Store.open(Settings(database_url=await new_database())) as copy:
        await Restore(first).run(copy)
        assert await exported(copy) == first
        await copy.embed_waiting()
        for word in ("東京", "STG_DB_URL"):
            found = [sorted(await one.found(word, audience, limit=100)) for one in (seeds, Seeds(copy))]
            assert found[0] == found[1]
        added = await Seeds(copy).item(await Seeds(copy).place("new"), "one more")
        assert added.item_id > json.loads(first[0])["last_ids"]["entries"]


async def test_every_table_and_column_is_exported_or_known_to_be_rebuilt(database_url):
    rows = await sql(
        database_url, "SELECT table_name, column_name FROM information_schema.columns WHERE table_schema = 'teamlore'"
    )
    rebuilt = {
        "passages",
        "word_counts",
        "stale_words",
        "vectors",
        "unembedded",
        "embedding_models",
        "memberships",
        "inbox",
        "listeners",
        "listings",
        "rosters",
        "catch_ups",
        "recurring_jobs",
        "web_tokens",
        "model_calls",
        "model_tokens",
        "outbox",
        "offers",
        "briefs",
        "unjudged",
        "alembic_version",
    }
    asked_again = {"checked_at", "changed_at", "listed_at", "members_only", "joined", "opened_at", "shared"}
    asked_again |= {"named_at", "renamed"}
    assert {row for row in rows if row[0] not in rebuilt and row[1] not in asked_again} == {
        (kind.table.name, column.name) for kind in KINDS for column in kind.columns
    }


async def test_a_damaged_export_or_a_store_in_use_changes_nothing(seeds, new_database):
    await seeds.item(await seeds.place(), "the gate code is 1234")
    lines = await exported(seeds.store)
    entry = next(number for number, line in enumerate(lines) if '"type": "entry"' in line)
    with pytest.raises(InputError, match="only into an empty store"):
        await Restore(lines).run(seeds.store)
    damaged = {
        "cut short": lines[:-1],
        "lines are missing": lines[:-2] + lines[-1:],
        f"Line {entry + 1} is not a JSON": [*lines[:entry], lines[entry][:50]],
        f"Line {entry + 1}, a record of type entry, holds": [
            line.replace('"said_at": "', '"said_at": "x') for line in lines
        ],
        "newer Teamlore": [lines[0].replace(f'"version": {VERSION}', '"version": 99'), *lines[1:]],
    }
    async with Store.open(Settings(database_url=await new_database()), embed=False) as empty:
        async with empty.transaction() as session:
            await people.ensure(session, (await seeds.person()).ref, "Already here")
        before = await exported(empty)
        for cause, broken in damaged.items():
            with pytest.raises(InputError, match=cause):
                await Restore(broken).run(empty)
        assert await exported(empty) == before


async def test_the_commands_move_a_store(seeds, database_url, new_database):
    await seeds.item(await seeds.place(), "the staging database is stg_eu2")
    first = (await teamlore("export", database_url=database_url)).out
    # As PowerShell's redirection saves it.
    Path("backup").write_text(first, encoding="utf-16", newline="\r\n")
    target = await new_database()
    assert (await teamlore("import", "backup", database_url=target)).out.startswith("Restored 1 items")
    assert (await teamlore("export", database_url=target)).out == first
    assert "stg_eu2" in (await teamlore("recall", "which db is for pre-prod?", database_url=target)).out
