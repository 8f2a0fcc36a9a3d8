import argparse
import asyncio
import json
from collections.abc import Awaitable, Callable
from pathlib import Path

from benchmarks.measures import machine
from benchmarks.product import Bench
from benchmarks.recall import chart, corpus, quality, scale, speed
from benchmarks.recall.quality import Table

_PARTS: dict[str, Callable[[Bench, Path, bool], Awaitable[Table]]] = {
    "locomo": quality.locomo,
    "facts": quality.facts,
    "updates": quality.updates,
    "messages": speed.messages,
    "items": speed.items,
}


def as_markdown(table: Table) -> str:
    columns = list(dict.fromkeys(column for row in table.values() for column in row))
    rows = [[name, *(f"{row[one]:,}" if one in row else "" for one in columns)] for name, row in table.items()]
    return "\n".join(f"| {' | '.join(row)} |" for row in [["Measured", *columns], ["---"] * (len(columns) + 1), *rows])


async def run(options: argparse.Namespace) -> None:
    print(machine(), flush=True)
    options.output.mkdir(parents=True, exist_ok=True)
    for part in options.parts:
        async with Bench.open() as bench:
            if part == "growth":
                table = await scale.growth(bench, options.data, million=options.million)
            else:
                table = await _PARTS[part](bench, options.data, not options.no_peers)
        print(f"\n## {part}\n\n{as_markdown(table)}", flush=True)
        (options.output / f"{part}.json").write_text(json.dumps(table, indent=1))
        if part == "locomo":
            chart.draw(table, options.output / "recall.svg")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.recall", description="Measures recall and speed.")
    parser.add_argument("--data", type=Path, required=True, help="a folder with locomo/, team/, updates/ and chat/")
    parser.add_argument("--parts", nargs="+", default=[*_PARTS, "growth"], choices=[*_PARTS, "growth"])
    parser.add_argument("--no-peers", action="store_true", help="leave out mem0 and Hindsight")
    parser.add_argument("--million", action="store_true", help="go on to 1,000,000 messages")
    parser.add_argument("--output", type=Path, default=Path("build/bench"), help="for the figures and the chart")
    options = parser.parse_args()
    corpus.require(options.data, corpus.FOLDERS)
    asyncio.run(run(options))


if __name__ == "__main__":
    main()
