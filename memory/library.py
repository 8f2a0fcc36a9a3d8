"""The Python interface. It reads what the shared API key can, and writes organisation-wide."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import datetime

from memory.agents import shapes
from memory.agents.local import LocalKnowledge, trusted_actor
from memory.settings import StoreSettings
from memory.store import Store
from memory.values import caveats, kinds


@dataclass(frozen=True)
class Found:
    id: int
    key: str
    kind: str
    topic: str
    text: str
    score: float
    author: str
    said_at: datetime
    url: str | None
    caveats: tuple[str, ...] = ()


class Memory:
    """An open store. `open_store` makes one."""

    def __init__(self, knowledge: LocalKnowledge) -> None:
        self._knowledge = knowledge

    async def remember(self, key: str, text: str, *, kind: str = "fact", topic: str = "general") -> int:
        """Saves the text under the key, replacing what was there, and returns the item's id."""
        return (await self._knowledge.put(shapes.Context.of_text(text, kinds.context_type(kind), topic, key))).id

    async def recall(self, query: str, top_k: int = 10) -> list[Found]:
        """Items and archived messages, best first. Empty if nothing is relevant."""
        search = shapes.parse(shapes.Search, {"query": query, "limit": top_k, "include": "messages"})
        return [
            Found(
                id=hit.entry.id,
                key=hit.entry.key,
                kind=hit.entry.kind,
                topic=hit.entry.topic,
                text=hit.entry.text,
                score=hit.score,
                author=hit.entry.author,
                said_at=hit.entry.said_at,
                url=hit.entry.url,
                caveats=tuple(caveats.of(hit.entry)),
            )
            for hit in await self._knowledge.hits(search)
        ]


@asynccontextmanager
async def open_store(
    *, home: str | os.PathLike[str] | None = None, database_url: str | None = None
) -> AsyncIterator[Memory]:
    """Opens the store that the settings name, or the built-in one in `home`, or the one at `database_url`."""
    overrides = (
        {"home": home, "database_url": database_url} if home else {"database_url": database_url} if database_url else {}
    )
    async with Store.open(StoreSettings.load(**overrides)) as store:
        yield Memory(LocalKnowledge(store, await trusted_actor(store)))
