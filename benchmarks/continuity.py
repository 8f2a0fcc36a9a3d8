"""Measures capture, warnings and conflicts through the real bot. See docs/benchmarks.md.

python -m benchmarks.continuity --data FOLDER
"""

import argparse
import asyncio
import gzip
import json
from collections import Counter
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path
from typing import Any

from benchmarks.measures import load, share
from benchmarks.stage import Stage
from memory.content import read
from memory.values import kinds
from memory.values.filters import Filters
from memory.views import lookup

Case = dict[str, Any]
OWN_CASES = Path(__file__).with_name("cases")
_SETS = ["tuning", "unseen", "team", "chat"]
# As often as a channel that never rests is read.
_READ_EVERY = timedelta(minutes=30)
_QUIET = timedelta(minutes=10)


async def decisions(stage: Stage, name: str, cases: list[Case], misses: list[str]) -> str:
    right = recorded = 0
    for number, case in enumerate(cases):
        place, root = f"{name} threads {number}", None
        for message in case["messages"]:
            sent = await stage.say(place, message["user"], message["text"], root)
            root = root or sent
        await stage.rest(place, root)
        async with stage.store.reading() as session:
            found = await read.latest_items(session, await stage.sees(place), Filters(kinds.DECISION), 10)
        wanted = case["decision"] and case["decision"]["must_contain"]
        hit = bool(wanted) and any(all(word.lower() in item.content.lower() for word in wanted) for item in found)
        right, recorded = right + hit, recorded + len(found)
        if len(found) != hit or (wanted and not hit):
            misses.append(f"{[item.content for item in found]} for {[message['text'] for message in case['messages']]}")
    return f"precision {share(right, recorded)}, recall {share(right, sum(bool(case['decision']) for case in cases))}"


async def _save_failures(stage: Stage, place: str, cases: list[Case]) -> None:
    for case in cases:
        await stage.say(place, "recorder", f"remember failure: {case['text']}")
        await stage.worker.until_idle()


async def warnings(stage: Stage, name: str, cases: list[Case], misses: list[str]) -> str:
    """A retry counts only if the warning is of its own failure. A harmless message counts for any warning."""
    place, counts = f"{name} failures", Counter[str]()
    await _save_failures(stage, place, cases)
    for case in cases:
        for sort in ("retries", "harmless"):
            for text in case[sort]:
                before = len(stage.posts)
                await stage.say(place, "proposer", text)
                await stage.worker.until_idle()
                ids = [post.reply.buttons[0].arguments[0] for post in stage.posts[before:]]
                async with stage.store.reading() as session:
                    warned = [item.content for item in await read.items_among(session, await stage.sees(place), ids)]
                fired = case["text"] in warned if sort == "retries" else bool(warned)
                counts.update([sort, f"{sort} warned"] if fired else [sort])
                if fired != (sort == "retries"):
                    misses.append(f"{sort}: {text} | {warned or case['text']}")
    return ", ".join(f"{sort} {share(counts[f'{sort} warned'], counts[sort])}" for sort in ("retries", "harmless"))


async def updates(stage: Stage, name: str, cases: list[Case], misses: list[str]) -> str:
    """For a pair that coexists, the question is about the old fact, so that one must come first."""
    place = f"{name} updates"
    for side in ("old", "new"):
        for case in cases:
            await stage.say(place, "recorder", f"remember: {case[side]}")
            await stage.worker.until_idle()
    audience, counts = await stage.sees(place), Counter[str]()
    for case in cases:
        hits = await lookup.search(stage.store, audience, case["question"])
        right = bool(hits) and hits[0].entry.text == case["new" if case["relation"] == "replaces" else "old"]
        counts.update([case["relation"], *[f"{case['relation']} right"] * right])
        if not right:
            misses.append(f"{case} | {[hit.entry.text for hit in hits[:1]]}")
    async with stage.store.reading() as session:
        kept = len(await read.latest_items(session, audience, Filters(), 10_000))
    each = ", ".join(f"{one} {share(counts[f'{one} right'], counts[one])}" for one in ("replaces", "coexists"))
    right_in_all = counts["replaces right"] + counts["coexists right"]
    return f"current first {share(right_in_all, len(cases))}: {each}; retired {2 * len(cases) - kept}"


async def quietness(stage: Stage, path: Path, failures: list[Case], lines: range, misses: list[str]) -> str:
    await _save_failures(stage, "irc", failures)
    before = len(stage.posts)
    unread_since = last = None
    with gzip.open(path, "rt", encoding="utf-8") as file:
        for line in map(json.loads, islice(file, lines.start, lines.stop)):
            at = datetime.fromisoformat(f"{line['day']}T{line['time']}").replace(tzinfo=UTC)
            # Within a day, the log's clock starts again after twelve hours.
            at = at if last is None or at >= last else last + (at - last) % timedelta(hours=12)
            if last and unread_since and (at - last >= _QUIET or at - unread_since >= _READ_EVERY):
                await stage.rest("irc", None)
                unread_since = None
            await stage.say("irc", line["user"], line["text"], at=at)
            unread_since, last = unread_since or at, at
    await stage.rest("irc", None)
    posts = [post.reply for post in stage.posts[before:]]
    misses += [
        str([card.text for card in reply.cards] or [line.text for line in reply.sections[0].lines])
        for reply in posts
        if reply.cards or reply.sections
    ]
    sorts = Counter(
        "warnings" if reply.sections else "notes" if reply.text.startswith("Noted") else "tags" for reply in posts
    )
    return f"{len(posts) / len(lines) * 1000:.2f} in 1,000 lines ({len(posts)} posts in {len(lines):,}: {dict(sorts)})"


async def run(options: argparse.Namespace) -> None:
    folders = {name: OWN_CASES / name for name in ("tuning", "unseen")}
    folders |= {"team": options.data / "team"} if options.data else {}
    async with Stage.open() as stage:
        print(f"Language model: {stage.bot.settings.openai_model or 'none'}")

        def report(label: str, result: str) -> None:
            print("\n    ".join([f"{label}: {result}", *(misses if options.misses else ())]), flush=True)
            misses.clear()

        misses: list[str] = []
        for name, folder in folders.items():
            if name not in options.sets:
                continue
            threads, failures, changes = (load(folder / f"{file}.jsonl") for file in ("threads", "failures", "updates"))
            report(f"{name} decisions", await decisions(stage, name, threads, misses))
            report(f"{name} warnings", await warnings(stage, name, failures, misses))
            report(f"{name} updates", await updates(stage, name, changes, misses))
        if options.data and "chat" in options.sets:
            lines, failures = (
                range(options.skip, options.skip + options.lines),
                load(options.data / "team" / "failures.jsonl"),
            )
            report(
                "unasked posts",
                await quietness(stage, options.data / "chat" / "ubuntu-irc.jsonl.gz", failures, lines, misses),
            )


def main() -> None:
    parser = argparse.ArgumentParser(description="Measures capture, warnings and conflicts.")
    parser.add_argument("--data", type=Path, help="a folder with team/ and chat/; without it, only our own cases run")
    parser.add_argument("--sets", nargs="+", default=_SETS, choices=_SETS)
    parser.add_argument("--lines", type=int, default=20_000, help="how many lines of chat/ to play")
    parser.add_argument("--skip", type=int, default=0, help="how many to skip first")
    parser.add_argument("--misses", action="store_true", help="print each case that went wrong")
    asyncio.run(run(parser.parse_args()))


if __name__ == "__main__":
    main()
