"""Vectors that were made lately. One message is both archived and compared, with the same failures as the last."""

from collections import OrderedDict
from collections.abc import Sequence

import numpy as np

from memory.index.embedders import Embedder, Matrix
from memory.text.strings import digest

_MOST = 2048


class Recent:
    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder
        # By digest, so that no erased text lingers here.
        self._vectors: OrderedDict[str, Matrix] = OrderedDict()

    async def embed(self, texts: Sequence[str], *, keep: bool) -> Matrix:
        keys = list(map(digest, texts))
        found = {key: self._vectors[key] for key in keys if key in self._vectors}
        if missing := {key: text for key, text in zip(keys, texts, strict=True) if key not in found}:
            made = await self._embedder.embed(list(missing.values()))
            if any(len(known) != made.shape[1] for known in found.values()):
                # The endpoint now serves another model, which the caller will tell by the size.
                self._vectors.clear()
                return await self._embedder.embed(texts)
            found.update(zip(missing, map(np.copy, made), strict=True))
        if keep:
            self._keep(found)
        return np.stack([found[key] for key in keys])

    def _keep(self, vectors: dict[str, Matrix]) -> None:
        for key, vector in vectors.items():
            self._vectors[key] = vector
            self._vectors.move_to_end(key)
        while len(self._vectors) > _MOST:
            self._vectors.popitem(last=False)
