"""Digests and briefs of a team's three weeks, written out with what each line cites, to be marked."""

import json
from datetime import UTC, datetime, timedelta
from typing import Any

from benchmarks.conversing import office as offices
from benchmarks.conversing import weeks
from benchmarks.conversing.office import DIRECT, Office
from benchmarks.product import Bench, connection
from benchmarks.replay import Replay
from bot.timed import ticking

_FRIDAY = datetime(2026, 11, 20, 17, tzinfo=UTC)
_CITED = "SELECT id, message_id FROM entries WHERE message_id IS NOT NULL"


async def _digest(office: Office, place: str, person: str) -> list[str]:
    office.bot.clock = lambda: _FRIDAY - timedelta(hours=1)
    await office.say("asked", place, person, "/schedule digest friday 17:00", _FRIDAY, to_bot=True, unseen=True)
    await office.replies(_FRIDAY)
    office.bot.clock = lambda: _FRIDAY
    await ticking.tick(office.bot)
    return await office.replies(_FRIDAY)


async def _brief(office: Office, topic: str, person: str) -> list[str]:
    await office.say("asked", f"{DIRECT}{person}", person, f"/brief {topic}", _FRIDAY, unseen=True)
    return await office.replies(_FRIDAY)


async def run(bench: Bench, name: str, replay: Replay, settings: dict[str, Any]) -> str:
    """Of the two busiest public channels, and a digest for the busiest person."""
    team = weeks.Team.load(name)
    channels, (person,) = team.busiest("in", 2), team.busiest("by", 1)
    wanted = [(_digest, one) for one in (*channels, f"{DIRECT}{person}")] + [(_brief, one) for one in channels]
    written = {}
    for write, subject in wanted:
        replay.clear()
        async with offices.copy_of(bench, name, team.private, team.live, **settings) as office:
            posted = await write(office, subject, person)
            async with connection(office.dsn) as database:
                messages = {f"#{row['id']}": row["message_id"] for row in await database.fetch(_CITED)}
        if not replay.is_waiting:
            written[f"{write.__name__[1:]} of {subject}"] = "\n".join(posted)
    path = bench.folder / f"{name}-timed.json"
    path.write_text(json.dumps(written | {"messages": messages}, indent=1, ensure_ascii=False), encoding="utf-8")
    return f"{len(written)} of {len(wanted)} are in {path}"
