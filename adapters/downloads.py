"""Fetches a shared file, from its platform's own addresses and from no other."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from urllib.parse import urljoin

import aiohttp
from yarl import URL

from adapters.waiting import retry_after
from bot.chat.platform import RateLimitedError, RefusedError
from memory.errors import UnavailableError
from memory.formats import parts
from memory.formats.parts import UnreadableError

GONE = "It has been deleted or moved. Share it again."
_MOST_REDIRECTS = 5
_REDIRECTS = (301, 302, 303, 307, 308)
_TIMEOUT = aiohttp.ClientTimeout(total=180, sock_connect=20, sock_read=30)
_ENCODED = re.compile(r"[!-~]+")
_HOST = re.compile(r"[A-Za-z0-9_.:-]+")


@dataclass(frozen=True)
class Host:
    """Where a platform keeps its files."""

    name: str
    owns: Callable[[URL], bool]
    # The cause and the cure, for when it won't hand a file over.
    refusal: str
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    # Whether a redirect that leaves the host is its way to refuse.
    is_sign_in: Callable[[URL], bool] = lambda _: False


@dataclass(frozen=True)
class Fetched:
    content: bytes
    # It came as a page to be shown, and not as a file to be saved.
    is_web_page: bool


def address(url: str | None) -> URL | None:
    """None unless it is a plain web address. The value that is checked is the one that is fetched."""
    try:
        # Encoding a signed address anew would break its signature.
        parsed = URL(url or "", encoded=bool(_ENCODED.fullmatch(url or "")))
        is_plain = parsed.port and _HOST.fullmatch(parsed.raw_host or "") and "@" not in parsed.raw_authority
    except ValueError:
        return None
    return parsed if is_plain and parsed.scheme in ("http", "https") else None


def https_host(url: URL) -> str:
    """Empty unless it is HTTPS on the usual port."""
    return (url.raw_host or "").lower() if (url.scheme, url.port) == ("https", 443) else ""


def same_origin(url: URL, other: URL | None) -> bool:
    return other is not None and (url.scheme, url.raw_host, url.port) == (other.scheme, other.raw_host, other.port)


async def fetch(http: aiohttp.ClientSession, host: Host, url: str, largest: int = parts.LARGEST_BYTES) -> Fetched:
    """No error quotes the address, which may hold a credential."""
    for _ in range(_MOST_REDIRECTS + 1):
        target = address(url)
        if target is None or not host.owns(target):
            if target is not None and host.is_sign_in(target):
                raise RefusedError(host.refusal)
            raise UnreadableError(f"Its address is not {host.name}'s own, and I fetch from no other. Upload a copy.")
        try:
            async with http.get(target, headers=host.headers, allow_redirects=False, timeout=_TIMEOUT) as response:
                if response.status not in _REDIRECTS:
                    _check(response, host)
                    is_web_page = response.content_type == "text/html" and not _is_attachment(response)
                    return Fetched(await _content(response, largest), is_web_page)
                url = _next(target, response.headers.get("Location", ""))
        except (aiohttp.ClientError, TimeoutError):
            raise UnavailableError(f"A file could not be fetched from {host.name}. Check the network.") from None
    raise UnreadableError(f"{host.name} redirects its address again and again. Share it again.")


def _next(url: URL, location: str) -> str:
    try:
        return urljoin(str(url), location)
    except ValueError:
        return ""


def _is_attachment(response: aiohttp.ClientResponse) -> bool:
    return response.headers.get("Content-Disposition", "").lower().startswith("attachment")


def _check(response: aiohttp.ClientResponse, host: Host) -> None:
    status = response.status
    if status == 429:
        raise RateLimitedError(retry_after(response.headers.get("Retry-After")))
    if status >= 500 or status == 408:
        raise UnavailableError(f"{host.name} failed to send a file (HTTP {status}).")
    if status in (401, 403):
        raise RefusedError(host.refusal, str(status))
    if status in (404, 410):
        raise UnreadableError(GONE)
    if status != 200:
        raise UnreadableError(f"{host.name} would not send it (HTTP {status}). Share it again.")


async def _content(response: aiohttp.ClientResponse, largest: int) -> bytes:
    """Counted as it comes, since its stated length may be missing, or that of a compressed form."""
    if (response.content_length or 0) > largest:
        raise parts.too_large(largest)
    chunks, size = [], 0
    async for chunk in response.content.iter_chunked(2**16):
        size += len(chunk)
        if size > largest:
            raise parts.too_large(largest)
        chunks.append(chunk)
    return b"".join(chunks)
