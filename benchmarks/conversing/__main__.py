import argparse
import asyncio
import logging
import os
from pathlib import Path

from benchmarks.conversing import evidence, timed, weeks
from benchmarks.product import Bench
from benchmarks.replay import Replay
from memory.database.embedded import EmbeddedServer
from memory.settings import StoreSettings

_NEED_DATA = ["locomo", "meetings", "several"]
_PARTS = [*_NEED_DATA, "tuning", "unseen", "timed-tuning", "timed-unseen"]


async def run(options: argparse.Namespace) -> None:
    (folder := options.folder.resolve()).mkdir(parents=True, exist_ok=True)
    replay = Replay(folder)
    async with EmbeddedServer(folder, StoreSettings.load(os.environ).cache) as postgres, replay.serving() as settings:
        bench, model = Bench(folder, postgres), {"openai_model": None} if options.no_model else settings
        for part in options.parts:
            if part == "several":
                result = await evidence.after_tools(bench, options.data, replay, settings)
            elif part.startswith("timed-"):
                result = await timed.run(bench, part.removeprefix("timed-"), replay, dict(model))
            elif part in _NEED_DATA:
                result = await evidence.in_first_prompt(bench, part, options.data)
            else:
                result = await weeks.run(bench, part, replay, dict(model))
            print(f"{part}: {result}", flush=True)
    if waiting := len(list((folder / "requests").glob("*.json"))):
        print(f"Answer the {waiting} requests in {folder / 'requests'}, as benchmarks/replay.py says, and run again.")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.conversing", description="Measures talking to the bot.")
    parser.add_argument("--data", type=Path, help="a folder with locomo/ and meetings/")
    parser.add_argument("--parts", nargs="+", default=_PARTS, choices=_PARTS)
    parser.add_argument("--folder", type=Path, default=Path("build/conversing"), help="kept from one pass to the next")
    parser.add_argument("--no-model", action="store_true", help="play the teams' weeks with no language model")
    options = parser.parse_args()
    if options.data is None and (needing := [part for part in options.parts if part in _NEED_DATA]):
        parser.error(f"{needing[0]} needs --data. docs/benchmark-data.md says what the folder must hold.")
    # Each request that waits for its answer would be logged as a failure.
    logging.getLogger("bot.answer").setLevel(logging.ERROR)
    asyncio.run(run(options))


if __name__ == "__main__":
    main()
