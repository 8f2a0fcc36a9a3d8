"""Gets what a Teams file holds. Its address carries its own credential, so no token is sent."""

import aiohttp
from yarl import URL

from adapters import downloads
from adapters.teams import package
from bot.chat.events import File
from bot.chat.platform import Download
from memory.formats.parts import UnreadableError
from memory.values.records import Place

_SHAREPOINT = (".sharepoint.com", ".sharepoint.us", ".sharepoint.cn")
_NOT_GIVEN = "Teams gives a bot a file only in a 1:1 chat. Send it to me there, or ask an admin to import it."
_ONLY_A_LINK = "Teams gave me only its link. Upload a copy from your device."
_OLD_PACKAGE = "The app that is installed here takes no files. Ask an admin to update it, and then send it again."
_REFUSED = "OneDrive won't let me read it, or its address has expired. Send it again."


def file_host(service_url: str | None) -> downloads.Host:
    connector = downloads.address(service_url)

    def owns(url: URL) -> bool:
        return downloads.https_host(url).endswith(_SHAREPOINT) or downloads.same_origin(url, connector)

    return downloads.Host("Microsoft", owns, _REFUSED)


async def download(http: aiohttp.ClientSession, place: Place, file: File) -> Download:
    if place.kind != "direct":
        raise UnreadableError(_NOT_GIVEN)
    if not file.download_url:
        raise UnreadableError(_OLD_PACKAGE if package.takes_no_files(place) else _ONLY_A_LINK)
    fetched = await downloads.fetch(http, file_host(place.details.get("service_url")), file.download_url)
    return Download(file.name, fetched.content, file.media_type)
