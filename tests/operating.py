"""What an operator sees of a running server, and does to it: the doctor, readiness, metrics and recurring work."""

import asyncio
import re

from prometheus_client.parser import text_string_to_metric_families

from adapters.cli import doctor
from memory.errors import SetupError
from tests.support import sql


async def examined(monkeypatch, capsys, level="FAIL", **settings):
    with monkeypatch.context() as patch:
        for name, value in settings.items():
            patch.setenv(f"TEAMLORE_{name.upper()}", str(value))
        try:
            await doctor.examine()
        except SetupError as error:
            print(error)
    return dict(re.findall(rf"^{level} +([\w ]+): (.*)", capsys.readouterr().out, re.MULTILINE))


async def scraped(http, url):
    async with http.get(f"{url}/metrics") as response:
        families = text_string_to_metric_families(await response.text())
    return {(one.name, *one.labels.values()): one.value for family in families for one in family.samples}


async def until_readiness_is(status, http, url):
    async with asyncio.timeout(45):
        while True:
            async with http.get(f"{url}/readyz") as response:
                if response.status == status:
                    return
            await asyncio.sleep(0.1)


async def a_day_passes(database_url):
    await sql(database_url, "UPDATE recurring_jobs SET due_at = now()")


async def until_chores_are_done(database_url):
    """Each one that is due or running now has ended once."""
    unfinished = "SELECT name FROM recurring_jobs WHERE due_at <= now() OR lease IS NOT NULL"
    waiting = set(await sql(database_url, unfinished))
    async with asyncio.timeout(60):
        while waiting := waiting & set(await sql(database_url, unfinished)):
            await asyncio.sleep(0.05)


async def is_catching_up(database_url):
    return bool(await sql(database_url, "SELECT FROM catch_ups"))


async def until_caught_up(chat, database_url):
    await until_chores_are_done(database_url)
    async with asyncio.timeout(60):
        while await is_catching_up(database_url):
            await asyncio.sleep(0.05)
    await chat.settle()
