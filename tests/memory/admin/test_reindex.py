from datetime import UTC, datetime

import pytest

from adapters.settings import Settings
from memory.admin import reindex
from memory.content import archive
from memory.errors import UnavailableError
from memory.store import Store
from tests.support import Seeds, sql

SIZES = "SELECT vector_dims(embedding), count(*) FROM vectors GROUP BY 1 ORDER BY 1"


@pytest.mark.parametrize("size", [16, 4096])
async def test_a_move_to_another_model_resumes_while_search_keeps_answering(seeds, database_url, model, size):
    place, ana = await seeds.place(), await seeds.person()
    await seeds.item(place, "the staging database is stg_eu2")
    async with seeds.store.transaction(embed=False) as session:
        await archive.add(
            session, place, [archive.Line(str(n), None, ana.id, f"line {n}", datetime.now(UTC)) for n in range(399)]
        )
    by_meaning = "which db do we use for pre-prod?"

    async with Store.open(
        Settings(database_url=database_url, embedding_url=model.url, embedding_model=f"bag-{size}"), embed=False
    ) as new:
        with pytest.raises(UnavailableError):
            await reindex.run(new, lambda *_: setattr(model, "embeddings_fail", True))
        assert await seeds.found(by_meaning) == ["the staging database is stg_eu2"]
        await seeds.item(place, "written meanwhile")
        model.embeddings_fail = False

        resumed = await reindex.run(new, lambda *_: None)

        assert (resumed.embedded, resumed.moved_from) == (401 - 384, seeds.store.settings.embedding_model)
        assert await seeds.found(by_meaning) == ["the staging database is stg_eu2"]
        await seeds.item(place, "written by a server not yet restarted")
        again = await reindex.run(new, lambda *_: None)
        assert (again.embedded, again.dropped) == (1, [resumed.moved_from])
        assert await sql(database_url, SIZES) == [(size, 402)]
        assert (await Seeds(new).found("staging database"))[0] == (await seeds.found("staging database"))[0]
