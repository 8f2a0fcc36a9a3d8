"""Finds what a new item bears on: an older one that it seems to contradict, or a failure that it repeats."""

from collections.abc import Iterable
from dataclasses import dataclass

from bot.english import contradiction, failures
from memory.content.read import Filters
from memory.content.write import Draft
from memory.store import Store
from memory.text import words
from memory.text.strings import fingerprint
from memory.values import kinds
from memory.values.audience import Audience
from memory.values.records import Address, Entry, Hit

_CAN_CONTRADICT = (kinds.FACT, kinds.DECISION, kinds.RULE, kinds.NOTE, kinds.LESSON, kinds.PLAN)
_CANDIDATES = 5
_MOST_DRAFTS = 15
_MOST_CONFLICTS = 2
_SAME_FAILURE = 0.72


@dataclass(frozen=True)
class Relatives:
    contradicted: tuple[Entry, ...] = ()
    repeated: Entry | None = None


async def find(store: Store, audience: Audience, drafts: Iterable[Draft]) -> dict[Address, Relatives]:
    """No language model is asked: a save waits for none."""
    found = {}
    for draft in list(drafts)[:_MOST_DRAFTS]:
        kind, text = draft.address.context_type, str(draft.data["content"])
        if kind not in (*_CAN_CONTRADICT, kinds.FAILURE):
            continue
        filters = Filters(context_type=kind) if kind == kinds.FAILURE else Filters(messages=False)
        hits = await store.search(audience, text, filters, limit=_CANDIDATES)
        hits = [hit for hit in hits if hit.entry.address != draft.address]
        if kind == kinds.FAILURE:
            found[draft.address] = Relatives(repeated=await _repeated(store, text, hits))
        else:
            found[draft.address] = Relatives(contradicted=await _contradicted(store, text, hits))
    return found


async def _similarities(store: Store, text: str, others: list[str]) -> list[float]:
    measured = await store.vectors.similarities(text, others) if others else []
    return [words.overlap(text, other) for other in others] if measured is None else measured


async def _contradicted(store: Store, text: str, hits: list[Hit]) -> tuple[Entry, ...]:
    others = {hit.entry.id: hit.entry.content for hit in hits}
    candidates = [
        hit.entry
        for hit in hits
        if hit.entry.address.context_type in _CAN_CONTRADICT and fingerprint(others[hit.entry.id]) != fingerprint(text)
    ]
    similarities = await _similarities(store, text, [others[item.id] for item in candidates])
    key = text.partition(" = ")[0].casefold() if " = " in text else None
    return tuple(
        item
        for item, similarity in zip(candidates, similarities, strict=True)
        # One key with two values, in two places, needs no guessing.
        if (
            others[item.id].casefold().startswith(f"{key} = ")
            if key and " = " in others[item.id]
            else contradiction.seems_to(text, others[item.id], similarity)
        )
    )[:_MOST_CONFLICTS]


async def _repeated(store: Store, text: str, hits: list[Hit]) -> Entry | None:
    """The same attempt, not merely the same outcome."""
    tried = failures.read(text).tried
    attempts = [failures.of(hit.entry).tried for hit in hits]
    for hit, attempt, similarity in zip(hits, attempts, await _similarities(store, tried, attempts), strict=True):
        if similarity >= _SAME_FAILURE and words.overlap(tried, attempt) >= 0.6:
            return hit.entry
    return None
