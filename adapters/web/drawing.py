"""Templates, and the headers that every page is sent with."""

import re
from typing import Any

import jinja2
from aiohttp import web

from adapters.web import marking_up
from bot.english import failures
from bot.turn.turn import PARTIAL
from memory.content import publishing
from memory.text import masking
from memory.text.strings import clip, counted, is_fingerprint, storable
from memory.values import caveats, editing
from memory.values.details import Decision, Handoff, Owner
from memory.values.entries import Item

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    # Nothing goes to other sites. With no-referrer, browsers would hide our own forms' Origin too.
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("adapters.web"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {"clip": clip, "counted": counted, "said": marking_up.said, "number": "{:,}".format}
_TEMPLATES.tests |= {
    "web_address": lambda url: str(url).startswith(("https://", "http://")),
    "hash": is_fingerprint,
    "item": lambda entry: isinstance(entry, Item),
}
_TEMPLATES.globals |= {
    "PARTIAL": PARTIAL,
    "caveats": caveats.of,
    "editing": editing,
    "marking_up": marking_up,
    "Owner": Owner,
    "seal": publishing.seal,
    "failure": failures.of,
    "Decision": Decision,
    "Handoff": Handoff,
    "masking": masking,
}


def respond(text: str, status: int = 200, content_type: str = "text/html", **headers: str) -> web.Response:
    return web.Response(text=storable(text), status=status, content_type=content_type, headers=_HEADERS | headers)


def as_file(markdown: str, title: str) -> web.Response:
    name = "-".join(re.findall("[a-z0-9]+", title.lower())[:16])
    return respond(markdown, 200, "text/markdown", **{"Content-Disposition": f'attachment; filename="{name}.md"'})


def redirect(path: str) -> web.Response:
    return respond("", 303, Location=path)


def render(template: str, status: int = 200, **values: Any) -> web.Response:
    return respond(_TEMPLATES.get_template(template).render({"visit": None, "csrf": None} | values), status)
