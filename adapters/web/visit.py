"""One request by someone who is signed in."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from typing import Any
from urllib.parse import urlencode

from aiohttp import web

from adapters.rechecking import ActorNow
from adapters.web import notices
from adapters.web.drawing import render
from adapters.web.paging import Paging
from bot.turn.bot import Bot
from memory.access import permissions
from memory.content import tasks
from memory.errors import InputError, NotAllowedError
from memory.text import periods
from memory.text.strings import storable
from memory.values import kinds
from memory.values.audience import Audience
from memory.values.entries import Item
from memory.values.records import Actor


@dataclass(frozen=True)
class Visit:
    bot: Bot
    request: web.Request
    actor: Actor
    # Every form sends it back, which a page on another site can't.
    csrf: str
    form: dict[str, str]
    actor_now: ActorNow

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
        return allowed and item.replaced_by is None and not item.organisation_wide and self.may_change(item)

    def page(self, template: str, status: int = 200, **values: Any) -> web.Response:
        return render(template, status, visit=self, csrf=self.csrf, **values)
