"""Writes a small store with the present code, as a dump and as an export. Released ones are never written again."""

import asyncio
import re
import tempfile
from pathlib import Path

from adapters.settings import Settings
from memory.admin.backup import VERSION, export
from memory.content import curation, erasure
from memory.store import Store
from tests.support import Seeds, postgres_program, sql

HERE = Path(__file__).parent


async def fill(store):
    seeds = Seeds(store)
    ops, board = await seeds.place("ops"), await seeds.place("board", public=False)
    await seeds.item(ops, "staging-db = stg_1", key="staging-db")
    await seeds.item(ops, "staging-db = stg_eu2", key="staging-db", by="Bo")
    await seeds.item(board, "Initech is late")
    await seeds.message(ops, "which port does the metrics exporter use?", message="asked")
    await seeds.message(ops, "9187", by="Bo", thread="asked")
    await seeds.message(ops, "never mind", message="deleted")
    fax, actor = await seeds.item(ops, "the fax is broken"), await seeds.actor(ops)
    async with store.transaction() as session:
        await curation.forget(session, actor, fax.item_id)
        await erasure.delete_message(session, ops.id, "deleted")


async def main():
    with tempfile.TemporaryDirectory() as home:
        async with Store.open(Settings.load({}, home=home)) as store:
            await fill(store)
            ((revision,),) = await sql(url := store.server.dsn(), "SELECT version_num FROM alembic_version")
            dumped = (await postgres_program("pg_dump", "--schema=teamlore", "--no-owner", url)).decode()
            lines = []
            await export.export(store, lines.append)
    bare = re.sub(r"^(--.*|\\(un)?restrict .*|)\n", "", dumped, flags=re.MULTILINE)
    for path, text in ((HERE / f"{revision}.sql", bare), (HERE / f"export-{VERSION}.jsonl", "".join(lines))):
        if not path.exists():
            path.write_text(text)


if __name__ == "__main__":
    asyncio.run(main())
