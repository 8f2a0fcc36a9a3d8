"""`/recall`: ranked results that only the asker sees. And the buttons under results and answers."""

from dataclasses import replace

from bot import metrics
from bot.chat.filters import split_filters
from bot.chat.replies import Button, Reply
from bot.turn import cards, delivery
from bot.turn.narrowing import as_filters
from bot.turn.turn import Turn
from memory.content import feedback
from memory.errors import InputError
from memory.text import offloading
from memory.values.entries import Entry

_LIMIT = 10


async def recall(turn: Turn, arguments: str) -> None:
    evidence = await turn.evidence(private=True)
    words, given = await offloading.by_size(len(arguments), lambda: split_filters(arguments, turn.message.mentions))
    filters = await as_filters(turn.bot.store, evidence.audience, given, turn.now)
    if not words and filters.place_id is None and filters.feature_name is None and turn.place.kind != "direct":
        filters = replace(filters, place_id=turn.place.id)
    hits = await evidence.search_or_latest(words, filters, limit=_LIMIT, now=turn.now)
    shareable = await _shareable(turn, [hit.entry for hit in hits])
    shown = [
        cards.card(
            hit.entry,
            turn.zone,
            passage=hit.passage,
            buttons=[Button(label="Share to channel", action="show", arguments=(hit.entry.id,))]
            if hit.entry.id in shareable
            else [],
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
    await turn.tell("command", Reply(text=text, cards=tuple(shown)), evidence)


async def _shareable(turn: Turn, found: list[Entry]) -> set[int]:
    """Those that the whole channel may see, when the results are for the asker alone."""
    if not found or not turn.message.private_route or turn.place.kind == "direct":
        return set()
    evidence = await turn.evidence(private=False)
    async with turn.bot.store.reading() as session:
        return {entry.id for entry in await evidence.among(session, [entry.id for entry in found])}


async def show(turn: Turn, entry_id: int) -> None:
    """The Share to channel button. The entry is read again, as the channel's audience."""
    evidence = await turn.evidence(private=False)
    async with turn.bot.store.transaction() as session:
        found = await evidence.among(session, [entry_id])
        if not found:
            raise InputError("That can't be shown here: it is gone, or not everyone in this channel may see it.")
        reply = Reply(text=f"{turn.person.name} shared this from memory.", cards=(cards.card(found[0], turn.zone),))
        await turn.reply(session, "command", reply, evidence, private=False)


async def rate(turn: Turn, question_id: int, *, helped: bool) -> None:
    async with turn.bot.store.transaction() as session:
        verdict: feedback.Verdict = "helpful" if helped else "unhelpful"
        if not await feedback.give(session, turn.place.id, question_id, turn.person.id, verdict):
            raise InputError("That question is no longer kept, so its answer can't be rated.")
        if turn.can_whisper or turn.place.kind != "channel":
            text = "Thank you." if helped else "Thank you. The question is now in Review, on the web page."
            await turn.reply(session, delivery.ASIDE, Reply(text=text), private=True)
    metrics.RATINGS.labels(verdict).inc()
