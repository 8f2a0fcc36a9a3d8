"""One request by someone who is signed in, and the drawing of pages."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from typing import Any
from urllib.parse import urlencode

import jinja2
from aiohttp import web

from adapters.web import marking_up, notices
from adapters.web.paging import Paging
from bot.english import failures
from bot.turn.bot import Bot
from memory.access import permissions
from memory.content import publishing, tasks
from memory.errors import InputError, NotAllowedError
from memory.text import masking, periods
from memory.text.strings import clip, counted, is_fingerprint, storable
from memory.values import caveats, editing, kinds
from memory.values.audience import Audience
from memory.values.details import Decision, Handoff, Owner
from memory.values.entries import Item
from memory.values.records import Actor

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
    "kinds": kinds,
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


@dataclass(frozen=True)
class Visit:
    bot: Bot
    request: web.Request
    actor: Actor
    # Every form sends it back, which a page on another site can't.
    csrf: str
    form: dict[str, str]
    # Looks them up again.
    actor_now: Callable[[], Awaitable[Actor | None]]

    @property
    def audience(self) -> Audience:
        return self.actor.audience

    @property
    def zone(self) -> tzinfo:
        return periods.zone(self.actor.person.timezone)

    @property
    def now(self) -> datetime:
        return datetime.now(UTC).astimezone(self.zone)

    def link(self, **changes: object) -> str:
        """This page again, with other parameters, and without what was said of the last change."""
        query = {name: value for name, value in self.request.query.items() if name not in notices.PARAMETERS}
        kept = {name: str(value) for name, value in (query | changes).items() if value not in (None, "")}
        return self.request.path + (f"?{urlencode(kept, errors='replace')}" if kept else "")

    def paging(self, size: int, name: str = "page", default: int = 1) -> Paging:
        number = self.asked(name)
        return Paging(name, int(number) if re.fullmatch("[1-9][0-9]{0,5}", number) else default, size)

    def number(self, name: str) -> int:
        if not re.fullmatch("[0-9]{1,18}", self.form.get(name, "")):
            raise InputError("That form is incomplete. Reload the page and try again.")
        return int(self.form[name])

    @property
    def notice(self) -> notices.Notice | None:
        return notices.of(self.request.query)

    def asked(self, name: str) -> str:
        return storable(self.request.query.get(name, "")).strip()[:2000]

    def date(self, moment: datetime) -> str:
        local = moment.astimezone(self.zone)
        return f"{local.day} {local:%b %Y}"

    def _passes(self, check: Callable[[Actor, Item], None], item: Item) -> bool:
        """For what to offer. The change itself is checked again."""
        try:
            check(self.actor, item)
        except NotAllowedError:
            return False
        return True

    def may_change(self, item: Item) -> bool:
        return self._passes(permissions.check_change, item)

    def may_close(self, item: Item) -> bool:
        return self._passes(tasks.check_close, item)

    def may_share(self, item: Item) -> bool:
        person = self.actor.person
        allowed = person.is_member and (person.admin or item.context_type != kinds.RULE)
        return allowed and not item.organisation_wide and self.may_change(item)

    def page(self, template: str, status: int = 200, **values: Any) -> web.Response:
        return render(template, status, visit=self, csrf=self.csrf, **values)
