"""What an operator sees of a running server, and does to it: the doctor, readiness, metrics and recurring work."""

import asyncio
import re

from prometheus_client.parser import text_string_to_metric_families

from adapters.cli import doctor
from memory.errors import SetupError
from tests.support import eventually, sql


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

    async def have_ended():
        waiting.intersection_update(await sql(database_url, unfinished))
        return not waiting

    await eventually(have_ended, 60)


async def is_catching_up(database_url):
    return bool(await sql(database_url, "SELECT FROM catch_ups"))


async def until_caught_up(chat, database_url):
    await until_chores_are_done(database_url)

    async def has_ended():
        return not await is_catching_up(database_url)

    await eventually(has_ended, 60)
    await chat.settle()
