"""Teams' part of `teamlore doctor`."""

from contextlib import closing

from adapters import outbound
from adapters.settings import Settings
from adapters.teams import package
from adapters.teams.api import CONNECTOR, GRAPH, Tokens
from adapters.teams.directory import is_of_unknown_type
from adapters.teams.payloads import PLATFORM
from adapters.teams.verification import Verifier
from memory.access import places
from memory.store import Store
from memory.text.strings import counted


async def tenant(settings: Settings) -> str:
    with closing(Tokens(settings)) as tokens:
        return await tokens.tenant()


async def run(settings: Settings) -> str:
    with closing(Tokens(settings)) as tokens:
        await tokens.tenant()
        for scope in (CONNECTOR, GRAPH):
            await tokens.get(scope)
    async with outbound.session(10) as http:
        await Verifier(http, settings.teams_openid_url, "").fetch_keys()
    return (
        "Microsoft gives tokens for the connector and for Graph, and publishes its signing keys. "
        "Leave to read messages is granted team by team, on installing, and can't be checked from here."
    )


async def outdated(store: Store, settings: Settings) -> list[str]:
    """What is missed where an older package is installed, as far as activities have told."""
    guid = await tenant(settings)
    async with store.reading() as session:
        known = [one for one in await places.having(session, PLATFORM, guid, {}) if not one.removed]
    found = []
    if settings.files and (count := sum(map(package.takes_no_files, known))):
        found.append(
            f"The app in {counted(count, 'chat')} lacks supportsFiles, so no file can be sent to the bot there."
        )
    if count := sum(map(is_of_unknown_type, known)):
        found.append(f"Graph has not told the type of {counted(count, 'channel')}, whose memory is used only there.")
    return [f"{one} {package.UPDATE}" for one in found]
