"""`make bench`: every benchmark that needs no language model, one after another. See docs/benchmarks.md."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.measures import machine
from benchmarks.recall import corpus, systems

_OF_RECALL = ("updates", "growth", "locomo", "facts", "messages", "items")
# Each is a module's name and its arguments.
_TIMED = {
    "faults": "faults",
    "overload": "load --data {data} --overload --rates 100 --step-seconds 8 --seconds 24",
    "workspace": "large_workspace",
    "documents": "documents --data {data}",
    "linearity": "linearity",
    "release": "against_release --data {data}",
}
_UNTIMED = {
    "prompts": "conversing --data {data} --parts locomo meetings --folder {scratch}",
    "rules": "continuity --data {data} decisions warnings conflicts minutes chat --lines 10000",
    "cost": "continuity --data {data} cost --lines 3000 --skip 100000",
    "size": "size",
}
_FOLDERS = {"release": ("chat", "team"), "prompts": ("locomo", "meetings"), "rules": ("team", "minutes", "chat")}
_FOLDERS |= {"cost": ("team", "chat"), "documents": ("chat",), "overload": ("chat",)}
_FOLDERS |= dict.fromkeys(_OF_RECALL, corpus.FOLDERS)


def _arguments(part: str, options: argparse.Namespace, scratch: str) -> list[str]:
    if part in _OF_RECALL:
        words = f"recall --data {{data}} --output {{output}} --parts {part}".split()
        words += ["--no-peers"] * options.no_peers + ["--million"] * options.million
    else:
        words = (_TIMED | _UNTIMED)[part].split()
    words = [word.format(data=options.data, output=options.output, scratch=scratch) for word in words]
    if part == "cost" and not options.no_peers:
        words += ["--mem0", str(systems.environment("mem0"))]
    return words


def _run(part: str, options: argparse.Namespace) -> bool:
    # A developer's own model would be measured in place of the rules.
    environment = {name: value for name, value in os.environ.items() if "OPENAI_" not in name}
    print(f"\n# {part}", flush=True)
    started = time.monotonic()
    report = options.output / f"{part}.txt"
    with report.open("w") as output, tempfile.TemporaryDirectory(prefix="teamlore-bench-") as scratch:
        module, *arguments = _arguments(part, options, scratch)
        command = [sys.executable, "-m", f"benchmarks.{module}", *arguments]
        failed = subprocess.run(command, env=environment, stdout=output, check=False).returncode
    print(f"{report.read_text()}\n({(time.monotonic() - started) / 60:.1f} minutes)", flush=True)
    return not failed


def main() -> None:
    parts = [*_TIMED, *_OF_RECALL, *_UNTIMED]
    parser = argparse.ArgumentParser(prog="make bench OPTIONS=", description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder that docs/benchmark-data.md describes")
    parser.add_argument("--parts", nargs="+", default=parts, choices=parts)
    parser.add_argument("--no-peers", action="store_true", help="leave out mem0 and Hindsight")
    parser.add_argument("--million", action="store_true", help="go on to 1,000,000 messages")
    parser.add_argument("--output", type=Path, default=Path("build/bench"), help="for the figures and the chart")
    options = parser.parse_args()
    corpus.require(options.data, (name for part in options.parts for name in _FOLDERS.get(part, ())))
    options.output.mkdir(parents=True, exist_ok=True)
    print(machine())
    if failed := [part for part in options.parts if not _run(part, options)]:
        sys.exit(f"These parts failed: {', '.join(failed)}.")


if __name__ == "__main__":
    main()
