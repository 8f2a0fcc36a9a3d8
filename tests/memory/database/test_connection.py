import asyncio
import os
import signal

import pytest

from adapters.settings import Settings
from memory.errors import SetupError, UnavailableError
from memory.store import Store
from tests.support import Seeds, eventually, sql


async def opens(settings, **options):
    async with Store.open(settings, embed=False, **options):
        pass


async def test_only_serve_sets_up_an_external_database(new_database):
    url = await new_database("template0")
    with pytest.raises(SetupError, match="Run `teamlore serve` once"):
        await opens(Settings(database_url=url))
    assert await sql(url, "SELECT count(*) FROM pg_namespace WHERE nspname = 'teamlore'") == [(0,)]
    await asyncio.gather(*(opens(Settings(database_url=url), set_up=True) for _ in range(3)))
    await opens(Settings(database_url=url.replace("postgresql:", "postgres+asyncpg:") + "&channel_binding=prefer"))


async def test_a_newer_schema_is_left_alone(database_url):
    await sql(database_url, "UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(SetupError, match="newer Teamlore"):
        await opens(Settings(database_url=database_url), set_up=True)


async def test_a_bad_address_names_the_cure(tmp_path):
    with pytest.raises(SetupError, match="not a PostgreSQL address"):
        await opens(Settings(database_url="mysql://root:hunter2@db/app"))
    with pytest.raises(UnavailableError, match="Check that it is running"):
        await opens(Settings(database_url=f"postgresql://me@/app?host={tmp_path}"))


async def test_the_built_in_server_is_shared_and_survives_a_kill_and_a_stale_pid(tmp_path):
    settings = Settings.load(home=tmp_path / ("a long name, with spaces " * 4))
    (settings.home / "postgres.new").mkdir(parents=True)
    pid_file = settings.home / "postgres" / "postmaster.pid"
    async with Store.open(settings, embed=False) as store:
        await Seeds(store).item(await Seeds(store).place(), "the gate code is 1234")
        await asyncio.gather(*(opens(settings) for _ in range(5)))
        lines = pid_file.read_text().splitlines()
    assert not pid_file.exists()

    pid_file.write_text("\n".join([str(os.getpid()), *lines[1:]]))
    async with Store.open(settings, embed=False) as store:
        os.kill(int(pid_file.read_text().split()[0]), signal.SIGKILL)

        async def found_again():
            try:
                await store.server.ensure_running()
                return await Seeds(store).found("gate code")
            except (SetupError, UnavailableError):
                return None

        await asyncio.sleep(0.5)
        assert await eventually(found_again) == ["the gate code is 1234"]
