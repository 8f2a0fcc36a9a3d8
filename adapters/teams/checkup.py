"""Teams' part of `teamlore doctor`."""

from contextlib import closing

import aiohttp

from adapters.settings import Settings
from adapters.teams import package
from adapters.teams.api import CONNECTOR, GRAPH, Tokens
from adapters.teams.payloads import PLATFORM
from adapters.teams.verification import Verifier
from memory.access import places
from memory.store import Store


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


async def outdated(store: Store, tenant: str) -> str | None:
    """What is missed where an older package is installed, as far as activities have told."""
    async with store.reading() as session:
        known = await places.having(session, PLATFORM, tenant.lower(), {})
    if count := sum(package.takes_no_files(place) and not place.removed for place in known):
        chats = "1 chat" if count == 1 else f"{count:,} chats"
        return f"The app in {chats} lacks supportsFiles, so no file can be sent to the bot there. {package.UPDATE}"
    return None
