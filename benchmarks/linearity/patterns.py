"""Finds every regular expression that the source holds."""

import ast
import importlib
import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from benchmarks.linearity import hostile
from benchmarks.linearity.hostile import Shape
from benchmarks.linearity.timing import Subject, inputs_of

_ROOT = Path(__file__).parents[2]
_MESSAGE = 40_000
# Patterns that are not linear, with the most characters that they are ever given.
_BOUNDED = {
    "bot.english.contradiction._VALUE": 100,  # by contradiction._has_other_values
    "adapters.slack.blocks._CUT_SHORT": 3500,  # by blocks._fallback
}
# Functions that put a pattern together as they run, each with the subject in functions.py that runs it.
_BUILT_IN = {
    "adapters.files.json_rows._row": "json_rows.read",
    "bot.chat.commands.find": "commands.find",
    "bot.chat.filters.split_filters": "filters.split_filters",
    "bot.english.amendments.apply": "amendments.apply",
    "bot.llm.completions._is_call_in_words": "completions.read",
    "memory.search.framing._named": "framing.read",
    "memory.text.asking._any_of": "asking.read",
}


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
        sys.exit(f"{function} builds a pattern as it runs. Add it to functions.py, and to _BUILT_IN in patterns.py.")
    return re.compile(source, eval(next((one for one in flags if re.fullmatch(r"(re\.\w+[ |]*)+", one)), "0")))


def _every_match(pattern: re.Pattern[str], text: str) -> object:
    return pattern.findall(text)


def _at_the_start(pattern: re.Pattern[str], text: str) -> object:
    return pattern.match(text), pattern.fullmatch(text)


def _for_text(pattern: re.Pattern[Any]) -> re.Pattern[str]:
    """A pattern of bytes takes the same steps on text."""
    return (
        re.compile(pattern.pattern.decode("latin-1"), pattern.flags) if isinstance(pattern.pattern, bytes) else pattern
    )


def every_pattern(general: list[Shape]) -> Iterator[Subject]:
    for module in _sources():
        for name, found, anchored in patterns_in(module):
            pattern = _for_text(found)
            run = partial(_at_the_start if anchored else _every_match, pattern)
            subject = Subject(name, run, _MESSAGE, inputs_of(general + hostile.aimed_at(pattern)))
            yield replace(subject, largest=most, trial=most, bounded=True) if (most := _BOUNDED.get(name)) else subject
