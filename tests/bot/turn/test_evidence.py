import importlib
import inspect
import pkgutil
import re
from types import ModuleType

import pytest

import bot
from adapters.settings import Settings
from bot.chat.replies import Envelope
from bot.turn import delivery
from bot.turn.bot import Bot
from bot.turn.evidence import Evidence
from memory.values.audience import Audience
from memory.values.filters import Filters
from memory.values.records import Origin
from tests.support import an_item


@pytest.fixture
def evidence(store):
    return Evidence(Bot(store, Settings(), None), Audience.shared())


async def test_all_that_is_returned_is_recorded_and_nothing_hidden_is_returned(seeds, evidence, store):
    ops, board = await seeds.place("ops"), await seeds.place("board", public=False)
    gate = await seeds.item(ops, "the gate code is 1234")
    await seeds.item(ops, "lunch is at noon")
    await seeds.item(board, "the gate code at Initech is 9876")
    (line,) = await seeds.message(ops, "I changed the gate code", message="m1")

    await evidence.search("gate code", Filters(), limit=10)
    async with store.reading() as session:
        assert await evidence.origins(session) == {Origin(ops.id, gate.item_id), Origin(ops.id, message_id="m1")}
    assert evidence.citable.keys() == {gate.item_id, line}


async def test_only_the_candidates_that_are_kept_stay_recorded(seeds, evidence, store):
    ops = await seeds.place()
    before, kept, _ = [(await seeds.item(ops, f"the gate code of door {n} is 123{n}")).item_id for n in range(3)]
    async with store.reading() as session:
        await evidence.item(session, before)
    with evidence.sifting() as keep:
        keep(item for item in await evidence.search_items("gate code", Filters(), limit=10) if item.id == kept)
        assert len(evidence.returned) == 3
    assert evidence.citable.keys() == {before, kept}


async def test_what_was_not_read_through_it_cannot_be_passed_off_as_a_source(evidence, store):
    async with store.reading() as session:
        with pytest.raises(LookupError):
            await evidence.origins_of(session, [an_item(1)])


async def test_what_was_read_for_one_person_cannot_be_posted_for_all(seeds, store):
    ops, running = await seeds.place(), Bot(store, Settings(), None)
    evidence = Evidence(running, Audience.shared(), private=True)
    async with store.transaction() as session:
        with pytest.raises(ValueError, match="one person"):
            await delivery.add(running, session, ops, "m1", "answer", Envelope(place=ops.ref), evidence)


def test_no_query_that_the_rest_of_the_bot_can_reach_returns_text():
    """import-linter bars the modules that read. This finds a read that is added to one that it allows."""
    reachable = set()
    for found in pkgutil.walk_packages(bot.__path__, "bot."):
        if found.name not in ("bot.turn.evidence", "bot.turn.transcript"):
            for value in vars(importlib.import_module(found.name)).values():
                members = [value]
                if isinstance(value, ModuleType):
                    members = [one for one in vars(value).values() if inspect.getmodule(one) is value]
                reachable.update(one for one in members if inspect.iscoroutinefunction(one))
    queries = [one for one in reachable if one.__module__.startswith("memory.") and not one.__name__.startswith("_")]
    holds_text = re.compile(r"\b(?:Item|ArchivedMessage|Hit|_Stored)\b")
    assert len(queries) > 50
    assert [one for one in queries if holds_text.search(str(inspect.signature(one).return_annotation))] == []
