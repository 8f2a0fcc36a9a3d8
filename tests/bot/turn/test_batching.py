import asyncio

import pytest

from bot.turn.batching import Batches
from memory.errors import UnavailableError


class Doubler:
    def __init__(self):
        self.batches, self.begun, self.gate = [], asyncio.Event(), asyncio.Event()

    async def __call__(self, _, given):
        self.batches.append(given)
        self.begun.set()
        if "slow" in given:
            await self.gate.wait()
        if "down" in given:
            raise UnavailableError("The database is away.")
        return [one * 2 for one in given]


@pytest.fixture
def double():
    return Doubler()


async def together(double, *given):
    batches = Batches(None)
    return await asyncio.gather(*(batches.call(double, one) for one in given), return_exceptions=True)


async def test_calls_that_come_together_are_served_at_once_and_each_gets_its_own(double):
    assert (await together(double, 1, 2, 3), double.batches) == ([2, 4, 6], [[1, 2, 3]])


async def test_a_call_that_fails_its_batch_fails_alone(double):
    first, bad, last = await together(double, 1, None, 3)
    assert (first, type(bad), last) == (2, TypeError, 6)


async def test_an_outage_is_not_tried_again_for_each_call(double):
    assert {type(one) for one in await together(double, 1, "down", 3)} == {UnavailableError}
    assert len(double.batches) == 1


async def test_a_stuck_batch_holds_up_no_later_call_and_a_caller_who_gives_up_fails_no_other(double):
    batches = Batches(None)
    stuck, leaving = (asyncio.create_task(batches.call(double, one)) for one in ("slow", 1))
    await double.begun.wait()
    assert await batches.call(double, 2) == 4
    leaving.cancel()
    double.gate.set()
    assert (await stuck, double.batches) == ("slowslow", [["slow", 1], [2]])
