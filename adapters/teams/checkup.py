"""Teams' part of `teamlore doctor`."""

from contextlib import closing

import aiohttp

from adapters.settings import Settings
from adapters.teams.api import CONNECTOR, GRAPH, Tokens
from adapters.teams.verification import Verifier


async def run(settings: Settings) -> str:
    with closing(Tokens(settings)) as tokens:
        for scope in (CONNECTOR, GRAPH):
            await tokens.get(scope)
    async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=10)) as http:
        await Verifier(http, settings.teams_openid_url, "", "").fetch_keys()
    return (
        "Microsoft gives tokens for the connector and for Graph, and publishes its signing keys. "
        "Leave to read messages is granted team by team, on installing, and can't be checked from here."
    )
