"""An item's page, and the changes that any page's buttons make."""

import re
from itertools import groupby, islice, zip_longest

from aiohttp import web

from adapters.web.visit import Visit, redirect
from bot.remember import acceptance
from memory.access import audit
from memory.content import corrections, curation, links, publishing, read, relations, tasks
from memory.database.session import Session
from memory.errors import InputError
from memory.text import differences
from memory.values.entries import Entry, Item

_MOST_VERSIONS = 20
_MOST_COMPARED = 2000


def _marked(version: Entry, before: Entry | None) -> list[tuple[str, bool]]:
    """Its text in runs, each with whether the version before lacked it."""
    new, old = (re.findall(r"\s+|\S+", one.text) for one in (version, before or version))
    if max(len(new), len(old)) > _MOST_COMPARED:
        return [(version.text, False)]
    runs = differences.Matcher(old, new).get_opcodes()
    return [("".join(new[start:stop]), change != "equal") for change, _, _, start, stop in runs if start < stop]


async def show(visit: Visit) -> web.Response:
    audience, item_id = visit.audience, int(visit.request.match_info["id"])
    async with visit.bot.store.reading() as session:
        item = await read.get(session, audience, item_id)
        history = await read.history(session, audience, item_id)
        past = (await relations.past(session, audience, [item])).get(item_id, relations.Past())
        values = {
            "replaced": [old for old in past.items if old.id != item_id],
            "newer": await relations.newer(session, audience, item) if isinstance(item, Item) else [],
            "evidence": await read.made_from(session, audience, item) if isinstance(item, Item) else [],
            "changes": await audit.of_item(session, audience, item_id),
        }
    distinct = [next(run) for _, run in groupby(history, key=lambda version: version.text)]
    versions = [
        (one, _marked(one, before)) for one, before in islice(zip_longest(distinct, distinct[1:]), _MOST_VERSIONS)
    ]
    return visit.page("item.html", item=item, versions=versions, total=len(distinct), **values)


def _number(visit: Visit, name: str) -> int:
    if not re.fullmatch("[0-9]{1,18}", visit.form.get(name, "")):
        raise InputError("That form is incomplete. Reload the page and try again.")
    return int(visit.form[name])


async def _apply(visit: Visit, session: Session, action: str, item_id: int) -> tuple[int, str]:
    """Returns the item to show next, and what to say there."""
    actor = visit.actor
    match action:
        case "edit":
            text, version_id = visit.form.get("text", ""), _number(visit, "version")
            if (await corrections.correct(session, actor, item_id, text, of_version=version_id)).withdrawn:
                return item_id, "withdrew"
        case "forget":
            await curation.forget(session, actor, item_id)
        case "restore":
            await curation.restore(session, actor, item_id)
        case "share":
            return (
                await publishing.share(
                    session, actor, item_id, seen=_number(visit, "seen") if "seen" in visit.form else None
                )
            ).item_id, action
        case "confirm":
            await curation.confirm(session, actor, item_id)
        case "undate":
            await curation.remove_deadline(session, actor, item_id)
        case "close":
            closing = await tasks.close(session, actor, item_id, handoff_version=_number(visit, "version"))
            if closing.is_handoff and not closing.was_closed:
                await acceptance.announce(visit.bot, session, actor.person, closing.item)
        case "replace" | "both":
            relation: links.Relation = "replaces" if action == "replace" else "coexists"
            await links.choose(session, actor, item_id, _number(visit, "older"), relation)
        case _:
            raise InputError("There is no such action. Reload the page and try again.")
    return item_id, action


async def change(visit: Visit) -> web.Response:
    action = visit.request.match_info["action"]
    async with visit.bot.store.transaction() as session:
        item_id, done = await _apply(visit, session, action, int(visit.request.match_info["id"]))
    back = None if done == "withdrew" else visit.form.get("back")
    return redirect(f"{back if back in ('/', '/review') else f'/items/{item_id}'}?done={done}")
