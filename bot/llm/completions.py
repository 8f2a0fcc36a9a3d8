"""Reads what a model's server sent back. The SDK validates nothing, and nearly compatible servers vary."""

import json
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from memory.errors import TeamloreError
from memory.text.masking import mask, mask_within
from memory.text.strings import storable

_LONGEST_ANSWER = 100_000
_TAGS = "think|thinking|thought|reasoning"
# A template may have opened the reasoning itself, so that only its end is in the answer. In code, it is no tag.
_REASONING_END = re.compile(rf"(?<!`)</(?:{_TAGS})>|<\|channel\|>final<\|message\|>|\[/THINK\]", re.IGNORECASE)
_REASONING_START = re.compile(rf"(?<!`)<(?:{_TAGS})>|<\|channel\|>analysis|\[THINK\]", re.IGNORECASE)
_CALL_MARKUP = (
    r"</?(?:tool_call|tool_code|function_calls?|invoke)\b|<function[= ]|\[TOOL_CALLS\]|<[|｜](?:python_tag|tool)"
)


class ModelError(TeamloreError):
    """Its message completes "The language model …", and quotes nothing that the server sent."""


class DeclinedError(ModelError):
    """It will not answer this very prompt."""


class ToolsError(ModelError):
    """The server has no tools, or garbled a call."""


@dataclass(frozen=True)
class Call:
    id: str
    name: str
    arguments: dict[str, Any]


@dataclass(frozen=True)
class Completion:
    text: str
    cut_off: bool = False
    calls: tuple[Call, ...] = ()
    # As it came, since some servers want their own fields back with the results of their calls.
    message: dict[str, Any] = field(default_factory=dict)


def without_reasoning(text: str) -> str:
    return _REASONING_START.split(_REASONING_END.split(text)[-1], maxsplit=1)[0]


def unmasked_text(response: Any) -> str:
    try:
        choice = response.choices[0]
        if choice.finish_reason == "content_filter" or getattr(choice.message, "refusal", None):
            raise DeclinedError("declined to answer")
        content = choice.message.content or ""
        if isinstance(content, list):
            content = "".join(part.get("text", "") for part in content if part.get("type", "text") == "text")
        return storable(without_reasoning(content)).strip()
    except (AttributeError, IndexError, KeyError, TypeError):
        raise ModelError("sent something that is not an answer") from None


def read(response: Any, tools: Collection[str] = ()) -> Completion:
    """`tools` names those that were offered."""
    text, choice = mask(unmasked_text(response)), response.choices[0]
    if tools and getattr(choice.message, "tool_calls", None):
        message = choice.message.model_dump(exclude_none=True, warnings=False)
        return Completion("", calls=_calls(message, tools), message=message)
    if tools and _is_call_in_words(text, tools):
        raise ToolsError("wrote a tool call as text")
    if not text:
        raise ModelError("gave an empty answer")
    return Completion(text[:_LONGEST_ANSWER], choice.finish_reason == "length" or len(text) > _LONGEST_ANSWER)


def _calls(message: dict[str, Any], tools: Collection[str]) -> tuple[Call, ...]:
    calls = []
    try:
        for number, call in enumerate(message["tool_calls"]):
            call["id"] = call.get("id") or f"call_{number}"
            name, given = call["function"]["name"], call["function"].get("arguments") or "{}"
            arguments = json.loads(given) if isinstance(given, str) else given
            if name not in tools or not isinstance(arguments, dict):
                raise ValueError(name)
            calls.append(Call(call["id"], name, mask_within(arguments)))
    except (AttributeError, KeyError, TypeError, ValueError, RecursionError):
        raise ToolsError("garbled a tool call") from None
    return tuple(calls)


def _is_call_in_words(text: str, tools: Collection[str]) -> bool:
    names = "|".join(tools)
    forms = rf"""["'](?:name|tool|function)["']: ?["'](?:{names})["']|\A[\W]{{0,12}}(?:{names})\s?(?:\(\w+=|\(?\{{)"""
    return re.search(f"{_CALL_MARKUP}|{forms}", text) is not None
