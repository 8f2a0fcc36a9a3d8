"""A cross-encoder that reads the question beside each hit. Too slow for search, it suits a reply that waits anyway."""

import asyncio
import functools
import os
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

from memory.errors import UnavailableError
from memory.index import onnx
from memory.index.embedders import legibility
from memory.index.glossary import spell_out
from memory.settings import DEFAULT_EMBEDDING_MODEL
from memory.values.entries import DocumentPart, Entry, Hit, Item

# Hits that it has not read by then keep the order that search gave them.
_SECONDS = 0.45
_LONGEST_QUESTION, _LONGEST_PAIR = 48, 144
# What one logit adds to the score of an item, and of a message, whose surroundings say more than it can read.
_SAY = {True: 0.006, False: 0.003}


@functools.cache
def _load(model: str, cache: Path) -> tuple[Any, Any]:
    return onnx.tokenizer(model, _LONGEST_PAIR), onnx.from_safetensors(model, cache)


def _give_way() -> None:
    """On Linux a thread has a priority of its own, and acknowledging events comes first."""
    if sys.platform == "linux":
        with suppress(OSError):
            os.nice(10)


def _as_read(hit: Hit, before: Entry | None) -> str:
    if isinstance(hit.entry, DocumentPart):
        return f"{hit.entry.heading or hit.entry.name}: {hit.passage}"
    lead = f"{before.author}: {before.text[-160:]} " if before else ""
    return hit.passage if isinstance(hit.entry, Item) else f"{lead}{hit.entry.author}: {hit.passage}"


class Reranker:
    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(onnx.THREADS, "rerank", _give_way)
        self._tokenizer: Any = None
        self._session: Any = None
        self._busy = False

    async def load(self, model: str, cache: Path) -> None:
        try:
            self._tokenizer, self._session = await asyncio.to_thread(_load, model, cache)
        except Exception as error:  # the libraries' errors share no base class
            raise UnavailableError(
                f"Could not load the reranker {model} ({type(error).__name__}). "
                "Check the network, or set TEAMLORE_RERANK_MODEL to a folder that holds it, or to off."
            ) from error

    async def order(self, question: str, hits: Sequence[Hit], earlier: Sequence[Entry]) -> list[Hit]:
        """`earlier` is the messages that the hits follow.

        It is skipped when busy: while one question is being read, others keep the order of search.
        """
        if self._session is None or self._busy or len(hits) < 2 or legibility(DEFAULT_EMBEDDING_MODEL, question) < 0.9:
            return list(hits)
        before: dict[int | None, Entry] = {entry.id: entry for entry in earlier}
        texts = [spell_out(_as_read(hit, before.get(hit.follows))) for hit in hits]
        self._busy = True
        try:
            logits = await self._read(spell_out(question), texts)
        finally:
            self._busy = False
        read = list(zip(hits, logits, strict=False))
        scores = {hit.entry.id: hit.score + _SAY[isinstance(hit.entry, Item)] * logit for hit, logit in read}
        for hit, _ in read:
            # It knows nothing of time, so what search put ahead as the later word stays ahead.
            for newer, older in ((hit.entry.id, hit.updates), (hit.doubted_by, hit.entry.id)):
                if newer in scores and older in scores:
                    scores[newer] = max(scores[newer], scores[older])
        return [*sorted(hits[: len(read)], key=lambda hit: -scores[hit.entry.id]), *hits[len(read) :]]

    async def _read(self, question: str, texts: Sequence[str]) -> list[float]:
        """A logit for each of the first texts, as many as there was time for."""
        deadline, loop = time.monotonic() + _SECONDS, asyncio.get_running_loop()
        asked = list(self._tokenizer.encode(question).ids)
        asked = [*asked[:-1][:_LONGEST_QUESTION], asked[-1]]
        reading = [loop.run_in_executor(self._threads, self._score, asked, text, deadline) for text in texts]
        found = [*await asyncio.gather(*reading), None]
        return [score for score in found[: found.index(None)] if score is not None]

    def _score(self, asked: list[int], text: str, deadline: float) -> float | None:
        if time.monotonic() > deadline:
            return None
        told = list(self._tokenizer.encode(text).ids)[1:]
        told = [*told[:-1][: _LONGEST_PAIR - len(asked) - 1], told[-1]]
        return float(onnx.run_one(self._session, asked, told).item())

    async def close(self) -> None:
        await asyncio.to_thread(self._threads.shutdown, cancel_futures=True)
