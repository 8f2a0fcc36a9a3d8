"""What the comparisons share."""

import asyncio
from collections.abc import Iterator

import aiohttp
from prometheus_client.parser import text_string_to_metric_families

from benchmarks.product import Served

RELEASE, PRESENT = "release", "present"
# By measure, and then by side.
Figures = dict[str, dict[str, float]]


def turns(rounds: int) -> Iterator[str]:
    """They swap who goes first."""
    for number in range(rounds):
        yield from (PRESENT, RELEASE) if number % 2 else (RELEASE, PRESENT)


async def until_done(http: aiohttp.ClientSession, served: Served) -> None:
    """Embedding may go on after the last job, and is part of what an event costs."""
    async with asyncio.timeout(600):
        while True:
            async with http.get(f"{served.url}/metrics", raise_for_status=True) as response:
                families = text_string_to_metric_families(await response.text())
            gauges = {sample.name: sample.value for family in families for sample in family.samples}
            if gauges["teamlore_parked_jobs"]:
                raise RuntimeError(f"Jobs were parked, so the figures would leave work out: {served.log.read_text()}")
            if not gauges["teamlore_queue_jobs"] and not gauges["teamlore_unembedded_passages"]:
                return
            await asyncio.sleep(0.1)
