"""Turns a platform's JSON into frozen, typed values. Each adapter declares its own in `shapes.py`."""

import threading
from collections.abc import Callable
from decimal import Decimal
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    AliasPath,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    OnErrorOmit,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
)

from memory.errors import TeamloreError

_MOST_FIELDS_NAMED = 5
_DEEPEST = 32
_PER_OBJECT, _VAST = 20, 20_000
_BUILDING = threading.Lock()


class PayloadError(TeamloreError):
    """What a platform sent doesn't fit its shape, so sending it again can't help. It quotes no values."""


class Shape(BaseModel):
    """The part of a payload that is read."""

    # Built on first use, so that a command that reads no payload starts no slower.
    model_config = ConfigDict(frozen=True, extra="ignore", defer_build=True)


T = TypeVar("T")
S = TypeVar("S", bound=Shape)


def _built(shape: type[S]) -> type[S]:
    """Long payloads are parsed in threads, and pydantic can't build a model in two at once."""
    if not shape.__pydantic_complete__:
        with _BUILDING:
            shape.model_rebuild()
    return shape


def parse(shape: type[S], raw: object) -> S:
    try:
        return _built(shape).model_validate(raw)
    except ValidationError as error:
        paths = [".".join(map(str, fault["loc"])) for fault in error.errors(include_input=False)]
    # Raised out here, so that it holds no link to pydantic's error, which quotes values.
    fields = ", ".join(f"`{path}`" for path in paths[:_MOST_FIELDS_NAMED] if path)
    raise PayloadError(f"It has no valid {fields}." if fields else "It is not a JSON object.")


def peek(raw: object, *path: str) -> object:
    """A value that decides which shape a payload has. None if it isn't there."""
    for name in path:
        raw = raw.get(name) if isinstance(raw, dict) else None
    return raw


def shaped_by(choose: Callable[[object], type[Shape]]) -> BeforeValidator:
    """For a field that has one of several shapes."""
    return BeforeValidator(lambda raw: _built(choose(raw)).model_validate(raw))


def at(*path: str | int, required: bool = False) -> Any:
    """Declares a field whose value lies deeper in the payload."""
    return Field(... if required else None, validation_alias=AliasPath(str(path[0]), *path[1:]))


def printable(longest: int) -> AfterValidator:
    """For a string that is stored as it is. PostgreSQL takes no NUL, no lone surrogate and no very long key."""

    def check(text: str) -> str:
        if not (0 < len(text) <= longest and text.isprintable()):
            raise ValueError("empty, too long or not printable")
        return text

    return AfterValidator(check)


def pruned(raw: object, most: int) -> object:
    """For a part that nests: its first `most` objects and items of lists, down to a depth that no real one has."""

    def prune(value: object, depth: int) -> object:
        nonlocal most
        if not isinstance(value, dict | list):
            return value
        if depth == _DEEPEST or most <= 0:
            return None
        if isinstance(value, dict):
            most -= 1
            return {name: prune(inner, depth + 1) for name, inner in value.items()}
        items = value[:most]
        most -= sum(not isinstance(item, dict) for item in items)
        return [prune(item, depth + 1) for item in items]

    return prune(raw, 0)


def bounded(most: int) -> BeforeValidator:
    return BeforeValidator(lambda raw: pruned(raw, most))


def size_of(payload: object) -> int:
    """The work that a payload takes, raw or parsed, as a number of characters. It stops counting once that is vast."""
    size, waiting = 0, [payload]
    while waiting and size < _VAST:
        value = waiting.pop()
        value = vars(value) if isinstance(value, Shape) else value
        if isinstance(value, dict | list | tuple):
            size += _PER_OBJECT
            waiting += filter(None, value.values() if isinstance(value, dict) else value)
        else:
            size += len(value) if isinstance(value, str) else 1
    return size


def _number_as_text(value: object) -> object:
    return str(value) if type(value) in (int, float, Decimal) else value


def _none_if_odd(value: object, validate: ValidatorFunctionWrapHandler) -> object:
    try:
        return validate(value or None)
    except ValidationError:
        return None


# Null or empty is the same as absent. Anything else must fit.
Maybe = Annotated[T | None, BeforeValidator(lambda value: value or None)]
Items = Annotated[tuple[T, ...], BeforeValidator(lambda value: value or ())]
# For what a payload is still of use without: a value that doesn't fit counts as absent.
Loose = Annotated[T | None, WrapValidator(_none_if_odd)]
LooseItems = Annotated[
    tuple[OnErrorOmit[T], ...], BeforeValidator(lambda value: value if isinstance(value, list) else ())
]
Flag = Annotated[bool, BeforeValidator(bool)]
TextOrNumber = Annotated[str, BeforeValidator(_number_as_text)]
Key = Annotated[TextOrNumber, printable(499)]
# An address, or a button's value.
Line = Annotated[str, printable(4000)]
