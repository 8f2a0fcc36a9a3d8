"""The changes that any page's buttons make. A form is refused if its item has had other words since it was drawn."""

from aiohttp import web

from adapters.web import notices
from adapters.web.drawing import redirect
from adapters.web.visit import Visit
from bot.remember import acceptance
from memory.content import corrections, curation, links, publishing, read, tasks
from memory.database.session import Session
from memory.errors import InputError
from memory.text.masking import mask_within
from memory.values import editing
from memory.values.entries import Item

_CHOICES: dict[str, links.Relation] = {"replace": "replaces", "both": "coexists", "unchoose": "contradicts"}
# What to say, the item to show next, and the version that Undo needs.
_Outcome = tuple[str, int, int | None]


class _OutOfDateError(Exception):
    def __init__(self, item: Item, seen: Item | None) -> None:
        self.item, self.seen = item, seen


async def change(visit: Visit) -> web.Response:
    action, item_id = visit.request.match_info["action"], int(visit.request.match_info["id"])
    try:
        async with visit.bot.store.transaction() as session:
            done, item_id, version_id = await _apply(visit, session, action, item_id)
    except _OutOfDateError as error:
        return visit.page("changed.html", 409, item=error.item, seen=error.seen, action=action)
    back = None if done in ("withdrew", "share") else visit.form.get("back")
    return redirect(notices.address(back, f"/items/{item_id}", done, item_id, version_id))


async def _locked(visit: Visit, session: Session, item_id: int) -> Item:
    await session.lock((await read.item(session, visit.audience, item_id)).place_id)
    return await read.item(session, visit.audience, item_id)


async def _check_seen(visit: Visit, session: Session, item: Item, seal: str = "seen", version: str = "version") -> None:
    has_other_words = seal in visit.form and visit.number(seal) != publishing.seal(item)
    if has_other_words or (version in visit.form and visit.number(version) != item.version_id):
        seen = await read.version(session, visit.audience, visit.number(version))
        # An edited message leaves no trace of its old words.
        raise _OutOfDateError(item, seen if seen and seen.id == item.id and seen.text != item.text else None)


async def _edit(visit: Visit, session: Session, item: Item) -> _Outcome:
    parts = (f"{name}: {visit.form[name]}" for name in editing.USUAL_PARTS if visit.form.get(name, "").strip())
    text = "\n".join([typed := visit.form.get("text", "").strip(), *parts]).replace("\r\n", "\n")
    if mask_within(editing.from_text(item, text)) == item.data:
        # If it is not as they saw it, this is the second of two clicks.
        is_repeat = visit.number("version") != item.version_id
        is_theirs = item.corrected_by == visit.actor.person.name
        return ("edit", item.id, item.version_id) if is_repeat and is_theirs else ("unchanged", item.id, None)
    await _check_seen(visit, session, item)
    saved = await corrections.correct(session, visit.actor, item.id, typed and text, of_version=visit.number("version"))
    return "withdrew" if saved.withdrawn else "edit", item.id, saved.version_id


async def _choose(visit: Visit, session: Session, item: Item, action: str) -> _Outcome:
    if older := await read.version(session, visit.audience, older_id := visit.number("older")):
        await _check_seen(visit, session, await _locked(visit, session, older.id), "older_seen", "older")
    await links.choose(session, visit.actor, item.id, older_id, _CHOICES[action])
    return action, item.id, older_id


async def _apply(visit: Visit, session: Session, action: str, item_id: int) -> _Outcome:
    actor, item = visit.actor, await _locked(visit, session, item_id)
    if action == "edit":
        return await _edit(visit, session, item)
    await _check_seen(visit, session, item)
    match action:
        case "forget":
            await curation.forget(session, actor, item_id)
        case "restore":
            await curation.restore(session, actor, item_id)
        case "undo":
            await curation.undo(session, actor, item_id, visit.number("version"))
        case "share":
            return action, (await publishing.share(session, actor, item_id, seen=publishing.seal(item))).item_id, None
        case "confirm":
            await curation.confirm(session, actor, item_id)
        case "undate":
            await curation.remove_deadline(session, actor, item_id)
        case "close":
            closing = await tasks.close(session, actor, item_id)
            if closing.is_handoff and not closing.was_closed:
                await acceptance.announce(visit.bot, session, actor.person, closing.item)
        case "reopen":
            await tasks.reopen(session, actor, item_id)
        case "replace" | "both" | "unchoose":
            return await _choose(visit, session, item, action)
        case _:
            raise InputError("There is no such action. Reload the page and try again.")
    return action, item_id, item.version_id
