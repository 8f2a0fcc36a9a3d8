import asyncio
from contextlib import asynccontextmanager

import psutil
import pytest

from memory.formats import refusals
from memory.formats.parser import Parser
from memory.formats.parts import MIB, UnreadableError
from tests.documents import LAST_WORDS
from tests.support import eventually

# Far more work, and far more memory, than any limit below allows.
HEAVY = b"- a\n" * 700_000


@asynccontextmanager
async def parsing(**limits):
    parser = Parser(**limits)
    try:
        yield parser
    finally:
        await parser.close()


def children():
    return [
        one for one in psutil.Process().children() if one.status() != "zombie" and "launch.py" in str(one.cmdline())
    ]


async def why_not(parser, name, content):
    with pytest.raises(UnreadableError) as raised:
        await parser.parse(name, content)
    return str(raised.value)


async def test_one_child_reads_every_format_and_outlives_broken_files(documents):
    async with parsing() as parser:
        for name in ("handbook.pdf", "handbook.docx", "handbook.pptx", "handbook.xlsx"):
            assert await why_not(parser, name, documents[name][:-900]) == refusals.BROKEN
            assert LAST_WORDS in (await parser.parse(name, documents[name])).parts[-1].text
        assert await why_not(parser, "a.md", b"") == refusals.EMPTY
    assert children() == []


@pytest.mark.parametrize(
    ("limit", "cause"),
    [
        ({"largest_bytes": MIB}, "larger than 1 MiB"),
        ({"most_memory_bytes": 200 * MIB}, "more than 200 MiB of memory"),
    ],
)
async def test_a_file_beyond_a_limit_is_refused_and_the_next_is_read(limit, cause):
    async with parsing(**limit) as parser:
        assert cause in await why_not(parser, "a.md", HEAVY)
        assert (await parser.parse("a.md", b"fine")).parts[0].text == "fine"


async def test_a_file_that_takes_too_long_ends_the_child():
    async with parsing(most_seconds=0.5) as parser:
        assert "longer than 0.5 seconds" in await why_not(parser, "a.md", HEAVY)
        assert children() == []


async def test_a_child_that_dies_costs_one_file_and_an_idle_one_ends():
    async with parsing(idle_seconds=0.2) as parser:
        await parser.parse("a.md", b"fine")
        (child,) = children()
        reading = asyncio.create_task(why_not(parser, "a.md", HEAVY))
        await asyncio.sleep(0)
        child.kill()
        assert await reading == refusals.CRASHED
        assert (await parser.parse("a.md", b"fine")).parts[0].text == "fine"
        await eventually(lambda: not children())
