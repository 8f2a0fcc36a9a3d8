"""Shows that reading text takes time in proportion to its length. See docs/benchmarks.md.

python -m benchmarks.linearity [--only NAME] [--all]

Each function, and each pattern that the source holds, is tried on hostile texts of a small size. Those that were
slowest, or grew fastest, are then timed at its largest input and at an eighth of that. Linear growth gives a ratio
of 8, and quadratic growth 64.
"""

import argparse
import ast
import gc
import importlib
import io
import re
import signal
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import cache, partial
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any, cast

from rich.console import Console

from adapters import plain
from adapters.files import csv_rows, json_rows
from adapters.files.rows import Rows
from adapters.slack import blocks
from adapters.slack import markup as slack
from adapters.teams import cards, payloads
from adapters.teams import markup as teams
from adapters.terminal import display
from adapters.web import items, logs
from benchmarks import hostile
from benchmarks.hostile import Shape
from benchmarks.measures import machine
from bot.chat import commands, filters, tags
from bot.chat.replies import Reply
from bot.english import contradiction, failures, proposals, questions, rules, speech, summaries
from bot.english.attribution import Attribution
from bot.llm import citations, client, excerpts
from memory.errors import TeamloreError
from memory.index import embedders, glossary, traits
from memory.search import query
from memory.settings import DEFAULT_EMBEDDING_MODEL
from memory.text import masking, periods, strings, words
from memory.values.entries import ArchivedMessage
from memory.views import budget

_ROOT = Path(__file__).parent.parent
_MESSAGE, _TEAMS, _ANSWER, _ITEM, _BODY, _THREAD = 40_000, 100_000, 100_000, 200_000, 2**20, 2000
_STEP = 8
_MOST_RATIO = 20
# In CPU seconds. A time under the first is mostly noise, and one over the second is a stall.
_SHORTEST, _LONGEST = 0.0003, 20.0
_FINALISTS = 3
_NOW = datetime(2026, 6, 17, tzinfo=UTC)
# Patterns that are not linear, with the most characters that they are ever given.
_BOUNDED = {
    "bot.english.speech.DECLARES": 2000,  # by speech.normal
    "bot.english.contradiction._TOKEN": 1000,  # by contradiction._tokens
    "adapters.slack.blocks._CUT_SHORT": 3500,  # by blocks._fallback
}
# Functions that put a pattern together as they run, each with the subject below that runs it.
_BUILT_IN = {
    "adapters.files.json_rows._row": "json_rows.read",
    "bot.chat.commands.find": "commands.find",
    "bot.chat.filters.split_filters": "filters.split_filters",
    "bot.english.speech._any": "rules.read, 6 messages",
    "bot.english.speech._opening": "rules.read, 6 messages",
    "memory.search.query._without": "query._without",
}
# What a long thread's messages say in turn. `{n}` and `{m}` are words that only one message has.
_THREADS = {
    "small talk": ["the {n} job is slow on {m}"],
    "separate decisions": ["decision: {n} {m} {n}x"],
    "decisions with a word in common": ["decision: queue {n} {m} {n}x"],
    "reversals": ["decision: the queue is {n}"],
    "one decision, repeated": ["we decided to use sqs for label jobs"],
    "proposals": ["{n} or {m}?", "how about we use {n} for {m}", "sounds good", "wait, not sure"],
    "open questions": ["who owns {n} {m} {n}x?"],
    "questions among talk": ["who owns queue {n} {m}?", "not sure", "the queue {n} is slow on {m} {n}x"],
    "steps and successes": ["i'll move queue {n} to {m}", "queue {n} {m} {n}x is fixed"],
    "failures": ["we tried {n} for {m} but it failed. use {n}x instead"],
}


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


def _stop(*_: object) -> None:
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


@cache
def _sources() -> dict[str, ast.Module]:
    paths = (path for package in ("adapters", "bot", "memory") for path in sorted((_ROOT / package).rglob("*.py")))
    named = {".".join(path.relative_to(_ROOT).with_suffix("").parts): path for path in paths}
    return {name.removesuffix(".__init__"): ast.parse(path.read_bytes()) for name, path in named.items()}


def _held(value: object) -> Iterator[re.Pattern[str]]:
    if isinstance(value, re.Pattern):
        yield value
    elif isinstance(value, list | tuple | dict):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _held(inner)


def _method_calls(tree: ast.AST) -> Iterator[tuple[str, str, ast.Call]]:
    """Each `owner.method(…)`, with the last part of the owner's name."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            yield getattr(node.func.value, "id", getattr(node.func.value, "attr", "")), node.func.attr, node


@cache
def _methods() -> dict[str, set[str]]:
    """What is called on each name, anywhere."""
    found = defaultdict(set)
    for tree in _sources().values():
        for owner, method, _ in _method_calls(tree):
            found[owner].add(method)
    return found


@cache
def patterns_in(module_name: str) -> list[tuple[str, re.Pattern[str], bool]]:
    """Those that a module holds or its functions write, each with whether it is only tried at the start."""
    tree = _sources()[module_name]
    if not any(isinstance(node, ast.Import) and node.names[0].name == "re" for node in ast.walk(tree)):
        return []
    scope, found = vars(importlib.import_module(module_name)), []
    for name, value in scope.items():
        anchored = bool(_methods()[name]) and _methods()[name] <= {"match", "fullmatch"}
        for position, pattern in enumerate(_held(value)):
            found.append((f"{module_name}.{name}{'' if pattern is value else f'[{position}]'}", pattern, anchored))
    for function in ast.walk(tree):
        if isinstance(function, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda | ast.ClassDef):
            name = f"{module_name}.{getattr(function, 'name', 'lambda')}"
            for owner, method, call in _method_calls(function):
                if owner == "re" and method != "escape" and name not in _BUILT_IN:
                    found.append((f"{module_name}:{call.lineno}", _written(call, scope, name), "match" in method))
    return list(dict.fromkeys(found))


def _written(call: ast.Call, scope: dict[str, Any], function: str) -> re.Pattern[str]:
    flags = [ast.unparse(part) for part in (*call.args[1:], *(keyword.value for keyword in call.keywords))]
    try:
        source = eval(ast.unparse(call.args[0]), scope)
    except NameError:
        sys.exit(f"{function} builds a pattern as it runs. Add it to _functions and _BUILT_IN in {__file__}.")
    return re.compile(source, eval(next((one for one in flags if re.fullmatch(r"(re\.\w+[ |]*)+", one)), "0")))


def _inputs(shapes: Sequence[Shape]) -> list[tuple[str, Callable[[int], Any]]]:
    return [(str(shape), shape.text) for shape in shapes]


def _every_match(pattern: re.Pattern[str], text: str) -> object:
    return pattern.findall(text)


def _at_the_start(pattern: re.Pattern[str], text: str) -> object:
    return pattern.match(text), pattern.fullmatch(text)


def _patterns(general: list[Shape]) -> Iterator[Subject]:
    for module in _sources():
        for name, pattern, anchored in patterns_in(module):
            run = partial(_at_the_start if anchored else _every_match, pattern)
            subject = Subject(name, run, _MESSAGE, _inputs(general + hostile.aimed_at(pattern)))
            yield replace(subject, largest=most, trial=most, bounded=True) if (most := _BOUNDED.get(name)) else subject


def _message(number: int, text: str) -> ArchivedMessage:
    said_at = _NOW + timedelta(seconds=number)
    return ArchivedMessage(
        id=number,
        text=text,
        author_id=number % 3,
        author="ABC"[number % 3],
        said_at=said_at,
        stored_at=said_at,
        source=None,
        place_id=1,
        topic="general",
        message_id=str(number),
        thread_id="0",
        role="chat",
    )


def _six(text: str) -> list[ArchivedMessage]:
    said = ("which queue?", text, f"how about we use {text}", "sounds good", f"we tried it, it failed: {text}", "ok")
    return [_message(number, one) for number, one in enumerate(said)]


def _thread(turns: list[str], length: int) -> list[ArchivedMessage]:
    spelt = ["".join("bcdfghjklm"[int(digit)] for digit in f"{number:04}") for number in range(length)]
    return [_message(n, turns[n % len(turns)].format(n=f"n{word}", m=f"m{word}")) for n, word in enumerate(spelt)]


def _stub(**fields: Any) -> Any:
    return SimpleNamespace(**fields)


def _changed(text: str) -> str:
    """With another word after every second one, which is the hardest kind of change to line up."""
    return re.sub(r"((?<!\S)\S+ \S+ )", r"\1q ", text)


def _teams_mentions(text: str) -> object:
    labels = text.split()[: len(text) // 20]
    mentioned = [teams.Mentioned(label, label) for label in reversed(labels)]
    return teams.to_plain("".join(f"<at>{label}</at>" for label in labels), mentioned, is_html=True)


def _teams_entity(text: str) -> object:
    entity = _stub(type="mention", text=text, mentioned_id="1", mentioned_aad_id=None)
    return payloads.mentioned_in(_stub(entities=[entity], recipient=_stub(id="2")))


def _terminal(text: str) -> None:
    display.show(Console(file=io.StringIO(), force_terminal=True, width=100), Reply(markdown=text))


def _functions(general: list[Shape]) -> Iterator[Subject]:
    def of(module: ModuleType, name: str, largest: int, run: Callable[[str], object] | None = None) -> Subject:
        aimed = [shape for _, pattern, _ in patterns_in(module.__name__) for shape in hostile.aimed_at(pattern)]
        short = {slack: "slack", teams: "teams"}.get(module, module.__name__.rpartition(".")[2])
        inputs = _inputs(general + aimed[:: len(aimed) // 100 + 1])
        return Subject(f"{short}.{name}", run or getattr(module, name), largest, inputs)

    yield of(rules, "read, 6 messages", _TEAMS, lambda text: rules.read(_six(text), threaded=True))
    yield of(rules, "marked", _TEAMS)
    yield of(summaries, "by_rules, 6 messages", _TEAMS, lambda text: summaries.by_rules(_six(text)))
    yield of(speech, "sentences", _TEAMS)
    yield of(failures, "read", _ITEM)
    yield of(proposals, "find", _TEAMS)
    yield of(questions, "asks_for_status", _TEAMS)
    yield of(questions, "period_asked_about", _TEAMS, lambda text: questions.period_asked_about(f"recap {text}", _NOW))
    yield of(contradiction, "seems_to", _ITEM, lambda text: contradiction.seems_to(_changed(text), text, 0.9))
    yield of(tags, "find", _TEAMS, lambda text: tags.find(text, to_bot=True))
    yield of(tags, "read", _TEAMS)
    calls = ["/", *(f"{name} " for name in commands.ARGUMENTS)]
    yield of(commands, "find", _TEAMS, lambda text: [commands.find(call + text) for call in calls])
    yield of(filters, "split_filters", _TEAMS, lambda text: filters.split_filters(text, plain.mentions(text)))
    yield of(citations, "check", _ANSWER, lambda text: citations.check(text, {1}))
    yield of(citations, "addresses", _ITEM)
    yield of(excerpts, "is_grounded", _ANSWER, lambda text: excerpts.is_grounded(text, [_message(0, text)]))
    yield of(
        client,
        "_completion",
        _ANSWER,
        lambda text: client._completion(_stub(choices=[_stub(finish_reason="", message=_stub(content=text))])),
    )
    yield of(masking, "mask", _BODY)
    yield of(masking, "mask_within", _BODY, lambda text: masking.mask_within({text: ["a"] * (len(text) // 100)}))
    yield of(periods, "find", _ITEM, lambda text: periods.find(text, _NOW))
    yield of(periods, "pin_down", _TEAMS, lambda text: periods.pin_down(text, _NOW))
    yield of(periods, "parse", _TEAMS, lambda text: periods.parse(text, _NOW))
    yield of(strings, "storable", _BODY)
    yield of(strings, "fingerprint", _ITEM)
    yield of(strings, "readable", _BODY, lambda text: strings.readable({text: {text: text.split()}}))
    yield of(strings, "split", _ITEM, lambda text: strings.split(text, 700))
    yield of(words, "of_text", _ITEM)
    yield of(words, "unspaced_in_query", _ITEM)
    yield of(words, "of_author", _MESSAGE)
    yield of(glossary, "spell_out", _ITEM)
    yield of(traits, "of", _ITEM)
    yield of(embedders, "legibility", _ITEM, partial(embedders.legibility, DEFAULT_EMBEDDING_MODEL))
    yield of(query, "keys", _TEAMS)
    yield of(query, "_without", _MESSAGE, lambda text: query._without(text, ["a", "we"]))
    yield of(budget, "shorten", _ITEM, lambda text: budget.shorten("漢" * (len(text) // 8) + text, len(text) // 8))
    yield of(plain, "mentions", _TEAMS)
    yield of(slack, "to_plain", _MESSAGE, lambda text: slack.to_plain(slack.without_mail_links(text), {}, frozenset()))
    yield of(slack, "literal", _MESSAGE)
    yield of(blocks, "messages", _ANSWER, lambda text: blocks.messages(Reply(text=text, markdown=text)))
    yield of(teams, "to_plain, HTML", _TEAMS, lambda text: teams.to_plain(text, [], is_html=True))
    yield of(teams, "to_plain, text", _TEAMS, lambda text: teams.to_plain(text, [], is_html=False))
    yield of(teams, "to_plain, mentions", _TEAMS, _teams_mentions)
    yield of(payloads, "mentioned_in", _TEAMS, _teams_entity)
    yield of(cards, "activities", _ANSWER, lambda text: cards.activities(Reply(markdown=text), private=False))
    yield of(display, "show, as written", _ANSWER, _terminal)
    yield replace(of(display, "show, drawn", 11_000, _terminal), bounded=True)
    yield of(logs, "_literal", _ITEM)
    yield of(items, "_marked", _ITEM, lambda text: items._marked(_stub(text=_changed(text)), _stub(text=text)))
    broken = _inputs([Shape(row) for row in ('{"fact": "a"}\n', "{a\n", '{"a":\n', 'a,"b\n', 'a","\n', "a,b\n")])
    yield Subject("json_rows.read", lambda text: json_rows.read(text, Rows()), _ITEM, broken)
    yield Subject("csv_rows.read", lambda text: csv_rows.read(f"text,key\n{text}", Rows()), _ITEM, broken)


def _threads() -> Iterator[Subject]:
    zones = cast(Any, defaultdict(lambda: UTC))
    inputs = [(name, partial(_thread, turns)) for name, turns in _THREADS.items()]
    runs: dict[str, Callable[[list[ArchivedMessage]], object]] = {
        "rules.read, threaded": lambda lines: rules.read(lines, threaded=True),
        "rules.read, unthreaded": lambda lines: rules.read(lines, threaded=False),
        "summaries.by_rules": summaries.by_rules,
        "attribution": lambda lines: Attribution(lines).sources(lines[-1].text, lines[0], lines[1:5]),
        "summaries.answer_to": lambda lines: summaries.answer_to(lines[0], lines),
        "excerpts.split": lambda lines: list(excerpts.split(lines, 6000, zones)),
    }
    for name, run in runs.items():
        yield Subject(f"{name}, by messages", run, _THREAD, inputs, trial=400)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", default="", help="A regular expression for the names to measure.")
    parser.add_argument("--all", action="store_true", help="Print the patterns that are linear too.")
    options = parser.parse_args()
    signal.signal(signal.SIGALRM, _stop)
    general, failed = hostile.general(), 0
    groups = {"functions": [*_functions(general), *_threads()], "patterns": list(_patterns(general))}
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
