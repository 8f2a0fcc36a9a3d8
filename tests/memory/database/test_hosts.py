"""PostgreSQL as hosts hand it out: behind a real PgBouncer, and with pgvector out of the user's hands."""

import asyncio
import os
import re
import shutil
import tempfile
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from urllib.parse import parse_qsl

import pytest
from sqlalchemy import func, select

from adapters.settings import Settings
from memory.database.statements import Read
from memory.errors import SetupError
from memory.store import Store
from tests.operating import examined
from tests.support import Seeds, eventually, sql

PGBOUNCER = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")


@asynccontextmanager
async def relay(postgres):
    """The server's socket is in a folder that PgBouncer's user may not enter."""

    async def pipe(reader, writer):
        try:
            while data := await reader.read(65536):
                writer.write(data)
        finally:
            writer.close()

    async def serve(reader, writer):
        folder = dict(parse_qsl(postgres.dsn().partition("?")[2]))["host"]
        from_server, to_server = await asyncio.open_unix_connection(f"{folder}/.s.PGSQL.5432")
        await asyncio.gather(pipe(reader, to_server), pipe(from_server, writer), return_exceptions=True)

    async with await asyncio.start_server(serve, "127.0.0.1", 0) as server:
        yield server.sockets[0].getsockname()[1]


@pytest.fixture
async def pooled(postgres, new_database, unused_tcp_port):
    if PGBOUNCER is None:
        pytest.skip("pgbouncer is not installed")
    name = (await new_database("template0")).partition("?")[0].rpartition("/")[2]
    async with AsyncExitStack() as stack:

        async def start(**options):
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            folder.chmod(0o755)
            port = await stack.enter_async_context(relay(postgres))
            fixed = {
                "listen_addr": "127.0.0.1",
                "listen_port": unused_tcp_port,
                "auth_type": "any",
                "unix_socket_dir": "",
            }
            lines = ["[databases]", f"app = host=127.0.0.1 port={port} dbname={name} user=teamlore", "[pgbouncer]"]
            (folder / "ini").write_text(
                "\n".join([*lines, *(f"{key} = {value}" for key, value in (fixed | options).items())])
            )
            as_user = ["-u", "nobody"] * (os.geteuid() == 0)
            process = await asyncio.create_subprocess_exec(PGBOUNCER, "-q", *as_user, folder / "ini")
            stack.push_async_callback(process.wait)
            stack.callback(process.kill)
            url = f"postgresql://app@127.0.0.1:{unused_tcp_port}/app"

            async def listens():
                try:
                    (await asyncio.open_connection("127.0.0.1", unused_tcp_port))[1].close()
                except OSError:
                    return False
                return True

            await eventually(listens)
            return url

        yield start


@pytest.mark.parametrize("startup", [{}, {"ignore_startup_parameters": "search_path,jit,hnsw.iterative_scan"}])
async def test_it_works_in_full_behind_a_small_pool_that_refuses_or_drops_startup_parameters(
    pooled, serve, fake_slack, startup
):
    url = await pooled(default_pool_size=5, max_client_conn=7, **startup)
    running = await serve(fake_slack, database_url=url, database_connections=5)
    ana = fake_slack.user("Ana")
    channels = [fake_slack.channel(f"c{n}", ana) for n in range(8)]
    await asyncio.gather(*(fake_slack.say(ana, one, f"remember: the gate of {one} is shut") for one in channels))
    assert "is shut" in (await fake_slack.ask(ana, channels[0], "which gate is closed?")).text
    assert len(await fake_slack.recall(ana, channels[0], "gate")) > 4
    async with running.bot.store.reading() as session:
        assert await session.one(Read(select(func.current_setting("hnsw.iterative_scan")))) == "relaxed_order"


async def test_a_pooler_in_transaction_mode_is_refused_with_the_cure(pooled):
    url = await pooled(pool_mode="transaction")
    with pytest.raises(SetupError, match="session mode"):
        async with Store.open(Settings(database_url=url), set_up=True):
            pass


async def test_the_doctor_counts_a_poolers_connections(pooled, monkeypatch, capsys, warm_models):
    warned = await examined(monkeypatch, capsys, "warn", database_url=await pooled(max_client_conn=9))
    assert re.search(r"TEAMLORE_DATABASE_CONNECTIONS=[7-9]\.", warned["Database"])


async def test_pgvector_may_be_in_any_schema_and_out_of_the_users_hands(new_database, warm_models):
    """As on Azure, CREATE EXTENSION is refused even if the extension is there."""
    url = await new_database("template0")
    for statement in (
        'CREATE SCHEMA "My Vectors"',
        'CREATE EXTENSION vector SCHEMA "My Vectors"',
        "CREATE FUNCTION public.refuse() RETURNS event_trigger LANGUAGE plpgsql AS $$BEGIN RAISE 'not allowed'; END$$",
        "CREATE EVENT TRIGGER refuse ON ddl_command_start WHEN TAG IN ('CREATE EXTENSION') EXECUTE FUNCTION refuse()",
    ):
        await sql(url, statement)
    async with Store.open(Settings(database_url=url), set_up=True) as store:
        seeds = Seeds(store)
        await seeds.item(await seeds.place(), "the staging database is stg_eu2")
        assert await seeds.found("which db is for pre-prod?") == ["the staging database is stg_eu2"]


async def test_the_doctor_tries_a_real_save_and_leaves_nothing(store, database_url, monkeypatch, capsys):
    assert await examined(monkeypatch, capsys, database_url=database_url) == {}
    assert await sql(database_url, "SELECT FROM entries UNION ALL SELECT FROM people") == []
    await sql(database_url, "ALTER TABLE versions ADD CHECK (importance > 9)")
    assert list(await examined(monkeypatch, capsys, database_url=database_url)) == ["Writing"]
