"""Random lives of an organisation. Whatever comes out, by any way, must be allowed by the table in `world`."""

import os
import re
from contextlib import AsyncExitStack
from unittest.mock import AsyncMock

import pytest

from adapters import server
from adapters.settings import Settings
from bot.remember import conflicts
from bot.turn import quoting
from memory.content import erasure, quotations
from memory.values.audience import Audience
from tests.scenarios.life import CHANGES, SHARING, WAYS_OUT, Life
from tests.scenarios.readers import LeakError
from tests.scenarios.wild_model import READING_TOOLS
from tests.scenarios.world import SECRET
from tests.scenarios.writers import MOVES
from tests.support import Api, dump


class Stoppable:
    def __init__(self, chats, **values):
        for chat in chats:
            values |= chat.settings
        self._chats, self._settings, self._running = chats, Settings(**values), AsyncExitStack()

    async def start(self):
        running = await self._running.enter_async_context(server.run(self._settings, "127.0.0.1", 0))
        for chat in self._chats:
            chat.server = running
        return running.url

    async def stop(self):
        await self._running.aclose()


@pytest.fixture
async def life(serve, fake_slack, fake_teams, model, http, database_url, monkeypatch):
    """`serve` is asked for to prepare the models and certificates. Its own server can't be left stopped."""
    # Its prompts are for any place, at any moment. A life makes the same comparisons a place at a time.
    monkeypatch.setattr(conflicts, "judge_waiting", AsyncMock())
    chats = fake_slack, fake_teams
    stoppable = Stoppable(chats, database_url=database_url, context_api_key=Api.KEY, **model.settings)
    async with AsyncExitStack() as stack:
        stack.push_async_callback(stoppable.stop)
        api = Api(http, await stoppable.start())
        yield lambda seed: Life(seed, *chats, model, api, database_url, stack, server=stoppable)


@pytest.mark.parametrize("seed", range(1, 1 + int(os.environ.get("LEAK_SEEDS", 2))))
async def test_nothing_reaches_anyone_who_may_not_see_it(life, seed, database_url, caplog):
    caplog.set_level("INFO")
    await (lived := life(seed)).live(rounds=4)
    # A change that has done nothing, or a way out that has shown nothing, has not been tested.
    changes = (*CHANGES, *SHARING, *MOVES, "outage")
    for step in (*changes, *WAYS_OUT) * 40:
        if not (lived.shown if step in WAYS_OUT else lived.done)[step]:
            await lived.step(step)
    for tool in READING_TOOLS * 20:
        if not lived.shown[tool]:
            await lived.step("tools")
    assert (set(+lived.done) - {"conflict"}, set(+lived.shown)) == (
        set(changes),
        {*WAYS_OUT, *READING_TOOLS, "prompt", "copy", "comparison"},
    )
    standing = lived.facts.standing()
    assert [line for line in (await dump(database_url)).splitlines() if set(SECRET.findall(line)) - standing] == []
    assert not re.search(r"zq\d+x|gateway|tl[kw]_", "\n".join(caplog.messages))


async def test_the_same_life_leaks_once_the_filter_is_removed(life, monkeypatch):
    everything = {"a_places": list(range(1000)), "a_circles": [], "a_platforms": []}
    monkeypatch.setattr(Audience, "bindings", everything)
    with pytest.raises(LeakError):
        await life(1).live(rounds=6)


@pytest.mark.parametrize(
    ("module", "guard", "broken", "steps"),
    [
        (quoting, "screened_for", lambda *arguments: arguments[-1], ["closed preview"]),
        (quotations, "is_gone", lambda *_: False, ["preview", "forward", "remove source"]),
        (erasure, "drop_quotations", lambda *_, **__: None, ["forward", "remove source"]),
        (erasure, "drop_document", lambda *_: {}, ["file", "remove file"]),
    ],
    ids=["a closed preview", "a repetition read again", "a stored repetition", "an erased document"],
)
async def test_what_is_shared_leaks_once_its_guard_is_removed(life, monkeypatch, module, guard, broken, steps):
    monkeypatch.setattr(module, guard, AsyncMock(side_effect=broken))
    lived = life(1)
    lived.steps, lived.sharing = ["write"], steps
    with pytest.raises(LeakError):
        await lived.live(rounds=60)
