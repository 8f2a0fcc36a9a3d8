import numpy as np
import pytest

from memory.index import recent


class Counted:
    """The real embedder, which can be made to give shorter vectors."""

    def __init__(self, embedder):
        self.embedder, self.asked, self.size = embedder, [], None

    async def embed(self, texts):
        self.asked += texts
        return (await self.embedder.embed(texts))[:, : self.size]


@pytest.fixture
def counted(store):
    return Counted(store.vectors.embedder)


async def test_a_kept_text_is_embedded_once_and_each_text_gets_its_own_vector(counted):
    vectors = recent.Recent(counted)
    (gate,) = await vectors.embed(["the gate code"], keep=True)
    texts = ["lunch is at noon", "the gate code", "lunch is at noon"]
    found = await vectors.embed(texts, keep=False)
    await vectors.embed(texts, keep=False)
    assert counted.asked == ["the gate code", "lunch is at noon", "lunch is at noon"]
    assert np.array_equal(found[1], gate)
    assert np.diag(found @ (await counted.embedder.embed(texts)).T).min() > 0.98


async def test_what_was_used_longest_ago_makes_room(counted, monkeypatch):
    monkeypatch.setattr(recent, "_MOST", 2)
    vectors = recent.Recent(counted)
    for text in ("one", "two", "one", "three", "one", "two"):
        await vectors.embed([text], keep=True)
    assert counted.asked == ["one", "two", "three", "two"]


async def test_an_endpoint_that_changes_its_model_is_not_mixed_with_what_was_kept(counted):
    vectors = recent.Recent(counted)
    await vectors.embed(["one"], keep=True)
    counted.size = 8
    assert (await vectors.embed(["one", "two"], keep=True)).shape == (2, 8)
