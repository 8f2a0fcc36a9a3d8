"""What is common to OpenAI-compatible servers, for embeddings and for language models."""

import re
from pathlib import Path
from typing import Any

from yarl import URL

_BAD_KEY = re.compile(r"(?:in|a )valid.{0,3}api.?key|api.?key.{0,8}(?:not |in)valid|api key expired", re.IGNORECASE)
_NO_CREDIT = re.compile(r"insufficient.(?:quota|credit|balance)|credit balance|billing_", re.IGNORECASE)


def client_options(url: str, key: str | None) -> dict[str, Any]:
    """For an address as a provider's page shows it, perhaps with a query, and with the route at its end."""
    given, key = URL(url), key or "unused"
    base = re.sub(r"/(?:chat/completions|embeddings)/?$", "", str(given.with_query(None)))
    # Azure's dated API takes the key in a header of its own.
    headers = {"api-key": key} if "api-version" in given.query else {}
    return {"base_url": base, "api_key": key, "default_query": dict(given.query), "default_headers": headers}


def words_of(error: Exception) -> str:
    """To tell errors apart by. They may quote people, so they are never shown."""
    return f"{error} {getattr(error, 'body', '')}"


def code_of(error: Exception) -> str:
    """The status, with the service's own name for the error."""
    names = re.findall(r"'(?:code|status|type)': '([\w.-]{1,60})'", str(getattr(error, "body", "")))
    return ", ".join([f"HTTP {getattr(error, 'status_code', '?')}", *dict.fromkeys(names[:2])])


def cause_of(error: Exception, settings: str, url: str) -> str:
    """Words that follow the server's name. `settings` names the address, the key and the model, parted by spaces."""
    address, key, model = settings.split()
    status, said, code = getattr(error, "status_code", None), words_of(error), code_of(error)
    if status is None:
        return f"could not be reached ({_why_unreached(error, address, url)})"
    if status == 402 or _NO_CREDIT.search(said):
        return f"has no credit left ({code}; check the account's billing)"
    if status in (401, 403) or (status == 400 and _BAD_KEY.search(said)):
        return f"refused the key ({code}; check {key})"
    if status == 404:
        return f"was not found ({code}; check {model} and {address})"
    return f"is rate-limited ({code})" if status == 429 else f"failed ({code})"


def _why_unreached(error: Exception, address: str, url: str) -> str:
    cause = repr(error.__cause__)
    if "CERTIFICATE" in cause.upper():
        return "its certificate is not trusted; SSL_CERT_FILE can name your company's authority"
    if "Proxy" in cause:
        return "the proxy refused; check HTTPS_PROXY and NO_PROXY"
    in_container = Path("/.dockerenv").exists() or Path("/run/.containerenv").exists()
    if in_container and URL(url).host in ("localhost", "127.0.0.1"):
        return f"check {address}; in a container, the host is host.docker.internal and not localhost"
    return f"check {address}"
