"""Progress bars, on standard error."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from adapters.terminal import display
from memory.errors import UnavailableError
from memory.index import onnx, vectors
from memory.store import Store

# One more than there are threads to embed on, so that none idles while a batch is stored.
_SHARES = onnx.THREADS + 1


def bars() -> Progress:
    columns = TextColumn("{task.description}"), BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    return Progress(*columns, console=display.console(stderr=True), redirect_stdout=False)


@asynccontextmanager
async def embedding(store: Store, progress: Progress) -> AsyncIterator[None]:
    """Embeds what is being written while it is written, and on leaving, the rest."""
    writing = True
    done = 0
    bar = progress.add_task("Indexing", total=None)

    async def embed_share(share: int) -> None:
        nonlocal done
        while True:
            last_round = not writing
            count = await store.vectors.catch_up(256, share=(share, _SHARES))
            progress.update(bar, completed=(done := done + count))
            if not count:
                if last_round:
                    return
                await asyncio.sleep(0.05)

    async def embed() -> None:
        for failure in await asyncio.gather(*map(embed_share, range(_SHARES)), return_exceptions=True):
            if isinstance(failure, UnavailableError):
                progress.console.print(f"{failure} What is left is found by its words until `teamlore reindex` is run.")
                return
            if failure is not None:
                raise failure

    task = asyncio.create_task(embed())
    try:
        yield
        async with store.reading() as session:
            progress.update(bar, total=done + await vectors.waiting(session) or 1)
        writing = False
        await task
        progress.update(bar, total=done or 1, completed=done or 1)
        await store.analyse()
    finally:
        task.cancel()
        await asyncio.gather(task, return_exceptions=True)
