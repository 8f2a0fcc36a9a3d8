"""python -m benchmarks.continuity --data FOLDER [MEASURE ...]"""

import argparse
import asyncio
import json
import os
import sys
import tempfile
from contextlib import AsyncExitStack
from pathlib import Path

from benchmarks.continuity import chat, incidents, minutes, sets
from benchmarks.measures import load
from benchmarks.replay import Replay
from benchmarks.stage import Stage
from tests.fakes.http import on_loopback
from tests.fakes.model import FakeModel

_CASES = Path(__file__).parents[1] / "cases"
_OF_SETS = {
    "decisions": (sets.decisions, "threads"),
    "warnings": (sets.warnings, "failures"),
    "conflicts": (sets.conflicts, "updates"),
    "updates": (sets.updates, "updates"),
}
_MEASURES = [*_OF_SETS, "incidents", "minutes", "chat", "cost"]


async def _measure(name: str, options: argparse.Namespace, misses: list[str]) -> str:
    folder = options.data / "team" if options.set == "team" else _CASES / options.set
    work = options.offline / f"{name}-{options.set}" if options.offline else None
    replay, marking = Replay(work) if work else None, work.with_suffix(".jsonl") if work else options.write
    async with AsyncExitStack() as stack:
        model = await stack.enter_async_context(replay.serving()) if replay else {}
        stage = await stack.enter_async_context(Stage.open(**model))
        if name in _OF_SETS:
            measure, file = _OF_SETS[name]
            result = await measure(stage, load(folder / f"{file}.jsonl"), misses)
        elif name == "incidents":
            result = await incidents.handoffs(stage, load(folder / "incidents.jsonl"), replay, marking)
        elif name == "minutes":
            windows = load(options.data / "minutes" / "windows.jsonl")
            chosen = minutes.sample(windows, for_tuning=options.set == "tuning") if stage.bot.model else windows
            result = await minutes.notes(stage, chosen, marking)
        else:
            await _save_failures(stage, options)
            result = await chat.quietness(stage, _irc(options), misses)
    waiting = len(list(work.glob("requests/*.txt"))) if work else 0
    return f"{waiting} requests wait for their answers in {work}" if waiting else result


def _irc(options: argparse.Namespace) -> list[chat.Line]:
    return chat.irc(options.data / "chat" / "ubuntu-irc.jsonl.gz", range(options.skip, options.skip + options.lines))


async def _save_failures(stage: Stage, options: argparse.Namespace) -> None:
    failures = load(options.data / "team" / "failures.jsonl")
    await sets.save_all(
        stage, [case["text"] for case in failures], "remember failure", sets.SAVED_AT.replace(year=2000)
    )


async def _cost(options: argparse.Namespace) -> str:
    irc, found = _irc(options), []
    talk = {
        "public chat": irc,
        "short threads": chat.of_threads(load(options.data / "team" / "threads.jsonl")),
        "a quiet team": chat.of_weeks(load(_CASES / "unseen" / "weeks.jsonl")),
    }
    for label, lines in talk.items():
        async with (replay := Replay(None, chat.stand_in(waits=True))).serving() as model, Stage.open(**model) as stage:
            await _save_failures(stage, options)
            replay.clear()
            await chat.play(stage, lines)
        cost = f"{chat.readings(replay.requests, lines):.2f} readings, {chat.tokens(replay.requests, lines):.1f} times"
        peer = f"; mem0 {await _of_mem0(options.mem0, lines):.1f} times" if options.mem0 else ""
        found.append(f"{label}, {len(lines):,} messages: {cost} their tokens in {len(replay.requests)} calls{peer}")
    thread = [
        chat.Line("t", one.user, one.text, one.at, f"t{n}", "t0" if n else None) for n, one in enumerate(irc[:100])
    ]
    for waits in (False, True):
        async with (
            (replay := Replay(None, chat.stand_in(waits=waits))).serving() as model,
            Stage.open(**model) as stage,
        ):
            await chat.play(stage, thread, rests_after_each=True)
        how = "always waiting" if waits else "never waiting"
        found.append(
            f"a thread that rests after each of 100, {how}: {chat.readings(replay.requests, thread):.2f} readings"
        )
    return "\n    ".join(["", *found])


async def _of_mem0(python: Path, lines: list[chat.Line]) -> float:
    replay = Replay(None, lambda _: '{"memory": []}')
    async with replay.serving() as model, on_loopback(FakeModel().app) as embedder:
        job = {
            "conversations": [[f"{line.user}: {line.text}" for line in one] for one in chat.conversations(lines)],
            "model": {"api_key": "replay", "openai_base_url": model["openai_base_url"]},
            "embedder": {"api_key": "unused", "openai_base_url": f"{embedder}/v1"},
        }
        with tempfile.TemporaryDirectory() as folder:
            (given := Path(folder, "job.json")).write_text(json.dumps(job))
            script = _CASES.with_name("peers") / "run_mem0_reading.py"
            environment = os.environ | {"MEM0_TELEMETRY": "False", "MEM0_DIR": folder}
            peer = await asyncio.create_subprocess_exec(python, script, given, os.devnull, env=environment)
            if await peer.wait():
                sys.exit("mem0 failed. Install benchmarks/peers/mem0.txt for that Python.")
    return chat.tokens(replay.requests, lines)


async def run(options: argparse.Namespace) -> None:
    for name in options.measures:
        misses: list[str] = []
        result = await (_cost(options) if name == "cost" else _measure(name, options, misses))
        print("\n    ".join([f"{name}, {options.set}: {result}", *(misses if options.misses else ())]), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description="Measures notes, warnings, conflicts and handoffs.")
    parser.add_argument("measures", nargs="+", choices=_MEASURES)
    parser.add_argument("--data", type=Path, help="a folder with team/, minutes/ and chat/")
    parser.add_argument("--set", default="unseen", choices=["tuning", "unseen", "team"])
    parser.add_argument("--offline", type=Path, help="a folder for the model's requests and answers")
    parser.add_argument("--write", type=Path, help="a file for the notes or handoffs, to be marked")
    parser.add_argument("--mem0", type=Path, help="a Python that has mem0, for `cost`")
    parser.add_argument("--lines", type=int, default=20_000, help="how many lines of chat/ to play")
    parser.add_argument("--skip", type=int, default=0, help="how many to skip first")
    parser.add_argument("--misses", action="store_true", help="print each case that went wrong")
    options = parser.parse_args()
    if not options.data and (options.set == "team" or {"minutes", "chat", "cost"} & {*options.measures}):
        parser.error("that needs --data")
    asyncio.run(run(options))


if __name__ == "__main__":
    main()
