"""Times a subject at two sizes, on the inputs that are worst for it."""

import signal
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from benchmarks.linearity.hostile import Shape
from memory.errors import TeamloreError
from memory.text import words

_STEP = 8
_MOST_RATIO = 20
# In CPU seconds. A time under the first is mostly noise, and one over the second is a stall.
_SHORTEST, _LONGEST = 0.0003, 20.0
_FINALISTS = 3


@dataclass(frozen=True)
class Result:
    ratio: float
    seconds: float
    worst: str


@dataclass(frozen=True)
class Subject:
    name: str
    run: Callable[[Any], object]
    largest: int
    # By name, each making an input of a given size.
    inputs: Sequence[tuple[str, Callable[[int], Any]]]
    # The size at which every input is tried.
    trial: int = 3200
    bounded: bool = False

    def fails(self, result: Result) -> bool:
        return result.seconds >= _LONGEST or (result.ratio > _MOST_RATIO and not self.bounded)


class _TooSlowError(BaseException):
    pass


def stop(*_: object) -> None:
    raise _TooSlowError


def _seconds(run: Callable[[Any], object], given: Any, limit: float) -> float:
    words.of_token.cache_clear()
    start = time.process_time()
    try:
        # By the clock on the wall, as a timer of CPU time would make `process_time` count in whole ticks.
        signal.setitimer(signal.ITIMER_REAL, 2 * limit)
        with suppress(TeamloreError):
            run(given)
        signal.setitimer(signal.ITIMER_REAL, 0)
    except _TooSlowError:
        return limit
    return time.process_time() - start


def _compare(subject: Subject, name: str, make: Callable[[int], Any], size: int, limit: float) -> Result:
    small = _seconds(subject.run, make(size // _STEP), limit)
    large = _seconds(subject.run, make(size), limit) if small < limit else limit
    return Result(large / max(small, _SHORTEST) if large < limit else float("inf"), large, name)


def _in_full(subject: Subject, name: str, make: Callable[[int], Any]) -> Result:
    result = _compare(subject, name, make, subject.largest, _LONGEST)
    # A busy machine makes a ratio look worse now and then. A fault does so every time.
    for _ in range(2):
        if result.ratio > _STEP * 1.5 and result.seconds < _LONGEST / 3:
            result = min(result, _compare(subject, name, make, subject.largest, _LONGEST), key=lambda one: one.ratio)
    return result


def measure(subject: Subject) -> Result:
    """The worst ratio, with the input that gave it, and the worst time. It stops at the first clear fault."""
    trials = []
    for name, make in subject.inputs:
        trial = _compare(subject, name, make, subject.trial, _LONGEST / 10)
        trials.append((trial, make))
        if trial.ratio > 2 * _MOST_RATIO and subject.fails(result := _in_full(subject, name, make)):
            return result
    slowest = sorted(trials, key=lambda trial: -trial[0].seconds)[:_FINALISTS]
    steepest = sorted(trials, key=lambda trial: -trial[0].ratio)[:_FINALISTS]
    results = [_in_full(subject, trial.worst, make) for trial, make in dict.fromkeys(slowest + steepest)]
    return replace(max(results, key=lambda one: one.ratio), seconds=max(one.seconds for one in results))


def inputs_of(shapes: Sequence[Shape]) -> list[tuple[str, Callable[[int], Any]]]:
    return [(str(shape), shape.text) for shape in shapes]
