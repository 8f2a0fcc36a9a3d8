"""What a prompt is built from: recalled entries and the thread so far, within a token budget."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from memory.content import read, relations
from memory.content.relations import Past
from memory.search import query
from memory.store import Store
from memory.values import kinds
from memory.values.audience import Audience
from memory.values.entries import ArchivedMessage, DocumentPart, Entry, Hit, Item
from memory.values.filters import Filters
from memory.views import lookup
from memory.views.budget import Budget, tokens

_HITS = 12
_RERANKED = 20
_SHARED_PARTS = 40
_EVERYTHING = Filters(documents=True)
_SECURITY = re.compile(
    r"secur|vulnerab|\bcve-|inject|\bxss\b|\bcsrf\b|credential|secret|password|\bleak|exploit|phish|breach|\bauth[nz]?\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Context:
    rules: list[Entry]
    # In order of priority.
    recalled: list[Entry]
    # Oldest first.
    thread: list[ArchivedMessage]
    thread_is_cut: bool


@dataclass(frozen=True)
class Recalled:
    """Everything that could go into the prompt, before the budget has its say."""

    rules: list[Item]
    named: list[Item]
    thread_state: list[Item]
    # As search ranks them.
    hits: list[Hit]
    # The best of those, reranked, and then what matches the question together with the message before it.
    for_model: list[Hit]
    pasts: dict[int, Past] = field(default_factory=dict)
    # The beginning of each file that was shared with the question or in its thread.
    shared: list[DocumentPart] = field(default_factory=list)

    def behind(self, used: Sequence[Entry]) -> list[Item]:
        """The older items that are told along with these."""
        return [old for entry in used if entry.id in self.pasts for old in self.pasts[entry.id].items]

    def fit(self, thread: Sequence[ArchivedMessage], budget_tokens: int) -> Context:
        """Rules, named keys and the thread's saved state come before any chat. Old chat is the first to go."""
        budget = Budget(budget_tokens)
        most = budget_tokens // 4
        taken: set[int] = set()

        def fit(candidates: Sequence[Entry], limit: int) -> list[Entry]:
            fresh = {entry.id: entry for entry in candidates if entry.id not in taken}
            fitted = []
            for entry in fresh.values():
                fitted += (fits := budget.fit([entry], limit))
                # What it replaced is quoted with it.
                budget.left -= sum(tokens(old.text[:300]) for old in self.behind(fits)[:2])
            taken.update(entry.id for entry in fitted)
            return fitted

        rules = fit(self.rules, budget_tokens // 2)
        recalled = fit(self.named, most) + fit(self.thread_state, most)
        # The last few messages are what makes sense of the question, so some room is held for them.
        held = min(budget.left // 3, sum(tokens(line.text) + 30 for line in thread))
        budget.left -= held
        found = [_excerpt(hit, most) for hit in self.for_model]
        recalled += fit([entry for entry in found if isinstance(entry, Item) and _is_important(entry)], most)
        recalled += fit([entry for entry in found if isinstance(entry, Item)], most)
        rest = [entry for entry in found if not isinstance(entry, Item)]
        # A file at hand is what "this" means, so it gets up to half of what is left: what matches, then its beginning.
        at_hand = {part.key for part in self.shared}
        spared, budget.left = budget.left - budget.left // 2, budget.left // 2
        recalled += fit([*(entry for entry in rest if entry.key in at_hand), *self.shared], most)
        budget.left += spared
        recalled += fit(rest, most // 2)
        budget.left += held
        kept: list[ArchivedMessage] = []
        for line in reversed(thread):
            if not (fitted := budget.fit([line], most)):
                break
            kept += fitted
        return Context(rules, recalled, kept[::-1], len(kept) < len(thread))


def _is_important(item: Item) -> bool:
    kind = item.context_type
    return (
        item.importance >= 4
        or kind == kinds.FAILURE
        or (kind == kinds.LESSON and bool(_SECURITY.search(f"{item.topic} {item.text}")))
    )


def _excerpt(hit: Hit, most: int) -> Entry:
    """An entry too long to go in whole starts at the passage that matched."""
    start = hit.entry.text.find(hit.passage)
    if tokens(hit.entry.text) <= most or start <= 0:
        return hit.entry
    return replace(hit.entry, text=f"…{hit.entry.text[start:]}")


def _if_relevant(hits: list[Hit]) -> list[Hit]:
    """A search lists faint matches for a person to judge. With nothing better beside them, a reply uses none."""
    return hits if any(hit.close for hit in hits) else []


async def recall(
    store: Store,
    audience: Audience,
    place_id: int,
    thread_id: str,
    question: str,
    previous: str,
    now: datetime,
    message_ids: Sequence[str] = (),
) -> Recalled:
    """`message_ids` are the question's own and those of its thread."""
    async with store.reading() as session:
        shared = await read.shared_in(session, audience, place_id, list(message_ids), _SHARED_PARTS)
        rules = await read.rules(session, audience, place_id)
        named = await read.with_keys(session, audience, query.keys(question), Filters(), _HITS // 2)
        state = await read.saved_in_thread(session, audience, place_id, thread_id)
    hits = _if_relevant(await lookup.search(store, audience, question, _EVERYTHING, limit=_RERANKED, now=now))
    async with store.reading() as session:
        earlier = await read.among(session, audience, [hit.follows for hit in hits if hit.follows])
    best = (await store.reranker.order(question, hits, earlier))[:_HITS]
    if previous:
        best += _if_relevant(
            await lookup.search(store, audience, f"{question} {previous[:500]}", _EVERYTHING, limit=_HITS // 2, now=now)
        )
    found = [hit.entry for hit in (*hits, *best)]
    async with store.reading() as session:
        pasts = await relations.past(session, audience, [*named, *state, *found])
    return Recalled(rules, named, state, hits, best, pasts, shared)
