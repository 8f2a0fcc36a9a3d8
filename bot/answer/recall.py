"""Gathers all that may bear on a question, before the prompt's budget has its say."""

import asyncio
from dataclasses import dataclass, replace
from datetime import timedelta

from bot.answer.scope import Scope
from bot.turn.evidence import CONVERSATION, Evidence, Found, Listing, Past, Transcript, without_names
from bot.turn.turn import Turn
from memory.database.session import Reader
from memory.queue import outbox
from memory.values import kinds
from memory.values.details import Owner
from memory.values.entries import ArchivedMessage, DocumentPart, Entry, Item
from memory.values.filters import Filters

EVERYTHING = Filters(documents=True)
_NAMED_KEYS, _SHARED_PARTS, _LINES_ABOVE = 6, 40, 6
# No line takes fewer tokens than this, so a budget has room for no more than so many.
_TOKENS_A_HIT, _TOKENS_A_LINE = 40, 15
_MOST_HITS, _MOST_LINES = 400, 2000
_A_PERSONS_LATEST = timedelta(days=30)
_CITED_WITHIN = timedelta(days=7)
# With fewer words of its own than this, a question leans on its conversation.
_STANDS_ALONE = 3


@dataclass(frozen=True)
class Setting:
    """Where a question stands."""

    thread: Transcript
    # Outside a thread, what was said just before it in the channel.
    above: list[ArchivedMessage]
    # What the last reply in the conversation showed, as it is now.
    cited: list[Entry]
    # The files that were shared with the question or in its thread.
    shared: list[DocumentPart]

    @property
    def lines(self) -> list[ArchivedMessage]:
        return self.thread.lines or self.above


@dataclass(frozen=True)
class Recalled:
    scope: Scope
    setting: Setting
    rules: list[Item]
    # Items whose key it names, and those that were saved in its thread.
    at_hand: list[Item]
    listed: Listing[Entry] | None
    # The talk that it names, newest first.
    ordered: Listing[ArchivedMessage] | None
    found: Found
    pasts: dict[int, Past]


def most_hits(tokens: int) -> int:
    return min(max(tokens // _TOKENS_A_HIT, 20), _MOST_HITS)


def most_lines(tokens: int) -> int:
    return min(max(tokens // _TOKENS_A_LINE, 20), _MOST_LINES)


async def setting(turn: Turn, evidence: Evidence) -> Setting:
    message, place = turn.message, turn.place
    thread, above, cited = await evidence.before(place, message), [], []
    async with turn.bot.store.reading() as session:
        if message.thread_id or place.kind != "channel":
            within = _CITED_WITHIN if message.thread_id else CONVERSATION
            ids = await outbox.last_cited(session, place.id, message.thread_id, within)
            cited = sorted(await evidence.among(session, ids), key=lambda one: ids.index(one.id)) if ids else []
        else:
            span = Filters(place_id=place.id, since=message.said_at - CONVERSATION, until=message.said_at)
            latest = await evidence.latest_messages(session, span, 4 * _LINES_ABOVE)
            above = [line for line in latest if not (line.thread_id or line.superseded)][:_LINES_ABOVE][::-1]
        holders = [message.id, *(line.message_id for line in thread.lines or above)]
        shared = await evidence.shared_in(session, place, holders, _SHARED_PARTS)
    return Setting(thread, above, cited, shared)


async def listed(session: Reader, evidence: Evidence, scope: Scope, limit: int) -> Listing[Entry] | None:
    """The items of the kind that it names."""
    kind, filters = scope.reading.kind, scope.talk
    if kind is None or scope.lacks_place:
        return None
    if kind == kinds.DOCUMENT:
        return await evidence.list_documents(session, filters, limit)
    if kind in kinds.TO_DO and scope.reading.state == "open":
        # In "my tasks for today", the day is not when they were opened.
        filters = replace(filters, since=None, until=None)
    filters = replace(filters, context_type=kind, author=None if scope.lists_by_owner else filters.author)
    owner = scope.person if scope.lists_by_owner else Owner()
    return await evidence.list_items(session, filters, scope.reading.state, owner, limit)


async def ordered(
    turn: Turn, session: Reader, evidence: Evidence, scope: Scope, limit: int
) -> Listing[ArchivedMessage]:
    filters = scope.talk
    if filters.since is None and filters.place_id is None:
        filters = replace(filters, since=turn.now - _A_PERSONS_LATEST)
    return await evidence.list_messages(session, filters, limit)


async def recall(turn: Turn, evidence: Evidence, question: str, scope: Scope, around: Setting) -> Recalled:
    tokens = turn.bot.settings.context_tokens
    wanted = _searches(question, scope, around)

    async def by_name() -> tuple[list[Item], list[Item], Listing[Entry] | None, Listing[ArchivedMessage] | None]:
        async with turn.bot.store.reading() as session:
            rules = await evidence.rules(session, turn.place)
            at_hand = await evidence.named_in(session, question, _NAMED_KEYS)
            at_hand += await evidence.saved_in_thread(session, turn.place, turn.message.thread)
            items = await listed(session, evidence, scope, most_hits(tokens))
            talk = await ordered(turn, session, evidence, scope, most_lines(tokens)) if scope.names_talk else None
        return rules, at_hand, items, talk

    searching = (
        evidence.search_widely(text, filters, limit=most_hits(tokens // weight), now=turn.now)
        for text, filters, weight in wanted
    )
    searches, (rules, at_hand, items, talk) = await asyncio.gather(asyncio.gather(*searching), by_name())
    found = Found.merged([(one, weight) for one, (_, _, weight) in zip(searches, wanted, strict=True)])
    async with turn.bot.store.reading() as session:
        shown = [*at_hand, *around.cited, *(items.entries if items else ()), *(hit.entry for hit in found.hits)]
        pasts = await evidence.pasts(session, [one for one in shown if isinstance(one, Item)])
    return Recalled(scope, around, rules, at_hand, items, talk, found, pasts)


def _searches(question: str, scope: Scope, around: Setting) -> list[tuple[str, Filters, int]]:
    """Each with a weight: one of weight 3 gets a third of the room that one of weight 1 does."""
    wanted = [(question, EVERYTHING, 3 if scope.place else 1)]
    if scope.place:
        wanted.insert(0, (question, replace(EVERYTHING, place_id=scope.place.id), 1))
    if plain := without_names(question):
        wanted.append((plain, EVERYTHING, 1))
    leans = len(scope.subject) < _STANDS_ALONE
    if (topic := _topic(around.lines)) and (around.thread.lines or not scope.subject):
        wanted.insert(0 if leans else len(wanted), (f"{question[:500]} {topic}", EVERYTHING, 1 if leans else 3))
    if scope.lists_by_owner and scope.person.name:
        # What someone was asked to do is seldom tagged, and seldom called a task.
        wanted.append((f"{scope.person.name} can you", replace(EVERYTHING, since=scope.talk.since), 1))
    return wanted


def _topic(lines: list[ArchivedMessage]) -> str:
    """What a conversation is about, past any asides: how it began, and what the bot was last asked and said."""
    asked = [line for line in lines if line.role == "question"][-1:] + [line for line in lines if line.is_answer][-1:]
    telling = {line.message_id: line for line in (*(asked or lines[-2:]), *lines[:1])}
    return " ".join(line.text[:250] for line in telling.values())
