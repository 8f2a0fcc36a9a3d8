"""One request by someone who is signed in, and the drawing of pages."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from typing import Any

import jinja2
from aiohttp import web

from bot.english import failures
from bot.turn.bot import Bot
from memory.access import permissions
from memory.content import publishing, tasks
from memory.errors import NotAllowedError
from memory.text import masking, periods
from memory.text.strings import clip, is_fingerprint, storable
from memory.values import caveats, editing, kinds
from memory.values.audience import Audience
from memory.values.details import Decision, Handoff, Task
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
# What a page says after each change. Only the action's name travels in the address.
_DONE = {
    "edit": "Corrected.",
    "withdrew": "Corrected. Its copy for the whole organisation is withdrawn. Share publishes these words.",
    "forget": "Forgotten. It can be restored from its page.",
    "restore": "Restored.",
    "share": "Shared with the whole organisation, as this copy.",
    "dismiss": "Dismissed.",
    "confirm": "Marked as still true.",
    "undate": "It has no date now.",
    "close": "Done.",
    "replace": "The newer one now replaces the older.",
    "both": "Both stay.",
}
_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("adapters.web"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {"clip": clip}
_TEMPLATES.tests |= {
    "web_address": lambda url: str(url).startswith(("https://", "http://")),
    "hash": is_fingerprint,
    "item": lambda entry: isinstance(entry, Item),
}
_TEMPLATES.globals |= {
    "kinds": kinds,
    "caveats": caveats.of,
    "editable": editing.as_text,
    "seal": publishing.seal,
    "failure": failures.of,
    "Decision": Decision,
    "Handoff": Handoff,
    "Task": Task,
    "masking": masking,
}


def respond(text: str, status: int = 200, content_type: str = "text/html", **headers: str) -> web.Response:
    return web.Response(text=storable(text), status=status, content_type=content_type, headers=_HEADERS | headers)


def redirect(path: str) -> web.Response:
    return respond("", 303, Location=path)


def render(template: str, status: int = 200, **values: Any) -> web.Response:
    return respond(_TEMPLATES.get_template(template).render({"visit": None} | values), status)


@dataclass(frozen=True)
class Visit:
    bot: Bot
    request: web.Request
    actor: Actor
    # Every form sends it back, which a page on another site can't.
    csrf: str
    form: dict[str, str]

    @property
    def audience(self) -> Audience:
        return self.actor.audience

    @property
    def zone(self) -> tzinfo:
        return periods.zone(self.actor.person.timezone)

    @property
    def now(self) -> datetime:
        return datetime.now(UTC).astimezone(self.zone)

    @property
    def notice(self) -> str | None:
        return _DONE.get(self.asked("done"))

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

    def page(self, template: str, **values: Any) -> web.Response:
        return render(template, visit=self, **values)
