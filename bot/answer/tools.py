"""The tools that the model is offered. `lookups` serves those that read, and `acting` those that change something."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from bot.llm.completions import Call
from memory.errors import InputError

_Id = Annotated[int, BeforeValidator(lambda given: str(given).strip("[]# ")), Field(gt=0, lt=10**18)]
_Name = Annotated[str, Field(max_length=200)]
_Text = Annotated[str, Field(min_length=1, max_length=2500)]
_Skip = Annotated[int, Field(ge=0, le=10**6, description="How many to pass over, to go on from an earlier call.")]


class Narrowed(BaseModel):
    channel: _Name = Field("", description="Its name.")
    since: _Name = Field("", description="YYYY-MM-DD")
    until: _Name = Field("", description="YYYY-MM-DD, included")


class Search(Narrowed):
    """Searches items, documents and chat by words and meaning. Gives only what you have not seen yet."""

    query: _Text
    person: _Name = Field("", description="Who wrote it.")
    kind: _Name = Field("", description="Such as decision, task, failure, fact, document or message.")


class ReadChannel(Narrowed):
    """Reads a period's messages in order, of one channel or of all. If they are too many, the latest."""

    person: _Name = Field("", description="Who wrote them.")
    skip: _Skip = 0


class Read(BaseModel):
    """Reads the thread or conversation around a message or an item, or a document on from one of its parts."""

    id: _Id
    skip: _Skip = 0


class ListItems(Narrowed):
    """Lists saved items, newest first, with their total."""

    kind: _Name = Field("", description="Such as decision, task, failure, fact, rule, question or handoff.")
    topic: _Name = ""
    owner: _Name = Field("", description="Whose task it is: a name, or `me`.")
    state: Literal["open", "done", "all"] = "open"
    skip: _Skip = 0


class CatchUp(Narrowed):
    """Replies for you with a catch-up: what happened, was decided, is open and needs the asker. Not for one subject."""

    of: Literal["here", "this thread", "all channels"] = "here"


class Save(BaseModel):
    """Saves a statement that makes sense by itself."""

    text: _Text
    kind: Literal["fact", "decision", "task", "failure", "lesson"] = "fact"
    owner: _Name = Field("", description="Whose task it is, if not the asker's.")


class Correct(BaseModel):
    """Gives an item a new text: the old one, with only what was wrong changed."""

    id: _Id
    text: _Text


class Forget(BaseModel):
    """Hides an item. It can be restored."""

    id: _Id


class CloseTask(BaseModel):
    """Marks a task or an open question as done."""

    id: _Id


Lookup = Search | ReadChannel | Read | ListItems
Action = Save | Correct | Forget | CloseTask
Tool = Lookup | CatchUp | Action
_BY_NAME: dict[str, type[Tool]] = {
    "search": Search,
    "read_channel": ReadChannel,
    "read": Read,
    "list_items": ListItems,
    "catch_up": CatchUp,
    "save": Save,
    "correct": Correct,
    "forget": Forget,
    "close_task": CloseTask,
}


def _offered(name: str, tool: type[Tool]) -> dict[str, Any]:
    """In the little of JSON Schema that every server takes."""
    schema = tool.model_json_schema()
    properties = {
        parameter: {key: value for key, value in about.items() if key in ("type", "enum", "description")}
        for parameter, about in schema["properties"].items()
    }
    parameters = {"type": "object", "properties": properties, "required": schema.get("required", [])}
    return {"type": "function", "function": {"name": name, "description": tool.__doc__, "parameters": parameters}}


OFFERED = [_offered(name, tool) for name, tool in _BY_NAME.items()]


def name_of(tool: Tool) -> str:
    return next(name for name, shape in _BY_NAME.items() if isinstance(tool, shape))


def read(call: Call) -> Tool:
    given = {name: value for name, value in call.arguments.items() if value not in (None, "")}
    try:
        return _BY_NAME[call.name].model_validate(given)
    except ValidationError as error:
        raise InputError(" ".join(f"{fault['loc'][0]}: {fault['msg']}." for fault in error.errors())) from None
