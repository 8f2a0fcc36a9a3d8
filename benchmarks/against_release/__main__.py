import argparse
import asyncio
import sys
from pathlib import Path

from benchmarks.against_release import events, waiting
from benchmarks.against_release.turns import PRESENT, RELEASE, Figures
from benchmarks.measures import load, machine
from benchmarks.product import Bench
from benchmarks.recall import corpus
from tests import releases

_PARTS = ("waiting", "events")


def _show(figures: Figures) -> None:
    for name, by_side in figures.items():
        before, now = by_side.get(RELEASE), by_side[PRESENT]
        cells = (f"{before:,.1f}", f"{now:,.1f}", f"{now / before:.2f}") if before else ("", f"{now:,.1f}", "")
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


async def run(options: argparse.Namespace) -> None:
    chat = corpus.chat(options.data, 10_000)
    async with Bench.open() as bench:
        sides = {RELEASE: bench.running(releases.unpack(options.release, bench.folder / "release")), PRESENT: bench}
        print(f"{machine()}\n\n| Measure | {options.release} | This checkout | Ratio |\n|---|---:|---:|---:|")
        if "waiting" in options.parts:
            _show(await waiting.compare(sides, chat))
        if "events" in options.parts:
            texts = [one.text for one in chat.messages]
            failures = [case["text"] for case in load(options.data / "team" / "failures.jsonl")]
            _show(await events.compare(sides, texts, failures, options.events, options.rounds))


def _positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError("give a whole number, 1 or more")
    return int(text)


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m benchmarks.against_release", description="Compares this checkout's speed with a release's."
    )
    parser.add_argument("--data", type=Path, required=True, help="a folder with chat/ and team/")
    parser.add_argument("--parts", nargs="+", default=_PARTS, choices=_PARTS)
    parser.add_argument("--release", default=releases.RELEASE, help="a commit in this clone's history")
    parser.add_argument("--rounds", type=_positive, default=2, help="of events. An even number lets each go first")
    parser.add_argument("--events", type=_positive, default=1000, help="for each side in each round, up to 9,800")
    try:
        asyncio.run(run(parser.parse_args()))
    except releases.MissingReleaseError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
