"""Finds what a new item bears on: an older one that it seems to contradict, or a failure that it repeats."""

from collections.abc import Iterable
from dataclasses import dataclass

from bot.english import contradiction, failures
from bot.turn.evidence import Evidence
from memory.content.write import Draft
from memory.store import Store
from memory.text import offloading, words
from memory.text.strings import fingerprint
from memory.values import kinds
from memory.values.entries import Item
from memory.values.filters import Filters
from memory.values.records import Address

_CAN_CONTRADICT = (kinds.FACT, kinds.DECISION, kinds.RULE, kinds.NOTE, kinds.LESSON, kinds.PLAN)
_CANDIDATES = 5
_MOST_DRAFTS = 15
_MOST_CONFLICTS = 2
_SAME_FAILURE = 0.72


@dataclass(frozen=True)
class Relatives:
    contradicted: tuple[Item, ...] = ()
    repeated: Item | None = None


async def find(store: Store, evidence: Evidence, drafts: Iterable[Draft]) -> dict[Address, Relatives]:
    """No language model is asked: a save waits for none."""
    found = {}
    for draft in list(drafts)[:_MOST_DRAFTS]:
        kind, text = draft.address.context_type, str(draft.data["content"])
        if kind not in (*_CAN_CONTRADICT, kinds.FAILURE):
            continue
        with evidence.sifting() as keep:
            filters = Filters(context_type=kind) if kind == kinds.FAILURE else Filters(messages=False)
            near = await evidence.search_items(text, filters, limit=_CANDIDATES)
            near = [item for item in near if item.address != draft.address]
            if kind == kinds.FAILURE:
                relatives = Relatives(repeated=await _repeated(store, text, near))
            else:
                relatives = Relatives(contradicted=await _contradicted(store, text, near))
            keep(filter(None, (relatives.repeated, *relatives.contradicted)))
        found[draft.address] = relatives
    return found


async def _similarities(store: Store, text: str, others: list[str]) -> list[float]:
    measured = await store.vectors.similarities(text, others) if others else []
    return [words.overlap(text, other) for other in others] if measured is None else measured


async def _contradicted(store: Store, text: str, near: list[Item]) -> tuple[Item, ...]:
    candidates = [
        item for item in near if item.context_type in _CAN_CONTRADICT and fingerprint(item.content) != fingerprint(text)
    ]
    similarities = await _similarities(store, text, [item.content for item in candidates])
    size = len(text) + sum(len(item.content) for item in candidates)
    return await offloading.by_size(size, lambda: _in_conflict(text, candidates, similarities))


def _in_conflict(text: str, candidates: list[Item], similarities: list[float]) -> tuple[Item, ...]:
    key = text.partition(" = ")[0].casefold() if " = " in text else None
    return tuple(
        item
        for item, similarity in zip(candidates, similarities, strict=True)
        # One key with two values, in two places, needs no guessing.
        if (
            item.content.casefold().startswith(f"{key} = ")
            if key and " = " in item.content
            else contradiction.seems_to(text, item.content, similarity)
        )
    )[:_MOST_CONFLICTS]


async def _repeated(store: Store, text: str, near: list[Item]) -> Item | None:
    """The same attempt, not merely the same outcome."""
    size = len(text) + sum(len(item.text) for item in near)
    tried, *attempts = await offloading.by_size(
        size, lambda: [failures.read(text).tried, *(failures.of(item).tried for item in near)]
    )
    for item, attempt, similarity in zip(near, attempts, await _similarities(store, tried, attempts), strict=True):
        if similarity >= _SAME_FAILURE and words.overlap(tried, attempt) >= 0.6:
            return item
    return None
