"""Incidents of three shifts, each of which ends in a handoff. Their true state was written before their messages."""

import json
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

from benchmarks.continuity.sets import Case
from benchmarks.product import connection
from benchmarks.replay import Replay
from benchmarks.stage import Stage

_DATE_HANDOFFS = """WITH dated AS (UPDATE teamlore.versions v SET said_at = $1 FROM teamlore.entries e
    WHERE e.version_id = v.id AND e.context_type = 'handoff' AND e.said_at > $2 RETURNING e.id)
    UPDATE teamlore.entries SET said_at = $1 WHERE id IN (SELECT id FROM dated)"""


async def handoffs(stage: Stage, cases: list[Case], replay: Replay | None, marking: Path | None) -> str:
    written = [one for case in cases for one in await _play(stage, case, replay)]
    if marking:
        marking.write_text("".join(json.dumps(one, ensure_ascii=False) + "\n" for one in written), encoding="utf-8")
    return f"{len(written)} of {sum(len(case['shifts']) for case in cases)} handoffs written"


async def _play(stage: Stage, case: Case, replay: Replay | None) -> list[Case]:
    """It stops where a request waits for its answer."""
    place, thread, written = case["incident"], None, []
    # A channel's first handoff looks back 14 days, so it is moved by whole weeks to end within them.
    ended = date.fromisoformat(case["shifts"][-1]["messages"][-1]["at"][:10])
    moved = timedelta(weeks=((datetime.now(UTC).date() - ended).days - 1) // 7)
    for shift in case["shifts"]:
        if replay:
            replay.is_waiting = False
        for number, one in enumerate(shift["messages"]):
            at = datetime.fromisoformat(one["at"]).replace(tzinfo=UTC) + moved + timedelta(milliseconds=number)
            sent = await stage.say(place, one["by"], one["text"], thread, at, from_bot=one["bot"])
            thread = thread or (sent if case["threaded"] else None)
        await stage.rest(place)
        if replay and replay.is_waiting:
            break
        asked_at, at = datetime.now(UTC), at + timedelta(seconds=30)
        await stage.say(place, shift["from"], f"handoff to @{shift['to']}", thread, at, to_bot=True)
        if replay and replay.is_waiting:
            break
        assert stage.store.server is not None
        async with connection(stage.store.server.dsn()) as database:
            await database.execute(_DATE_HANDOFFS, at, asked_at)
        reply = stage.posts[-1].reply
        posted = {section.title: [line.text for line in section.lines] for section in reply.sections}
        written.append({"incident": place, "truth": shift["truth"], "handoff": posted, "notes": reply.notes})
    return written
