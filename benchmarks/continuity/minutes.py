"""Stretches of real meetings, some of which end in a resolution that the chair recorded."""

import json
import random
import re
from datetime import timedelta
from pathlib import Path

from benchmarks.continuity.sets import SAID_AT, Case
from benchmarks.measures import share
from benchmarks.stage import Stage

_VOTE = re.compile(r"\s*[+-]\s?[01]")
_RESOLVED, _OTHERS, _FOR_TUNING = 75, 25, 40


def sample(windows: list[Case], *, for_tuning: bool) -> list[Case]:
    """Without their votes, which give most resolutions away. The two samples share no window."""
    shuffled = random.Random(16).sample(windows, len(windows))
    resolved, others = ([one for one in shuffled if bool(one["decisions"]) == wanted] for wanted in (True, False))
    chosen = (
        resolved[-_FOR_TUNING:] + others[-_FOR_TUNING // 2 :] if for_tuning else resolved[:_RESOLVED] + others[:_OTHERS]
    )
    return [one | {"lines": [line for line in one["lines"] if not _VOTE.match(line["text"])]} for one in chosen]


async def notes(stage: Stage, windows: list[Case], marking: Path | None) -> str:
    """Whether a note is right takes a reader to tell, so each window's notes are written out beside its resolutions."""
    read = []
    for window in windows:
        for number, line in enumerate(window["lines"]):
            await stage.say(window["id"], line["speaker"], line["text"], at=SAID_AT + timedelta(seconds=30 * number))
        await stage.rest(window["id"])
        read.append(window | {"notes": [f"{item.kind}: {item.text}" for item in await stage.items(window["id"])]})
    if marking:
        marking.write_text("".join(json.dumps(one, ensure_ascii=False) + "\n" for one in read), encoding="utf-8")
    resolved, others = (
        [bool(one["notes"]) for one in read if bool(one["decisions"]) == wanted] for wanted in (True, False)
    )
    with_one, without = (share(sum(noted), len(noted)) for noted in (resolved, others))
    return f"a note in {with_one} with a resolution, and {without} without"
