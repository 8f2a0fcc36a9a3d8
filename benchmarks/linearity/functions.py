"""The functions of people's text, each with its largest input."""

import io
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial
from types import ModuleType, SimpleNamespace
from typing import Any

from rich.console import Console

from adapters import bodies, markdown_files, plain
from adapters.files import csv_rows, json_rows
from adapters.files.rows import Rows
from adapters.slack import blocks, emoji, resolving, shapes
from adapters.slack import markup as slack
from adapters.slack.payloads import Workspace
from adapters.teams import card_text, cards, contents, payloads
from adapters.teams import markup as teams
from adapters.terminal import display
from adapters.web import marking_up
from benchmarks.linearity import hostile
from benchmarks.linearity.hostile import Shape
from benchmarks.linearity.patterns import patterns_in
from benchmarks.linearity.timing import Subject, inputs_of
from bot.chat import commands, filters, reminding, tags
from bot.chat.replies import Reply
from bot.english import amendments, contradiction, failures, outright, proposals, questions, requests, speech
from bot.english.attribution import Attribution
from bot.llm import citations, completions, excerpts, grounding
from memory.index import embedders, glossary, traits
from memory.search import framing, query
from memory.settings import DEFAULT_EMBEDDING_MODEL
from memory.text import asking, deadlines, masking, periods, strings, words
from memory.values.entries import ArchivedMessage
from memory.values.records import Ref
from memory.views import budget

_MESSAGE, _TEAMS, _ANSWER, _ITEM, _BODY, _THREAD = 40_000, 100_000, 100_000, 200_000, 2**20, 2000
_NOW = datetime(2026, 6, 17, tzinfo=UTC)
# What a long thread's messages say in turn. `{n}` and `{m}` are words that only one message has.
_THREADS = {
    "small talk": ["the {n} job is slow on {m}"],
    "one decision, repeated": ["we decided to use sqs for label jobs"],
    "questions among talk": ["who owns queue {n} {m}?", "not sure", "the queue {n} is slow on {m} {n}x"],
}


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


def _slack_message(text: str, **author: str) -> object:
    words = {"type": "mrkdwn", "text": text}
    blocks = [{"type": "section", "text": words}, {"type": "table", "rows": [[{"type": "raw_text", "text": text}]]}]
    shown = [{"text": text}, {"is_share": True, "text": text, "blocks": blocks}]
    said = shapes.read_message({"ts": "1.0", "text": _changed(text), "blocks": blocks, "attachments": shown, **author})
    message = Workspace("T1", frozenset()).message_of("C1", said, "channel")
    return message and resolving.resolved(message, {}, frozenset(), {})


def _teams_message(text: str) -> object:
    body = teams.read(f'<blockquote itemtype="/Forward">{text}</blockquote><tr><td>{text}</tr>', [], is_html=True)
    return contents.read(Ref("teams", "t", "c"), "app", body, [], from_bot=False)


def _terminal(text: str) -> None:
    display.show(Console(file=io.StringIO(), force_terminal=True, width=100), Reply(markdown=text))


def of_texts(general: list[Shape]) -> Iterator[Subject]:
    def of(module: ModuleType, name: str, largest: int, run: Callable[[str], object] | None = None) -> Subject:
        aimed = [shape for _, pattern, _ in patterns_in(module.__name__) for shape in hostile.aimed_at(pattern)]
        short = {slack: "slack", teams: "teams"}.get(module, module.__name__.rpartition(".")[2])
        inputs = inputs_of(general + aimed[:: len(aimed) // 100 + 1])
        return Subject(f"{short}.{name}", run or getattr(module, name), largest, inputs)

    yield of(outright, "find", _TEAMS)
    yield of(speech, "denies", _TEAMS)
    yield of(failures, "read", _ITEM)
    yield of(proposals, "find", _TEAMS)
    yield of(questions, "asks_for_status", _TEAMS)
    yield of(questions, "read", _TEAMS, lambda text: questions.read(f"recap {text}", _NOW))
    for name in ("find", "courtesy", "is_question", "pointer"):
        yield of(requests, name, _TEAMS)
    yield of(amendments, "apply", _ITEM, lambda text: amendments.apply(text, requests.Request("correct", "10:00")))
    yield of(contradiction, "seems_to", _ITEM, lambda text: contradiction.seems_to(_changed(text), text, 0.9))
    yield of(tags, "find", _TEAMS, lambda text: tags.find(text, to_bot=True))
    yield of(tags, "read", _TEAMS)
    calls = ["/", *(f"{name} " for name in commands.ARGUMENTS)]
    yield of(commands, "find", _TEAMS, lambda text: [commands.find(call + text) for call in calls])
    yield of(filters, "split_filters", _TEAMS, lambda text: filters.split_filters(text, plain.mentions(text)))
    yield of(citations, "check", _ANSWER, lambda text: citations.check(text, {1}))
    yield of(citations, "addresses", _ITEM)
    yield of(grounding, "rests_on", _TEAMS, lambda text: grounding.rests_on("q", text, [_message(0, _changed(text))]))
    yield of(grounding, "has_known_numbers", _TEAMS, lambda text: grounding.has_known_numbers(text, [text]))
    yield of(
        completions,
        "read",
        _ANSWER,
        lambda text: completions.read(_stub(choices=[_stub(finish_reason="", message=_stub(content=text))]), ["read"]),
    )
    yield of(masking, "mask", _BODY)
    yield of(masking, "mask_within", _BODY, lambda text: masking.mask_within({text: ["a"] * (len(text) // 100)}))
    yield of(periods, "find", _ITEM, lambda text: periods.find(text, _NOW))
    yield of(deadlines, "find", _ITEM, lambda text: [deadlines.find(text, _NOW, of_task=one) for one in (True, False)])
    yield of(reminding, "task_in", _TEAMS, lambda text: reminding.task_in(f"remind me {text}"))
    yield of(periods, "pin_down", _TEAMS, lambda text: periods.pin_down(text, _NOW))
    yield of(periods, "parse", _TEAMS, lambda text: periods.parse(text, _NOW))
    yield of(strings, "storable", _BODY)
    yield of(strings, "fingerprint", _ITEM)
    yield of(strings, "readable", _BODY, lambda text: strings.readable({text: {text: text.split()}}))
    yield of(strings, "split", _ITEM, lambda text: strings.split(text, 700))
    yield of(words, "of_text", _ITEM)
    yield of(asking, "read", _ITEM)
    yield of(words, "of_author", _MESSAGE)
    yield of(glossary, "spell_out", _ITEM)
    yield of(traits, "of", _ITEM)
    yield of(embedders, "legibility", _ITEM, partial(embedders.legibility, DEFAULT_EMBEDDING_MODEL))
    yield of(query, "keys", _TEAMS)
    yield of(framing, "read", _MESSAGE, lambda text: framing.read(f"{text} said", None, ["a", "we"]))
    yield of(query, "_without", _MESSAGE, lambda text: query._without(text, ["a", "we"]))
    yield of(budget, "shorten", _ITEM, lambda text: budget.shorten("漢" * (len(text) // 8) + text, len(text) // 8))
    yield of(plain, "mentions", _TEAMS)
    yield of(slack, "to_plain", _MESSAGE, lambda text: slack.to_plain(slack.without_mail_links(text), {}, frozenset()))
    yield of(resolving, "a person's message", _MESSAGE, partial(_slack_message, user="U1"))
    yield of(resolving, "an app's message", _MESSAGE, partial(_slack_message, bot_id="B1"))
    yield of(resolving, "resolved_canvas", _BODY, lambda text: resolving.resolved_canvas(text, {}))
    yield of(emoji, "in_text", _BODY)
    yield of(bodies, "merged", _TEAMS, lambda text: bodies.merged(_changed(text), text))
    yield of(contents, "read", _TEAMS, _teams_message)
    yield of(card_text, "of_card", _TEAMS, lambda text: card_text.of_card({"body": [{"text": text}]}))
    yield of(slack, "literal", _MESSAGE)
    yield of(blocks, "messages", _ANSWER, lambda text: blocks.messages(Reply(text=text, markdown=text)))
    yield of(teams, "to_plain, HTML", _TEAMS, lambda text: teams.to_plain(text, [], is_html=True))
    yield of(teams, "to_plain, text", _TEAMS, lambda text: teams.to_plain(text, [], is_html=False))
    yield of(teams, "to_plain, mentions", _TEAMS, _teams_mentions)
    yield of(payloads, "mentioned_in", _TEAMS, _teams_entity)
    yield of(cards, "activities", _ANSWER, lambda text: cards.activities(Reply(markdown=text), private=False))
    yield of(display, "show, as written", _ANSWER, _terminal)
    yield replace(of(display, "show, drawn", 11_000, _terminal), bounded=True)
    yield of(markdown_files, "literal", _ITEM)
    yield of(marking_up, "changed", _ITEM, lambda text: marking_up.changed(_changed(text), text))
    yield of(marking_up, "said", _ITEM, partial(marking_up.said, links=True))
    yield of(marking_up, "answer", _ANSWER, lambda text: marking_up.answer(text, (), {1}))
    broken = inputs_of([Shape(row) for row in ('{"fact": "a"}\n', "{a\n", '{"a":\n', 'a,"b\n', 'a","\n', "a,b\n")])
    yield Subject("json_rows.read", lambda text: json_rows.read(text, Rows()), _ITEM, broken)
    yield Subject("csv_rows.read", lambda text: csv_rows.read(f"text,key\n{text}", Rows()), _ITEM, broken)


def of_threads() -> Iterator[Subject]:
    inputs = [(name, partial(_thread, turns)) for name, turns in _THREADS.items()]
    runs: dict[str, Callable[[list[ArchivedMessage]], object]] = {
        "attribution": lambda lines: Attribution(lines).sources(lines[-1].text, lines[0], lines[1:5]),
        "excerpts.pieces": lambda lines: excerpts.pieces(lines, 6000),
        "Excerpt.section": lambda lines: excerpts.Excerpt(UTC, 6000).section("THREAD", lines),
    }
    for name, run in runs.items():
        yield Subject(f"{name}, by messages", run, _THREAD, inputs, trial=400)
