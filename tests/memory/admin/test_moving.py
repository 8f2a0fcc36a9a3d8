"""Backups, the move to a managed PostgreSQL, and opening what a release stored."""

import asyncio
import os
from pathlib import Path

import pytest
import trustme

from adapters.settings import Settings
from memory.admin.backup.restore import Restore
from memory.content import archive, read
from memory.database import embedded
from memory.store import Store
from memory.values.audience import Audience
from memory.views import lookup
from tests.support import Seeds, postgres_program, sql, teamlore

STORES = Path(__file__).parents[1] / "stores"


@pytest.fixture
async def managed(tmp_path, monkeypatch):
    """As a host hands one out: TCP, TLS only, a password, no superuser, and pgvector in a schema of the host's."""
    host = f"127.{'.'.join(str(1 + byte % 250) for byte in os.urandom(3))}"
    settings = Settings.load(home=tmp_path / "managed")
    async with embedded.EmbeddedServer(settings.home, settings.cache) as server:
        await sql(server.dsn(), "CREATE ROLE app LOGIN PASSWORD 'p@ss'")
        await sql(server.dsn(), "CREATE DATABASE app OWNER app")
        for statement in ("SCHEMA extensions", "EXTENSION vector SCHEMA extensions"):
            await sql(server.dsn("app"), f"CREATE {statement}")
        await sql(server.dsn("app"), "GRANT USAGE ON SCHEMA extensions TO app")
    data = settings.home / "postgres"
    (data / "pg_hba.conf").write_text("local all all trust\nhostssl all all 127.0.0.0/8 scram-sha-256\n")
    trustme.CA().issue_cert(host).private_key_and_cert_chain_pem.write_to_path(pem := data / "server.pem")
    pem.chmod(0o600)
    os.chown(pem, data.stat().st_uid, data.stat().st_gid)
    tls = {"listen_addresses": host, "ssl": "on", "ssl_cert_file": pem.name, "ssl_key_file": pem.name}
    monkeypatch.setattr(embedded, "_OPTIONS", embedded._OPTIONS | tls)
    async with embedded.EmbeddedServer(settings.home, settings.cache):
        yield f"postgres://app:p%40ss@{host}:5432/app?sslmode=require&channel_binding=require"


async def test_ten_first_commands_at_once_all_save_and_the_store_moves_to_a_managed_database(managed):
    # With no model to load, they all reach the database that doesn't exist yet together.
    saving = [teamlore("remember", f"gate-{n} = door {n}", embedding_model=".") for n in range(10)]
    assert [ran.code for ran in await asyncio.gather(*saving)] == [0] * 10
    assert not (Settings.load().home / "postgres" / "postmaster.pid").exists()

    Path("backup").write_text((await teamlore("export")).out)
    async with Store.open(Settings(database_url=managed), set_up=True) as store:
        assert "Restored 10" in (await teamlore("import", "backup", database_url=managed)).out
        assert (await Seeds(store).found("which entrance has the number 7?"))[0] == "gate-7 = door 7"


async def test_a_pg_dump_restores_into_a_new_database(seeds, database_url, new_database):
    await seeds.item(await seeds.place(), "the staging database is stg_eu2")
    dumped = await postgres_program("pg_dump", "--format=custom", "--schema=teamlore", database_url)
    await sql(target := await new_database("template0"), "CREATE EXTENSION vector SCHEMA public")
    await postgres_program("pg_restore", "--no-owner", "--exit-on-error", f"--dbname={target}", stdin=dumped)
    async with Store.open(Settings(database_url=target)) as store:
        await Seeds(store).item(await Seeds(store).place(), "lunch is at noon")
        assert (await Seeds(store).found("which db is for pre-prod?"))[0] == "the staging database is stg_eu2"


async def assert_whole(store):
    """What `stores/make.py` put in every one of them."""
    seeds = Seeds(store)
    ops, board = await seeds.place("ops"), await seeds.place("board", public=False)
    (hit, *_) = await lookup.search(store, Audience.shared(), "which db do we use for pre-prod?")
    async with store.reading() as session:
        history = await read.history(session, Audience.shared(), hit.entry.id)
    assert [(one.text, one.author) for one in history] == [
        ("staging-db = stg_eu2", "Bo"),
        ("staging-db = stg_1", "Ana"),
    ]
    assert "9187" in await seeds.found("metrics exporter port")
    assert "Initech is late" not in await seeds.found("Initech")
    assert "Initech is late" in await seeds.found("Initech", Audience.alone(board.id))
    assert "the fax is broken" not in await seeds.found("fax")
    async with store.transaction() as session:
        line = archive.Line("deleted", None, hit.entry.author_id, "it is back", hit.entry.said_at)
        assert await archive.add(session, ops, [line]) == []
    assert (await seeds.item(ops, "one more")).item_id > hit.entry.id


@pytest.mark.parametrize("path", sorted(STORES.glob("*.sql")), ids=lambda path: path.name)
async def test_a_database_that_a_release_wrote_opens_whole(path, new_database):
    await sql(url := await new_database("template0"), "CREATE EXTENSION vector SCHEMA public")
    await postgres_program("psql", "--set=ON_ERROR_STOP=1", f"--file={path}", url)
    async with Store.open(Settings(database_url=url), set_up=True) as store:
        await assert_whole(store)


async def test_what_the_release_stored_with_vowel_marks_is_found_without_them(new_database):
    await sql(url := await new_database("template0"), "CREATE EXTENSION vector SCHEMA public")
    await postgres_program("psql", "--set=ON_ERROR_STOP=1", f"--file={STORES / '0001.sql'}", url)
    # Their passages keep words that the present code would not give them.
    arabic, hebrew = "مِفْتَاحُ الْمَخْزَنِ عِنْدَ الْحَارِسِ", "הַמַּפְתֵּחַ שֶׁל הַמַּחְסָן"
    for entry_id, text in ((3, arabic), (4, hebrew)):
        await sql(url, "UPDATE entries SET text = $2 WHERE id = $1", entry_id, text)
    async with Store.open(Settings(database_url=url), set_up=True) as store:
        assert [(await Seeds(store).found(word))[0] for word in ("المخزن", "מחסן")] == [arabic, hebrew]
    counted = await sql(url, "SELECT word, place_id, passages FROM word_counts WHERE word NOT IN (0, 1)")
    held = await sql(url, "SELECT word, place_id, count(DISTINCT id) FROM passages, unnest(words) word GROUP BY 1, 2")
    assert sorted(counted) == sorted(held)


@pytest.mark.parametrize("path", sorted(STORES.glob("*.jsonl")), ids=lambda path: path.name)
async def test_an_export_that_a_release_wrote_restores_whole(path, store):
    await Restore(path.read_text().splitlines()).run(store)
    await store.embed_waiting()
    await assert_whole(store)


async def test_the_present_schema_has_a_store_kept_for_later_releases(database_url):
    ((revision,),) = await sql(database_url, "SELECT version_num FROM alembic_version")
    assert (STORES / f"{revision}.sql").exists(), "Run: python -m tests.memory.stores.make"
