"""Three weeks in a team's life, and then requests, each made of a fresh copy of the store."""

import json
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from benchmarks.conversing import office as offices
from benchmarks.conversing.office import DIRECT, Office
from benchmarks.measures import load, share
from benchmarks.product import Bench
from benchmarks.replay import Replay
from bot.chat import events

Case = dict[str, Any]
_ASKED_AT = datetime(2026, 11, 20, 17, tzinfo=UTC)
_PLAIN = ("fact", "changed")


@dataclass(frozen=True)
class Team:
    private: dict[str, list[str]]
    messages: list[Case]
    cases: list[Case]

    @classmethod
    def load(cls, name: str) -> "Team":
        team, *rows = load(Path(__file__).parents[1] / "cases" / name / "weeks.jsonl")
        private = {channel: members for channel, members in team["channels"].items() if members != "public"}
        return cls(private, *([row for row in rows if key in row] for key in ("m", "case")))

    def busiest(self, field: str, count: int) -> list[str]:
        counts = Counter(one[field] for one in self.messages if one["in"] not in self.private and not one.get("bot"))
        return [name for name, _ in counts.most_common(count)]

    async def live(self, office: Office) -> None:
        await _live(office, self.messages)


async def _live(office: Office, messages: list[Case]) -> None:
    for number, one in enumerate(messages):
        at = datetime.fromisoformat(f"2026-{one['at']}Z") + timedelta(milliseconds=number)
        await office.say(
            one["m"], one["in"], one["by"], one["text"], at, thread_id=one.get("thread"), from_bot=one.get("bot", False)
        )
        for emoji, names in one.get("reactions", {}).items():
            for name in names:
                reaction = events.Reaction(emoji=f":{emoji}:", person=office.ref(name))
                await office.worker.until_idle()
                await office.bot.receive(
                    events.Reacted(place=office.ref(one["in"]), message_id=one["m"], reaction=reaction, at=at)
                )
        await office.worker.until_idle()


async def _play(office: Office, replay: Replay, case: Case) -> Case | None:
    """None while a request waits for its answer."""
    thread, told = case.get("thread"), []
    for number, turn in enumerate(case["turns"]):
        replay.clear()
        place, at = f"{DIRECT}{turn['by']}" if case["in"] == "dm" else case["in"], _ASKED_AT + timedelta(minutes=number)
        await office.say(f"turn{number}", place, turn["by"], turn["text"], at, thread_id=thread)
        thread = thread or (None if case["in"] == "dm" else "turn0")
        told.append(turn | {"replies": await office.replies(at)})
        if replay.is_waiting:
            return None
    return case | {"turns": told, "calls": len(replay.requests)}


async def run(bench: Bench, name: str, replay: Replay, settings: dict[str, Any]) -> str:
    """Results go to `NAME/CASE.json`, and are marked in `NAME-marks.json`, as `{"c01": true, …}`."""
    cases = (team := Team.load(name)).cases
    (folder := bench.folder / name).mkdir(exist_ok=True)
    for case in cases:
        if not (path := folder / f"{case['case']}.json").exists():
            async with offices.copy_of(bench, name, team.private, team.live, **settings) as office:
                if played := await _play(office, replay, case):
                    path.write_text(json.dumps(played, indent=1, ensure_ascii=False), encoding="utf-8")
    done = [json.loads(path.read_text(encoding="utf-8")) for path in sorted(folder.glob("*.json"))]
    if len(done) < len(cases):
        return f"{len(cases) - len(done)} of {len(cases)} cases wait for answers"
    plain = [case["calls"] == 1 for case in done if case["kind"] in _PLAIN]
    calls = f"plain questions that took one call {share(sum(plain), len(plain))}"
    if not (marked := bench.folder / f"{name}-marks.json").exists():
        return f"{calls}; the results in {folder} wait for marks in {marked}"
    marks = json.loads(marked.read_text(encoding="utf-8"))
    groups = {"right": done, "unanswerable admitted": [case for case in done if not case["answerable"]]}
    groups |= {kind: [case for case in done if case["kind"] == kind] for kind in sorted({one["kind"] for one in done})}
    scores = [f"{what} {share(sum(marks[one['case']] for one in group), len(group))}" for what, group in groups.items()]
    return ", ".join([*scores, calls])
