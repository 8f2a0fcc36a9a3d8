"""Finds what a new item plainly bears on: an older one that it contradicts, or a failure that it repeats."""

from collections.abc import Iterable
from dataclasses import dataclass

from bot.english import contradiction, failures
from bot.turn.bot import Bot
from bot.turn.evidence import Evidence
from memory.content.write import Draft
from memory.store import Store
from memory.text import offloading, words
from memory.text.strings import fingerprint
from memory.values import kinds
from memory.values.entries import Item
from memory.values.filters import Filters
from memory.values.records import Address

CAN_CONTRADICT = (kinds.FACT, kinds.DECISION, kinds.RULE, kinds.NOTE, kinds.LESSON, kinds.PLAN)
MOST_CONFLICTS = 2
_CANDIDATES = 5
_MOST_DRAFTS = 15
_SAME_FAILURE = 0.72


@dataclass(frozen=True)
class Relatives:
    contradicted: tuple[Item, ...] = ()
    repeated: Item | None = None


async def find(bot: Bot, evidence: Evidence, drafts: Iterable[Draft]) -> dict[Address, Relatives]:
    """A save waits for no model. If there is one, it judges afterwards, and only one key's two values count here."""
    found, by_rules = {}, bot.reader is None
    for draft in list(drafts)[:_MOST_DRAFTS]:
        text = str(draft.data["content"])
        if not (by_rules or _key(text)):
            continue
        with evidence.sifting() as keep:
            near = await candidates(bot.store, evidence, draft.address, text)
            if draft.address.context_type != kinds.FAILURE:
                relatives = Relatives(contradicted=await _contradicted(text, near, by_rules))
            else:
                reports = [item for item, _ in near if by_rules]
                relatives = Relatives(repeated=await _repeated(bot.store, text, reports))
            keep(filter(None, (relatives.repeated, *relatives.contradicted)))
        found[draft.address] = relatives
    return found


async def candidates(store: Store, evidence: Evidence, address: Address, text: str) -> list[tuple[Item, float]]:
    """The items that such a text could contradict or repeat, each with how alike it is."""
    if address.context_type == kinds.FAILURE:
        near = await evidence.search_items(text, Filters(kinds.FAILURE), limit=_CANDIDATES)
    elif address.context_type in CAN_CONTRADICT:
        near = await evidence.search_items(text, Filters(messages=False), limit=_CANDIDATES)
        same = fingerprint(text)
        near = [item for item in near if item.context_type in CAN_CONTRADICT and fingerprint(item.content) != same]
    else:
        return []
    near = [item for item in near if item.address != address and not item.expired]
    return list(zip(near, await _similarities(store, text, [item.content for item in near]), strict=True))


async def _similarities(store: Store, text: str, others: list[str]) -> list[float]:
    measured = await store.vectors.similarities(text, others) if others else []
    return [words.overlap(text, other) for other in others] if measured is None else measured


def _key(text: str) -> str | None:
    return text.partition(" = ")[0].casefold() if " = " in text else None


async def _contradicted(text: str, near: list[tuple[Item, float]], by_rules: bool) -> tuple[Item, ...]:
    def contradicts(item: Item, similarity: float) -> bool:
        if _key(text) and _key(item.content):
            return _key(text) == _key(item.content)
        return by_rules and contradiction.seems_to(text, item.content, similarity)

    size = len(text) + sum(len(item.content) for item, _ in near)
    found = await offloading.by_size(size, lambda: [item for item, similarity in near if contradicts(item, similarity)])
    return tuple(found[:MOST_CONFLICTS])


async def _repeated(store: Store, text: str, near: list[Item]) -> Item | None:
    """The same attempt, not merely the same outcome."""
    size = len(text) + sum(len(item.text) for item in near)
    tried, *attempts = await offloading.by_size(
        size, lambda: [failures.read(text).attempt, *(failures.of(item).attempt for item in near)]
    )
    for item, attempt, similarity in zip(near, attempts, await _similarities(store, tried, attempts), strict=True):
        if similarity >= _SAME_FAILURE and words.overlap(tried, attempt) >= 0.6:
            return item
    return None
