"""Turns text into unit vectors: in this process with ONNX Runtime, or at an OpenAI-compatible endpoint."""

import asyncio
import functools
import unicodedata
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from memory.errors import UnavailableError
from memory.index import endpoint, onnx
from memory.settings import DEFAULT_EMBEDDING_MODEL, StoreSettings

Matrix = NDArray[np.float32]
_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx", "model.safetensors")
_MAYBE_THE_TEXT = (400, 413, 422, 500)
_SETTINGS = "TEAMLORE_EMBEDDING_URL TEAMLORE_EMBEDDING_KEY TEAMLORE_EMBEDDING_MODEL"
# Hugging Face's TEI takes no more in one request, and Gemini takes 100.
_MOST_INPUTS = 32
_LONGEST_INPUT = 256
# Small batches keep memory flat, and let a question in between two of an import's.
_TOKENS_PER_BATCH = 512
# Padding costs as much as text, and another batch costs little, so one holds only texts this near its longest.
_LIKE_LENGTH = 0.85


class RefusedTextError(UnavailableError):
    """The endpoint answered with an error that one of the texts may be to blame for."""


class Embedder(Protocol):
    name: str

    async def load(self) -> None: ...

    async def embed(self, texts: Sequence[str]) -> Matrix: ...

    async def close(self) -> None: ...


def choose(settings: StoreSettings) -> Embedder:
    if settings.embedding_url:
        key = settings.embedding_key.get_secret_value() if settings.embedding_key else None
        return RemoteEmbedder(settings.embedding_model, settings.embedding_url, key)
    return LocalEmbedder(settings.embedding_model, settings.cache)


def legibility(model: str, text: str) -> float:
    """The share of the text that the model can read. To the default one, all Chinese looks alike."""
    if model != DEFAULT_EMBEDDING_MODEL or text.isascii():
        return 1.0
    latin = [unicodedata.name(letter, "").startswith("LATIN") for letter in text if letter.isalpha()]
    # One ideograph says about as much as three letters.
    return sum(latin) / (sum(latin) + 3 * latin.count(False)) if latin else 1.0


def _normalised(vectors: Matrix) -> Matrix:
    unit: Matrix = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)
    return unit


@functools.cache
def _load(model: str, cache: Path) -> tuple[Any, Any]:
    """The tokenizer and the session, which every store that a process opens can share."""
    tokenizer = onnx.tokenizer(model, _LONGEST_INPUT)
    weights = onnx.file(model, _WEIGHTS)
    return tokenizer, onnx.session(weights) if weights.endswith(".onnx") else onnx.from_safetensors(model, cache)


class LocalEmbedder:
    def __init__(self, name: str, cache: Path) -> None:
        self.name = name
        self._cache = cache
        self._threads = ThreadPoolExecutor(onnx.THREADS, thread_name_prefix="embed")
        self._session: Any = None
        self._tokenizer: Any = None

    async def load(self) -> None:
        if self._session is None:
            try:
                self._tokenizer, self._session = await asyncio.to_thread(_load, self.name, self._cache)
            except Exception as error:  # the three libraries' errors share no base class
                raise UnavailableError(
                    f"Could not load the embedding model {self.name} ({type(error).__name__}: {error}). "
                    "Check the network, or set TEAMLORE_EMBEDDING_MODEL to a folder that holds it."
                ) from error

    async def embed(self, texts: Sequence[str]) -> Matrix:
        if self._session is None:
            raise UnavailableError(f"The embedding model {self.name} is not loaded.")
        return await asyncio.get_running_loop().run_in_executor(self._threads, self._embed, texts)

    def _embed(self, texts: Sequence[str]) -> Matrix:
        encoded = [self._tokenizer.encode(text).ids for text in texts]
        waiting = sorted(range(len(texts)), key=lambda position: -len(encoded[position]))
        vectors: dict[int, Matrix] = {}
        while waiting:
            longest = len(encoded[waiting[0]])
            fitting = waiting[: max(_TOKENS_PER_BATCH // longest, 1)]
            batch = [position for position in fitting if len(encoded[position]) >= _LIKE_LENGTH * longest]
            waiting = waiting[len(batch) :]
            vectors.update(zip(batch, self._run([encoded[position] for position in batch]), strict=True))
        return _normalised(np.stack([vectors[position] for position in range(len(texts))]))

    def _run(self, batch: list[list[int]]) -> Matrix:
        if self._session.get_inputs()[0].name == "word":
            return np.stack([onnx.run_one(self._session, list(ids))[0].sum(axis=0) for ids in batch])
        ids = np.zeros((len(batch), len(batch[0])), dtype=np.int64)
        mask = np.zeros_like(ids)
        for row, tokens in enumerate(batch):
            ids[row, : len(tokens)] = tokens
            mask[row, : len(tokens)] = 1
        given = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        states = self._session.run(None, {wanted.name: given[wanted.name] for wanted in self._session.get_inputs()})[0]
        pooled: Matrix = (states * mask[:, :, None].astype(np.float32)).sum(axis=1)
        return pooled

    async def close(self) -> None:
        await asyncio.to_thread(self._threads.shutdown, cancel_futures=True)


class RemoteEmbedder:
    def __init__(self, name: str, url: str, key: str | None) -> None:
        # Slow to import, and most installations embed locally.
        import openai

        self.name = name
        self._url = url
        self._client = openai.AsyncOpenAI(**endpoint.client_options(url, key), timeout=30, max_retries=1)

    async def load(self) -> None:
        return

    async def embed(self, texts: Sequence[str]) -> Matrix:
        batches = [texts[start : start + _MOST_INPUTS] for start in range(0, len(texts), _MOST_INPUTS)]
        return np.concatenate([await self._embed(batch) for batch in batches])

    async def _embed(self, texts: Sequence[str]) -> Matrix:
        import openai

        try:
            response = await self._client.embeddings.create(
                model=self.name, input=[text.strip() or "." for text in texts], encoding_format="float"
            )
            # Gemini leaves an index of 0 out.
            by_position = {found.index or 0: found.embedding for found in response.data}
            vectors = np.array([by_position[position] for position in range(len(texts))], dtype=np.float32)
            return _normalised(np.asarray_chkfinite(vectors))
        except (openai.APIStatusError, openai.APIConnectionError) as error:
            cause = endpoint.cause_of(error, _SETTINGS, self._url)
            is_about_the_text = getattr(error, "status_code", None) in _MAYBE_THE_TEXT
            raise (RefusedTextError if is_about_the_text else UnavailableError)(
                f"The embeddings endpoint {cause}."
            ) from error
        except Exception as error:  # a server that is only nearly compatible can fail in any way
            raise (RefusedTextError if isinstance(error, ValueError) else UnavailableError)(
                f"The embeddings endpoint sent no vectors ({type(error).__name__}). Check TEAMLORE_EMBEDDING_URL."
            ) from error

    async def close(self) -> None:
        await self._client.close()
