from datetime import UTC, datetime, timedelta

from memory.values.audience import Audience
from memory.values.filters import Filters
from memory.views import prompt


async def test_a_search_reads_no_more_neighbours_than_a_prompt_has_room_for_and_keeps_the_answers(seeds, store):
    ops, now = await seeds.place("ops"), datetime.now(UTC)
    for number in range(4):
        texts = ["morning", "hi", f"where do we keep the feature flags of team {number}?", f"drawer {number}", "ta"]
        for minute, text in enumerate(texts):
            await seeds.message(ops, text, at=now - timedelta(days=number + 1, minutes=-minute))
    found = await prompt.search(store, Audience.shared(), "where do we keep feature flags", Filters(), 4, now)
    lines = {hit.entry.text for hit in found.in_context}
    assert (len(found.hits), len({one.id for one in found.entries})) == (4, 8)
    assert {hit.entry.text for hit in found.hits} < lines
    assert {found.beside[hit.entry.id][1].text for hit in found.hits[:2]} <= {f"drawer {n}" for n in range(4)}
