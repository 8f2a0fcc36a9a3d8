"""`/recall`: ranked results that only the asker sees."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from bot.chat.events import Mention
from bot.chat.replies import Button, Reply
from bot.turn import cards
from bot.turn.turn import Turn
from memory.access import places
from memory.content import read
from memory.content.read import Filters
from memory.errors import InputError
from memory.store import Store
from memory.text import periods
from memory.values import kinds
from memory.values.audience import Audience
from memory.values.records import Entry

_LIMIT = 10
FILTERS = ("kind", "topic", "from", "in", "since", "importance")
_NAMES = "|".join(FILTERS)
_SPACED_TIME = r"(?:last|this|past) (?:\d+ )?\w+|\d+ \w+ ago|\d+ (?:hours?|days?|weeks?|months?|years?)"


def split_filters(text: str, mentions: Sequence[Mention] = ()) -> tuple[str, dict[str, str]]:
    """Splits `words kind:K topic:T from:@who in:#where since:WHEN importance:N` into the words and the filters."""
    mentioned = {mention.label: mention.id for mention in mentions}
    labels = "".join(f"{re.escape(label)}(?!\\S)|" for label in sorted(mentioned, key=len, reverse=True))
    pattern = re.compile(rf"""(?<!\S)({_NAMES}): ?(?:["“]([^"”]+)["”]|({labels}{_SPACED_TIME}|\S+))""", re.IGNORECASE)
    given = {
        name.lower(): mentioned.get(bare, quoted or bare).lstrip("#@") for name, quoted, bare in pattern.findall(text)
    }
    return " ".join(pattern.sub(" ", text).split()), _checked(given)


def _checked(given: dict[str, str]) -> dict[str, str]:
    if given.get("importance", "1") not in ("1", "2", "3", "4", "5"):
        raise InputError("Importance runs from 1 to 5. `importance:4` finds items of 4 and above.")
    return given | ({"kind": kinds.context_type(given["kind"])} if "kind" in given else {})


async def as_filters(store: Store, audience: Audience, given: dict[str, str], now: datetime) -> Filters:
    place, given = None, _checked(given)
    if "in" in given:
        async with store.reading() as session:
            if (place := await places.named(session, audience, given["in"])) is None:
                raise InputError(
                    "I have nothing from a channel of that name that you can see. Check the name after `in:`."
                )
    return Filters(
        context_type=given.get("kind"),
        feature_name=given.get("topic"),
        place_id=place.id if place else None,
        author=given.get("from"),
        since=periods.parse(given["since"], now).start if "since" in given else None,
        importance=int(given["importance"]) if "importance" in given else None,
    )


async def recall(turn: Turn, arguments: str) -> None:
    store = turn.bot.store
    audience = await turn.audience(private=True)
    words, given = split_filters(arguments, turn.message.mentions)
    filters = await as_filters(store, audience, given, turn.now)
    if not words and filters.place_id is None and filters.feature_name is None and turn.place.kind != "direct":
        filters = replace(filters, place_id=turn.place.id)
    hits = await store.look_up(audience, words, filters, limit=_LIMIT, now=turn.now)
    shareable = await _shareable(turn, [hit.entry for hit in hits])
    shown = [
        cards.card(
            hit.entry,
            turn.zone,
            passage=hit.passage,
            buttons=[Button(label="Share to channel", action="show", arguments=(hit.entry.id,))]
            * (hit.entry.id in shareable),
        )
        for hit in hits
    ]
    if hits and not any(hit.close for hit in hits):
        text = "Nothing matches well. These are the nearest."
    elif hits:
        text = f"{len(hits)} {'result' if len(hits) == 1 else 'results'}." if words else "The latest items."
    else:
        text = (
            "Nothing found. Try other words, or fewer filters."
            if arguments
            else "Nothing is saved here yet. Try `remember: …`."
        )
    await turn.tell("command", Reply(text=text, cards=tuple(shown)), [hit.entry for hit in hits])


async def _shareable(turn: Turn, found: list[Entry]) -> set[int]:
    """Those that the whole channel may see, when the results are for the asker alone."""
    if not found or not turn.message.private_route or turn.place.kind == "direct":
        return set()
    audience = await turn.audience(private=False)
    async with turn.bot.store.reading() as session:
        return {entry.id for entry in await read.among(session, audience, [entry.id for entry in found])}


async def show(turn: Turn, entry_id: int) -> None:
    """The Share to channel button. The entry is read again, as the channel's audience."""
    audience = await turn.audience(private=False)
    async with turn.bot.store.transaction() as session:
        found = await read.among(session, audience, [entry_id])
        if not found:
            raise InputError("That can't be shown here: it is gone, or not everyone in this channel may see it.")
        reply = Reply(text=f"{turn.person.name} shared this from memory.", cards=(cards.card(found[0], turn.zone),))
        await turn.reply(session, "command", reply, found, private=False)
