import pytest

from memory.agents import shapes
from memory.agents.local import LocalKnowledge
from memory.content import tasks
from memory.values.audience import Audience
from memory.values.filters import Filters
from memory.views import open_items


@pytest.mark.parametrize(
    ("data", "done"),
    [
        ({"done": True}, True),
        ({"done": 1}, True),
        ({"done": "true"}, True),
        ({"status": "Cancelled"}, True),
        ({"done": 0}, False),
        ({"done": "nearly"}, False),
        ({"status": ["done"]}, False),
        ({}, False),
    ],
)
async def test_every_way_of_reading_agrees_on_whether_a_task_is_done_and_any_task_can_be_closed(
    seeds, store, data, done
):
    actor = await seeds.actor(await seeds.place())
    agent = LocalKnowledge(store, actor)
    names = {"feature_name": "t", "context_type": "task", "context_key": "k"}
    task_id = (await agent.put(shapes.Context(**names, context_data={"content": "renew it"} | data))).id

    async def readings():
        async with store.reading() as session:
            listed = await open_items.of_kind(session, Audience.shared(), "task", Filters(), 10)
        return {(await agent.get(task_id)).done, not listed, not (await agent.boot(shapes.BootRequest())).items}

    assert await readings() == {done}
    async with store.transaction() as session:
        assert (await tasks.close(session, actor, task_id)).was_closed == done
    assert await readings() == {True}
