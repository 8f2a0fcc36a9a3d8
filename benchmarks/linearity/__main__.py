"""Shows that reading text takes time in proportion to its length. See docs/benchmarks.md.

python -m benchmarks.linearity [--only NAME] [--all]

Each function, and each pattern that the source holds, is tried on hostile texts of a small size. Those that were
slowest, or grew fastest, are then timed at its largest input and at an eighth of that. Linear growth gives a ratio
of 8, and quadratic growth 64.
"""

import argparse
import gc
import re
import signal
import sys

from benchmarks.linearity import hostile
from benchmarks.linearity.functions import of_texts, of_threads
from benchmarks.linearity.patterns import every_pattern
from benchmarks.linearity.timing import measure, stop
from benchmarks.measures import machine


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", default="", help="A regular expression for the names to measure.")
    parser.add_argument("--all", action="store_true", help="Print the patterns that are linear too.")
    options = parser.parse_args()
    signal.signal(signal.SIGALRM, stop)
    general, failed = hostile.general(), 0
    groups = {"functions": [*of_texts(general), *of_threads()], "patterns": list(every_pattern(general))}
    # Otherwise a full collection, of all that was imported, lands in one timing or another.
    gc.freeze()
    print(machine())
    for title, subjects in groups.items():
        print(f"\n{title:44}{'size':>10}{'ratio':>8}{'ms':>9}  steepest on")
        results = []
        for subject in filter(lambda one: re.search(options.only, one.name), subjects):
            result = measure(subject)
            fails = subject.fails(result)
            failed += fails
            results += [] if subject.bounded else [result]
            if note := "NOT LINEAR" if fails else "bounded" if subject.bounded else "":
                note = f"  ({note})"
            if note or options.all or title == "functions":
                figures = f"{subject.largest:10,}{result.ratio:8.1f}{result.seconds * 1000:9.1f}"
                print(f"{subject.name:44}{figures}  {result.worst}{note}", flush=True)
        if results:
            ratio, seconds = max(one.ratio for one in results), max(one.seconds for one in results)
            print(f"{f'worst of {len(results)}':54}{ratio:8.1f}{seconds * 1000:9.1f}")
    sys.exit(f"{failed} are not linear." if failed else 0)


if __name__ == "__main__":
    main()
