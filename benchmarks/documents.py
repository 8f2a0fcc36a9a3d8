"""What importing a long PDF or a large folder costs, against a tenth of each. See docs/benchmarks.md.

python -m benchmarks.documents --data FOLDER
"""

import argparse
import asyncio
import itertools
import os
import re
import time
from collections.abc import Callable, Coroutine, Iterator
from contextlib import suppress
from dataclasses import astuple, dataclass
from functools import partial
from pathlib import Path

import psutil
import pypdfium2

from benchmarks.load import Load
from benchmarks.measures import machine, percentiles, resident_mb
from benchmarks.product import Bench, connection
from benchmarks.recall import corpus
from benchmarks.workspace import Workspace, workspace
from tests import documents

# Slack's own ceiling, in events a second.
_RATE = 8
_QUIET_SECONDS = 20
_PARAGRAPH = 450
_COSTS = ("s", "s of CPU", "MB", "MB in the parser", "passages", "database rows read")
_ROWS_READ = "SELECT tup_returned FROM pg_stat_database WHERE datname = current_database()"
_IS_INDEXED = """SELECT count(*) > 1 AND count(*) = count(vectors.passage_id)
    FROM passages LEFT JOIN vectors ON passage_id = passages.id WHERE passages.is_document"""
_Turn = tuple[str, Callable[[], Coroutine[None, None, object]]]


@dataclass(frozen=True)
class Cost:
    seconds: float
    # Of the command and its parser, without the database. Other work on the machine changes it less.
    cpu_seconds: float
    peak_mb: int
    parser_peak_mb: int
    passages: int
    rows_read: int

    def __str__(self) -> str:
        return ", ".join(f"{round(value, 1):,} {name}" for value, name in zip(astuple(self), _COSTS, strict=True))

    def against(self, other: "Cost") -> str:
        ratios = (mine / max(theirs, 1e-9) for mine, theirs in zip(astuple(self), astuple(other), strict=True))
        return ", ".join(f"{ratio:.1f} ({name})" for ratio, name in zip(ratios, _COSTS, strict=True))


def _section(title: str, paragraphs: int, texts: Iterator[str]) -> str:
    """Of real words, with nothing in them that Markdown would act on."""
    body = []
    for _ in range(paragraphs):
        text = ""
        while len(text) < _PARAGRAPH:
            text += " ".join(re.findall(r"[A-Za-z']{1,20}", next(texts))).capitalize() + ". "
        body.append(text[:_PARAGRAPH].strip(". "))
    return "\n\n".join([f"# {title}", *body]) + "\n"


def _pdf(folder: Path, pages: int, texts: Iterator[str]) -> Path:
    source, target = folder / f"{pages}.docx", folder / f"{pages}.pdf"
    documents.pandoc(documents.PAGE_BREAK.join(_section(f"Chapter {n}", 5, texts) for n in range(pages)), source)
    documents.office(source, target, "pdf")
    with pypdfium2.PdfDocument(target) as made:
        assert len(made) == pages, len(made)
    return target


def _markdown(folder: Path, files: int, texts: Iterator[str]) -> Path:
    root = folder / f"{files}-files"
    for number in range(files):
        (parent := root / f"team-{number // 50}").mkdir(parents=True, exist_ok=True)
        sections = (_section(title, 1, texts) for title in ("Context", "Decision", "Consequences"))
        (parent / f"record-{number}.md").write_text("\n".join(sections), encoding="utf-8")
    return root


async def _import(bench: Bench, dsn: str, path: Path) -> Cost:
    def children_cpu() -> float:
        times = psutil.Process().cpu_times()
        return float(times.children_user + times.children_system)

    async with connection(dsn) as database:
        rows_before, cpu_before = await database.fetchval(_ROWS_READ), children_cpu()
        started, peak, parser_peak = time.perf_counter(), 0, 0
        process, log = await bench.spawn(dsn, "import", str(path))
        while process.returncode is None:
            with suppress(psutil.Error):
                peak = max(peak, resident_mb(process.pid))
                for child in psutil.Process(process.pid).children():
                    # Until it has started its own program, a child shows its parent's memory.
                    if "-I" in child.cmdline():
                        parser_peak = max(parser_peak, resident_mb(child.pid))
            await asyncio.sleep(0.05)
        seconds, cpu_seconds = time.perf_counter() - started, children_cpu() - cpu_before
        if process.returncode or ", 0 not read" not in log.read_text():
            raise RuntimeError(f"import failed: {log.read_text()}")
        # A connection reports what it has read when it closes.
        await asyncio.sleep(1)
        rows_read = await database.fetchval(_ROWS_READ) - rows_before
        passages = await database.fetchval("SELECT count(*) FROM vectors WHERE is_document")
        return Cost(seconds, cpu_seconds, peak, parser_peak, passages, rows_read)


async def _share(space: Workspace, dsn: str, path: Path) -> None:
    """Shares it in Slack, and waits until the server has read and embedded it."""
    user = space.slack.user("Sharer")
    await space.slack.share_file(user, space.slack.channel("papers", user), path.name, path.read_bytes(), wait=False)
    async with connection(dsn) as database, asyncio.timeout(1800):
        while not await database.fetchval(_IS_INDEXED):
            await asyncio.sleep(1)


async def _acknowledgements(load: Load, while_running: asyncio.Task[object]) -> str:
    seconds = []
    while not while_running.done():
        seconds += await load.offer(_RATE, 1, load.send)
        # `offer` returns once its last event is answered, which is one interval early.
        await asyncio.sleep(1 / _RATE)
    await while_running
    return f"{len(seconds)} events, {percentiles(seconds)}, slowest {max(seconds) * 1000:.0f} ms"


async def run(options: argparse.Namespace) -> None:
    print(machine())
    texts = itertools.cycle(message.text for message in corpus.chat(options.data, 100_000).messages)
    async with Bench.open() as bench:
        empty = await bench.store()
        print(f"One file: {await _import(bench, await bench.database(empty), _markdown(bench.folder, 1, texts))}")
        largest = []
        for unit, size, make in (("pages", options.pages, _pdf), ("files", options.files, _markdown)):
            costs = []
            for count in (size // 10, size):
                path, dsn = make(bench.folder, count, texts), await bench.database(empty)
                costs.append(await _import(bench, dsn, path))
                print(f"{count:,} {unit}: {costs[-1]}", flush=True)
            print(f"  Ratios: {costs[1].against(costs[0])}")
            print(f"  Again, unchanged: {await _import(bench, dsn, path)}", flush=True)
            largest.append(path)
        async with workspace(bench.folder) as space, bench.serve(empty, **space.settings) as space.slack.server:
            load = Load(space, empty, texts)
            await load.at_rate(_RATE, 5)
            pdf, folder = largest
            quiet: _Turn = "nothing else runs", partial(asyncio.sleep, _QUIET_SECONDS)
            turns: list[_Turn] = [
                ("the server reads the PDF, shared in Slack", partial(_share, space, empty, pdf)),
                ("the PDF is imported", partial(_import, bench, empty, pdf)),
                ("the folder is imported", partial(_import, bench, empty, folder)),
            ]
            # A quiet turn before and after each, since the machine's speed drifts.
            for name, work in [quiet] + [one for turn in turns for one in (turn, quiet)]:
                outcome = await _acknowledgements(load, asyncio.create_task(work()))
                print(f"Acknowledged while {name}: {outcome}; load average {os.getloadavg()[0]:.1f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description="Measures the import of documents. It needs LibreOffice and pandoc.")
    parser.add_argument("--data", type=Path, required=True, help="a folder with chat/")
    parser.add_argument("--pages", type=int, default=500)
    parser.add_argument("--files", type=int, default=2000)
    asyncio.run(run(parser.parse_args()))


if __name__ == "__main__":
    main()
